"""Whether two names mean one document, as Handbook, Handbook.pdf and docs/Handbook.pdf do."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

from evaluation_server.support.patterns import pattern

_EXTENSIONS = "pdf|docx?|pptx?|xlsx?|x?html?|md|mdx|markdown|txt|rst|rtf|odt|epub|csv|json|xml"
EXTENSION = pattern(rf"\.({_EXTENSIONS})(?![a-z0-9])", re.IGNORECASE)

_FILE = pattern(rf"([^\n。]{{1,255}})\.({_EXTENSIONS})", re.IGNORECASE)
_SENTENCE_MARK = pattern(r"[。！？，；\n]|[.!?,;] \D|[.!?]\Z")
_LONGEST_NAME = 48
_MOST_WORDS = 8
_MOST_NAMESAKES = 50


def is_file_name(text: str) -> bool:
    """A sentence that ends by naming a file is none."""
    found = _FILE.fullmatch(text)
    return found is not None and len(re.split(r"[/\\]", found[1])[-1].split()) <= _MOST_WORDS


def has_extension(*names: str) -> bool:
    return bool(EXTENSION.search("\n".join(names)))


def is_prose(text: str) -> bool:
    """Whether it reads as a piece of a document, and not as the name of one."""
    if is_file_name(text) or (text.isascii() and len(text.split()) < 2):
        return False
    return len(text.encode(errors="replace")) > _LONGEST_NAME or bool(_SENTENCE_MARK.search(text))


class _Path(NamedTuple):
    parts: tuple[str, ...]
    extension: str

    @classmethod
    def of(cls, name: str) -> "_Path":
        name = unicodedata.normalize("NFC", name).casefold().replace("\\", "/")
        stem, extension = found.groups() if (found := _FILE.fullmatch(name)) else (name, "")
        return cls(tuple(part for part in stem.split("/") if part not in ("", ".")) or ("",), extension)

    def fits(self, other: "_Path") -> bool:
        shared = min(len(self.parts), len(other.parts))
        extensions = {self.extension, other.extension} - {""}
        return len(extensions) < 2 and self.parts[-shared:] == other.parts[-shared:]


def are_one_document(names: Iterable[str]) -> bool:
    """Whether each could be another spelling of all the others."""
    return all(one.fits(other) for one, other in combinations(set(map(_Path.of, names)), 2))


class Names:
    """The names of some documents, to be found under any spelling."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_end: dict[tuple[str, ...], list[tuple[str, _Path]]] = defaultdict(list)
        self._by_path: dict[tuple[str, ...], list[tuple[str, _Path]]] = defaultdict(list)
        for name in names:
            path = _Path.of(name)
            self._by_path[path.parts].append((name, path))
            for start in range(1, len(path.parts)):
                self._by_end[path.parts[start:]].append((name, path))

    def fitting(self, name: str) -> list[str]:
        """Those that the name could mean."""
        return [known for known, _ in self._fitting(_Path.of(name))]

    def resolve(self, name: str) -> str | None:
        """The one document that the name means: that with the same path, or else the only one to fit."""
        path = _Path.of(name)
        fitting = self._fitting(path)
        longer = [one for one in fitting if len(one[1].parts) > len(path.parts)]
        # "/srv/docs/zh/faq.md" is "zh/faq" rather than "faq".
        depth = max((len(one.parts) for _, one in fitting if len(one.parts) <= len(path.parts)), default=0)
        closest = [one for one in fitting if len(one[1].parts) == depth]
        chosen = closest if depth == len(path.parts) else closest + longer
        return chosen[0][0] if len(chosen) == 1 else None

    def _fitting(self, path: _Path) -> list[tuple[str, _Path]]:
        shorter = (self._by_path.get(path.parts[start:], ()) for start in range(len(path.parts)))
        near = [one for some in shorter for one in some] + self._by_end.get(path.parts, [])[:_MOST_NAMESAKES]
        return [one for one in near if one[1].fits(path)]
