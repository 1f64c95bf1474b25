"""Chooses the reader for a path."""

import os
from pathlib import Path

from msgspec.structs import replace

from evaluation_server.datasets.columns import QUESTIONS
from evaluation_server.datasets.corpus import open_corpus
from evaluation_server.datasets.dataset import Dataset
from evaluation_server.datasets.draft import Draft
from evaluation_server.datasets.formats import open_table
from evaluation_server.datasets.formats.files import reading, stem
from evaluation_server.datasets.layouts.linked_tables import (
    LinkedTables,
    has_linked_tables,
    is_beir,
    table_files,
)
from evaluation_server.datasets.layouts.question_table import question_schema, read_questions
from evaluation_server.datasets.layouts.squad import is_squad, read_squad
from evaluation_server.datasets.options import ReadOptions
from evaluation_server.datasets.problems import Problems, quote_all, refuse
from evaluation_server.datasets.records import Records


def read_dataset(path: Path, options: ReadOptions | None = None) -> Dataset:
    """Checks the whole dataset, and raises one InvalidDataset that lists every problem."""
    options = options or ReadOptions()
    with Problems().all_at_once() as problems, reading(path):
        draft = Draft(problems)
        if options.split and path.exists() and not is_beir(path):
            problems.add(path, "", "only a BEIR folder has splits", "Leave --split out")
        if path.is_dir() and has_linked_tables(path):
            LinkedTables(path, options, draft).read()
        else:
            _read_file(_only_table(path) if path.is_dir() else path, options, draft)
    if not draft.questions:
        raise refuse(path, "the dataset has no questions", "Add some")
    options.notes.update(dict.fromkeys(problems.warnings))
    name = path.resolve().name if path.is_dir() else stem(path)
    return draft.finish(os.fsencode(name).decode(errors="replace"))


def read_sample() -> Dataset:
    """The bundled sample, from the installed package or from a checkout."""
    package = Path(__file__).parent
    installed = package / "samples"
    sample = read_dataset(installed if installed.is_dir() else package.parents[1] / "dataset" / "samples")
    sample.info = replace(sample.info, name="sample")
    return sample


def _only_table(folder: Path) -> Path:
    files = table_files(folder)
    if len(files) == 1:
        return files[0]
    found = f"several tables ({quote_all(file.name for file in files)})" if files else "no table"
    remedy = (
        "Name the file of questions, or a folder with queries, corpus and qrels; documents go in --corpus"
    )
    raise refuse(folder, f"the folder has {found}", remedy)


def _read_file(path: Path, options: ReadOptions, draft: Draft) -> None:
    schema = question_schema(QUESTIONS, options)
    if options.corpus:
        with draft.problems.carry_on():
            draft.add_corpus(open_corpus(options.corpus, options))
    table = open_table(path, schema, options)
    if not is_squad(table):
        read_questions(Records(table, schema, draft.problems), draft, inline=not options.corpus)
    elif options.corpus:
        raise refuse(path, "a SQuAD file holds its own passages", "Leave --corpus out")
    else:
        read_squad(table, draft)
