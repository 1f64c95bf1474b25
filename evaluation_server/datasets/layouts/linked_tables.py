"""A folder of tables that refer to each other by id: the five tables, BEIR, MTEB and MS MARCO."""

from collections.abc import Mapping
from pathlib import Path

from evaluation_server.datasets import cells
from evaluation_server.datasets.columns import ANSWERS, QAS, QUERIES, QUESTIONS
from evaluation_server.datasets.corpus import open_corpus
from evaluation_server.datasets.draft import Draft, add_grade
from evaluation_server.datasets.formats import TABLE_SUFFIXES, open_table, sharded, shards
from evaluation_server.datasets.formats.files import reading, stem, suffix
from evaluation_server.datasets.layouts.question_table import question_schema, read_questions
from evaluation_server.datasets.layouts.trec import read_judgments
from evaluation_server.datasets.options import ReadOptions
from evaluation_server.datasets.problems import quote, quote_all, refuse
from evaluation_server.datasets.records import Records
from evaluation_server.datasets.schema import Schema
from evaluation_server.datasets.writer import MODEL_LABELLED, NO_CORPUS, ORIGIN

_TABLES = ("queries", "corpus", "qrels", "answers", "qas")
# MTEB keeps its judgments in any of these.
_QRELS_FOLDERS = ("qrels", "data", "default")


def table_files(folder: Path, suffixes: tuple[str, ...] = TABLE_SUFFIXES) -> list[Path]:
    """Without hidden files, or the lock file of an open workbook."""
    with reading(folder):
        entries = sorted(folder.iterdir())
    return [file for file in entries if suffix(file) in suffixes and not file.name.startswith((".", "~$"))]


def _find(folder: Path, name: str) -> Path | None:
    files = [
        file for file in table_files(folder, (*TABLE_SUFFIXES, ".txt")) if stem(file).lower() == name.lower()
    ]
    if len(files) > 1:
        raise refuse(
            folder, f"{quote_all(file.name for file in files)} could each be {name}", "Keep one of them"
        )
    return files[0] if files else None


def has_linked_tables(folder: Path) -> bool:
    names = (stem(file).lower().partition(".")[0] for file in table_files(folder))
    return bool(shards(folder / "queries")) or any(name in (*_TABLES, "questions") for name in names)


def _qrels_folder(folder: Path) -> Path | None:
    names = _QRELS_FOLDERS if (folder / "queries").is_dir() else _QRELS_FOLDERS[:1]
    return next((folder / name for name in names if (folder / name).is_dir()), None)


def splits_of(folder: Path) -> dict[str, Path]:
    """The judgments of each split: qrels/test.tsv, the shards of test, or qrels.test.tsv."""
    if inner := _qrels_folder(folder):
        files = {stem(file).lower(): file for file in table_files(inner, (*TABLE_SUFFIXES, ".txt"))}
        return {name.lower(): inner / name for name in shards(inner)} or files
    if not folder.is_dir() or _find(folder, "qrels"):
        return {}
    names = {stem(file).lower(): file for file in table_files(folder, (*TABLE_SUFFIXES, ".txt"))}
    return {name.removeprefix("qrels."): file for name, file in names.items() if name.startswith("qrels.")}


class LinkedTables:
    def __init__(self, folder: Path, options: ReadOptions, draft: Draft) -> None:
        self._folder, self._options, self._draft = folder, options, draft
        self._problems = draft.problems
        self._queries: Records | None = None
        self._marks: Mapping[bytes, bytes] = {}
        self._splits = splits_of(folder)
        only = next(iter(self._splits)) if len(self._splits) == 1 else "test"
        self._split = (options.split or only).lower()

    def read(self) -> Records | None:
        """Gives the table of questions, unless it cannot be read."""
        # A table of questions stands alone; queries need the other tables.
        if self._splits and self._split not in self._splits:
            cause = f"there is no split {quote(self._split)}; the splits are {quote_all(self._splits)}"
            raise refuse(_qrels_folder(self._folder) or self._folder, cause, "Choose one with --split")
        alone = None if self._table("queries") else self._table("questions") or self._table("qa")
        with self._problems.carry_on():
            self._open_queries(alone)
        with self._problems.carry_on():
            self._read_corpus(required=not alone and NO_CORPUS not in self._marks)
        if self._queries is not None:
            with self._problems.carry_on():
                read_questions(self._queries, self._draft, inline=True, tagged=not self._splits)
        with self._problems.carry_on():
            self._read_answers()
        with self._problems.carry_on():
            self._read_qrels(
                required=not alone and not (self._queries and "relevant" in self._queries.fields)
            )
        return self._queries

    def _table(self, name: str) -> Path | None:
        """A file with this name, or with the split after it, or shards in a folder with this name."""
        split = self._split
        files = (
            _find(self._folder, one) for one in (name, f"{name}.{split}", f"{name}.{split.partition('.')[0]}")
        )
        return next(filter(None, files), None) or sharded(self._folder / name, split)

    def _require(self, name: str) -> Path:
        if file := self._table(name):
            return file
        raise refuse(self._folder, f"{name}.parquet is missing", f"Add it, or {name}.csv or {name}.jsonl")

    def _records(self, path: Path, schema: Schema) -> Records:
        return Records(open_table(path, schema, self._options.for_another_table()), schema, self._problems)

    def _open_queries(self, alone: Path | None) -> None:
        schema = question_schema(QUESTIONS if alone else QUERIES, self._options)
        table = open_table(alone or self._require("queries"), schema, self._options)
        self._marks = table.metadata
        self._draft.model_labelled = MODEL_LABELLED in self._marks.get(ORIGIN, b"")
        self._queries = Records(table, schema, self._problems)

    def _read_corpus(self, required: bool) -> None:
        path = self._options.corpus
        if path is None and NO_CORPUS not in self._marks:
            documents = self._folder / "corpus"
            path = (
                self._table("corpus")
                or self._table("collection")
                or (documents if documents.is_dir() else None)
            )
        if path or required:
            self._draft.add_corpus(open_corpus(path or self._require("corpus"), self._options))

    def _knows_question(self, name: str, file: Path, place: str) -> bool:
        if self._queries and name not in self._draft.questions:
            cause = f"the question {quote(name)} is not in {self._queries.table.path.name}"
            self._problems.add(file, place, cause, "Correct the id, or add the question")
        return name in self._draft.questions

    def _read_qrels(self, required: bool) -> None:
        if not (self._splits or required or self._table("qrels")):
            return
        path = self._splits[self._split] if self._splits else self._require("qrels")
        if len(self._splits) > 1 or (self._splits and self._split != "test"):
            self._options.note(
                f"{self._folder}: read the split {quote(self._split)} of {quote_all(self._splits)}."
            )
        questions, judged = self._draft.questions, set()
        for place, question_id, name, grade in read_judgments(path, self._options, self._problems):
            passage_id = self._draft.passage_id(name, path, place)
            if self._knows_question(question_id, path, place):
                judged.add(question_id)
                add_grade(questions[question_id].relevant, passage_id, grade, self._problems, path, place)
        if self._splits:
            self._draft.questions = {name: question for name, question in questions.items() if name in judged}

    def _read_answers(self) -> None:
        if not (_find(self._folder, "answers") or _find(self._folder, "qas")):
            return
        answers = None
        with self._problems.carry_on():
            answers = self._answer_texts(self._records(self._require("answers"), ANSWERS))
        links = self._records(self._require("qas"), QAS)
        pairs = zip(
            links.values("qid", cells.required_id, ""),
            links.values("aid", cells.required_id, ""),
            strict=True,
        )
        for index, (question_id, answer_id) in enumerate(pairs):
            if links.is_faulty(index) or answers is None:
                continue
            if answer_id not in answers:
                links.report(
                    index, f"the answer {quote(answer_id)} is unknown", "Correct the id, or add the answer"
                )
            if self._knows_question(question_id, links.table.path, links.place(index)):
                self._draft.add_references(question_id, [answers.get(answer_id, "")])

    def _answer_texts(self, records: Records) -> dict[str, str]:
        answers: dict[str, str] = {}
        rows = zip(
            records.values("id", cells.required_id, ""), records.values("text", cells.text, ""), strict=True
        )
        for index, (name, text) in enumerate(rows):
            if answers.setdefault(name, text) != text and name:
                records.report(index, f"the id {quote(name)} has two texts", "Give each answer its own id")
        return answers
