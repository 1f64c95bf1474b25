"""Opens files as text, and holds compressed ones to a limit."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TextIO

from evaluation_server.datasets.problems import refuse

MIB = 2**20
EXPANSION_FLOOR = 256 * MIB
EXPANSION_RATIO = 100

_EXCEL_ENCODINGS = ("gb18030", "cp1252")
# chardet's figures are low even when it is right; its wrong guesses fall below this.
_LEAST_CONFIDENCE = 0.035
_ENCODING_REMEDY = "Save it as UTF-8, or pass --encoding, such as gb18030 or cp1252"


def suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stem(path: Path) -> str:
    return Path(path.stem).stem if _is_gzip(path) else path.stem


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def require_file(path: Path) -> None:
    with reading(path):
        if not path.exists():
            raise refuse(path, "there is no such file or folder", "Check the path")
        if not path.is_file():
            raise refuse(path, "this is not a regular file", "Give the path of a saved file")
        if not path.stat().st_size:
            raise refuse(path, "the file is empty", "Save or download it again")


def expansion_limit(path: Path) -> int:
    return max(EXPANSION_FLOOR, EXPANSION_RATIO * path.stat().st_size)


def require_within(path: Path, expanded: int, limit: int) -> None:
    if expanded > limit:
        cause = f"the file expands past the limit of {limit // MIB:,} MiB"
        raise refuse(path, cause, "Save the data as uncompressed CSV or JSON Lines")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, zlib.error, EOFError):
        raise refuse(path, "the file is cut short, or is not gzip", "Download or compress it again") from None
    except OSError as error:
        raise refuse(
            path, f"it cannot be read ({error.strerror})", "Check the path and its permissions"
        ) from None


class TextFile:
    """A file, plain or gzipped, whose encoding is known."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        with reading(path):
            self.size = self._expanded_size()
            with self._bytes() as stream:
                # The first line beyond ASCII may come after millions of others, which say nothing.
                lines = iter(lambda: stream.readline(4096), b"")
                telling = (line for line in lines if not line.isascii() or b"\0" in line)
                self._encoding = _encoding_of(
                    path, next(lines, b"") + b"".join(islice(telling, 40)), encoding
                )

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        try:
            with reading(self.path), self._decoded("strict") as text:
                yield text
        except UnicodeError:
            with self._decoded("replace") as text:
                number = next((number for number, line in enumerate(text, 1) if "\ufffd" in line), 1)
            cause = f"the text is not valid {self._encoding}: the file is cut short or mixes encodings"
            raise refuse(self.path, cause, _ENCODING_REMEDY, f"line {number}") from None

    def _decoded(self, errors: str) -> TextIO:
        codec = "utf-8-sig" if self._encoding == "utf-8" else self._encoding
        return io.TextIOWrapper(self._bytes(), codec, errors)

    def _bytes(self) -> gzip.GzipFile | io.BufferedReader:
        return gzip.open(self.path) if _is_gzip(self.path) else self.path.open("rb")

    def _expanded_size(self) -> int:
        if not _is_gzip(self.path):
            return self.path.stat().st_size
        size, limit = 0, expansion_limit(self.path)
        with self._bytes() as stream:
            while block := stream.read(MIB):
                size += len(block)
                require_within(self.path, size, limit)
        return size


def _encoding_of(path: Path, sample: bytes, stated: str | None) -> str:
    """Unicode is taken as it is found, so that `stated` may speak for just some of a dataset's files."""
    import chardet

    guess = chardet.detect(
        sample,
        prefer_superset=True,
        compat_names=False,
        exclude_encodings=["utf-7", "hz"],
    )
    found = guess["encoding"]
    if found is None:
        cause = f"it holds {guess['mime_type']}, not text"
        raise refuse(path, cause, "Give it the right extension, or export it again")
    if found.startswith("utf"):
        return found
    if not stated and (found not in _EXCEL_ENCODINGS or guess["confidence"] < _LEAST_CONFIDENCE):
        raise refuse(
            path, "the text is not UTF-8, and its encoding cannot be told for certain", _ENCODING_REMEDY
        )
    return stated or found
