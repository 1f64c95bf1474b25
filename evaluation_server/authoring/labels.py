"""Reads outputs that each have a label, to measure a metric against."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from evaluation_server.datasets import ReadOptions, cells
from evaluation_server.datasets.columns import OUTPUTS
from evaluation_server.datasets.formats import open_table
from evaluation_server.datasets.layouts.output_table import OutputTable
from evaluation_server.datasets.problems import Problems, quote, quote_all, refuse
from evaluation_server.datasets.records import Records
from evaluation_server.datasets.schema import fold
from evaluation_server.domain.dataset import Question
from evaluation_server.domain.pair import Output

Scale = tuple[float, float]

_USUAL_NAMES = (
    "label",
    "human",
    "human_label",
    "human_score",
    "human_rating",
    "rating",
    "人工评分",
    "人工标注",
)
_WORDS = {
    **dict.fromkeys(("true", "yes", "pass", "correct", "是", "对", "正确"), 1.0),
    **dict.fromkeys(("false", "no", "fail", "incorrect", "否", "错", "错误"), 0.0),
}


class Labelled(NamedTuple):
    question: Question
    output: Output
    # From 0 to 1. None where the row has none.
    label: float | None


def read_labelled(
    path: Path, metric: str, label: str | None, scale: Scale | None, options: ReadOptions
) -> list[Labelled]:
    schema = OUTPUTS.choosing(options.columns)
    with Problems().all_at_once() as problems:
        table = open_table(path, schema, options)
        # A column named for the metric comes last: it may hold another tool's scores.
        column = _label_column(path, table.columns, [label] if label else [*_USUAL_NAMES, metric])
        schema = replace(schema, names={**schema.names, "label": ()}).choosing(
            {**options.columns, "label": column}
        )
        records = Records(table, schema, problems)
        pairs = OutputTable(records, set()).pairs()
        labels = records.values("label", lambda cell: _label(cell, scale or (0.0, 1.0)), None)
    # One question may well have several rated answers, so its id cannot name a row.
    return [
        Labelled(msgspec.structs.replace(question, id=records.place(at)), output, labels[at])
        for at, (question, output) in enumerate(pairs)
    ]


def _label_column(path: Path, columns: Sequence[str], names: Sequence[str]) -> str:
    for name in names:
        if column := next((column for column in columns if fold(column) == fold(name)), None):
            return column
    cause = f"there is no column {quote(names[0])}; the columns are {quote_all(columns)}"
    raise refuse(path, cause, "Name the column of labels with --label", "header")


def _label(cell: object, scale: Scale) -> float | None:
    text, (low, high) = cells.text(cell).lower(), scale
    if not text or text in _WORDS:
        return _WORDS.get(text)
    number = math.nan
    with suppress(ValueError):
        number = float(text.replace(",", "."))
    if not low <= number <= high:
        raise cells.BadCell(
            f"the label {quote(text)} is not yes, no or a number from {low:g} to {high:g}",
            "Correct it, or give the range of the labels as in --scale 1:5",
        )
    return (number - low) / (high - low)
