"""Opens files as text, and holds compressed ones to a limit."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from evaluation_server.datasets.options import ReadOptions
from evaluation_server.datasets.problems import refuse
from evaluation_server.support.encoding import encoding_of

MIB = 2**20
EXPANSION_FLOOR = 256 * MIB
EXPANSION_RATIO = 100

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

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path = path
        with reading(path), self._bytes() as stream:
            self.size = self._expanded_size()
            encoding = options.encoding or encoding_of(cast(BinaryIO, stream))
        if encoding is None:
            raise refuse(path, "it is not text in UTF-8 or another usual encoding", _ENCODING_REMEDY)
        self._encoding = codecs.lookup(encoding).name
        if not self._encoding.startswith("utf-8"):
            options.note(f"{path} was read as {self._encoding}.")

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
