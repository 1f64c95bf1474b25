"""Says how a table was read, and which of its other columns may hold what was not found."""

import re
import shlex
from collections.abc import Container, Iterator, Sequence
from typing import Any

import msgspec

from evaluation_server.datasets import cells
from evaluation_server.datasets.items import keys_of
from evaluation_server.datasets.options import Account, ReadOptions
from evaluation_server.datasets.problems import Problems, quote_all
from evaluation_server.datasets.records import Records
from evaluation_server.datasets.schema import fold
from evaluation_server.domain.dataset import Question
from evaluation_server.support.text import excerpt

_SAMPLE = 200
_MOST_FLAGS = 3
_MAPPINGS = ("relevant", "retrieved", "search", "tags", "matches", "supporting_facts")
# Words in a column's name that suggest a field, the most telling first.
_CLUES = {
    "relevant": re.compile(r"(doc|document|chunk|passage|node|context|page)s?(id|list)|qrel|文档id"),
    "reference_contexts": re.compile(
        r"context|passage|chunk|evidence|support|paragraph|doc|上下文|段落|文档"
    ),
    "answer": re.compile(r"pred|respon|output|generat|actual|reply|completion|模型|实际|生成|回复"),
    "references": re.compile(r"answer|truth|gold|^gt|^ref|expect|target|ideal|solution|答案|回答"),
}
_WORD = re.compile(r"[^\W\d_]{2}")
_DESCRIBES = re.compile(
    r"(topic|categor(y|ies)|type|class|kind|domain|subject|lang(uage)?|locale|difficulty|level|priority|tags?"
    r"|date|time|at|author|owner|user|by|name|title|url|id|index|idx|notes?|comments?|description|version|sheet"
    r"|split|score|latency|ms|error|status|model|length|count|类别|分类|类型|主题|难度|备注|日期|作者)$"
)


def give_account(records: Records, options: ReadOptions) -> None:
    fields = {name: columns for name, columns in records.read_fields().items() if name != "tags"}
    used = records.used_columns()
    tags = records.tagged
    unused = [column for column in records.table.columns if column not in (*used, *tags) and fold(column)]
    unused += [path for _, path, _ in _unread_inside(records)]
    empty = [name for name in fields if not any(map(_is_filled, records.cells(name)))]
    options.tell(Account(str(records.table.path), fields, tags, unused, empty))


def _unread_inside(records: Records) -> Iterator[tuple[str, str, str]]:
    """The column, the path and the key of each part that was not read of an object that was."""
    from evaluation_server.datasets.paths import step

    fields = records.read_fields()
    read = [column for columns in fields.values() for column in columns]
    # The keys of these are ids, or are all read.
    whole = {column for name in _MAPPINGS for column in fields.get(name, ())}
    for column in (one for one in records.table.columns if one in records.used_columns() - whole):
        first = cells.unpacked(next(filter(None, records.column(column)), None))
        for key in first if isinstance(first, dict) else ():
            path = f"{step(column)}.{step(str(key))}"
            if not any(path in one for one in read) and not (column in read and key in keys_of(first)):
                yield column, path, str(key)


def _is_filled(cell: object) -> bool:
    return cell not in (None, "", [], "[]")


def look_for_missing(
    records: Records,
    missing: Sequence[str],
    scorable: bool,
    options: ReadOptions,
    problems: Problems,
    ids: Container[str] = (),
) -> None:
    """Names the columns that may hold the `missing` fields. With nothing `scorable`, any column may."""
    suspects = list(_suspects(records, missing, scorable, ids)) if missing else []
    path = records.table.path
    if not suspects:
        if not scorable:
            options.note(f"{path} has nothing to score against, so a task on it only collects outputs.")
        return
    columns = quote_all(dict.fromkeys(column for column, _, _ in suspects))
    flags = dict.fromkeys(f"--column {shlex.quote(f'{field}={inner}')}" for _, field, inner in suspects)
    remedy = f"Pass {' or '.join(list(flags)[:_MOST_FLAGS])}"
    if scorable:
        lacking = " or ".join(dict.fromkeys(field for _, field, _ in suspects))
        problems.warn(path, "", f"no column was read as {lacking}, but {columns} may be that", remedy)
        return
    cause = f"no metric can apply to the columns that were read, and {columns} may hold what is missing"
    report = problems.add if options.needs_truth else problems.warn
    report(path, "", cause, f"{remedy}; to only collect outputs, pass --column {missing[0]}=none")


def _suspects(
    records: Records, missing: Sequence[str], scorable: bool, ids: Container[str]
) -> Iterator[tuple[str, str, str]]:
    """Each column, the field that it may hold, and the path to that. Those with a telling name come first."""
    from evaluation_server.datasets.paths import below, step

    if any(records.is_left_out(field) for field in missing) and not scorable:
        return
    wanted = [field for field in missing if not records.is_left_out(field)]
    used, vague = records.used_columns() | records.set_aside, []
    for column in records.table.columns:
        given = [cell for cell in records.column(column)[:_SAMPLE] if _is_filled(cell)]
        if not given or column in used or not fold(column) or fold(column).startswith("unnamed"):
            continue
        if (
            "relevant" in wanted
            and ids
            and _are_ids(given, ids)
            and not _DESCRIBES.search(fold(column).removesuffix("id"))
        ):
            yield column, "relevant", column
            continue
        if scorable and not _has_words(given) and not _CLUES["relevant"].search(fold(column)):
            continue
        inside = below(step(column), cells.unpacked(given[0]))
        leaves = [(path, key) for path, key, value in inside if _is_leaf(value)] or [(column, column)]
        for path, key in leaves:
            if field := _suggested(key, wanted, scorable) or (
                path != column and not scorable and _suggested(column, wanted, False)
            ):
                yield column, field, path
            elif not scorable and not _DESCRIBES.search(fold(key)) and _varies(given):
                vague.append((column, wanted[0], path))
    for _, path, key in _unread_inside(records):
        if field := _suggested(key, wanted, scorable):
            yield path, field, path
    yield from vague


def _has_words(given: Sequence[Any]) -> bool:
    return any(_WORD.search(str(cell)) for cell in given)


def _is_leaf(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, str)


def _suggested(name: str, wanted: Sequence[str], scorable: bool) -> str | None:
    folded = fold(name)
    field = next((field for field, clue in _CLUES.items() if clue.search(folded)), None)
    if field is None or (field != "relevant" and _DESCRIBES.search(folded)):
        return None
    if field in wanted:
        return field
    # With nothing to score, a column that looks like an output may as well be the truth, and the reverse.
    return wanted[0] if wanted and not scorable else None


def _varies(given: Sequence[Any]) -> bool:
    """Labels repeat, and answers seldom do, unless they are yes or no."""
    distinct = {str(cell).lower() for cell in given}
    return 2 * len(distinct) > len(given) or distinct <= {"yes", "no", "maybe", "是", "否"}


def _are_ids(given: Sequence[Any], ids: Container[str]) -> bool:
    try:
        return all(name in ids for cell in given for name in cells.ids(cell, ids))
    except cells.BadCell:
        return False


def as_understood(question: Question) -> dict[str, str]:
    """Each field that a question has, short enough for one line."""
    fields = msgspec.to_builtins(question)
    return {
        "question" if name == "text" else name: excerpt(
            value if isinstance(value, str) else _spelled(value), 100
        )
        for name, value in fields.items()
        if value or value is False
    }


def _spelled(value: Any) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
