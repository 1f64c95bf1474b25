"""Reads the fields of a table's rows, reporting each bad cell with its place."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import chain, islice
from typing import Any, TypeVar

from evaluation_server.datasets import cells
from evaluation_server.datasets.columns import Schema, fold
from evaluation_server.datasets.formats.table import Row, Table, is_blank
from evaluation_server.datasets.problems import Problems, quote

T = TypeVar("T")

_ID_FIELDS = ("id", "qid", "pid", "aid", "relevant", "retrieved")
_WHOLE_FLOAT = re.compile(r"\s*\d+\.0\s*")
_INDEX_COLUMN = re.compile(r"(unnamed\d+|indexlevel\d+)?")
_NEEDS_SPLITTING = re.compile(r"""(?!\s*[\[{]["']).*[\s,;|，；、]""")
_DIGIT = re.compile(r"\d")
_PROSE = re.compile(r"(?:\b[^\W\d_]+ ){8}|[\u4e00-\u9fff]{20}|。|\S \S+ \S+[.!?]$")


def _is_prose(cell: object) -> bool:
    value = cells.unpacked(cell)
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, str) and bool(_PROSE.search(first.strip()[-500:]))


def holds_whole_floats(rows: Iterable[Row], column: str) -> bool:
    """Whether every id is spelled like 7.0, as pandas writes integers. Beside a 7.1, a 7.0 is as typed."""
    return all(is_blank(row[column]) or _WHOLE_FLOAT.fullmatch(row[column]) for _, row in rows)


class Records:
    """A table in memory, read a field at a time."""

    def __init__(self, table: Table, schema: Schema, problems: Problems) -> None:
        self.table, self._schema, self._problems = table, schema, problems
        self.fields = schema.resolve(table.path, table.columns)
        self._rows = list(table.rows(problems))
        self._faulty: set[int] = set()
        self._tell_texts_from_ids()
        if not table.typed:
            self._restore_integers()

    def is_chosen(self, field: str) -> bool:
        """Whether the user named its column."""
        return field in self._schema.chosen

    def __len__(self) -> int:
        return len(self._rows)

    def require_rows(self) -> None:
        if not self._rows:
            raise self._problems.emptiness(
                self.table.path, "the table has no rows", "Add one for each question"
            )

    def _tell_texts_from_ids(self) -> None:
        """A column such as relevant_passages holds ids in some files and texts in others."""
        for ids, texts in (("relevant", "reference_contexts"), ("retrieved", "contexts")):
            if ids in self.fields and texts not in self.fields and ids not in self._schema.chosen:
                given = list(islice(filter(None, self.cells(ids)), 50))
                named_for_ids = "id" in fold(self.fields[ids][0])
                if not named_for_ids and 2 * sum(map(_is_prose, given)) > len(given):
                    self.fields[texts] = self.fields.pop(ids)

    def _restore_integers(self) -> None:
        for column in chain.from_iterable(self.fields.get(name, ()) for name in _ID_FIELDS):
            if holds_whole_floats(self._rows, column):
                for _, row in self._rows:
                    row[column] = row[column].strip().removesuffix(".0")

    def column(self, name: str) -> list[Any]:
        return [row.get(name) for _, row in self._rows]

    def cells(self, field: str) -> Iterator[Any]:
        return chain.from_iterable(map(self.column, self.fields.get(field, ())))

    def values(self, field: str, parse: Callable[[Any], T], default: T) -> list[T]:
        """The field of each row: `default` where the table lacks the field or the cell is bad."""
        if field not in self.fields:
            return [default] * len(self)
        return self._parsed(self.fields[field][0], parse, default)

    def lists(self, field: str, parse: Callable[[Any], Iterable[T]]) -> list[tuple[T, ...]]:
        """The items of each row, from one column or several numbered ones."""
        nothing: Iterable[T] = ()
        columns = [self._parsed(column, parse, nothing) for column in self.fields.get(field, ())]
        if len(columns) == 1:
            return list(map(tuple, columns[0]))
        return [tuple(chain(*parts)) for parts in zip(*columns, strict=True)] or [()] * len(self)

    def _parsed(self, column: str, parse: Callable[[Any], T], default: T) -> list[T]:
        values = []
        for index, cell in enumerate(self.column(column)):
            try:
                values.append(parse(cell))
            except cells.BadCell as bad:
                self.report(index, f"in the column {quote(column)}, {bad.cause}", bad.remedy)
                self._faulty.add(index)
                values.append(default)
        return values

    def other_columns(self) -> list[str]:
        used = set(chain(*self.fields.values()))
        return [
            column
            for column in self.table.columns
            if column not in used
            and not self._schema.knows(column)
            and not _INDEX_COLUMN.fullmatch(fold(column))
        ]

    def tags(self, columns: Iterable[str]) -> list[dict[str, str]]:
        """Each row's tags, from these columns and the one that is named for tags."""
        tags: list[dict[str, str]] = [{} for _ in self._rows]
        for column in [*columns, *self.fields.get("tags", ())]:
            parse = cache(partial(cells.tags, column))
            for labels, cell in zip(tags, self.column(column), strict=True):
                if cell:
                    labels.update(parse(cell) if isinstance(cell, str) else cells.tags(column, cell))
                elif cell == 0:
                    labels[column.strip()] = cells.text(cell)
        return tags

    def is_faulty(self, index: int) -> bool:
        return index in self._faulty

    def place(self, index: int) -> str:
        return self.table.place(self._rows[index][0])

    def report(self, index: int, cause: str, remedy: str) -> None:
        self._problems.add(self.table.path, self.place(index), cause, remedy)

    def passage_texts(self, field: str) -> list[tuple[str, ...]]:
        """Texts of passages, without what ragas and DeepEval add when they save them."""
        joined = self.is_deepeval()

        def parse(cell: object) -> list[str]:
            texts = cells.texts(cell)
            if joined and isinstance(cell, str) and texts == [cells.text(cell)]:
                texts = re.split(r"(?<![ |-])\|(?![ |-])", texts[0])
            return [
                re.sub(r"^<\d+-hop>\s*", "", text) if text[:1] == "<" else text.strip()
                for text in texts
                if text
            ]

        return self.lists(field, parse)

    def is_deepeval(self) -> bool:
        names = set(map(fold, self.table.columns))
        return "input" in names and not names.isdisjoint(
            ("actualoutput", "expectedoutput", "retrievalcontext")
        )

    def known_ids(self, *fields: str) -> set[str]:
        """The ids that these fields hold, as far as their clearest cells show. They settle the others."""
        given = [cell for field in fields for cell in self.cells(field)]
        if not any(isinstance(cell, str) and _NEEDS_SPLITTING.match(cell) for cell in given):
            return set()
        known: set[str] = set()
        spaced: set[str] = set()
        for cell in given:
            with suppress(cells.BadCell):
                found = list(cells.mapping(cell) or cells.ids(cell))
                is_open = isinstance(cell, str) and found == [cells.clean(cell)] and len(cell.split()) > 1
                (spaced if is_open else known).update(found)
        lists = [cell.split() for cell in spaced - known]
        # Spaces separate ids in the whole table or nowhere in it, or the two sides would not match.
        if any(known.intersection(words) or all(map(_DIGIT.search, words)) for words in lists):
            known.update(*lists)
        return known
