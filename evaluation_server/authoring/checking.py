"""Checks a metric against labelled outputs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from evaluation_server.analysis.agreement import Agreement, measure_agreement
from evaluation_server.authoring.labels import Labelled, Scale, read_labelled
from evaluation_server.authoring.mtrag import read_mtrag
from evaluation_server.datasets import ReadOptions
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.metrics.registry import SETS


def read_rated(
    path: Path, metric: str, label: str | None, scale: Scale | None, options: ReadOptions
) -> list[Labelled]:
    """The rows of a table with a column of labels, or of MTRAG's published ratings."""
    if metric.strip().lower() in SETS:
        raise InvalidInput("Give one metric rather than a set.")
    rows = read_mtrag(path, label or metric) or read_labelled(path, metric, label, scale, options)
    if all(row.label is None for row in rows):
        raise InvalidInput(f"No row of {path} has a label. Fill some in, or choose a column with --label.")
    return rows


def agreement_with(
    rows: Sequence[Labelled], values: Mapping[str, float], threshold: float
) -> Agreement | None:
    """How a metric's values, by question id, agree with the rows' labels. None without any value."""
    labels = {row.question.id: row.label or 0.0 for row in rows}
    return (
        measure_agreement(list(values.values()), [labels[one] for one in values], threshold)
        if values
        else None
    )
