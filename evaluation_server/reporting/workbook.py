"""A task or a dataset as an Excel workbook, for people to read and edit. It loads again as a dataset."""

import json
import pickle
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, BinaryIO

import xlsxwriter

from evaluation_server.datasets import cells
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.reporting.blocks import Grid
from evaluation_server.reporting.evaluations import summary_blocks
from evaluation_server.support.scratch import scratch_folder

# Excel's limits. It counts a cell's length in UTF-16 units.
_MOST_ROWS, _LONGEST_CELL = 1_048_575, 32_767
_MOST_NUMBERED_COLUMNS = 1000
_LISTS_OF_TEXTS = ("references", "quotes", "contexts")
_LISTS_OF_IDS = ("retrieved", "search", "relevant")
_FIRST = ("id", "question", "answer", "references")
_WIDTHS = {"question": 45, "answer": 55, "references": 35, "quotes": 45, "contexts": 45, "history": 45}
_ROW_POINTS = 48

# A field, and for a list or for tags, the number or the name of one of its columns.
Column = tuple[str, int | str]


def write_workbook(
    evaluation: Evaluation | None,
    rows: Iterable[dict[str, Any]],
    fields: Sequence[str],
    scores: Sequence[str],
    file: BinaryIO,
) -> None:
    """Without a task, the rows are a dataset's questions."""
    if evaluation and evaluation.task.finished > _MOST_ROWS:
        raise InvalidInput(f"A sheet holds at most {_MOST_ROWS:,} rows. Export as csv or parquet.")
    # The header depends on every row, so they wait on disk.
    with tempfile.TemporaryFile() as spool, scratch_folder() as scratch:
        seen: dict[Column, None] = {}
        count = 0
        for row in rows:
            spread = dict(_spread(row))
            seen.update(dict.fromkeys(spread))
            pickle.dump(spread, spool)
            if (count := count + 1) > _MOST_ROWS:
                raise InvalidInput(f"A sheet holds at most {_MOST_ROWS:,} rows. Export as csv.")
        spool.seek(0)
        order = dict.fromkeys(
            [*_FIRST, *scores, "error", "tags", *(one for one in fields if one != "contexts"), "contexts"]
            if evaluation
            else fields
        )
        columns = [
            one for name in order for one in sorted(key for key in seen if key[0] == name) or [(name, 0)]
        ]
        with xlsxwriter.Workbook(
            file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        ) as book:
            if evaluation:
                _write_summary(book, evaluation)
            _write_results(
                book,
                "Results" if evaluation else "Questions",
                columns,
                scores,
                (pickle.load(spool) for _ in range(count)),
            )


def _spread(row: dict[str, Any]) -> Iterator[tuple[Column, Any]]:
    """Each cell of a row, in the plainest spelling that reads back the same."""
    for name, value in row.items():
        if name == "tags":
            yield from (((name, tag), label) for tag, label in value.items())
        elif name in _LISTS_OF_TEXTS and len(value) <= _MOST_NUMBERED_COLUMNS:
            yield from (((name, at), _as_text(text)) for at, text in enumerate(value))
        elif name in _LISTS_OF_IDS and value is not None and (value or name != "relevant"):
            yield (name, 0), _as_ids(value)
        elif isinstance(value, dict | list | tuple):
            yield (name, 0), _as_json(value) if value else None
        else:
            yield (name, 0), value


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _as_text(text: str) -> str:
    return text if cells.is_plain(text) else _as_json([text])


def _as_ids(ids: Sequence[str] | dict[str, int]) -> str:
    joined = "; ".join(ids)
    with suppress(cells.BadCell):
        graded = isinstance(ids, dict) and set(ids.values()) != {1}
        if ids and not graded and len(joined.split()) == len(ids) and cells.ids(joined) == list(ids):
            return joined
    return _as_json(ids)


def _write_summary(book: Any, evaluation: Evaluation) -> None:
    sheet, bold, number = book.add_worksheet("Summary"), book.add_format({"bold": True}), 0
    sheet.set_column(0, 5, 20)
    for block in summary_blocks(evaluation):
        if not isinstance(block, Grid):
            _write(sheet, number, 0, block.words)
            number += 1
            continue
        for at, heading in enumerate(block.headings):
            _write(sheet, number + 1, at, heading, bold)
        for offset, row in enumerate(block.rows, 2):
            for at, (heading, shown) in enumerate(zip(block.headings, row, strict=True)):
                is_figure = heading in block.right and shown.replace(",", "").replace(".", "").isdigit()
                _write(sheet, number + offset, at, float(shown.replace(",", "")) if is_figure else shown)
        number += len(block.rows) + 3


def _write_results(
    book: Any, label: str, columns: Sequence[Column], scores: Sequence[str], rows: Iterable[dict[Column, Any]]
) -> None:
    sheet, heading = book.add_worksheet(label), book.add_format({"bold": True, "bottom": 1})
    # Formatted as text, a cell stays text when it is edited too: 007 does not become 7.
    text = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
    figure = book.add_format({"num_format": "0.000", "valign": "top"})
    plain = book.add_format({"valign": "top"})
    widths = Counter(name for name, _ in columns)
    for at, (name, part) in enumerate(columns):
        numbered = f"{name} {part + 1}" if widths[name] > 1 and isinstance(part, int) else name
        title = f"{cells.TAG_PREFIX} {part}" if isinstance(part, str) else numbered
        sheet.set_column(
            at, at, _WIDTHS.get(name, min(max(len(title) + 4, 12), 30)), figure if name in scores else text
        )
        _write(sheet, 0, at, title, heading)
    number = 0
    for number, row in enumerate(rows, 1):
        sheet.set_row(number, _ROW_POINTS)
        for at, column in enumerate(columns):
            if (value := row.get(column)) is not None:
                style = text if isinstance(value, str) else figure if isinstance(value, float) else plain
                _write(sheet, number, at, value, style)
    sheet.freeze_panes(1, 2)
    sheet.autofilter(0, 0, number, len(columns) - 1)


def _write(sheet: Any, row: int, column: int, value: Any, style: Any = None) -> None:
    if not isinstance(value, str):
        sheet.write(row, column, value, style)
    elif value:
        if len(value) * 2 > _LONGEST_CELL and len(units := value.encode("utf-16-le")) > 2 * _LONGEST_CELL:
            kept = units[: 2 * (_LONGEST_CELL - len(cells.CUT_MARK))]
            value = kept.decode("utf-16-le", "ignore") + cells.CUT_MARK
        # XlsxWriter takes a text between <r> and </r> for markup of its own.
        sheet.write_string(row, column, value + " " if value.endswith("</r>") else value, style)
