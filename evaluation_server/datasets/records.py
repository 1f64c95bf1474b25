"""Reads the fields of a table's rows, reporting each bad cell with its place."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain, islice
from typing import Any, TypeVar

from evaluation_server.datasets import cells, conventions
from evaluation_server.datasets.formats.combined import found
from evaluation_server.datasets.formats.table import Row, Table, is_blank
from evaluation_server.datasets.items import keys_of
from evaluation_server.datasets.messages import are_messages
from evaluation_server.datasets.problems import Problems, quote, refuse
from evaluation_server.datasets.schema import NO_COLUMN, Schema, fold, is_wrapper

T = TypeVar("T")

_ID_FIELDS = ("id", "qid", "pid", "aid", "relevant", "retrieved")
# The JSON that a text may well start with. A list of references or passages never counts as one text.
_TEXT_STARTS: dict[str, str | tuple[str, ...]] = {
    **dict.fromkeys(("question", "answer"), ("{", "[")),
    **dict.fromkeys(("references", "contexts", "reference_contexts", "quotes"), "{"),
}
# How many cells show what a column is like.
_SAMPLE = 50
# It starts the name of a column that a layout has made.
_DERIVED = "\0"
_WHOLE_FLOAT = re.compile(r"\s*\d+\.0\s*")
_INDEX_COLUMN = re.compile(r"(unnamed\d+|indexlevel\d+)?")
_NEEDS_SPLITTING = re.compile(r"""(?!\s*[\[{]["']).*[\s,;|，；、]""")
_DIGIT = re.compile(r"\d")
_PROSE = re.compile(r"(?:\b[^\W\d_]+ ){8}|[\u4e00-\u9fff]{20}|。|\S \S+ \S+[.!?]$")


def _is_prose(cell: object) -> bool:
    value = cells.unpacked(cell)
    first = value[0] if isinstance(value, list) and value else value
    if isinstance(first, dict):
        return keys_of(first).text is not None and keys_of(first).id is None
    return isinstance(first, str) and bool(_PROSE.search(first.strip()[-500:]))


def holds_whole_floats(rows: Iterable[Row], column: str) -> bool:
    """Whether every id is spelled like 7.0, as pandas writes integers. Beside a 7.1, a 7.0 is as typed."""
    given = (row.get(column) for _, row in rows)
    return all(is_blank(cell) or (isinstance(cell, str) and _WHOLE_FLOAT.fullmatch(cell)) for cell in given)


class Records:
    """A table in memory, read a field at a time."""

    def __init__(self, table: Table, schema: Schema, problems: Problems) -> None:
        self.table, self._schema, self._problems = table, schema, problems
        self._rows = list(islice(table.rows(Problems()), _SAMPLE))
        self._faulty: set[int] = set()
        # The columns that gave tags, and for each path that feeds a field, the columns that it starts from.
        self.tagged: list[str] = []
        self._sources = dict(table.sources)
        # In a dataset, the columns that hold what some system retrieved.
        self.set_aside: set[str] = set()
        self.fields = self._resolve()
        self._rows = list(table.rows(problems))
        self._follow_paths()
        self._tell_texts_from_ids()
        if not table.typed:
            self._restore_integers()

    def is_chosen(self, field: str) -> bool:
        """Whether the user named its column."""
        return field in self._schema.chosen

    def __len__(self) -> int:
        return len(self._rows)

    def _resolve(self) -> dict[str, list[str]]:
        """An object such as `inputs` or `output` is no field itself, but may hold some."""
        table, chosen = self.table, self._schema.chosen.values()
        inside = {column: paths for column in table.columns if (paths := self._inside(column))}
        wrappers = [
            column
            for column in inside
            if is_wrapper(column) and column not in chosen and self._wraps(column, inside[column])
        ]
        nested = {path: column for column in wrappers for path in inside[column] if path.count(".") == 1}
        columns = [*(column for column in table.columns if column not in wrappers), *nested]
        keys = {path: key for paths in inside.values() for path, key in paths.items()}
        fields = self._schema.resolve(table.path, list(dict.fromkeys(columns)), keys)
        self._sources |= {
            path: [nested[path]] for path in chain(*fields.values()) if path not in table.columns
        }
        return fields

    def _follow_paths(self) -> None:
        for path in self._sources:
            if path not in self.table.columns:
                from evaluation_server.datasets.paths import Expression

                expression = Expression(path)
                for _, row in self._rows:
                    row[path] = found(expression, row)
            elif self._rows and all(cell in (None, []) for cell in self.column(path)):
                cause = f"the path {quote(path)} leads to nothing in any row"
                raise refuse(self.table.path, cause, "Correct --column")

    def _inside(self, column: str) -> dict[str, str]:
        """The key at each path into the column's first cells."""
        given = (cells.unpacked(row.get(column)) for _, row in self._rows[:_SAMPLE])
        objects = [one for one in given if isinstance(one[0] if isinstance(one, list) and one else one, dict)]
        if not objects:
            return {}
        from evaluation_server.datasets.paths import below, step

        return {path: key for one in objects for path, key, _ in below(step(column), one)}

    def _wraps(self, column: str, paths: Iterable[str]) -> bool:
        """A system that replies in JSON now and then has not wrapped its replies."""
        given = (cells.unpacked(row.get(column)) for _, row in self._rows[:_SAMPLE])
        return any(map(self._schema.knows, paths)) and all(
            is_blank(cell) or (isinstance(cell, list | dict) and not are_messages(cell)) for cell in given
        )

    def require_rows(self) -> None:
        if not self._rows:
            raise self._problems.emptiness(
                self.table.path, "the table has no rows", "Add one for each question"
            )

    def _tell_texts_from_ids(self) -> None:
        """A column such as relevant_passages holds ids in some files and texts in others."""
        for ids, texts in (("relevant", "reference_contexts"), ("retrieved", "contexts")):
            if ids in self.fields and texts not in self.fields and ids not in self._schema.chosen:
                given = self.sample(ids)
                named_for_ids = "id" in fold(self.fields[ids][0])
                if not named_for_ids and 2 * sum(map(_is_prose, given)) > len(given):
                    self.fields[texts] = self.fields.pop(ids)

    def _restore_integers(self) -> None:
        for column in chain.from_iterable(self.fields.get(name, ()) for name in _ID_FIELDS):
            if holds_whole_floats(self._rows, column):
                for _, row in self._rows:
                    if row.get(column):
                        row[column] = row[column].strip().removesuffix(".0")

    def column(self, name: str) -> list[Any]:
        return [row.get(name) for _, row in self._rows]

    def cells(self, field: str) -> Iterator[Any]:
        return chain.from_iterable(map(self.column, self.fields.get(field, ())))

    def sample(self, field: str) -> list[Any]:
        """Its first cells that are filled."""
        given = (row.get(column) for column in self.fields.get(field, ()) for _, row in self._rows)
        return list(islice(filter(None, given), _SAMPLE))

    def is_left_out(self, field: str) -> bool:
        return self._schema.chosen.get(field) == NO_COLUMN and field not in self.fields

    def put(self, field: str, values: Iterable[object]) -> None:
        """Replaces the cells of the field's column."""
        for (_, row), value in zip(self._rows, values, strict=True):
            row[self.fields[field][0]] = value

    def derive(self, field: str, values: Iterable[object]) -> None:
        """Gives the field cells that were worked out from other columns."""
        self.fields[field] = [_DERIVED + field]
        self.put(field, values)

    def merge(self, groups: Sequence[Sequence[int]], listed: Sequence[str]) -> None:
        """Makes one row of each group. It lists their cells of these fields, and keeps what they agree on."""
        lists = {column for field in listed for column in self.fields.get(field, ())}
        fields = set(chain(*self.fields.values()))
        merged = []
        for group in groups:
            number, first = self._rows[min(group)]
            rows = [self._rows[at][1] for at in group]
            row = {
                name: cell
                for name, cell in first.items()
                if name in fields or all(one.get(name) == cell for one in rows)
            }
            for name in lists:
                given = (cells.unpacked(one.get(name)) for one in rows)
                row[name] = [
                    item
                    for cell in given
                    for item in (cell if isinstance(cell, list) else [cell])
                    if not is_blank(item)
                ]
            merged.append((number, row))
        self._rows, self._faulty = merged, set()

    def single(self, field: str, default: str = "") -> list[str]:
        """One text for each row. One that spells a list is that list only if the whole column is so."""
        if not all(isinstance(cells.unpacked(cell), list | dict) for cell in self.sample(field)):
            return self.values(field, cells.text, default)
        return self.values(field, cells.one_text, default)

    def references(self) -> list[tuple[str, ...]]:
        """The correct answers of each row."""
        checks: list[object] = []

        def expected(cell: object) -> list[str]:
            if (stated := conventions.expected_by_promptfoo(cell)) is None:
                checks.append(cell)
            return stated or []

        columns = self.fields.get("references", [""])
        rows = self.lists("references", expected if columns[0].startswith("__expected") else cells.answers)
        if checks:
            cause = f"{len(checks):,} of promptfoo's assertions state no answer, such as {quote(checks[0])}"
            self.warn(cause, "To score their rows, add a reference")
        if "aliases" in self.fields and "references" in self.fields:
            return [row + more for row, more in zip(rows, self.lists("aliases", cells.texts), strict=True)]
        self.fields.pop("aliases", None)
        return rows

    def values(self, field: str, parse: Callable[[Any], T], default: T) -> list[T]:
        """The field of each row: `default` where the table lacks the field or the cell is bad."""
        if field not in self.fields:
            return [default] * len(self)
        return self._parsed(self.fields[field][0], self._lenient(field, parse), default)

    def lists(self, field: str, parse: Callable[[Any], Iterable[T]]) -> list[tuple[T, ...]]:
        """The items of each row, from one column or several numbered ones."""
        nothing: Iterable[T] = ()
        parse = self._lenient(field, parse)
        columns = [self._parsed(column, parse, nothing) for column in self.fields.get(field, ())]
        if len(columns) == 1:
            return list(map(tuple, columns[0]))
        return [tuple(chain(*parts)) for parts in zip(*columns, strict=True)] or [()] * len(self)

    def _lenient(self, field: str, parse: Callable[[Any], T]) -> Callable[[Any], T]:
        """Where a format has objects of its own, a string that reads as no known one is meant as a text."""
        if not self.table.nests or field not in _TEXT_STARTS:
            return parse

        def parse_or_keep(cell: Any) -> T:
            try:
                return parse(cell)
            except cells.BadCell:
                if isinstance(cell, str) and cell.lstrip().startswith(_TEXT_STARTS[field]):
                    return parse([cell])
                raise

        return parse_or_keep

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

    def read_fields(self) -> dict[str, list[str]]:
        """The columns of the file that fed each field."""
        return {
            name: list(columns)
            for name, columns in self.fields.items()
            if not columns[0].startswith(_DERIVED)
        }

    def used_columns(self) -> set[str]:
        used = set(chain(*self.fields.values()))
        return used.union(*(self._sources.get(column, ()) for column in used))

    def other_columns(self) -> list[str]:
        used = self.used_columns()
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
            gave = False
            for labels, cell in zip(tags, self.column(column), strict=True):
                if (cell or cell == 0) and (
                    own := parse(cell) if isinstance(cell, str) else cells.tags(column, cell)
                ):
                    labels.update(own)
                    gave = True
            if gave:
                self.tagged.append(column)
        return tags

    def is_faulty(self, index: int) -> bool:
        return index in self._faulty

    def place(self, index: int) -> str:
        return self.table.place(self._rows[index][0])

    def report(self, index: int, cause: str, remedy: str) -> None:
        self._problems.add(self.table.path, self.place(index), cause, remedy)

    def warn(self, cause: str, remedy: str) -> None:
        self._problems.warn(self.table.path, "", cause, remedy)

    def passage_texts(self, field: str) -> list[tuple[str, ...]]:
        """Texts of passages, without what ragas and DeepEval add when they save them."""
        joined = self.is_deepeval()

        def parse(cell: object) -> list[str]:
            texts = cells.texts(cell)
            if joined and isinstance(cell, str) and texts == [cells.text(cell)]:
                texts = conventions.split_joined(texts[0])
            return [
                re.sub(r"^<\d+-hop>\s*", "", text) if text[:1] == "<" else text.strip()
                for text in texts
                if text
            ]

        return self.lists(field, parse)

    def is_export(self) -> bool:
        """Whether we wrote the table, though a person may have deleted some of its columns since."""
        names = set(self.table.columns)
        marks = {"retrieved", "search", "latency_ms", "error", "metric", "task", "signature"}
        return "question" in names and len(names & marks) > 2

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
                names = list(cells.mapping(cell) or cells.ids(cell))
                is_open = (
                    isinstance(cell, str)
                    and names == [cells.clean(cell).strip("[] ")]
                    and len(names[0].split()) > 1
                )
                (spaced if is_open else known).update(names)
        lists = [cell.split() for cell in spaced - known]
        # Spaces separate ids in the whole table or nowhere in it, or the two sides would not match.
        if any(known.intersection(words) or all(map(_DIGIT.search, words)) for words in lists):
            known.update(*lists)
        return known
