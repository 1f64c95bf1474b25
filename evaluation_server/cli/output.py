"""Results go to stdout and all else to stderr. Users' text is shown as text, never as markup or escapes."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ragmeter import to_dict

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# A pipe has no edge to wrap at.
_PIPE_WIDTH = 200

# Taken now, so that results still reach it while a Python backend's prints are diverted.
_stdout = sys.stdout
results = Console(
    file=_stdout, markup=False, emoji=False, highlight=False, width=None if _stdout.isatty() else _PIPE_WIDTH
)
progress = Console(file=sys.stderr, markup=False, emoji=False, highlight=False)


def text(value: object, style: str = "") -> Text:
    return Text(_CONTROL.sub("\ufffd", str(value)), style)


def excerpt(value: str, length: int = 60) -> str:
    line = " ".join(value[: 4 * length].split())
    return line if len(line) <= length else line[: length - 1] + "…"


def say(message: str, style: str = "") -> None:
    results.print(text(message, style), soft_wrap=True)


def note(message: str, style: str = "") -> None:
    progress.print(text(message, style), soft_wrap=True)


def table(headings: Iterable[str], rows: Iterable[Iterable[object]], right: Iterable[str] = ()) -> Table:
    """`right` names the columns of numbers."""
    built, numeric = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False), set(right)
    for heading in headings:
        built.add_column(text(heading), justify="right" if heading in numeric else "left", overflow="fold")
    for row in rows:
        built.add_row(*(cell if isinstance(cell, Text) else text(cell) for cell in row))
    return built


def print_json(value: object, indent: int | None = 2) -> None:
    """Takes the client's values, alone or inside dicts and lists."""
    document = json.dumps(to_dict(value), ensure_ascii=False, indent=indent)
    _stdout.buffer.write(document.encode(errors="backslashreplace") + b"\n")
    _stdout.buffer.flush()


@contextmanager
def destination(path: Path | None) -> Iterator[BinaryIO]:
    """stdout, or a file that replaces an existing one only once it is complete."""
    if path is None:
        yield _stdout.buffer
        _stdout.buffer.flush()
    elif path.exists() and not path.is_file():
        with path.open("wb") as device:
            yield device
    else:
        path = path.resolve()
        partial = path.with_name(f".{path.name}.partial")
        try:
            with partial.open("wb") as file:
                yield file
            partial.replace(path)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None
        finally:
            partial.unlink(missing_ok=True)
