"""Decides which column holds which field. `columns` has the names."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from types import MappingProxyType

from evaluation_server.datasets.problems import InvalidDataset, Problem, quote, quote_all

# In place of a column, it leaves the field out.
NO_COLUMN = "none"

# These may spread over numbered columns: answer1, answer2.
_REPEATABLE = ("references", "relevant", "retrieved", "contexts", "reference_contexts", "quotes", "sources")
# These are known in the plural too, and inside an object such as inputs or output.
_MAIN = ("question", "answer", "references", "relevant", "retrieved", "contexts", "reference_contexts")
_WRAPPER = r"(?:inputs?|outputs?|vars|data|sample|results?|response|prediction)"
_WRAPPED = re.compile(rf"({_WRAPPER})(?:\[\])?\.(\w+)", re.IGNORECASE)
# Too short or too common to mean the field, except beside the other name.
_ONLY_BESIDE = {"a": "q", "target": "input", "pos": "neg"}
# The reference beside what a system said, and what it said beside a reference.
_EITHER = ("answer", "答案", "a")
_PATH_SIGNS = re.compile(r'[.\[(|*{"]')


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A column name without case, spaces, punctuation or a remark in brackets."""
    plain = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"(?<=.)\(.*\)|[\W_]", "", plain.strip())


def is_wrapper(column: str) -> bool:
    """Whether tools keep several fields in an object under this name."""
    return bool(re.fullmatch(_WRAPPER, column, re.IGNORECASE))


@dataclass(frozen=True)
class Schema:
    """For each field, groups of names in order of preference; the names in one group are equally good."""

    names: Mapping[str, Sequence[str]]
    # The table needs at least one field of each group.
    required: Sequence[Sequence[str]]
    # The option that says where a JSON document has the rows.
    rows: str = ""
    # Where a file may give only an id with a "text", or with "scores", the column that this stands for.
    keyed: Mapping[str, str] = field(default_factory=dict)
    # The user's own choices, and whether they can make any for this table.
    chosen: Mapping[str, str] = field(default_factory=dict)
    configurable: bool = False

    def choosing(self, columns: Mapping[str, str]) -> "Schema":
        chosen = {name: column for name, column in columns.items() if name in self.names}
        return replace(self, chosen=chosen, configurable=True)

    def paths(self, columns: Sequence[str]) -> list[str]:
        """The user's choices that may be JMESPath expressions."""
        return [one for one in self.chosen.values() if one not in columns and _PATH_SIGNS.search(one)]

    def recognised(self, cells: Iterable[str]) -> int:
        """How many fields these cells name."""
        short = self._telling([cell for cell in cells if 0 < len(cell) < 200])
        return sum(bool(self._candidates(name, short)) for name in self.names)

    def header_among(self, rows: Sequence[Sequence[str]]) -> int:
        """The row that names most fields, unless an earlier one that is as wide names enough."""
        best = max(range(len(rows)), key=lambda at: (self.recognised(rows[at]), any(rows[at])))
        widths = [sum(map(bool, row)) for row in rows[: best + 1]]
        return next(
            (at for at in range(best) if widths[at] >= widths[best] and self.satisfied_by(rows[at])), best
        )

    def satisfied_by(self, columns: Sequence[str]) -> bool:
        columns = self._telling(columns)
        return all(any(self._candidates(name, columns) for name in group) for group in self.required)

    def knows(self, column: str) -> bool:
        return any(self._usual(name, self._telling([column])) for name in self.names)

    def fields_of(self, columns: Sequence[str]) -> dict[str, list[str]]:
        columns = self._telling(columns)
        taken = [column for name in self.chosen for column in self._candidates(name, columns)]
        free = [column for column in columns if column not in taken]
        found = {
            name: self._candidates(name, columns if name in self.chosen else free) for name in self.names
        }
        if "answer" in found and "answer" not in self.chosen and found["answer"] == found["references"]:
            found["answer"] = []
        if "answer" in found and not found["references"] and "references" not in self.chosen:
            either = [column for column in free if fold(column) in _EITHER]
            said = self._candidates("answer", [column for column in columns if column not in either])
            if either and said:
                found["references"], found["answer"] = self._usual("answer", either), said
        return {name: matches for name, matches in found.items() if matches}

    def resolve(
        self, file: Path, columns: Sequence[str], inside: Mapping[str, str] = MappingProxyType({})
    ) -> dict[str, list[str]]:
        """The columns that hold each field. `inside` has the key at each path into the cells, for advice."""
        fields = self.fields_of(columns)
        faults = [*self._missing(fields, columns, inside), *self._ambiguous(fields)]
        if faults:
            raise InvalidDataset([Problem(str(file), "header", *fault) for fault in faults])
        return fields

    def _telling(self, columns: Sequence[str]) -> list[str]:
        spelled, chosen = set(map(fold, columns)), set(map(fold, self.chosen.values()))
        return [
            one for one in columns if _ONLY_BESIDE.get(fold(one), fold(one)) in spelled or fold(one) in chosen
        ]

    def _candidates(self, name: str, columns: Sequence[str]) -> list[str]:
        if name not in self.chosen:
            return self._usual(name, columns)
        wanted = self.chosen[name]
        exact = [column for column in columns if column == wanted]
        if exact or "[" in wanted:
            return exact
        return [column for column in columns if fold(column) == fold(wanted) != ""]

    def _usual(self, name: str, columns: Sequence[str]) -> list[str]:
        plain = _unnumbered if name in _REPEATABLE else fold
        tiers: list[Sequence[Callable[[str], str]]] = (
            [(plain, _singular), (_inner, _inner_singular)] if name in _MAIN else [(plain,)]
        )
        found = (
            _matching(group, columns, key) for keys in tiers for group in self.names[name] for key in keys
        )
        return next(filter(None, found), [])

    def _missing(
        self, fields: Mapping[str, list[str]], columns: Sequence[str], inside: Mapping[str, str]
    ) -> Iterable[tuple[str, str]]:
        present = f"the columns are {quote_all(columns)}"
        for name, column in self.chosen.items():
            if name not in fields and column != NO_COLUMN:
                yield f"there is no column {quote(column)}; {present}", f"Correct --column {name}=NAME"
        for group in self.required:
            if not any(name in fields or self.chosen.get(name, NO_COLUMN) != NO_COLUMN for name in group):
                usual = " or ".join(self.names[name][0].split()[0] for name in group)
                nested = (
                    f"{name}={path}"
                    for name in group
                    for path, key in inside.items()
                    if self._usual(name, [key])
                )
                flag = next(nested, f"{group[0]}=NAME" + (", where NAME may be a JMESPath" if inside else ""))
                option = f", or pass --column {flag}" if self.configurable else ""
                yield f"there is no {usual} column; {present}", f"Name one {usual} in a header row{option}"

    def _ambiguous(self, fields: Mapping[str, list[str]]) -> Iterable[tuple[str, str]]:
        for name, matches in fields.items():
            numbered = name in _REPEATABLE and len({fold(match) for match in matches}) == len(matches)
            if len(matches) > 1 and not (numbered and len({_unnumbered(match) for match in matches}) == 1):
                option = f", or choose with --column {name}=NAME" if self.configurable else ""
                yield f"the columns {quote_all(matches)} could each be {name}", f"Rename all but one{option}"


def _unnumbered(column: str) -> str:
    # A1 and A2 are more often the choices of a quiz than answers.
    stem = fold(column).rstrip("0123456789")
    return fold(column) if stem == "a" else stem


@lru_cache(maxsize=4096)
def _singular(column: str) -> str:
    return re.sub("(?:list|列表|s)$", "", fold(column))


@lru_cache(maxsize=4096)
def _inner(column: str) -> str:
    """What output.pred is called inside its object. response.content is the response itself."""
    wrapped = _WRAPPED.fullmatch(column)
    return fold(wrapped[1] if wrapped[2] in ("text", "content") else wrapped[2]) if wrapped else ""


def _inner_singular(column: str) -> str:
    return _singular(_inner(column))


@lru_cache(maxsize=512)
def _folded(group: str) -> frozenset[str]:
    return frozenset(map(fold, group.split()))


def _matching(group: str, columns: Sequence[str], key: Callable[[str], str]) -> list[str]:
    matches = [column for column in columns if key(column) in _folded(group)]
    return sorted(matches, key=lambda column: float(fold(column).removeprefix(_unnumbered(column)) or 0))
