"""Tables made of other tables: several read as one, and one with columns that paths compute."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from evaluation_server.datasets import cells
from evaluation_server.datasets.formats.table import Row, Table
from evaluation_server.datasets.problems import Problems

if TYPE_CHECKING:
    from evaluation_server.datasets.paths import Expression


class JoinedTable(Table):
    """The rows of each part in turn: the shards of one table, or the sheets of a workbook."""

    def __init__(self, parts: Sequence[Table]) -> None:
        first, self._parts, self._starts = parts[0], parts, [0] * len(parts)
        self.path = first.path if first.path == parts[-1].path else first.path.parent
        self.typed, self.nests, self.metadata = first.typed, first.nests, first.metadata
        self.columns = list({column: None for part in parts for column in part.columns})

    def rows(self, problems: Problems) -> Iterator[Row]:
        start = 0
        for at, part in enumerate(self._parts):
            self._starts[at:] = [start, *[2**62] * (len(self._parts) - at - 1)]
            number = 0
            for number, row in part.rows(problems):
                yield start + number, row
            start += number + 1

    def place(self, number: int) -> str:
        at = bisect_right(self._starts, number) - 1
        part = self._parts[at]
        place = part.place(number - self._starts[at])
        return place if part.path == self.path else f"{part.path.name}, {place}"


class PathTable(Table):
    """Each expression adds a column, under its own text."""

    def __init__(self, table: Table, expressions: Mapping[str, "Expression"]) -> None:
        self._table, self._expressions = table, expressions
        self.path, self.typed, self.nests, self.metadata = (
            table.path,
            table.typed,
            table.nests,
            table.metadata,
        )
        self.columns = [*table.columns, *expressions]
        self.sources = {path: expression.names for path, expression in expressions.items()}

    def rows(self, problems: Problems) -> Iterator[Row]:
        for number, row in self._table.rows(problems):
            yield (
                number,
                row | {path: found(expression, row) for path, expression in self._expressions.items()},
            )

    def place(self, number: int) -> str:
        return self._table.place(number)


def found(expression: "Expression", row: dict[str, object]) -> object:
    try:
        return expression.in_row(row)
    except cells.BadCell as bad:
        return cells.Unreadable(bad.cause, bad.remedy)


def with_paths(table: Table, wanted: Sequence[str]) -> Table:
    """Adds a column for each JMESPath that starts from a column of the table."""
    from evaluation_server.datasets.paths import Expression

    expressions = {}
    for path in wanted:
        with suppress(ValueError):
            if not (expression := Expression(path)).names.isdisjoint(table.columns):
                expressions[path] = expression
    return PathTable(table, expressions) if expressions else table
