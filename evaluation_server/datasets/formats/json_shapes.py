"""Finds the rows in a JSON document, whichever way it holds them."""

from itertools import islice
from pathlib import Path
from typing import Any

from evaluation_server.datasets import cells
from evaluation_server.datasets.columns import OUTPUTS
from evaluation_server.datasets.problems import quote, quote_all, refuse
from evaluation_server.datasets.schema import Schema

# An object with more keys than this is keyed by ids, and its first keys show as much as all.
_MOST_COLUMNS = 200


def rows_at(path: Path, document: Any, source: str, schema: Schema) -> Any:
    """The rows that the user's own JMESPath leads to."""
    from evaluation_server.datasets.paths import Expression

    try:
        found = Expression(source).find(document)
    except (ValueError, cells.BadCell):
        found = None
    if not found or not isinstance(found, list | dict):
        keys = f"; the keys are {quote_all(document)}" if isinstance(document, dict) else ""
        raise refuse(
            path, f"there are no rows at {quote(source)}{keys}", f"Correct --column {schema.rows}=PATH"
        )
    return found


def rows_of(path: Path, document: dict[str, Any], schema: Schema) -> list[Any]:
    """An object is one row, a table by columns, rows under their ids, or the holder of a list of rows."""
    keys = list(islice(document, _MOST_COLUMNS))
    if any(isinstance(document[key], str) and OUTPUTS.knows(key) for key in keys if key != "id"):
        return [document]
    if isinstance(names := document.get("columns"), list) and _are_all(list, document.get("data")):
        return [dict(zip(map(str, names), row, strict=False)) for row in document["data"]]
    lists = [key for key in keys if _are_all(dict, document[key])]
    holds_rows = any(schema.satisfied_by(list(document[key][0])) for key in lists)
    if not holds_rows and (schema.recognised(keys) > 1 or schema.satisfied_by(keys)):
        return _by_columns(document)
    if is_linked(keys):
        return [document]
    if "scores" in schema.keyed and all(map(_is_ranking, document.values())):
        return [{"query_id": key, schema.keyed["scores"]: value} for key, value in document.items()]
    if "text" in schema.keyed and all(isinstance(value, str) for value in document.values()):
        return [{"id": key, schema.keyed["text"]: value} for key, value in document.items()]
    if (
        len(document) > 1
        and _are_all(dict, rows := list(document.values()))
        and schema.satisfied_by(list(rows[0]))
    ):
        return [row if "id" in row else {"id": key} | row for key, row in document.items()]
    return _listed_rows(path, document, lists, schema)


def is_linked(keys: list[str]) -> bool:
    """Whether these are the three tables that LlamaIndex and Sentence Transformers keep in one document."""
    return {"queries", "corpus", "relevant_docs"} <= set(keys)


def _are_all(kind: type, value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], kind)


def _is_ranking(value: Any) -> bool:
    if isinstance(value, dict):
        return all(isinstance(score, int | float) for score in value.values())
    return isinstance(value, list) and not _are_all(dict, value)


def _by_columns(document: dict[str, Any]) -> list[Any]:
    values = list(document.values())
    if all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if all(isinstance(value, dict) and value.keys() == values[0].keys() for value in values):
        return [{name: column[key] for name, column in document.items()} for key in values[0]]
    return [document]


def _listed_rows(path: Path, document: dict[str, Any], keys: list[str], schema: Schema) -> list[Any]:
    from evaluation_server.datasets.paths import below, step

    lists = {step(key): document[key] for key in keys} or {
        inside: value
        for inside, _, value in below("", document)
        if _are_all(dict, value) and "[]" not in inside
    }
    if len(lists) > 1:
        likely = max(lists, key=lambda key: schema.recognised(lists[key][0]))
        remedy = f"Choose with --column {schema.rows}=PATH, such as {schema.rows}={likely}"
        raise refuse(path, f"the rows could be any of {quote_all(lists)}", remedy)
    return list(*lists.values()) or [document]
