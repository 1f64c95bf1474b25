"""A table with a row for each passage of a question. Its rows are gathered into one for each question."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from evaluation_server.datasets import cells
from evaluation_server.datasets.columns import PASSAGE_IDS
from evaluation_server.datasets.formats.table import is_blank
from evaluation_server.datasets.records import Records
from evaluation_server.datasets.schema import fold

_FLAGS = ("isselected", "isrelevant", "issupporting", "relevance", "是否相关", "相关性")
# Beside questions that do not repeat, these say something else.
_FLAGS_IF_REPEATED = ("label", "grade", "score", "rel")
_YES_OR_NO = {"0", "1", "true", "false", "yes", "no", "是", "否"}


def gather_judgments(records: Records) -> None:
    """Where a column grades each row's passage, the passage takes that grade with it."""
    fields = records.fields
    if "relevant" in fields and _says_yes_or_no(records, "relevant"):
        # The column `relevant` is the flag, if another one has the passages.
        ids = PASSAGE_IDS.fields_of([one for one in records.table.columns if one not in fields["relevant"]])
        if ids or (
            "reference_contexts" in fields and fold(fields["relevant"][0]) == "relevant" and _repeats(records)
        ):
            fields["grade"] = fields.pop("relevant")
            fields.update(ids)
    parts = [name for name in ("relevant", "reference_contexts") if name in fields]
    if not parts or not _are_single(records, parts):
        return
    names = (*_FLAGS, *(_FLAGS_IF_REPEATED if _repeats(records) else ()))
    if "grade" not in fields and (flag := _flag_among(records, names)):
        fields["grade"] = [flag]
    if "grade" in fields:
        grades = _grades(records)
        keys = ["id" if name == "relevant" else "text" for name in parts]
        rows = zip(zip(*map(records.cells, parts), strict=True), grades, strict=True)
        graded = [
            [] if all(map(is_blank, row)) else [dict(zip(keys, row, strict=True), relevance=grade)]
            for row, grade in rows
        ]
        for name in parts:
            records.put(name, graded)
        records.merge(_groups(records, ("id", "question")), [*parts, "references"])


def gather_hits(records: Records) -> None:
    """Rows that agree in the question and the answer, and each have one passage, are one output."""
    parts = [name for name in ("retrieved", "contexts", "context") if name in records.fields]
    if not parts or not _are_single(records, parts) or not _repeats(records):
        return
    groups = _with_continuations(records, _groups(records, ("id", "question")))
    if rank := next((column for column in records.other_columns() if fold(column) in ("rank", "排名")), None):
        with suppress(TypeError, ValueError):
            ranks = list(map(float, records.column(rank)))
            groups = [sorted(group, key=ranks.__getitem__) for group in groups]
            records.fields["rank"] = [rank]
    hits = list(zip(*map(records.cells, parts), strict=True))
    # An exact repeat of a row is no second hit.
    distinct = [list({str(hits[at]): at for at in reversed(group)}.values()) for group in groups]
    if any(len(group) > 1 for group in distinct):
        judged = _judge_hits(records, parts[0])
        kept = {at for group in distinct for at in group}
        records.merge([[at for at in group if at in kept] for group in groups], [*parts, *judged])


def _cleaned(records: Records, fields: Sequence[str]) -> list[list[Any]]:
    columns = (records.column(column) for name in fields for column in records.fields.get(name, ()))
    return [[cells.clean(cell) if isinstance(cell, str) else cell for cell in column] for column in columns]


def _groups(records: Records, fields: Sequence[str]) -> list[list[int]]:
    columns = _cleaned(records, fields)
    groups: dict[object, list[int]] = {}
    for index, key in enumerate(zip(*columns, strict=True)):
        groups.setdefault(index if all(map(is_blank, key)) else str(key), []).append(index)
    return list(groups.values())


def _judge_hits(records: Records, field: str) -> list[str]:
    """Where a column grades each hit and nothing else says what is relevant, makes labels of it."""
    fields = records.fields
    if "relevant" in fields and _says_yes_or_no(records, "relevant"):
        fields["grade"] = fields.pop("relevant")
    elif not {"relevant", "reference_contexts", "quotes"} & fields.keys() and (
        flag := _flag_among(records, _FLAGS)
    ):
        fields["grade"] = [flag]
    else:
        return []
    truth, key = ("relevant", "id") if field == "retrieved" else ("reference_contexts", "text")
    hits = zip(records.cells(field), _grades(records), strict=True)
    records.derive(
        truth, [[] if is_blank(cell) else [{key: cell, "relevance": grade}] for cell, grade in hits]
    )
    return [truth]


def _says_yes_or_no(records: Records, field: str) -> bool:
    return all(is_blank(cell) or str(cell).strip().lower() in _YES_OR_NO for cell in records.cells(field))


def _flag_among(records: Records, names: Sequence[str]) -> str | None:
    named = (column for name in names for column in records.other_columns() if fold(column) == name)
    return next((column for column in named if _are_flags(records.column(column))), None)


def _grades(records: Records) -> list[int]:
    return records.values("grade", lambda cell: 0 if is_blank(cell) else cells.flag(cell), 0)


def _with_continuations(records: Records, groups: Sequence[Sequence[int]]) -> list[list[int]]:
    """Parts each question's rows by their answer. A row that leaves it blank goes with the row before."""
    columns = _cleaned(records, ("answer", "references"))
    parted: dict[tuple[int, str], list[int]] = {}
    for number, group in enumerate(groups):
        said: list[object] = [None] * len(columns)
        for at in group:
            said = [
                before if is_blank(column[at]) else column[at]
                for column, before in zip(columns, said, strict=True)
            ]
            parted.setdefault((number, str(said)), []).append(at)
    return sorted(parted.values())


def _repeats(records: Records) -> bool:
    columns = _cleaned(records, ["id" if "id" in records.fields else "question"])
    asked = [str(cell) for column in columns for cell in column if not is_blank(cell)]
    return len(set(asked)) < len(asked)


def _are_single(records: Records, fields: Sequence[str]) -> bool:
    def is_single(name: str, cell: Any) -> bool:
        if not isinstance(cell, str):
            return not isinstance(cell, list | dict)
        return cells.is_plain(cell) and (
            name not in ("relevant", "retrieved") or not cells.has_separator(cell)
        )

    return all(
        len(records.fields[name]) == 1 and all(is_single(name, cell) for cell in records.cells(name))
        for name in fields
    )


def _are_flags(given: Sequence[Any]) -> bool:
    try:
        return bool([cells.flag(cell) for cell in given if not is_blank(cell)])
    except cells.BadCell:
        return False
