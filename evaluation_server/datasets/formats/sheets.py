"""Chooses among the sheets of a workbook, and joins those that are parts of one table."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evaluation_server.datasets.formats.combined import JoinedTable
from evaluation_server.datasets.formats.table import LoadedTable, Table, is_blank
from evaluation_server.datasets.options import ReadOptions
from evaluation_server.datasets.problems import Problems, quote, quote_all, refuse
from evaluation_server.datasets.schema import Schema

SHEET_TAG = "sheet"


def one_table(path: Path, sheets: Mapping[str, Table], schema: Schema, options: ReadOptions) -> Table:
    fields = {name: schema.fields_of(table.columns) for name, table in sheets.items()}
    fitting = [name for name, table in sheets.items() if schema.satisfied_by(table.columns)]
    asking = [name for name in fitting if "question" in fields[name]]
    chosen = asking or fitting or list(sheets)[:1]
    others = [name for name in sheets if name not in chosen]
    if len(options.sheets) > 1 and others:
        cause = f"the sheet {quote(others[0])} lacks the columns of {quote(chosen[0])}"
        raise refuse(path, cause, "Leave it out of --sheet, or name its columns alike")
    if others:
        options.note(f"{path}: read the sheet {quote_all(chosen)}, and not {quote_all(others)}.")
    if len(chosen) == 1:
        return sheets[chosen[0]]
    if not asking:
        cause = f"the sheets {quote_all(chosen)} could each be the table"
        raise refuse(path, cause, "Choose the questions with --sheet; keep a corpus on one sheet")
    # The sheets may head one field in different words.
    heads: dict[str, list[str]] = {}
    for name in chosen:
        for field, columns in fields[name].items():
            heads[field] = max(heads.get(field, []), columns, key=len)
    parts = {name: _part(name, sheets[name], fields[name], heads) for name in chosen}
    if not options.sheets:
        _require_different_questions(path, parts, heads["question"][0])
    if "id" in heads:
        _make_ids_distinct(parts, heads["id"][0])
    return JoinedTable(list(parts.values()))


def _part(name: str, table: Table, fields: Mapping[str, list[str]], heads: Mapping[str, list[str]]) -> Table:
    renamed = {old: new for field in fields for old, new in zip(fields[field], heads[field], strict=False)}
    rows = [
        (number, {SHEET_TAG: name} | {renamed.get(column, column): cell for column, cell in row.items()})
        for number, row in table.rows(Problems())
    ]
    columns = [*(renamed.get(column, column) for column in table.columns), SHEET_TAG]
    return LoadedTable(table.path, columns, rows, table.unit, nests=False)


def _values(table: Table, column: str) -> set[Any]:
    return {str(cell).strip() for _, row in table.rows(Problems()) if not is_blank(cell := row.get(column))}


def _require_different_questions(path: Path, parts: Mapping[str, Table], column: str) -> None:
    """Sheets with mostly the same questions are versions of one table, or the outputs of several systems."""
    asked = {name: _values(table, column) for name, table in parts.items()}
    sheets_with = Counter(question for questions in asked.values() for question in questions)
    for name, questions in asked.items():
        if 2 * sum(sheets_with[question] > 1 for question in questions) > len(questions):
            cause = f"most questions of the sheet {quote(name)} are on another of {quote_all(parts)}"
            raise refuse(path, cause, "Choose with --sheet, once for each sheet to read")


def _make_ids_distinct(parts: Mapping[str, Table], column: str) -> None:
    """Where each sheet numbers its rows afresh, an id starts with its sheet's name."""
    ids = [_values(table, column) for table in parts.values()]
    if len(set().union(*ids)) < sum(map(len, ids)):
        for name, table in parts.items():
            for _, row in table.rows(Problems()):
                if isinstance(cell := row.get(column), str | int | float) and not is_blank(cell):
                    row[column] = f"{name}/{str(cell).strip()}"
