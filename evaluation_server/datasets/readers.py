"""Chooses the reader for a path."""

import os
from pathlib import Path

from msgspec.structs import replace

from evaluation_server.datasets.account import give_account, look_for_missing
from evaluation_server.datasets.columns import QUESTIONS
from evaluation_server.datasets.corpus import open_corpus
from evaluation_server.datasets.dataset import Dataset
from evaluation_server.datasets.draft import Draft
from evaluation_server.datasets.formats import open_table, sharded
from evaluation_server.datasets.formats.files import reading, stem
from evaluation_server.datasets.formats.json_shapes import is_linked
from evaluation_server.datasets.layouts.linked_document import read_linked_document
from evaluation_server.datasets.layouts.linked_tables import (
    LinkedTables,
    has_linked_tables,
    splits_of,
    table_files,
)
from evaluation_server.datasets.layouts.question_table import question_schema, read_questions
from evaluation_server.datasets.layouts.squad import is_squad, read_squad
from evaluation_server.datasets.options import ReadOptions
from evaluation_server.datasets.problems import Problems, quote, quote_all, refuse
from evaluation_server.datasets.records import Records


def read_dataset(path: Path, options: ReadOptions | None = None) -> Dataset:
    """Checks the whole dataset, and raises one InvalidDataset that lists every problem."""
    options = options or ReadOptions()
    with Problems().all_at_once() as problems, reading(path):
        draft = Draft(problems)
        parts = sharded(path, options.split) or sharded(path / "data", options.split)
        if (
            options.split
            and path.exists()
            and not (splits_of(path) or (parts and parts.name == options.split))
        ):
            problems.add(path, "", f"it has no split {quote(options.split)}", "Leave --split out")
        if path.is_dir() and has_linked_tables(path):
            records = LinkedTables(path, options, draft).read()
        else:
            records = _read_file(parts or (_only_table(path) if path.is_dir() else path), options, draft)
        if records and draft.questions:
            _account_for(records, options, draft)
    if not draft.questions:
        raise refuse(path, "the dataset has no questions", "Add some")
    options.notes.update(dict.fromkeys(problems.warnings))
    name = path.resolve().name if path.is_dir() else stem(path)
    dataset = draft.finish(os.fsencode(name).decode(errors="replace"))
    dataset.accounts = options.accounts
    return dataset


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


def _account_for(records: Records, options: ReadOptions, draft: Draft) -> None:
    give_account(records, options)
    questions = draft.questions.values()
    answered = any(one.references or one.answerable is not None for one in questions)
    judged = any(one.is_judged for one in questions)
    missing = [*([] if answered else ["references"]), *([] if judged else ["relevant", "reference_contexts"])]
    if not draft.problems.concern(records.table.path):
        look_for_missing(records, missing, answered or judged, options, draft.problems, draft.passage_ids)


def _read_file(path: Path, options: ReadOptions, draft: Draft) -> Records | None:
    """Gives the table of questions, where the file is one."""
    schema = question_schema(QUESTIONS, options)
    if options.corpus:
        with draft.problems.carry_on():
            draft.add_corpus(open_corpus(options.corpus, options))
    table = open_table(path, schema, options)
    if not is_squad(table) and not is_linked(list(table.columns)):
        records = Records(table, schema, draft.problems)
        read_questions(records, draft, inline=not options.corpus)
        return records
    layout, read = ("SQuAD", read_squad) if is_squad(table) else ("LlamaIndex", read_linked_document)
    if options.corpus:
        raise refuse(path, f"a {layout} file holds its own passages", "Leave --corpus out")
    read(table, draft)
    options.note(f"{path}: read in the layout of {layout}.")
    return None
