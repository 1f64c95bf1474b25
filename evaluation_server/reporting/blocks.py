"""A document as a list of blocks, for a terminal or as Markdown. All of its text stays text."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from evaluation_server.support.text import printable

_STYLES = {
    **dict.fromkeys(("better", "succeeded"), "green"),
    **dict.fromkeys(("worse", "failed"), "red"),
    **dict.fromkeys(("mixed", "cannot tell", "better where it did not fail", "partial"), "yellow"),
}
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# A code host makes mentions and links of these even when they are escaped.
_LINKED = re.compile(r"@|#|:(?=//)|www(?=\.)", re.IGNORECASE)


class Heading(NamedTuple):
    words: str
    level: int = 2


class Line(NamedTuple):
    words: str
    # A verdict or a status, which gives the line its weight and colour.
    tone: str = ""


class Grid(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    # The columns of numbers.
    right: Sequence[str] = ()


Block = Heading | Line | Grid


def as_text(blocks: Iterable[Block], width: int, color: bool) -> str:
    """With tables that fit the width, and with a terminal's colours if asked."""
    text, after_grid = io.StringIO(), False
    console = Console(
        file=text, width=width, force_terminal=color, color_system="standard" if color else None
    )
    for at, block in enumerate(blocks):
        if at and (after_grid or not isinstance(block, Line)):
            console.print()
        after_grid = isinstance(block, Grid)
        if isinstance(block, Grid):
            console.print(table(block))
        elif isinstance(block, Heading):
            console.print(
                Text(printable(block.words), "bold underline" if block.level == 1 else "bold"), soft_wrap=True
            )
        else:
            style = f"bold {_STYLES.get(block.tone, '')}" if block.tone else ""
            console.print(Text(printable(block.words), style), soft_wrap=True)
    return text.getvalue()


def table(grid: Grid) -> Table:
    built = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in grid.headings:
        built.add_column(
            Text(printable(heading)),
            justify="right" if heading in grid.right else "left",
            overflow="fold",
            no_wrap=heading == "ID",
        )
    for row in grid.rows:
        built.add_row(*(Text(printable(cell), _STYLES.get(cell.partition(",")[0], "")) for cell in row))
    return built


def as_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join("\n".join(_markdown(block)) for block in blocks) + "\n"


def _markdown(block: Block) -> Iterator[str]:
    if isinstance(block, Heading):
        yield f"{'#' * (block.level + 1)} {_inert(block.words)}"
    elif isinstance(block, Line):
        word, stop, rest = _inert(block.words).partition(".")
        yield f"**{word}{stop}**{rest}" if block.tone else word + stop + rest
    else:
        yield _row(map(_inert, block.headings))
        yield _row("--:" if heading in block.right else "---" for heading in block.headings)
        yield from (_row(map(_inert, row)) for row in block.rows)


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _inert(words: str) -> str:
    line = _MARKUP.sub(r"\\\g<0>", printable(" ".join(words.split()))).translate(_ENTITIES)
    return _LINKED.sub(r"\g<0>&#8203;", line)
