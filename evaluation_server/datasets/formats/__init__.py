"""Opens a file of any supported format as a table of named cells."""

from pathlib import Path

from evaluation_server.datasets.columns import Schema
from evaluation_server.datasets.formats.delimited import DelimitedTable
from evaluation_server.datasets.formats.files import require_file, suffix
from evaluation_server.datasets.formats.json_rows import open_json
from evaluation_server.datasets.formats.table import Table
from evaluation_server.datasets.options import ReadOptions
from evaluation_server.datasets.problems import refuse

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".parquet", ".csv", ".tsv", ".xlsx", *JSON_SUFFIXES)


def open_table(path: Path, schema: Schema, options: ReadOptions, *, large: bool = False) -> Table:
    """A `large` table is not kept in memory, where its format allows that."""
    require_file(path)
    kind = suffix(path)
    if kind in (".csv", ".tsv", ".txt"):
        return DelimitedTable(path, schema, options)
    if kind in JSON_SUFFIXES:
        return open_json(path, options, large)
    if kind == ".parquet":
        from evaluation_server.datasets.formats.parquet import ParquetTable

        return ParquetTable(path)
    if kind == ".xlsx":
        from evaluation_server.datasets.formats.workbook import open_workbook

        return open_workbook(path, schema, options.sheet)
    raise refuse(path, "the name does not end in a known format", f"Save it as {', '.join(TABLE_SUFFIXES)}")
