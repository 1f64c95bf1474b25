"""The user's own Chinese words, in Jieba's format: a word a line, then an optional frequency and tag."""

import hashlib
import logging
from dataclasses import dataclass, field
from pathlib import Path

from evaluation_server.domain.errors import InvalidInput
from evaluation_server.matching.normalize import normalize
from evaluation_server.support.encoding import encoding_of
from evaluation_server.support.patterns import pattern

log = logging.getLogger(__name__)

# The characters that Jieba joins into words. It leaves rarer Han characters single.
HAN = "\u4e00-\u9fd5"

_HAN_WORD = pattern(f"[{HAN}]+")
_LINE = pattern(r"(?P<word>.+?)(?:[\s,;]+(?P<frequency>[0-9]{1,18}))?(?:[\s,;]+[a-z]+)?[\s,;]*")


@dataclass(frozen=True)
class UserDictionary:
    """Words with their frequencies. None lets Jieba choose one that keeps the word whole."""

    words: tuple[tuple[str, int | None], ...] = field(repr=False, compare=False)
    hash: str

    @classmethod
    def load(cls, path: Path) -> "UserDictionary":
        frequencies: dict[str, int | None] = {}
        for line in _read(path).splitlines():
            frequencies.update(_entries(normalize(line).strip()))
        if not frequencies:
            raise InvalidInput(
                f"The user dictionary {path} has no Chinese word. "
                "Write one word a line, and save the file as UTF-8."
            )
        # Jieba derives a missing frequency from the words before it. A fixed order makes the file's
        # order irrelevant, and short words go first so that a longer one can outweigh its parts.
        words = tuple(sorted(frequencies.items(), key=lambda entry: (len(entry[0]), entry[0])))
        return cls(words, hashlib.sha256(repr(words).encode()).hexdigest()[:16])


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            encoding = encoding_of(file, ("utf_8", "utf_16", "gb18030")) or "utf_8"
        if encoding != "utf_8":
            log.warning("the user dictionary is not UTF-8", extra={"encoding": encoding})
        return path.read_text(encoding)
    except OSError as error:
        raise InvalidInput(
            f"Cannot read the user dictionary {path}: {error.strerror}. Correct the user_dictionary setting."
        ) from error
    except UnicodeError:
        raise InvalidInput(f"The user dictionary {path} is not plain text. Save it as UTF-8.") from None


def _entries(line: str) -> dict[str, int | None]:
    entry = _LINE.fullmatch(line)
    if entry is None or line.startswith("#"):
        return {}
    if _HAN_WORD.fullmatch(entry["word"]):
        return {entry["word"]: int(entry["frequency"]) if entry["frequency"] else None}
    # Only Han runs are cut, so those are the parts of a mixed entry that can be kept whole.
    return {run: None for run in _HAN_WORD.findall(entry["word"]) if len(run) > 1}
