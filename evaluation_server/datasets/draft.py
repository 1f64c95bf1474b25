"""A dataset while it is being read. Every layout fills one, so that all are checked in the same way."""

from collections.abc import Callable, Container, Sequence
from pathlib import Path

from msgspec.structs import replace

from evaluation_server.datasets import identity
from evaluation_server.datasets.corpus import Corpus, Source
from evaluation_server.datasets.dataset import Dataset
from evaluation_server.datasets.problems import Problems, quote
from evaluation_server.domain.conversation import Conversations
from evaluation_server.domain.dataset import DatasetDigest, Question


class Draft:
    def __init__(self, problems: Problems) -> None:
        self.problems = problems
        self.questions: dict[str, Question] = {}
        self.corpus: Corpus | None = None
        self.model_labelled = False
        self._digest = DatasetDigest()

    @property
    def passage_ids(self) -> Container[str]:
        return self.corpus or ()

    def add_corpus(self, source: Source) -> None:
        self.corpus = Corpus(source, self._digest, self.problems)

    def add_questions(self, file: Path, rows: Sequence[Question], place: Callable[[int], str]) -> None:
        """Rows that share an id and a text are one question, with the answers and passages of them all."""
        distinct: dict[object, tuple[int, Question]] = {}
        for index, row in enumerate(rows):
            if not row.text:
                self.problems.add(
                    file, place(index), "the question is empty", "Fill it in, or delete the row"
                )
            row = replace(row, references=tuple(dict.fromkeys(row.references)))
            relevant = {
                self.passage_id(name, file, place(index)): grade for name, grade in row.relevant.items()
            }
            key = (
                index
                if row.id
                else (
                    row.text,
                    row.references,
                    (row.quotes, row.answerable, row.conversation, row.history),
                    *sorted(relevant.items()),
                    *sorted(row.tags.items()),
                )
            )
            distinct.setdefault(key, (index, replace(row, relevant=relevant)))
        named = identity.with_ids([question for _, question in distinct.values()])
        for (index, _), question in zip(distinct.values(), named, strict=True):
            earlier = self.questions.setdefault(question.id, question)
            if earlier is not question:
                self._merge(earlier, question, file, place(index))

    def _merge(self, earlier: Question, later: Question, file: Path, place: str) -> None:
        if later.text and earlier.text != later.text:
            cause = f"the id {quote(later.id)} has two texts, {quote(earlier.text)} and {quote(later.text)}"
            self.problems.add(file, place, cause, "Give each question its own id")
            return
        is_contested = {earlier.answerable, later.answerable} == {True, False}
        if is_contested or (earlier.conversation, earlier.history) != (later.conversation, later.history):
            cause = f"the rows of {quote(later.id)} differ in their conversation, or in being answerable"
            self.problems.add(file, place, cause, "Give each question its own id")
        for name, label in later.tags.items():
            if earlier.tags.setdefault(name, label) != label:
                cause = f"the question {quote(later.id)} has two values for {quote(name)}"
                self.problems.add(file, place, cause, "Keep one of them")
        for name, grade in later.relevant.items():
            add_grade(earlier.relevant, name, grade, self.problems, file, place)
        self.questions[earlier.id] = replace(
            earlier,
            quotes=tuple(dict.fromkeys(earlier.quotes + later.quotes)),
            answerable=later.answerable if earlier.answerable is None else earlier.answerable,
        )
        self.add_references(earlier.id, later.references)

    def add_references(self, question_id: str, references: Sequence[str]) -> None:
        question = self.questions[question_id]
        merged = dict.fromkeys(filter(None, (*question.references, *references)))
        self.questions[question_id] = replace(question, references=tuple(merged))

    def passage_id(self, name: str, file: Path, place: str) -> str:
        """The id of the passage that a row names. With no corpus there is nothing to check it against."""
        if self.corpus is None:
            return name
        if name not in self.corpus:
            self.problems.add(file, place, *self.corpus.absence(name))
        return self.corpus.id_of(name)

    def finish(self, name: str) -> Dataset:
        questions = list(map(Conversations().with_history, self.questions.values()))
        for question in questions:
            self._digest.add_question(question)
        passages = self.corpus.reader() if self.corpus else tuple
        return Dataset(
            self._digest.info(name, self.model_labelled), passages, questions, self.problems.warnings
        )


def add_grade(
    relevant: dict[str, int], name: str, grade: int, problems: Problems, file: Path, place: str
) -> None:
    if relevant.setdefault(name, grade) != grade:
        cause = f"the passage {quote(name)} has the grades {relevant[name]} and {grade} for one question"
        problems.add(file, place, cause, "Keep one of them")
