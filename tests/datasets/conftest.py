import csv
import json

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from evaluation_server.datasets import InvalidDataset


def spelled(cell):
    return json.dumps(cell, ensure_ascii=False) if isinstance(cell, list | dict) else cell


def save_rows(path, rows):
    columns = list({name: None for row in rows for name in row})
    grid = [columns, *([spelled(row.get(name)) for name in columns] for row in rows)]
    if path.suffix in (".csv", ".tsv"):
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter="," if path.suffix == ".csv" else "\t").writerows(grid)
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in grid:
            book.active.append(row)
        book.save(path)
    elif path.suffix == ".parquet":
        pyarrow.parquet.write_table(
            pyarrow.table({name: [row.get(name) for row in rows] for name in columns}), path
        )
    else:
        path.write_text(
            json.dumps(rows, indent=1) if path.suffix == ".json" else "\n".join(map(json.dumps, rows))
        )


@pytest.fixture
def save(tmp_path):
    """Saves rows in the format that the name ends in; text and bytes are saved as they are."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list):
            save_rows(path, content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(params=["csv", "tsv", "xlsx", "json", "jsonl", "parquet"])
def extension(request):
    return request.param


@pytest.fixture
def refusal(tmp_path):
    """The problems that a reader raises, one line each, with paths relative to the test's folder."""

    def problems(read, *arguments, **options):
        with pytest.raises(InvalidDataset) as raised:
            read(*arguments, **options)
        return [str(problem).replace(f"{tmp_path}/", "") for problem in raised.value.problems]

    return problems
