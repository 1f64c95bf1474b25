"""A document as a list of blocks, printed to a terminal or as Markdown. All of its text stays text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from evaluation_server.cli.output import results, say, table, text

_STYLES = {"better": "green", "worse": "red", "mixed": "yellow", "better where it did not fail": "yellow"}
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# A code host makes mentions and links of these even when they are escaped.
_LINKED = re.compile(r"@|#|:(?=//)|www(?=\.)", re.IGNORECASE)


class Heading(NamedTuple):
    words: str
    level: int = 2


class Line(NamedTuple):
    words: str
    verdict: str = ""


class Grid(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    right: Sequence[str] = ()


Block = Heading | Line | Grid


def print_blocks(blocks: Iterable[Block]) -> None:
    for at, block in enumerate(blocks):
        if at and not isinstance(block, Line):
            say("")
        if isinstance(block, Grid):
            rows = (
                [text(cell, _STYLES.get(cell.partition(",")[0], "")) for cell in row] for row in block.rows
            )
            results.print(table(block.headings, rows, block.right))
        elif isinstance(block, Heading):
            say(block.words, "bold underline" if block.level == 1 else "bold")
        else:
            say(block.words, f"bold {_STYLES.get(block.verdict, '')}" if block.verdict else "")


def as_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join("\n".join(_markdown(block)) for block in blocks) + "\n"


def _markdown(block: Block) -> Iterator[str]:
    if isinstance(block, Heading):
        yield f"{'#' * (block.level + 1)} {_inert(block.words)}"
    elif isinstance(block, Line):
        word, stop, rest = _inert(block.words).partition(".")
        yield f"**{word}{stop}**{rest}" if block.verdict else word + stop + rest
    else:
        yield _row(map(_inert, block.headings))
        yield _row("--:" if heading in block.right else "---" for heading in block.headings)
        yield from (_row(map(_inert, row)) for row in block.rows)


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _inert(words: str) -> str:
    line = _MARKUP.sub(r"\\\g<0>", text(" ".join(words.split())).plain).translate(_ENTITIES)
    return _LINKED.sub(r"\g<0>&#8203;", line)
