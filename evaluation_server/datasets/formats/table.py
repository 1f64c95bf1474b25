"""What every format has in common."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

from evaluation_server.datasets.problems import Problems

# How far down a header may be, below titles and notes.
HEADER_SEARCH_ROWS = 50
# The apostrophe that keeps a spreadsheet from taking text for a formula.
_GUARDED = re.compile(r"'(\s*[=+\-@＝＋－＠]|[\t\n])")

Row = tuple[int, dict[str, Any]]


class Table(ABC):
    path: Path
    columns: Sequence[str]
    # What a row's number counts.
    unit = "row"
    # False where every cell is text, so that a number has to be recognised by its spelling.
    typed = True
    # Whether the format has lists, objects and null of its own, as JSON and Parquet do.
    nests = True
    # For a column that is computed, the columns that it is computed from.
    sources: Mapping[str, Collection[str]] = MappingProxyType({})
    metadata: Mapping[bytes, bytes] = MappingProxyType({})

    @abstractmethod
    def rows(self, problems: Problems) -> Iterator[Row]:
        """Each row that is not empty, with its number. Every call starts again."""

    def place(self, number: int) -> str:
        return f"{self.unit} {number}"


class LoadedTable(Table):
    """The rows of a format that cannot be read piece by piece."""

    def __init__(
        self, path: Path, columns: Sequence[str], rows: Sequence[Row], unit: str = "row", nests: bool = True
    ) -> None:
        self.path, self.columns, self._rows, self.unit, self.nests = path, columns, rows, unit, nests

    def rows(self, problems: Problems) -> Iterator[Row]:
        return iter(self._rows)


def unguarded(cell: str) -> str:
    return cell[1:] if _GUARDED.match(cell) else cell


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())
