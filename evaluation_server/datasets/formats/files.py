"""Opens files as text, and holds compressed ones to a limit."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from evaluation_server.datasets.problems import refuse

MIB = 2**20
EXPANSION_FLOOR = 256 * MIB
EXPANSION_RATIO = 100

_EVIDENCE_BYTES = 100_000
# A reading is clear when it is this many times as likely as any that gives other text.
_CLEAR_LEAD = 3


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
            self._encoding = _detect(path, self._evidence(), encoding)

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        try:
            with reading(self.path), self._decoded("strict") as text:
                yield text
        except UnicodeError:
            with self._decoded("replace") as text:
                number = next((number for number, line in enumerate(text, 1) if "\ufffd" in line), 1)
            cause = f"the text is not valid {self._encoding}: the file is cut short or mixes encodings"
            raise refuse(self.path, cause, "Save it again as UTF-8", f"line {number}") from None

    def _decoded(self, errors: str) -> TextIO:
        codec = "utf-8-sig" if self._encoding.lower() in ("ascii", "utf-8") else self._encoding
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

    def _evidence(self) -> bytes:
        """The start of the file and its lines beyond ASCII, which may come after millions of others."""
        with self._bytes() as stream:
            # UTF-16 and binary files do not break into lines at single bytes.
            if b"\0" in (start := stream.read(4096)):
                return start
            stream.seek(0)
            evidence = stream.readline(MIB)
            while len(evidence) < _EVIDENCE_BYTES and (block := stream.read(16384) + stream.readline(MIB)):
                if not block.isascii():
                    evidence += b"".join(line for line in block.splitlines(True) if not line.isascii())
        return evidence


def _detect(path: Path, evidence: bytes, stated: str | None) -> str:
    import chardet

    # Terminal colour codes would make it look binary.
    guesses = chardet.detect_all(
        evidence.replace(b"\x1b", b" "),
        ignore_threshold=True,
        max_bytes=4 * MIB,
        exclude_encodings=["utf-7", "hz"],
    )
    best, confidence = guesses[0]["encoding"], guesses[0]["confidence"]
    if best is None:
        cause = f"it holds {guesses[0]['mime_type']}, not text"
        raise refuse(path, cause, "Give it the right extension, or export it again")
    if best.lower().startswith(("ascii", "utf")):
        return best
    likely = [each["encoding"] or best for each in guesses if each["confidence"] * _CLEAR_LEAD >= confidence]
    if not stated and _is_ambiguous(evidence, likely):
        cause = "the text is not UTF-8, and its encoding cannot be told for certain"
        raise refuse(path, cause, "Save it as UTF-8, or pass --encoding, such as gb18030 or cp1252")
    return stated or best


def _is_ambiguous(evidence: bytes, likely: list[str]) -> bool:
    """A guess from a few characters is often wrong, and a wrong one would pass unseen."""
    readings = [evidence.decode(encoding, "replace") for encoding in likely]
    two_bytes_each = all(len(run) % 2 == 0 for run in re.findall(rb"[\x80-\xff]+", evidence))
    if two_bytes_each and likely[0] != "GB18030":
        return True
    if readings[0] != evidence.decode("cp1252", "replace"):
        return len(set(readings)) > 1
    # Rare code pages always trail Windows-1252 closely. Chinese, and damaged UTF-8, are its real rivals.
    return "GB18030" in likely or not evidence.decode("utf-8", "ignore").isascii()
