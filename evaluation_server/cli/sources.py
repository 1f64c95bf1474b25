"""Datasets named on the command line."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import ragmeter
from evaluation_server.cli.options import Files, Table
from evaluation_server.cli.output import note
from evaluation_server.datasets import Dataset, ReadOptions, parse_columns, read_dataset
from evaluation_server.domain.dataset import SAMPLE_DATASET_ID
from evaluation_server.domain.errors import InvalidInput, Reason
from evaluation_server.support.messages import as_fields

T = TypeVar("T")


@contextmanager
def reading(flags: Table, needs_truth: bool = False) -> Iterator[ReadOptions]:
    """Gives the options for reading files, and then says what the reader chose on its own."""
    given: dict[str, Any] = vars(flags) | {"columns": parse_columns(flags.columns or ())}
    options = ReadOptions(**given, progress=note, needs_truth=needs_truth)
    try:
        yield options
    finally:
        for remark in options.notes:
            note(remark)


def read_source(source: str, flags: Files, needs_truth: bool = False) -> Dataset | str:
    """A checked dataset for a path; anything that looks like an id is left for the service to know."""
    if source != SAMPLE_DATASET_ID and (Path(source).exists() or not re.fullmatch(r"[\w-]+", source)):
        with reading(flags, needs_truth) as options:
            return read_dataset(Path(source), options)
    if any(vars(flags).values()):
        raise InvalidInput(
            f"There is no file or folder {source!r}, and a stored dataset takes no options for reading."
        )
    return source


def store_dataset(client: ragmeter.Client, dataset: Dataset, name: str = "") -> ragmeter.Dataset:
    """Uploads it, unless the service has this content already."""
    info = dataset.info
    try:
        return client.dataset(info.id)
    except ragmeter.NotFoundError:
        note(f"Storing {info.name}: {info.questions:,} questions, {info.passages:,} passages")
    stored = client.upload(
        map(as_fields, dataset.questions()),
        map(as_fields, dataset.passages()),
        name=name or info.name,
        model_labelled=info.model_labelled,
    )
    if stored.hash != info.hash:
        raise InvalidInput(f"{info.name} changed while it was being read. Run the command again.")
    return stored


def start_on(client: ragmeter.Client, source: Dataset | str, start: Callable[[str], T]) -> T:
    """The service looks for the dataset last, so a request that it refuses uploads nothing."""
    if isinstance(source, str):
        return start(source)
    try:
        return start(source.info.id)
    except ragmeter.NotFoundError as error:
        if error.reason != Reason.DATASET_NOT_FOUND:
            raise
    return start(store_dataset(client, source).id)
