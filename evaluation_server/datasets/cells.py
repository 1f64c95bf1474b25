"""Turns one cell, of whatever type its format gives, into text, an id, a list or grades."""

import ast
import datetime
import re
import unicodedata
from collections.abc import Container
from contextlib import suppress
from typing import Any

import msgspec

from evaluation_server.datasets.problems import quote
from evaluation_server.domain.pair import UNMATCHED_PREFIX

_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# Python prints commas between the items, and NumPy only spaces.
_PRINTED_LIST = re.compile(rf"\[\s*(?:(?:{_STRING})[\s,]*)*\]", re.DOTALL)
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d\d")
_ID_SEPARATORS = [re.compile(pattern) for pattern in (r"[,;]?\s*\n", "[;；]", r"\|", "[,，、]")]
_PLAIN_IDS = re.compile("[!-*,-~]*")
_LONGEST_ID = 512
_ID_KEYS = ("id", "passage_id", "doc_id", "_id")


class BadCell(Exception):
    def __init__(self, cause: str, remedy: str) -> None:
        self.cause, self.remedy = cause, remedy


class SpreadsheetError(msgspec.Struct, frozen=True):
    """A cell with no value to read, such as one that shows #REF!."""

    cause: str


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
    if isinstance(cell, SpreadsheetError):
        raise BadCell(cell.cause, "Type the value, or repair the formula and save in a spreadsheet program")
    if isinstance(cell, list | dict | tuple | bytes):
        raise BadCell(f"{quote(cell)} is not one text", "Give a single text or number")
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


def unpacked(cell: object) -> Any:
    """The list or mapping that a text cell spells in JSON or Python; any other cell as it is."""
    if not isinstance(cell, str) or (spelled := cell.strip())[:1] + spelled[-1:] not in ("[]", "{}"):
        return cell
    try:
        # With no other quote or escape, Python's spelling differs from JSON's in the quotes alone.
        return msgspec.json.decode(
            spelled if '"' in spelled or "\\" in spelled else spelled.replace("'", '"')
        )
    except (msgspec.DecodeError, RecursionError):
        pass
    try:
        if _PRINTED_LIST.fullmatch(spelled):
            return [ast.literal_eval(item.replace("\n", r"\n")) for item in re.findall(_STRING, spelled)]
        value = ast.literal_eval(spelled)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return cell
    return value if isinstance(value, list | dict) else cell


def texts(cell: object) -> list[str]:
    """One text, or a list of them. Text that only looks like a list, such as [1, 2], stays whole."""
    value = unpacked(cell)
    if isinstance(value, str):
        return [value] if (value := clean(value)) else []
    if isinstance(cell, str) and not (
        isinstance(value, list) and all(isinstance(item, str) for item in value)
    ):
        value = cell
    if isinstance(value, dict) and "text" in value:
        value = value["text"]
    items = value if isinstance(value, list) else [value]
    found = (text(item["text"] if isinstance(item, dict) and "text" in item else item) for item in items)
    return [item for item in found if item]


def ids(cell: object, known: Container[str] = ()) -> list[str]:
    """Ids in order. `known` ids settle whether a comma or a space is part of an id."""
    value = unpacked(cell)
    if type(value) is list and _are_plain_ids(value):
        return value
    if isinstance(value, dict):
        raise BadCell(f"{quote(cell)} has no order", "Give a list of ids, best first")
    if isinstance(value, str):
        value = _split_ids(text(value), known)
    elif not isinstance(value, list):
        value = [value]
    return list(filter(None, map(_item_id, value)))


def _are_plain_ids(items: list[Any]) -> bool:
    """Spares the usual ranking a look at each id."""
    try:
        return all(items) and bool(_PLAIN_IDS.fullmatch("".join(items)))
    except TypeError:
        return False


def _item_id(item: object) -> str:
    if isinstance(item, dict):
        item = next((item[key] for key in _ID_KEYS if key in item), item)
    return identifier(item)


def _split_ids(cell: str, known: Container[str]) -> list[str]:
    if cell in known:
        return [cell]
    if cell.startswith(("['", '["', "{'", '{"')):
        raise BadCell(f"the list {quote(cell)} is cut short or malformed", 'Write it as ["a", "b"] or a; b')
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
    """Ids, each of grade 1, or a mapping of id to grade."""
    cell = unpacked(cell)
    value = mapping(cell)
    if value is None:
        return dict.fromkeys(map(unreserved, ids(cell, known)), 1)
    # A Parquet struct has every row's keys, with nulls for those of other rows.
    return {unreserved(required_id(key)): grade(level) for key, level in value.items() if level is not None}


def mapping(cell: object) -> dict[Any, Any] | None:
    value = unpacked(cell)
    # A Parquet map comes as a list of pairs.
    if isinstance(value, list) and value and all(type(item) is tuple and len(item) == 2 for item in value):
        return dict(value)
    return value if isinstance(value, dict) else None


def tags(column: str, cell: object) -> dict[str, str]:
    """A mapping gives a tag for each key; any other cell gives one, named after its column."""
    entries = mapping(cell)
    labels = {
        text(name): _label(value) for name, value in ({column: cell} if entries is None else entries).items()
    }
    return {name: label for name, label in labels.items() if name and label}


def _label(cell: object) -> str:
    if isinstance(cell, list):
        return ", ".join(filter(None, map(_label, cell)))
    return "" if isinstance(cell, dict | tuple | bytes | SpreadsheetError) else text(cell)
