"""JSON and JSON Lines, told apart by content, since tools use either extension for both."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from evaluation_server.datasets.columns import OUTPUTS, QUESTIONS
from evaluation_server.datasets.formats.files import MIB, TextFile, suffix
from evaluation_server.datasets.formats.table import LoadedTable, Row, Table, is_blank
from evaluation_server.datasets.options import ReadOptions
from evaluation_server.datasets.problems import Problems, quote_all, refuse

DOCUMENT_LIMIT = 256 * MIB
_REPAIR = "Repair it; if the file is cut short, save it again"

_decode = msgspec.json.Decoder().decode


def open_json(path: Path, options: ReadOptions, large: bool) -> Table:
    file = TextFile(path, options)
    with file.open() as text:
        lines = iter(lambda: text.readline(DOCUMENT_LIMIT), "")
        head = list(islice((line.strip() for line in lines if line.strip()), 2))
    if (
        len(head) == 2
        and head[0].startswith("{")
        and (head[0].endswith("}") or head[1].startswith("{"))
        and not head[0].endswith(("[", ","))
    ):
        return JsonLinesTable(file, large)
    document = _load(file)
    is_one_line = isinstance(document, dict) and suffix(path) != ".json"
    return _document_table(path, [document] if is_one_line else document)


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


def _document_table(path: Path, document: Any) -> Table:
    items = _items(path, document) if isinstance(document, dict) else document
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


def _items(path: Path, document: dict[str, Any]) -> list[Any]:
    """The rows of an object: a list under one key, a table by columns, or the object itself."""
    values = list(document.values())
    if any(OUTPUTS.knows(key) and isinstance(value, str) for key, value in document.items() if key != "id"):
        return [document]
    if OUTPUTS.recognised(document) > 1 or QUESTIONS.satisfied_by(list(document)):
        if all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
            return [dict(zip(document, cells, strict=True)) for cells in zip(*values, strict=True)]
        if all(isinstance(value, dict) and value.keys() == values[0].keys() for value in values):
            return [{name: cells[key] for name, cells in document.items()} for key in values[0]]
        return [document]
    lists = [
        key
        for key, value in document.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    ]
    if len(lists) > 1:
        raise refuse(
            path, f"the rows could be any of {quote_all(lists)}", "Save each list in a file of its own"
        )
    return list(document[lists[0]]) if lists else [document]
