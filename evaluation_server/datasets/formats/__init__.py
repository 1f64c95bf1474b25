"""Opens a file of any supported format as a table of named cells."""

import re
from pathlib import Path

from evaluation_server.datasets.formats.combined import JoinedTable, with_paths
from evaluation_server.datasets.formats.delimited import DelimitedTable
from evaluation_server.datasets.formats.files import reading, require_file, suffix
from evaluation_server.datasets.formats.json_rows import open_json
from evaluation_server.datasets.formats.table import Table
from evaluation_server.datasets.options import ReadOptions
from evaluation_server.datasets.problems import refuse
from evaluation_server.datasets.schema import Schema

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".parquet", ".csv", ".tsv", ".xlsx", *JSON_SUFFIXES)
_SHARD = re.compile(r"(?P<table>.+)-\d{5}-of-(?P<count>\d{5})(-\w+)?\.\w+")


def shards(folder: Path) -> dict[str, list[Path]]:
    """The files of each table that is saved in parts, as Hugging Face names them."""
    tables: dict[str, list[Path]] = {}
    for file in sorted(folder.iterdir()) if folder.is_dir() else ():
        if (named := _SHARD.fullmatch(file.name)) and suffix(file) in TABLE_SUFFIXES:
            tables.setdefault(named["table"], []).append(file)
    return tables


def sharded(folder: Path, split: str | None = None) -> Path | None:
    """The path that stands for a folder's shards: those of its only table, or of the split."""
    names = list(shards(folder))
    chosen = names[0] if len(names) == 1 else split or "test"
    return folder / chosen if chosen in names else None


def open_table(path: Path, schema: Schema, options: ReadOptions, *, large: bool = False) -> Table:
    """A `large` table is not kept in memory, where its format allows that."""
    with reading(path):
        files = [path] if path.exists() else shards(path.parent).get(path.name, [path])
    if files != [path] and (named := _SHARD.fullmatch(files[0].name)) and int(named["count"]) != len(files):
        cause = f"it has {len(files)} of the {int(named['count'])} parts of {path.name}"
        raise refuse(path.parent, cause, "Download them all")
    parts = [_open(file, schema, options, large) for file in files]
    table = JoinedTable(parts) if len(parts) > 1 else parts[0]
    return with_paths(table, paths) if (paths := schema.paths(table.columns)) else table


def _open(path: Path, schema: Schema, options: ReadOptions, large: bool) -> Table:
    require_file(path)
    kind = suffix(path)
    if kind in (".csv", ".tsv", ".txt"):
        return DelimitedTable(path, schema, options)
    if kind in JSON_SUFFIXES:
        return open_json(path, schema, options, large)
    if kind == ".parquet":
        from evaluation_server.datasets.formats.parquet import ParquetTable

        return ParquetTable(path)
    if kind == ".xlsx":
        from evaluation_server.datasets.formats.workbook import open_workbook

        return open_workbook(path, schema, options)
    raise refuse(path, "the name does not end in a known format", f"Save it as {', '.join(TABLE_SUFFIXES)}")
