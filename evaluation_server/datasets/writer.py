"""Writes a dataset as the five Parquet files. Reading them gives the same hash."""

import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec import to_builtins

from evaluation_server.datasets.dataset import Dataset
from evaluation_server.domain.errors import InvalidInput

# In the files' metadata.
ORIGIN, MODEL_LABELLED = b"origin", b"model-labelled"
NO_CORPUS = b"ragmeter.no_corpus"

_GROUP_CHARACTERS = 8_000_000


def require_free(folder: Path) -> None:
    try:
        taken = folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
    except OSError as error:
        raise _unwritable(folder, error) from None
    if taken:
        raise InvalidInput(f"{folder} already exists and is not an empty folder. Choose a new one.")


def write_dataset(dataset: Dataset, folder: Path) -> None:
    """Fills a new or empty folder. A failure leaves none of the files."""
    require_free(folder)
    created = not folder.exists()
    staging = folder / f".partial-{uuid.uuid4().hex}"
    try:
        staging.mkdir(parents=True)
        _write_tables(dataset, staging)
        for file in list(staging.iterdir()):
            file.rename(folder / file.name)
        created = False
    except OSError as error:
        raise _unwritable(folder, error) from None
    finally:
        shutil.rmtree(folder if created else staging, ignore_errors=True)


def _unwritable(folder: Path, error: OSError) -> InvalidInput:
    return InvalidInput(f"{folder} cannot be written ({error.strerror}). Choose another folder.")


def _write_tables(dataset: Dataset, folder: Path) -> None:
    import pyarrow
    import pyarrow.parquet

    metadata = {ORIGIN: MODEL_LABELLED} if dataset.info.model_labelled else {}
    if not dataset.info.passages:
        metadata[NO_CORPUS] = b"true"

    def write(name: str, columns: Mapping[str, Any], rows: Iterable[tuple[Any, ...]]) -> None:
        schema = pyarrow.schema(list(columns.items()), metadata)
        with (
            (folder / f"{name}.parquet").open("wb") as file,
            pyarrow.parquet.ParquetWriter(file, schema) as writer,
        ):
            for group in _groups(rows):
                writer.write_table(pyarrow.table(list(map(list, zip(*group, strict=True))), schema=schema))

    string = pyarrow.string()
    texts = {"id": string, "text": string}
    questions = list(dataset.questions())
    answers = [(question.id, text) for question in questions for text in question.references]
    write("corpus", texts, ((passage.id, passage.text) for passage in dataset.passages()))
    columns = {**texts, "tags": pyarrow.map_(string, string)}
    # Each is written only where some question has it.
    optional = {
        "reference_contexts": ("quotes", pyarrow.list_(string)),
        "answerable": ("answerable", pyarrow.bool_()),
        "conversation": ("conversation", string),
        "history": ("history", pyarrow.list_(pyarrow.struct({"role": string, "content": string}))),
    }
    used = {
        name: one
        for name, one in optional.items()
        if any(getattr(question, one[0]) not in (None, "", ()) for question in questions)
    }
    columns |= {name: kind for name, (_, kind) in used.items()}
    rows = (
        (
            one.id,
            one.text,
            list(one.tags.items()),
            *(to_builtins(getattr(one, field)) for field, _ in used.values()),
        )
        for one in questions
    )
    write("queries", columns, rows)
    write(
        "qrels",
        {"qid": string, "pid": string, "score": pyarrow.int64()},
        ((question.id, *judgment) for question in questions for judgment in question.relevant.items()),
    )
    write("answers", texts, ((f"a{number}", text) for number, (_, text) in enumerate(answers, 1)))
    write(
        "qas",
        {"qid": string, "aid": string},
        ((qid, f"a{number}") for number, (qid, _) in enumerate(answers, 1)),
    )


def _groups(rows: Iterable[tuple[Any, ...]]) -> Iterator[list[tuple[Any, ...]]]:
    group, size = [], 0
    for row in rows:
        group.append(row)
        size += len(row[0]) + len(row[1]) + 64
        if size >= _GROUP_CHARACTERS:
            yield group
            group, size = [], 0
    if group:
        yield group
