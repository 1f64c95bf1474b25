"""JSON and JSON Lines, told apart by content, since tools use either extension for both."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from evaluation_server.datasets.formats.files import MIB, TextFile, suffix
from evaluation_server.datasets.formats.json_shapes import rows_at, rows_of
from evaluation_server.datasets.formats.table import LoadedTable, Row, Table, is_blank
from evaluation_server.datasets.options import ReadOptions
from evaluation_server.datasets.problems import Problems, refuse
from evaluation_server.datasets.schema import Schema

DOCUMENT_LIMIT = 256 * MIB
_REPAIR = "Repair it; if the file is cut short, save it again"

_decode = msgspec.json.Decoder().decode


def open_json(path: Path, schema: Schema, options: ReadOptions, large: bool) -> Table:
    file, source = TextFile(path, options), options.columns.get(schema.rows)
    with file.open() as text:
        lines = iter(lambda: text.readline(DOCUMENT_LIMIT), "")
        head = list(islice((line.strip() for line in lines if line.strip()), 2))
    if (
        len(head) == 2
        and head[0].startswith("{")
        and (head[0].endswith("}") or head[1].startswith("{"))
        and not head[0].endswith(("[", ","))
    ):
        if not source:
            return JsonLinesTable(file, large)
        with Problems().all_at_once() as problems:
            document = [row for _, row in JsonLinesTable(file, large).rows(problems)]
    else:
        document = _load(file)
    if isinstance(document, dict) and suffix(path) != ".json":
        document = [document]
    return _document_table(path, rows_at(path, document, source, schema) if source else document, schema)


class JsonLinesTable(Table):
    unit = "line"

    def __init__(self, file: TextFile, large: bool) -> None:
        self.path, self._file = file.path, file
        problems = Problems()
        rows = self._read(problems) if large else list(self._read(problems))
        self._kept = None if large or problems.concern(self.path) else rows
        names: dict[str, Any] = {}
        for _, row in rows:
            names.update(row)
        self.columns = list(names)
        if not names:
            raise refuse(self.path, "no line is a valid JSON object", _REPAIR, "line 1")

    def rows(self, problems: Problems) -> Iterator[Row]:
        return self._read(problems) if self._kept is None else iter(self._kept)

    def _read(self, problems: Problems) -> Iterator[Row]:
        with self._file.open() as text:
            for number, line in enumerate(text, 1):
                if line.isspace():
                    continue
                try:
                    row = _parse(line)
                except ValueError as error:
                    problems.add(self.path, self.place(number), _invalid(error), _REPAIR)
                    continue
                if not isinstance(row, dict):
                    problems.add(
                        self.path, self.place(number), "this is not an object", "Write each row as {...}"
                    )
                elif not all(map(is_blank, row.values())):
                    yield number, row


def _parse(text: str) -> Any:
    try:
        return _decode(text)
    except (msgspec.DecodeError, RecursionError):
        pass
    # Python and pandas write NaN for a missing value, and only this parser reports line and column.
    try:
        value = json.loads(text.lstrip("\ufeff"), parse_constant=lambda _: None, strict=False)
        msgspec.json.encode(value)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except UnicodeError:
        raise ValueError("a \\u escape is half of a character") from None
    return value


def _invalid(error: ValueError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"the JSON is not valid ({error.msg.removesuffix(' at')} at column {error.colno})"
    return f"the JSON is not valid ({error})"


def _load(file: TextFile) -> Any:
    if file.size > DOCUMENT_LIMIT:
        cause = f"one JSON document may be at most {DOCUMENT_LIMIT // MIB} MiB"
        raise refuse(file.path, cause, "Save it as JSON Lines, which has no limit")
    with file.open() as text:
        content = text.read()
    try:
        return _parse(content)
    except ValueError as error:
        place = f"line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise refuse(file.path, _invalid(error), _REPAIR, place) from None


def _document_table(path: Path, document: Any, schema: Schema) -> Table:
    items = rows_of(path, document, schema) if isinstance(document, dict) and document else document
    if not isinstance(items, list) or not items:
        raise refuse(path, "the document holds no rows", "Write a list with an object for each row")
    rows = []
    with Problems().all_at_once() as problems:
        for number, item in enumerate(items, 1):
            if not isinstance(item, dict):
                problems.add(path, f"item {number}", "this is not an object", "Write each row as {...}")
            elif not all(map(is_blank, item.values())):
                rows.append((number, item))
    return LoadedTable(path, list({name: None for _, row in rows for name in row}), rows, "item")
