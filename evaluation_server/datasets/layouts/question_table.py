"""One table with a question in each row."""

from collections.abc import Sequence

from evaluation_server.datasets import cells, identity
from evaluation_server.datasets.columns import OUTPUTS, Schema
from evaluation_server.datasets.corpus import Source
from evaluation_server.datasets.draft import Draft
from evaluation_server.datasets.evidence import are_passages, check_against, read_truth
from evaluation_server.datasets.options import ReadOptions
from evaluation_server.datasets.records import Records
from evaluation_server.datasets.writer import NO_CORPUS
from evaluation_server.domain.dataset import Passage, Question

# A dataset has no outputs, so these can only mean its ground truth.
_TRUTH = {"answer": "references", "contexts": "reference_contexts"}


def question_schema(schema: Schema, options: ReadOptions) -> Schema:
    return schema.choosing({_TRUTH.get(name, name): column for name, column in options.columns.items()})


def read_questions(records: Records, draft: Draft, *, inline: bool, tagged: bool = True) -> None:
    """`inline` lets the passage texts in the table be the corpus."""
    records.require_rows()
    known = draft.passage_ids or records.known_ids("relevant")
    truth = read_truth(records, known, draft)
    if draft.corpus:
        check_against(draft.corpus, records, truth, draft.problems)
    elif inline and (source := _inline_source(records, truth.relevant)):
        draft.add_corpus(source)
    others = [column for column in records.other_columns() if tagged and not OUTPUTS.knows(column)]
    rows = zip(
        records.values("id", cells.identifier, ""),
        records.values("question", cells.text, "?"),
        records.lists("references", cells.texts),
        truth.relevant,
        records.tags([*others, *truth.tag_columns] if tagged else ()),
        truth.quotes,
        strict=True,
    )
    draft.add_questions(records.table.path, [Question(*row) for row in rows], records.place)


def _inline_source(records: Records, relevant: Sequence[dict[str, int]]) -> Source | None:
    """The texts as a corpus to ingest, under the rows' own ids. None if those name larger documents."""
    texts = records.passage_texts("reference_contexts")
    if not any(texts) or NO_CORPUS in records.table.metadata or not are_passages(relevant, texts):
        return None
    passages: dict[str, tuple[str, Passage]] = {}
    for index, (given, grades) in enumerate(zip(texts, relevant, strict=True)):
        for name, text in zip(grades or map(identity.passage_id, given), given, strict=False):
            passages.setdefault(name, (records.place(index), Passage(name, text)))
    if any(name not in passages for grades in relevant for name in grades):
        return None
    return Source(records.table.path, lambda _: passages.values())
