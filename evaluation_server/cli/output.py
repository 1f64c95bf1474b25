"""Results go to stdout and all else to stderr. Users' text is shown as text, never as markup or escapes."""

import io
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from rich.console import Console
from rich.text import Text

from evaluation_server.reporting.blocks import Grid, table
from evaluation_server.support.text import printable
from ragmeter import Client, to_dict

# A pipe has no edge to wrap at.
_PIPE_WIDTH = 200

# A descriptor of its own, so that results still reach it while a Python backend's output is diverted.
_stdout = sys.stdout
if isinstance(_stdout, io.TextIOWrapper):
    # As on stderr, text that its encoding lacks is escaped.
    _stdout.reconfigure(errors="backslashreplace")
with suppress(OSError, ValueError):
    _stdout = os.fdopen(os.dup(_stdout.fileno()), "w", encoding=_stdout.encoding, errors=_stdout.errors)
results = Console(
    file=_stdout, markup=False, emoji=False, highlight=False, width=None if _stdout.isatty() else _PIPE_WIDTH
)
progress = Console(file=sys.stderr, markup=False, emoji=False, highlight=False)


def say(message: str, style: str = "") -> None:
    results.print(Text(printable(message), style), soft_wrap=True)


def note(message: str, style: str = "") -> None:
    progress.print(Text(printable(message), style), soft_wrap=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]], right: Sequence[str] = ()) -> None:
    results.print(table(Grid(headings, list(rows), right)))


def print_report(client: Client, *tasks: str | Path, format: str = "text", **request: Any) -> None:
    """The service's report, made to fit this terminal."""
    color = bool(results.color_system) and not results.no_color
    text = client.report(*tasks, format=format, width=results.width, color=color, **request)
    with destination(None) as stdout:
        stdout.write(text.encode())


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
