"""Knowledge bases on disk.

    BASE/settings-N.json       makes the knowledge base exist
    BASE/KNOWLEDGE-RANDOM/     one attempt to index a knowledge
    BASE/KNOWLEDGE.ready       names the attempt that is complete

Names are hashes, and each change is one rename, so processes share the folder without a lock.
"""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from evaluation_server.domain.errors import BackendError, NotFound, Reason
from evaluation_server.matching.tokens import TOKENIZER_VERSION

# Named for the version of the terms: one indexed with others counts as absent, and is built again.
_SETTINGS = f"settings-{TOKENIZER_VERSION}.json"


class BaseSettings(Struct, frozen=True):
    name: str = ""
    embedding_model_id: str = ""
    chunk_size: int | None = None
    chunk_overlap: int | None = None
    dataset_id: str = ""


def hashed(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:32]


def make_private(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)


@contextmanager
def disk_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    # tantivy reports a failed read or write as a ValueError.
    except (OSError, ValueError) as error:
        raise BackendError(f"The built-in backend cannot use its files in {folder}: {error}") from error


class StoredBase:
    """The place of one tenant's knowledge base, whether or not it exists. Its methods block."""

    def __init__(self, root: Path, tenant: str, base_id: str) -> None:
        self.id = base_id
        self.folder = root / hashed(tenant, base_id)

    def create(self, settings: BaseSettings) -> bool:
        """False when it exists with other settings."""
        with suppress(NotFound):
            return self.settings() == settings
        make_private(self.folder.parent)
        make_private(self.folder)
        self._write(_SETTINGS, msgspec.json.encode(settings))
        return True

    def settings(self) -> BaseSettings:
        try:
            return msgspec.json.decode(_read(self.folder / _SETTINGS), type=BaseSettings)
        except FileNotFoundError:
            raise self._not_found() from None

    def delete(self) -> None:
        # Moved aside first, so that nobody reads half of it and an ingest cannot go on writing to it.
        doomed = self.folder.with_suffix(".deleted")
        remove(doomed)
        try:
            self.folder.rename(doomed)
        except FileNotFoundError:
            raise self._not_found() from None
        remove(doomed)

    def ready(self) -> tuple[Path, ...]:
        """The folder of each complete knowledge."""
        try:
            markers = sorted(path for path in self.folder.iterdir() if path.suffix == ".ready")
        except FileNotFoundError:
            return ()
        return tuple(self.folder / _read(marker).decode() for marker in markers)

    def begin(self, knowledge_id: str) -> Path:
        """An empty folder to index into, in place of any earlier content."""
        self.delete_knowledge(knowledge_id)
        return Path(tempfile.mkdtemp(prefix=f"{hashed(knowledge_id)}-", dir=self.folder))

    def publish(self, knowledge_id: str, attempt: Path) -> None:
        self._write(f"{hashed(knowledge_id)}.ready", attempt.name.encode())

    def delete_knowledge(self, knowledge_id: str) -> None:
        (self.folder / f"{hashed(knowledge_id)}.ready").unlink(missing_ok=True)
        for attempt in list(self.folder.glob(f"{hashed(knowledge_id)}-*")):
            with suppress(FileNotFoundError):
                remove(attempt.rename(attempt.with_suffix(".deleted")))

    def _write(self, name: str, content: bytes) -> None:
        with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).replace(self.folder / name)

    def _not_found(self) -> NotFound:
        return NotFound(
            f'The built-in backend has no knowledge base "{self.id}".', Reason.KNOWLEDGE_BASE_NOT_FOUND
        )


def _read(path: Path) -> bytes:
    """Without a buffer, which would add to the system calls that each question makes."""
    with path.open("rb", buffering=0) as file:
        return file.read()


def remove(folder: Path) -> None:
    # Someone else may be removing it too.
    while folder.exists():
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)
