"""SQuAD JSON: articles, their paragraphs, and the questions on each."""

from typing import Any

import msgspec
from msgspec import Struct

from evaluation_server.datasets import cells, identity
from evaluation_server.datasets.corpus import Source
from evaluation_server.datasets.draft import Draft
from evaluation_server.datasets.formats.table import Table
from evaluation_server.domain.dataset import Passage, Question


class _Question(Struct):
    question: str
    id: Any = None
    answers: Any = None
    is_impossible: bool = False


class _Paragraph(Struct):
    context: str
    qas: list[_Question] = []
    id: Any = None


class _Article(Struct):
    paragraphs: list[_Paragraph]


def is_squad(table: Table) -> bool:
    return "paragraphs" in table.columns and "question" not in table.columns


def read_squad(table: Table, draft: Draft) -> None:
    passages: list[tuple[str, Passage]] = []
    questions: list[tuple[str, Question]] = []
    first_spelling: dict[str, str] = {}
    for number, row in table.rows(draft.problems):
        place = f"article {number}"
        try:
            for count, paragraph in enumerate(msgspec.convert(row, _Article, strict=False).paragraphs, 1):
                place = f"article {number}, paragraph {count}"
                text = cells.text(paragraph.context)
                if not (name := cells.identifier(paragraph.id)):
                    name = identity.passage_id(text)
                    text = first_spelling.setdefault(name, text)
                passages.append((place, Passage(name, text)))
                questions += [(place, _question(asked, name)) for asked in paragraph.qas]
        except msgspec.ValidationError as error:
            draft.problems.add(table.path, place, str(error), "Follow the SQuAD layout")
        except cells.BadCell as bad:
            draft.problems.add(table.path, place, bad.cause, bad.remedy)
    draft.add_corpus(Source(table.path, lambda _: passages))
    draft.add_questions(
        table.path, [question for _, question in questions], lambda index: questions[index][0]
    )


def _question(asked: _Question, passage_id: str) -> Question:
    name, text = cells.identifier(asked.id), cells.text(asked.question)
    # SQuAD 2.0 writes these so that the paragraph does not answer them.
    if asked.is_impossible:
        return Question(name, text, answerable=False)
    return Question(name, text, tuple(cells.texts(asked.answers)), {passage_id: 1})
