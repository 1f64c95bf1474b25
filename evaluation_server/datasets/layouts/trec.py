"""TREC runs, and relevance judgments in TREC form or as a table."""

import math
import re
from array import array
from collections.abc import Iterator
from pathlib import Path

from evaluation_server.datasets import cells
from evaluation_server.datasets.columns import QRELS
from evaluation_server.datasets.formats import TABLE_SUFFIXES, open_table
from evaluation_server.datasets.formats.files import TextFile, require_file, suffix
from evaluation_server.datasets.options import ReadOptions
from evaluation_server.datasets.problems import Problems, quote, refuse
from evaluation_server.datasets.records import Records

# Place, question id, passage id, grade.
Judgment = tuple[str, str, str, int]

_RUN_LINE = re.compile(r"\S+ \S+ \S+ \d+ [-+.\d]\S*( .*)?")
_QRELS_LINE = re.compile(r"\S+ (\S+ )?\S+ -?\d+")


def _lines(path: Path, options: ReadOptions) -> Iterator[tuple[int, list[str]]]:
    require_file(path)
    with TextFile(path, options).open() as text:
        for number, line in enumerate(text, 1):
            if (fields := line.split()) and not line.startswith("#"):
                yield number, fields


def _has_form(path: Path, line: re.Pattern[str], options: ReadOptions) -> bool:
    """TREC files go by any name, so the first line decides where the extension leaves it open."""
    if suffix(path) not in (".tsv", ".txt"):
        return suffix(path) not in (*TABLE_SUFFIXES, ".xls", ".ods", ".numbers")
    _, first = next(_lines(path, options), (0, []))
    return bool(line.fullmatch(" ".join(first)))


def is_run(path: Path, options: ReadOptions) -> bool:
    return _has_form(path, _RUN_LINE, options)


def read_run(path: Path, options: ReadOptions, problems: Problems) -> dict[str, tuple[str, ...]]:
    topics: dict[str, dict[str, float]] = {}
    for number, fields in _lines(path, options):
        score = _number(fields[4]) if len(fields) >= 5 else math.nan
        if math.isnan(score):
            cause = f"{quote(' '.join(fields))} is not a line of a TREC run"
            remedy = (
                f"Write: topic Q0 document rank score tag; a table's name ends in {', '.join(TABLE_SUFFIXES)}"
            )
            if not topics:
                raise refuse(path, cause, remedy, f"line {number}")
            problems.add(path, f"line {number}", cause, remedy)
        elif topics.setdefault(fields[0], {}).setdefault(fields[2], score) != score:
            cause = f"the document {quote(fields[2])} has two scores for the topic {quote(fields[0])}"
            problems.add(path, f"line {number}", cause, "Keep one of the lines")
    return {topic: _ranking(scores) for topic, scores in topics.items()}


def _number(field: str) -> float:
    try:
        return float(field)
    except ValueError:
        return math.nan


def _ranking(scores: dict[str, float]) -> tuple[str, ...]:
    """As trec_eval: by score in single precision, then by id, both descending. The rank is ignored."""
    return tuple(
        name for _, name in sorted(zip(array("f", scores.values()), scores, strict=True), reverse=True)
    )


def read_judgments(path: Path, options: ReadOptions, problems: Problems) -> list[Judgment]:
    if _has_form(path, _QRELS_LINE, options):
        return list(_trec_judgments(path, options, problems))
    records = Records(open_table(path, QRELS, options.for_another_table()), QRELS, problems)
    rows = zip(
        records.values("qid", cells.required_id, ""),
        records.values("pid", lambda cell: cells.unreserved(cells.required_id(cell)), ""),
        records.values("score", cells.grade, 1),
        strict=True,
    )
    return [(records.place(index), *row) for index, row in enumerate(rows) if not records.is_faulty(index)]


def _trec_judgments(path: Path, options: ReadOptions, problems: Problems) -> Iterator[Judgment]:
    width = 0
    for number, fields in _lines(path, options):
        place = f"line {number}"
        width = width or (3 if len(fields) == 3 else 4)
        try:
            if len(fields) != width:
                cause = f"{quote(' '.join(fields))} is not a line of TREC qrels"
                raise cells.BadCell(cause, "Write: topic 0 document grade")
            yield place, fields[0], cells.unreserved(fields[-2]), cells.grade(fields[-1])
        except cells.BadCell as bad:
            problems.add(path, place, bad.cause, bad.remedy)
