"""A folder of tables that refer to each other by id: the five tables, and BEIR."""

from collections.abc import Mapping
from pathlib import Path

from evaluation_server.datasets import cells
from evaluation_server.datasets.columns import ANSWERS, QAS, QUERIES, QUESTIONS, Schema
from evaluation_server.datasets.corpus import open_corpus
from evaluation_server.datasets.draft import Draft, add_grade
from evaluation_server.datasets.formats import TABLE_SUFFIXES, open_table
from evaluation_server.datasets.formats.files import reading, stem, suffix
from evaluation_server.datasets.layouts.question_table import question_schema, read_questions
from evaluation_server.datasets.layouts.trec import read_judgments
from evaluation_server.datasets.options import ReadOptions
from evaluation_server.datasets.problems import quote, quote_all, refuse
from evaluation_server.datasets.records import Records
from evaluation_server.datasets.writer import MODEL_LABELLED, NO_CORPUS, ORIGIN

_TABLES = ("queries", "corpus", "qrels", "answers", "qas")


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
    return any(stem(file).lower() in (*_TABLES, "questions") for file in table_files(folder))


def is_beir(folder: Path) -> bool:
    return (folder / "qrels").is_dir()


class LinkedTables:
    def __init__(self, folder: Path, options: ReadOptions, draft: Draft) -> None:
        self._folder, self._options, self._draft = folder, options, draft
        self._problems = draft.problems
        self._queries: Records | None = None
        self._marks: Mapping[bytes, bytes] = {}

    def read(self) -> None:
        # A table of questions stands alone; queries need the other tables.
        alone = _find(self._folder, "questions") if not _find(self._folder, "queries") else None
        with self._problems.carry_on():
            self._open_queries(alone)
        with self._problems.carry_on():
            self._read_corpus(required=not alone and NO_CORPUS not in self._marks)
        if self._queries is not None:
            with self._problems.carry_on():
                read_questions(self._queries, self._draft, inline=True, tagged=not is_beir(self._folder))
        with self._problems.carry_on():
            self._read_answers()
        with self._problems.carry_on():
            self._read_qrels(
                required=not alone and not (self._queries and "relevant" in self._queries.fields)
            )

    def _require(self, name: str) -> Path:
        if file := _find(self._folder, name):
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
            path = _find(self._folder, "corpus") or (documents if documents.is_dir() else None)
        if path or required:
            self._draft.add_corpus(open_corpus(path or self._require("corpus"), self._options))

    def _knows_question(self, name: str, file: Path, place: str) -> bool:
        if self._queries and name not in self._draft.questions:
            cause = f"the question {quote(name)} is not in {self._queries.table.path.name}"
            self._problems.add(file, place, cause, "Correct the id, or add the question")
        return name in self._draft.questions

    def _read_qrels(self, required: bool) -> None:
        beir = is_beir(self._folder)
        if not (beir or required or _find(self._folder, "qrels")):
            return
        path = self._split() if beir else self._require("qrels")
        questions, judged = self._draft.questions, set()
        for place, question_id, name, grade in read_judgments(path, self._options, self._problems):
            passage_id = self._draft.passage_id(name, path, place)
            if self._knows_question(question_id, path, place):
                judged.add(question_id)
                add_grade(questions[question_id].relevant, passage_id, grade, self._problems, path, place)
        if beir:
            self._draft.questions = {name: question for name, question in questions.items() if name in judged}

    def _split(self) -> Path:
        folder, split = self._folder / "qrels", self._options.split or "test"
        if file := _find(folder, split):
            return file
        splits = quote_all(map(stem, table_files(folder))) or "none"
        raise refuse(
            folder, f"there is no split {quote(split)}; the splits are {splits}", "Choose one with --split"
        )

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
