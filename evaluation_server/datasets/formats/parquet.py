"""Parquet, read in batches."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow
import pyarrow.parquet

from evaluation_server.datasets.formats.files import MIB, expansion_limit, reading, require_within
from evaluation_server.datasets.formats.table import Row, Table, is_blank
from evaluation_server.datasets.problems import Problems, refuse

# What a row costs at the least, since a billion equal rows take a few bytes on disk.
_ROW_BYTES = 64


class ParquetTable(Table):
    def __init__(self, path: Path) -> None:
        self.path = path
        self._limit = expansion_limit(path)
        with self._open() as file:
            self.columns = file.schema_arrow.names
            self.metadata = file.schema_arrow.metadata or {}
            sizes = [file.metadata.row_group(index).total_byte_size for index in range(file.num_row_groups)]
            require_within(path, max(sum(sizes), file.metadata.num_rows * _ROW_BYTES), self._limit)
        # Sizes on record count a repeated value once, so one batch must fit even if each row repeats it.
        self._batch_rows = min(2048, self._limit // max([1, *sizes]))

    def rows(self, problems: Problems) -> Iterator[Row]:
        number = expanded = 0
        with self._open() as file:
            for batch in file.iter_batches(self._batch_rows, use_threads=False):
                expanded += sum(map(_expanded_bytes, batch.columns))
                require_within(self.path, expanded, self._limit)
                for row in batch.to_pylist():
                    number += 1
                    if not all(map(is_blank, row.values())):
                        yield number, row

    @contextmanager
    def _open(self) -> Iterator[pyarrow.parquet.ParquetFile]:
        with reading(self.path), self.path.open("rb") as stream:
            try:
                yield pyarrow.parquet.ParquetFile(stream, buffer_size=MIB, pre_buffer=False)
            except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
                cause = "the file is cut short or damaged, or is not Parquet"
                raise refuse(
                    self.path, cause, "Save or download it again, or correct its extension"
                ) from None


def _expanded_bytes(column: pyarrow.Array) -> int:
    return int((column.dictionary_decode() if pyarrow.types.is_dictionary(column.type) else column).nbytes)
