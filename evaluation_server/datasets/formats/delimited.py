"""CSV and TSV."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from evaluation_server.datasets.formats.files import TextFile
from evaluation_server.datasets.formats.table import HEADER_SEARCH_ROWS, Row, Table, unguarded
from evaluation_server.datasets.options import ReadOptions
from evaluation_server.datasets.problems import Problems, refuse
from evaluation_server.datasets.schema import Schema

_DELIMITERS = ",;\t|"
# With one column, a comma is part of the text.
_NO_DELIMITER = "\x1f"
# A line of MS MARCO, which has no header: an id, a tab and a text.
_HEADLESS = re.compile(r"[^\s\"]*\d[^\s\"]*\t[^\t]+")
# The last line of a table that was copied from a chat.
_CODE_FENCE = ["```"]

csv.field_size_limit(2**31 - 1)


class DelimitedTable(Table):
    unit = "line"
    typed = nests = False

    def __init__(self, path: Path, schema: Schema, options: ReadOptions) -> None:
        self.path = path
        self._file = TextFile(path, options)
        with self._file.open() as text:
            head = [line[:100_000] for line in islice(text, HEADER_SEARCH_ROWS)]
        if not any(map(str.strip, head)):
            raise refuse(path, "the file is empty", "Save or download it again")
        self._quoting: Literal[0, 3] = csv.QUOTE_NONE
        self._is_headless = "text" in schema.keyed and _lacks_header(head, schema)
        if self._is_headless:
            self._above, self._delimiter = 0, "\t"
            self.columns = self._header = ["id", schema.keyed["text"]]
            return
        self._above = schema.header_among([_as_header(line, schema) for line in head])
        self._delimiter = _delimiter(head[self._above], schema)
        self._quoting = csv.QUOTE_MINIMAL
        if self._delimiter == "\t" and self._has_bare_quotes():
            self._quoting = csv.QUOTE_NONE
        self._header = [_name(cell) for cell in next(self._records(Problems()), (0, []))[1]]
        self.columns = [name for name in self._header if name]

    def rows(self, problems: Problems) -> Iterator[Row]:
        header, width = self._header, len(self._header)
        records = self._records(problems)
        _, heading = (0, header) if self._is_headless else next(records, (0, []))
        short = 0
        for number, cells in records:
            short = number if len(cells) < width else 0
            if cells in (heading, _CODE_FENCE) or not any(map(str.strip, cells)):
                short = 0
            elif len(cells) > width and any(map(str.strip, cells[width:])):
                cause = f"the row has {len(cells)} cells, and the header {width}"
                remedy = f"Put double quotes around text that holds {self._delimiter!r}"
                problems.add(self.path, self.place(number), cause, remedy)
            else:
                cells += [""] * (width - len(cells))
                plain = [unguarded(cell) if cell[:1] == "'" else cell for cell in cells]
                yield number, dict(zip(header, plain, strict=False))
        if short and not self._ends_in_line_break:
            cause = "the file ends in the middle of a row"
            problems.add(
                self.path, self.place(short), cause, "Save or download it again, or complete the row"
            )

    def _lines(self) -> Iterator[str]:
        line = ""
        with self._file.open() as text:
            for line in islice(text, self._above, None):
                yield line
        self._ends_in_line_break = line.endswith("\n")

    def _reader(self) -> Any:
        return csv.reader(
            self._lines(),
            delimiter=self._delimiter,
            quoting=self._quoting,
            skipinitialspace=True,
            strict=True,
        )

    def _records(self, problems: Problems) -> Iterator[tuple[int, list[str]]]:
        reader = self._reader()
        while True:
            number = self._above + reader.line_num + 1
            try:
                yield number, next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                if _is_unclosed(error):
                    fault = (
                        "a quoted cell never ends",
                        "Close the quote; if the file is cut short, save it again",
                    )
                else:
                    fault = (
                        "text follows a closing quote",
                        'Quote the whole cell, and write each " in it as ""',
                    )
                problems.add(self.path, self.place(number), *fault)

    def _has_bare_quotes(self) -> bool:
        """Spreadsheets quote the cells of a TSV file; most programs do not."""
        try:
            for _ in self._reader():
                pass
        except csv.Error as error:
            return not _is_unclosed(error)
        return False


def _lacks_header(head: list[str], schema: Schema) -> bool:
    first = head[0].rstrip()
    return bool(_HEADLESS.fullmatch(first)) and not schema.satisfied_by(_split(first, "\t"))


def _is_unclosed(error: csv.Error) -> bool:
    return "end of data" in str(error)


def _name(cell: str) -> str:
    return cell.replace("\ufeff", "").strip()


def _as_header(line: str, schema: Schema) -> list[str]:
    if not line.strip(_DELIMITERS + " \n"):
        return []
    splits = (_split(line, delimiter) for delimiter in _DELIMITERS)
    return max(splits, key=lambda cells: (schema.recognised(cells), len(cells)))


def _split(line: str, delimiter: str) -> list[str]:
    return [_name(cell).strip('"') for cell in line.split(delimiter)]


def _delimiter(header: str, schema: Schema) -> str:
    named = {each: schema.recognised(_split(header, each)) for each in _DELIMITERS if each in header}
    best = "".join(each for each in named if named[each] == max(named.values()))
    return csv.Sniffer().sniff(header, best).delimiter if best else _NO_DELIMITER
