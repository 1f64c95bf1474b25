"""Runs and relevance judgments, in TREC form or as a table with a row for each hit."""

import math
import re
from array import array
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from evaluation_server.datasets import cells
from evaluation_server.datasets.columns import QRELS, QRELS_LISTS
from evaluation_server.datasets.formats import TABLE_SUFFIXES, open_table
from evaluation_server.datasets.formats.files import TextFile, require_file, suffix
from evaluation_server.datasets.options import ReadOptions
from evaluation_server.datasets.problems import Problems, quote, refuse
from evaluation_server.datasets.records import Records

# Place, question id, passage id, grade.
Judgment = tuple[str, str, str, int]

_RUN_LINE = re.compile(r"\S+ \S+ \S+ \d+ [-+.\d]\S*( .*)?")
_QRELS_LINE = re.compile(r"\S+ (\S+ )?\S+ -?[\d.]+")
# As MS MARCO writes a run: topic, document, rank.
_SHORT_RUN_LINE = re.compile(r"\S+ \S+ -?[\d.]+([eE][-+]?\d+)?")
_RUN_REMEDY = f"Write: topic Q0 document rank score tag; a table's name ends in {', '.join(TABLE_SUFFIXES)}"


def _lines(path: Path, options: ReadOptions) -> Iterator[tuple[int, list[str]]]:
    require_file(path)
    with TextFile(path, options).open() as text:
        for number, line in enumerate(text, 1):
            if (fields := line.split()) and not line.startswith("#"):
                yield number, fields


def _has_form(path: Path, line: re.Pattern[str], options: ReadOptions) -> bool:
    """TREC files go by any name, so the first line decides where the extension leaves it open."""
    if suffix(path) not in (".tsv", ".txt"):
        return path.exists() and suffix(path) not in (*TABLE_SUFFIXES, ".xls", ".ods", ".numbers")
    _, first = next(_lines(path, options), (0, []))
    return bool(line.fullmatch(" ".join(first)))


def is_run(path: Path, options: ReadOptions) -> bool:
    return _has_form(path, _RUN_LINE, options) or _is_short_run(path, options)


def _is_short_run(path: Path, options: ReadOptions) -> bool:
    if not _has_form(path, _SHORT_RUN_LINE, options):
        return False
    # A table's title may look like one such line.
    fits = [
        bool(_SHORT_RUN_LINE.fullmatch(" ".join(fields))) for _, fields in islice(_lines(path, options), 5)
    ]
    return 2 * sum(fits) > len(fits)


class Hits(NamedTuple):
    """A topic's documents as the file lists them, with a score or a rank for each."""

    # Joined by a carriage return, which no id has. As strings they would take five times the memory.
    names: str
    figures: "array[float]"

    @classmethod
    def of(cls, figures: dict[str, float]) -> "Hits":
        return cls("\r".join(figures), array("d", figures.values()))

    def by_name(self) -> dict[str, float]:
        return dict(zip(self.names.split("\r"), self.figures, strict=True))

    def ranking(self, lowest_first: bool) -> tuple[str, ...]:
        if lowest_first:
            figures = self.by_name()
            return tuple(sorted(figures, key=figures.__getitem__))
        return tuple(cells.by_score(self.names.split("\r"), self.figures))


class Run(NamedTuple):
    topics: dict[str, Hits]
    # Whether the figures are ranks, and not scores.
    lowest_first: bool

    def ranking(self, topic: str) -> tuple[str, ...]:
        return self.topics[topic].ranking(self.lowest_first) if topic in self.topics else ()


def read_run(path: Path, options: ReadOptions, problems: Problems) -> Run:
    short = _is_short_run(path, options)
    require_file(path)
    with TextFile(path, options).open() as text:
        topics = _hits_by_topic(path, text, *((1, 2) if short else (2, 4)), problems)
    by_rank = short and _are_ranks(topics)
    if short:
        options.note(f"{path}: read as topic, document and {'rank' if by_rank else 'score'}.")
    return Run(topics, by_rank)


def _hits_by_topic(
    path: Path, lines: Iterable[str], name_at: int, score_at: int, problems: Problems
) -> dict[str, Hits]:
    """A run has millions of lines, so a sound one within a topic takes as few steps as can be."""
    topics: dict[str, Hits] = {}
    # Topics whose lines do not stand together stay open to the end.
    scattered: dict[str, dict[str, float]] = {}
    topic, scores = "", dict[str, float]()
    for number, line in enumerate(lines, 1):
        fields = line.split()
        try:
            score = float(fields[score_at])
        except (IndexError, ValueError):
            score = math.nan
        if score != score or fields[0] != topic:
            if not fields or line.startswith("#"):
                continue
            if math.isnan(score):
                _report_line(path, number, fields, problems, is_first=not topic)
                continue
            if topic and topic not in scattered:
                topics[topic] = Hits.of(scores)
            if (topic := fields[0]) in topics and topic not in scattered:
                scattered[topic] = topics[topic].by_name()
            scores = scattered.get(topic, {})
        if scores.setdefault(fields[name_at], score) != score:
            problems.add(path, f"line {number}", *_two_scores(topic, fields[name_at]))
    return topics | {name: Hits.of(one) for name, one in {**scattered, topic: scores}.items() if one}


def _report_line(path: Path, number: int, fields: list[str], problems: Problems, is_first: bool) -> None:
    cause = f"{quote(' '.join(fields))} is not a line of a TREC run"
    if is_first:
        raise refuse(path, cause, _RUN_REMEDY, f"line {number}")
    problems.add(path, f"line {number}", cause, _RUN_REMEDY)


def _two_scores(topic: str, name: str) -> tuple[str, str]:
    return f"the document {quote(name)} has two scores for the topic {quote(topic)}", "Keep one of the lines"


def _are_ranks(topics: dict[str, Hits]) -> bool:
    """Whole numbers are ranks, unless they fall down the file as scores do."""
    columns = [list(hits.figures) for hits in topics.values()]
    whole = all(number.is_integer() for numbers in columns for number in numbers)
    return whole and any(numbers != sorted(numbers, reverse=True) for numbers in columns)


def read_hits(records: Records) -> Run:
    """Sorted by the rank, or else by the score, or else as the file has them."""
    order = next((field for field in ("rank", "score") if field in records.fields), "")
    if order == "rank":
        records.fields.pop("score", None)
    rows = zip(
        records.values("qid", cells.required_id, ""),
        records.values("pid", cells.identifier, ""),
        records.values(order, _figure, 0.0),
        strict=True,
    )
    topics: dict[str, dict[str, float]] = {}
    for index, (topic, name, figure) in enumerate(rows):
        if name and topics.setdefault(topic, {}).setdefault(name, figure) != figure:
            records.report(index, *_two_scores(topic, name))
    return Run({topic: Hits.of(one) for topic, one in topics.items()}, lowest_first=order != "score")


def _figure(cell: object) -> float:
    if math.isnan(figure := _number(cells.text(cell).replace(",", "."))):
        raise cells.BadCell(f"{quote(cells.text(cell))} is not a number", "Give each hit its rank or score")
    return figure


def _number(field: str) -> float:
    try:
        return float(field)
    except ValueError:
        return math.nan


def read_judgments(path: Path, options: ReadOptions, problems: Problems) -> list[Judgment]:
    if _has_form(path, _QRELS_LINE, options):
        return list(_trec_judgments(path, options, problems))
    table = open_table(path, QRELS, options.for_another_table())
    listed = not QRELS.satisfied_by(table.columns) and QRELS_LISTS.satisfied_by(table.columns)
    records = Records(table, QRELS_LISTS if listed else QRELS, problems)
    if listed:
        graded = records.values("relevant", cells.grades, dict[str, int]())
        topics = enumerate(zip(records.values("qid", cells.required_id, ""), graded, strict=True))
        return [(records.place(at), topic, *one) for at, (topic, grades) in topics for one in grades.items()]
    rows = zip(
        records.values("qid", cells.required_id, ""),
        records.values("pid", lambda cell: cells.unreserved(cells.required_id(cell)), ""),
        records.values("score", cells.flag, 1),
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
