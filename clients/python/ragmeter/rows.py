"""Tables in memory as files, so that the service reads them just as it reads any file."""

import dataclasses
import datetime
import decimal
import json
import os
import uuid
from collections.abc import Iterable, Iterator, Mapping, Set
from pathlib import Path
from typing import Any

from ragmeter.messages import to_dict


def as_file(table: Any, path: Path, text_column: str) -> Path:
    """A path stays as it is. Anything else is written to `path`, as JSON Lines.

    An item that is a bare string goes into `text_column`.
    """
    if isinstance(table, str | os.PathLike):
        return Path(table).expanduser()
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        for row in _rows(table, text_column):
            fields = {text_column: row} if isinstance(row, str) else row
            file.write(json.dumps(fields, ensure_ascii=False, default=_plain) + "\n")
    return path


def _rows(table: Any, text_column: str) -> Iterator[Any]:
    if hasattr(table, "to_dicts"):  # Polars
        yield from table.to_dicts()
    elif hasattr(table, "to_pylist"):  # Arrow
        yield from table.to_pylist()
    elif hasattr(table, "iloc") and hasattr(table, "columns"):  # pandas
        if not table.columns.is_unique:
            raise ValueError(f"The column {table.columns[table.columns.duplicated()][0]!r} is there twice.")
        # An index with a name is a column that was set aside.
        named = [name for name in table.index.names if name is not None and name not in table.columns]
        yield from (table.reset_index(named) if named else table).to_dict("records")
    elif isinstance(table, Mapping):
        yield from _rows_of_mapping(table, text_column)
    elif isinstance(table, Iterable) and not isinstance(table, bytes | Set):
        yield from table
    else:
        raise TypeError(f"Give a path, a DataFrame or a list of dicts, not {type(table).__name__}.")


def _rows_of_mapping(table: Mapping[Any, Any], text_column: str) -> Iterable[dict[Any, Any]]:
    """Texts by id, or columns by name."""
    if all(isinstance(value, str) for value in table.values()):
        is_one_row = text_column in table
        return (
            [dict(table)] if is_one_row else [{"id": key, text_column: text} for key, text in table.items()]
        )
    if any(isinstance(one, str | Mapping) or not isinstance(one, Iterable) for one in table.values()):
        raise TypeError("A dict must hold a list for each column. Put a single row in a list.")
    columns = {name: list(column) for name, column in table.items()}
    if len(lengths := {len(column) for column in columns.values()}) > 1:
        raise ValueError(f"The columns differ in length: from {min(lengths)} to {max(lengths)}.")
    return (dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True))


def _plain(cell: Any) -> Any:
    """For what JSON has no type for."""
    from ragmeter.backend.reply import usual_chunk

    if type(cell).__name__ in ("NAType", "NaTType"):
        return None
    if hasattr(cell, "tolist"):
        return cell.tolist()
    if isinstance(cell, datetime.date | datetime.time):
        return str(cell).removesuffix(" 00:00:00")
    if isinstance(cell, Mapping):
        return dict(cell)
    if isinstance(cell, Set):
        return sorted(cell, key=str)
    if dataclasses.is_dataclass(cell):
        return to_dict(cell)
    own, text = usual_chunk(cell)
    if text is not None:
        return {"text": text} | ({} if own is None else {"id": own})
    if not isinstance(cell, decimal.Decimal | uuid.UUID | os.PathLike):
        raise TypeError(f"A cell of type {type(cell).__name__} cannot be read. Give texts, numbers or lists.")
    return str(cell)
