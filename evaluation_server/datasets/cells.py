"""Turns one cell, of whatever type its format gives, into text, an id, a list or grades."""

import datetime
import re
import unicodedata
from array import array
from collections.abc import Container, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from evaluation_server.datasets import printed
from evaluation_server.datasets.items import flattened, keys_of, with_scores_named
from evaluation_server.datasets.problems import quote, quote_all
from evaluation_server.domain.pair import UNMATCHED_PREFIX

# How an exported workbook heads a tag's column, and ends a text that is too long for a cell.
TAG_PREFIX = "tag:"
CUT_MARK = " [cut to fit this cell]"

_SERIES_ENDS = tuple(
    f"{before}dtype: {kind}" for before in ("\n", ", ") for kind in ("object", "str", "int64")
)
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d\d")
_ID_SEPARATORS = [re.compile(pattern) for pattern in (r"[,;]?\s*\n", "[;；]", r"\|", "[,，、]")]
_PLAIN_IDS = re.compile("[!-*,-~]*")
_LONGEST_ID = 512
_FLAGS = {
    **dict.fromkeys(("true", "yes", "relevant", "是", "相关"), 1),
    **dict.fromkeys(("false", "no", "irrelevant", "not relevant", "否", "不相关"), 0),
}
_USE_A_PATH = "Name the part to read with --column FIELD=PATH, such as references=answers[].value"


class BadCell(Exception):
    def __init__(self, cause: str, remedy: str) -> None:
        self.cause, self.remedy = cause, remedy


class Unreadable(msgspec.Struct, frozen=True):
    """A cell with no value to read, such as one that shows #REF!."""

    cause: str
    remedy: str = "Type the value, or repair the formula and save in a spreadsheet program"


def clean(spelled: str) -> str:
    """One spelling for what looks the same, whichever program saved it."""
    if "\r" in spelled or "\0" in spelled:
        spelled = spelled.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    if not spelled.isascii():
        spelled = unicodedata.normalize("NFC", spelled.replace("\xa0", " "))
    return spelled.strip()


def text(cell: object) -> str:
    if isinstance(cell, str):
        return clean(cell)
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else repr(cell)
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(cell, Unreadable):
        raise BadCell(cell.cause, cell.remedy)
    if isinstance(cell, list | dict | tuple | bytes):
        raise BadCell(
            f"{quote(cell)} is not one text", "Give a single text, or name one with --column FIELD=PATH"
        )
    return str(cell)


def identifier(cell: object) -> str:
    value = text(cell)
    if len(value) > _LONGEST_ID:
        raise BadCell(f"the id {quote(value)} is over {_LONGEST_ID} characters long", "Use a shorter id")
    if (isinstance(cell, float) and abs(cell) >= 1e15) or (
        "E+" in value and _ROUNDED_NUMBER.fullmatch(value)
    ):
        raise BadCell(
            f"the id {quote(cell)} has lost digits", "Format the column as text and enter the ids again"
        )
    return value


def required_id(cell: object) -> str:
    if value := identifier(cell):
        return value
    raise BadCell("the id is empty", "Fill it in, or delete the row")


def unreserved(passage_id: str) -> str:
    if passage_id.startswith(UNMATCHED_PREFIX):
        raise BadCell(
            f"the id {quote(passage_id)} starts with {UNMATCHED_PREFIX}, which is reserved", "Rename it"
        )
    return passage_id


def grade(cell: object) -> int:
    if isinstance(cell, int) and abs(cell) < 2**31:
        return int(cell)
    with suppress(ValueError):
        number = float(text(cell).replace(",", "."))
        if number.is_integer() and abs(number) < 2**31:
            return int(number)
    raise BadCell(f"the grade {quote(text(cell))} is not a whole number", "Use grades such as 0, 1 and 2")


def flag(cell: object) -> int:
    """A grade, or a word such as yes or false."""
    word = text(cell).lower()
    return _FLAGS[word] if word in _FLAGS else grade(cell)


def unpacked(cell: object) -> Any:
    """The list or mapping that a text cell spells; any other cell, and a broken one, as it is."""
    try:
        return _unpacked(cell)
    except BadCell:
        return cell


def is_plain(cell: str) -> bool:
    """Whether it cannot be taken for a list or an object."""
    return not cell.lstrip().startswith(printed.STARTS) and not cell.endswith(_SERIES_ENDS)


def _unpacked(cell: object) -> Any:
    if not isinstance(cell, str):
        return cell
    if cell.endswith(_SERIES_ENDS):
        raise BadCell(
            f"{quote(cell)} is a pandas Series as it is shown, with its texts cut", "Save it as a list"
        )
    if not cell.lstrip().startswith(printed.STARTS):
        return cell
    try:
        value = printed.read(cell.replace("\0", "").strip())
    except printed.Malformed:
        cause = f"the list {quote(cell)} is cut short or malformed"
        raise BadCell(cause, 'Write it in full, as in ["a", "b"]') from None
    return cell if value is None else value


class Item(NamedTuple):
    """A passage or an answer in a cell. `grade` is None unless its object says whether it is relevant."""

    text: str
    id: str = ""
    title: str = ""
    grade: int | None = None


def items(cell: object) -> list[Item]:
    """The texts in a cell, with what their objects say of them. A text such as [1, 2] stays whole."""
    value = _unpacked(cell)
    if isinstance(cell, str) and isinstance(value, list) and value and all(map(_is_number, value)):
        value = cell
    found = map(_item, flattened(with_scores_named(value, "text")))
    return [item for item in found if item.text or item.id]


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def _item(value: object) -> Item:
    if not isinstance(value, dict):
        return Item(text(value))
    keys = keys_of(value)
    if keys.text is None and value:
        raise BadCell(f"an object has no text among its keys {quote_all(value)}", _USE_A_PATH)
    body, name = value.get(keys.text), value.get(keys.id)
    return Item(
        " ".join(map(text, body)) if isinstance(body, list) else text(body),
        identifier(name) if isinstance(name, str | int) else "",
        _label(value.get(keys.title)),
        _grade_of(value, keys.grade),
    )


def is_flagged(item: dict[Any, Any]) -> bool:
    """Whether the object says if it is relevant."""
    with suppress(BadCell):
        return _grade_of(item, keys_of(item).grade) is not None
    return False


def _grade_of(item: dict[Any, Any], key: str | None) -> int | None:
    """A fraction is a retriever's score, and no judgement."""
    level = item.get(key)
    return None if level is None or (isinstance(level, float) and not level.is_integer()) else flag(level)


def texts(cell: object) -> list[str]:
    """One text, or a list of them, without those that are marked as not relevant."""
    value = _unpacked(cell)
    if isinstance(value, str):
        return [value] if (value := clean(value)) else []
    if type(value) is list and set(map(type, value)) <= {str}:
        return list(filter(None, map(clean, value)))
    return [item.text for item in items(cell) if item.text and (item.grade is None or item.grade > 0)]


def one_text(cell: object) -> str:
    """The text of a list or an object that holds no more than one."""
    value = _unpacked(cell)
    found = texts(value) if isinstance(value, list | dict) else [text(value)]
    return text(value if len(found) > 1 else "".join(found))


def answers(cell: object) -> list[str]:
    """Texts that are each a correct answer."""
    if isinstance(cell, str) and is_plain(cell):
        return texts(cell)
    value = unpacked(cell)
    if isinstance(value, list) and len(value) > 1 and any(isinstance(one, list) for one in value):
        cause = f"the groups in {quote(value)} may each be an answer, or be the parts of one"
        raise BadCell(cause, "Pass --column references=NAME[] if each text is an answer")
    return texts(cell)


def ids(cell: object, known: Container[str] = ()) -> list[str]:
    """Ids in order. `known` ids settle whether a comma or a space is part of an id."""
    value = _unpacked(cell)
    if type(value) is list and _are_plain_ids(value):
        return value
    if isinstance(value, dict) and not _is_object(value):
        return _ranked(value)
    if isinstance(value, str):
        value = _split_ids(text(value), known)
    return list(filter(None, map(_item_id, flattened(with_scores_named(value, "id")))))


def by_score(names: Iterable[str], scores: Iterable[float]) -> list[str]:
    """As trec_eval: by score in single precision, then by id, both descending."""
    return [name for _, name in sorted(zip(array("f", scores), names, strict=True), reverse=True)]


def _ranked(scores: dict[Any, Any]) -> list[str]:
    named = str if _are_plain_ids(list(scores)) else required_id
    given = {named(name): score for name, score in scores.items() if score is not None}
    try:
        return by_score(given, given.values())
    except (TypeError, OverflowError):
        raise BadCell(f"{quote(scores)} has no order", "Give a list of ids, best first") from None


def _is_object(value: dict[Any, Any]) -> bool:
    """As opposed to a mapping from ids to numbers."""
    keys = keys_of(value)
    return keys.id is not None and (keys.grade is not None or not _is_number(value[keys.id]))


def _are_plain_ids(items: list[Any]) -> bool:
    """Spares the usual ranking a look at each id."""
    try:
        return all(items) and bool(_PLAIN_IDS.fullmatch("".join(items)))
    except TypeError:
        return False


def _item_id(item: object) -> str:
    if isinstance(item, dict):
        if (key := keys_of(item).id) is None:
            raise BadCell(f"an object has no id among its keys {quote_all(item)}", _USE_A_PATH)
        item = item[key]
    return identifier(item)


def has_separator(cell: str) -> bool:
    return any(separator.search(cell) for separator in _ID_SEPARATORS)


def _split_ids(cell: str, known: Container[str]) -> list[str]:
    if cell in known:
        return [cell]
    if cell.startswith("[") and cell.endswith("]"):
        cell = cell[1:-1].strip()
    for separator in _ID_SEPARATORS:
        if separator.search(cell):
            return [part for piece in separator.split(cell) for part in _split_words(piece.strip(), known)]
    return _split_words(cell, known)


def _split_words(cell: str, known: Container[str]) -> list[str]:
    words = cell.split()
    if len(words) > 1 and cell not in known and any(word in known for word in words):
        return words
    return [cell]


def grades(cell: object, known: Container[str] = ()) -> dict[str, int]:
    """Ids, each of grade 1 unless its object says otherwise, or a mapping of id to grade."""
    cell = _unpacked(cell)
    if type(cell) is list and _are_plain_ids(cell):
        return dict.fromkeys(map(unreserved, cell), 1)
    value = mapping(cell)
    if value is None and not isinstance(cell, list):
        return dict.fromkeys(map(unreserved, ids(cell, known)), 1)
    if value is None or _is_object(value):
        found = ((_item_id(item), item) for item in flattened(with_scores_named(cell, "id")))
        return {unreserved(name): _judgement(item) for name, item in found if name}
    # A Parquet struct has every row's keys, with nulls for those of other rows.
    return {unreserved(required_id(key)): grade(level) for key, level in value.items() if level is not None}


def _judgement(item: object) -> int:
    if not isinstance(item, dict):
        return 1
    given = (item.get(key) for key in (keys_of(item).grade, "score", "label"))
    return flag(next((level for level in given if level is not None), 1))


def mapping(cell: object) -> dict[Any, Any] | None:
    value = unpacked(cell)
    # A Parquet map comes as a list of pairs.
    if isinstance(value, list) and value and all(type(item) is tuple and len(item) == 2 for item in value):
        return dict(value)
    return value if isinstance(value, dict) else None


def tags(column: str, cell: object) -> dict[str, str]:
    """A mapping gives a tag for each key; any other cell gives one, named after its column."""
    entries, column = mapping(cell), column.removeprefix(TAG_PREFIX)
    labels = {
        text(name): _label(value) for name, value in ({column: cell} if entries is None else entries).items()
    }
    return {name: label for name, label in labels.items() if name and label}


def _label(cell: object) -> str:
    if isinstance(cell, list):
        return ", ".join(filter(None, map(_label, cell)))
    return "" if isinstance(cell, dict | tuple | bytes | Unreadable) else text(cell)
