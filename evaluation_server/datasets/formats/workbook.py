"""Excel workbooks."""

import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any, BinaryIO
from xml.etree.ElementTree import Element, iterparse

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import coordinate_to_tuple, range_boundaries

from evaluation_server.datasets import cells
from evaluation_server.datasets.formats.files import EXPANSION_FLOOR, reading, require_within
from evaluation_server.datasets.formats.sheets import one_table
from evaluation_server.datasets.formats.table import (
    HEADER_SEARCH_ROWS,
    LoadedTable,
    Table,
    is_blank,
    unguarded,
)
from evaluation_server.datasets.options import ReadOptions
from evaluation_server.datasets.problems import InvalidDataset, quote, quote_all, refuse
from evaluation_server.datasets.schema import Schema

# The filled cells of each filled row, by row and column number.
Grid = dict[int, dict[int, Any]]

_PERCENT = re.compile(r"0(?:\.(0+))?%")


def open_workbook(path: Path, schema: Schema, options: ReadOptions) -> Table:
    tables = {
        name: _table(path, name, grid, schema) for name, grid in _load(path, options.sheets).items() if grid
    }
    if not tables:
        raise refuse(path, "there is no filled sheet to read", "Check the file, or name a sheet with --sheet")
    return one_table(path, tables, schema, options)


def _load(path: Path, wanted: Sequence[str]) -> dict[str, Grid]:
    with reading(path), path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        try:
            with zipfile.ZipFile(stream) as archive:
                require_within(path, sum(part.file_size for part in archive.infolist()), EXPANSION_FLOOR)
            return _grids(path, stream, wanted)
        except InvalidDataset:
            raise
        # openpyxl passes on whatever its zip and XML parsers raise.
        except Exception:
            cause = "the file is cut short, protected by a password, or not an xlsx workbook"
            raise refuse(path, cause, "Save it again as xlsx, or correct its extension") from None


def _grids(path: Path, stream: BinaryIO, wanted: Sequence[str]) -> dict[str, Grid]:
    reader = ExcelReader(stream, read_only=True, data_only=True, keep_links=False)
    reader.read()
    sheets, parts = (
        reader.wb.worksheets,
        {sheet.name: part.target for sheet, part in reader.parser.find_sheets()},
    )
    titled = {sheet.title.strip().casefold(): sheet for sheet in sheets}
    if unknown := [name for name in wanted if name.strip().casefold() not in titled]:
        names = quote_all(sheet.title for sheet in sheets)
        raise refuse(
            path, f"there is no sheet {quote(unknown[0])}; the sheets are {names}", "Correct --sheet"
        )
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    chosen = [titled[name.strip().casefold()] for name in wanted] or visible
    return {sheet.title: _grid(sheet, reader.archive.open(parts[sheet.title])) for sheet in chosen}


def _grid(sheet: Any, markup: IO[bytes]) -> Grid:
    # Some programs record a wrong size, which would cut the table short.
    sheet.reset_dimensions()
    rows = (
        {cell.column: _shown(cell) for cell in row if not is_blank(cell.value)} for row in sheet.iter_rows()
    )
    grid = {number: row for number, row in enumerate(rows, 1) if row}
    # The streaming reader shows merged cells and formulas without a value as empty.
    with markup:
        for _, element in iterparse(markup):
            if element.tag.endswith("}mergeCell"):
                column, top, _, bottom = range_boundaries(element.attrib["ref"])
                _fill_down(grid, top or 0, column or 0, bottom or 0)
            elif element.tag.endswith("}row"):
                for number, column in _uncalculated(element):
                    grid.setdefault(number, {})[column] = cells.Unreadable("the formula has no saved value")
                element.clear()
    return dict(sorted(grid.items()))


def _uncalculated(row: Element) -> Iterator[tuple[int, int]]:
    for cell in row:
        if len(cell) and cell[0].tag.endswith("}f") and "t" not in cell.attrib and not cell.findtext("{*}v"):
            yield coordinate_to_tuple(cell.attrib["r"])


def _fill_down(grid: Grid, top: int, column: int, bottom: int) -> None:
    if column in grid.get(top, ()):
        for number in range(top + 1, min(bottom, top + len(grid)) + 1):
            if number in grid:
                grid[number][column] = grid[top][column]


def _shown(cell: Any) -> Any:
    """The value as it was typed: a spreadsheet keeps 50% as 0.5, and may show 7 as 007."""
    value = cell.value
    if cell.data_type == "e":
        return cells.Unreadable(f"the cell shows the error {quote(value)}")
    if isinstance(value, str) and value.endswith(cells.CUT_MARK):
        return cells.Unreadable("the text was cut to fit the cell", "Use an export in JSON Lines")
    if isinstance(value, str):
        # A CSV file that is saved as a workbook keeps its apostrophes.
        return unguarded(re.sub("_x([0-9A-F]{4})_", _unescaped, value) if "_x" in value else value)
    if cell.data_type != "n":
        return value
    if percent := _PERCENT.fullmatch(cell.number_format):
        return f"{value:.{len(percent[1] or '')}%}"
    if re.fullmatch("00+", cell.number_format) and value == int(value):
        return f"{int(value):0{len(cell.number_format)}}"
    # Only 15 digits are kept, so a longer number is not exact.
    return float(f"{value:.15g}") if isinstance(value, float) or abs(value) >= 1e15 else value


def _unescaped(escape: re.Match[str]) -> str:
    return chr(code) if (code := int(escape[1], 16)) < 32 or code == ord("_") else escape[0]


def _table(path: Path, name: str, grid: Grid, schema: Schema) -> Table:
    head = list(grid)[:HEADER_SEARCH_ROWS]
    top = head[schema.header_among([_names(list(grid[number].values())) for number in head])]
    header = dict(zip(grid[top], _names(list(grid[top].values())), strict=True))
    rows = [
        (number, {column: row.get(index, "") for index, column in header.items()})
        for number, row in grid.items()
        if number > top and row != grid[top] and not header.keys().isdisjoint(row)
    ]
    return LoadedTable(path, list(header.values()), rows, f"sheet {quote(name)}, row", nests=False)


def _names(row: Sequence[Any]) -> list[str]:
    return [str(cell).strip() for cell in row]
