"""Datasets named on the command line."""

import re
from pathlib import Path
from typing import Any

import ragmeter
from evaluation_server.cli.output import note
from evaluation_server.datasets import Dataset, ReadOptions, parse_columns, read_dataset
from evaluation_server.domain.dataset import SAMPLE_DATASET_ID
from evaluation_server.domain.errors import InvalidInput, Reason
from evaluation_server.wire.values import as_fields


def read_options(
    columns: list[str] | None,
    sheet: str | None,
    encoding: str | None,
    corpus: Path | None = None,
    split: str | None = None,
) -> ReadOptions:
    return ReadOptions(
        corpus=corpus, columns=parse_columns(columns or ()), split=split, encoding=encoding, sheet=sheet
    )


def read_source(source: str, options: ReadOptions) -> Dataset | str:
    """A checked dataset for a path; anything that looks like an id is left for the service to know."""
    if source != SAMPLE_DATASET_ID and (Path(source).exists() or not re.fullmatch(r"[\w-]+", source)):
        return read_dataset(Path(source), options)
    if options != ReadOptions():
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


def start_on(client: ragmeter.Client, source: Dataset | str, **request: Any) -> ragmeter.Handle:
    """The service looks for the dataset last, so a request that it refuses uploads nothing."""
    if isinstance(source, str):
        return client.start(source, **request)
    try:
        return client.start(source.info.id, **request)
    except ragmeter.NotFoundError as error:
        if error.reason != Reason.DATASET_NOT_FOUND:
            raise
    return client.start(store_dataset(client, source).id, **request)
