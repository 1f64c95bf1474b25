"""Queries, corpus and relevant_docs in one JSON document, as LlamaIndex saves them."""

from typing import Any

import msgspec
from msgspec import Struct

from evaluation_server.datasets import cells
from evaluation_server.datasets.corpus import Source
from evaluation_server.datasets.draft import Draft
from evaluation_server.datasets.formats.table import Table
from evaluation_server.datasets.problems import quote, refuse
from evaluation_server.domain.dataset import Passage, Question


class _Document(Struct):
    queries: dict[str, str]
    corpus: dict[str, str]
    relevant_docs: dict[str, Any]


def read_linked_document(table: Table, draft: Draft) -> None:
    [(_, row), *_] = table.rows(draft.problems)
    try:
        document = msgspec.convert(row, _Document)
    except msgspec.ValidationError as error:
        raise refuse(table.path, str(error), "Map each id to its text, or to a list of ids") from None
    passages = [
        (f"corpus {quote(name)}", Passage(name, cells.text(text))) for name, text in document.corpus.items()
    ]
    draft.add_corpus(Source(table.path, lambda _: passages))
    questions = []
    for name, text in document.queries.items():
        try:
            relevant = cells.grades(document.relevant_docs.get(name), document.corpus)
            questions.append(Question(name, cells.text(text), relevant=relevant))
        except cells.BadCell as bad:
            draft.problems.add(table.path, f"relevant_docs {quote(name)}", bad.cause, bad.remedy)
    for name in document.relevant_docs.keys() - document.queries.keys():
        cause = f"the question {quote(name)} is not among the queries"
        draft.problems.add(table.path, "relevant_docs", cause, "Correct the id, or add the question")
    draft.add_questions(table.path, questions, lambda index: f"query {quote(questions[index].id)}")
