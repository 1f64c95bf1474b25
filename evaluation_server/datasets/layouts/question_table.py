"""One table with a question in each row."""

import re
import shlex
from collections.abc import Sequence

from evaluation_server.datasets import cells, identity
from evaluation_server.datasets.columns import OUTPUTS
from evaluation_server.datasets.corpus import Source
from evaluation_server.datasets.draft import Draft
from evaluation_server.datasets.evidence import are_passages, check_against, read_truth
from evaluation_server.datasets.formats.table import is_blank
from evaluation_server.datasets.layouts.candidates import read_candidates
from evaluation_server.datasets.layouts.long_rows import gather_judgments
from evaluation_server.datasets.options import ReadOptions
from evaluation_server.datasets.problems import quote
from evaluation_server.datasets.records import Records
from evaluation_server.datasets.schema import Schema, fold
from evaluation_server.datasets.turns import settle_columns, tag_columns, with_turns
from evaluation_server.datasets.writer import NO_CORPUS
from evaluation_server.domain.dataset import Passage, Question

# A dataset has no outputs, so these can only mean its ground truth.
_TRUTH = {"answer": "references", "contexts": "reference_contexts"}
_OF_THE_TASK = ("error", "metric", "verdicts", "task", "signature", "repeat", "declined")
_SCORE = re.compile(r"[01]([.,]\d*)?|[\d.,]+([eE]-\d+|%)")


def question_schema(schema: Schema, options: ReadOptions) -> Schema:
    return schema.choosing({_TRUTH.get(name, name): column for name, column in options.columns.items()})


def read_questions(records: Records, draft: Draft, *, inline: bool, tagged: bool = True) -> None:
    """`inline` lets the passage texts in the table be the corpus."""
    records.require_rows()
    settle_columns(records)
    gather_judgments(records)
    read_candidates(records, draft, inline)
    _leave_outputs_out(records)
    known = draft.passage_ids or records.known_ids("relevant")
    truth = read_truth(records, known, draft)
    if draft.corpus:
        check_against(draft.corpus, records, truth, draft.problems)
    elif inline and (source := _inline_source(records, truth.relevant)):
        draft.add_corpus(source)
    others = [column for column in records.other_columns() if tagged and _may_be_tag(records, column)]
    rows = zip(
        records.values("id", cells.identifier, ""),
        records.single("question", "?"),
        records.references(),
        truth.relevant,
        records.tags([*others, *truth.tag_columns, *tag_columns(records)] if tagged else ()),
        truth.quotes,
        strict=True,
    )
    read = with_turns(records, [Question(*row) for row in rows])
    draft.add_questions(records.table.path, [one for _, one in read], lambda at: records.place(read[at][0]))


def _leave_outputs_out(records: Records) -> None:
    """Beside what a system said, a bare `contexts` or `doc_ids` is what it retrieved, and no ground truth."""
    used, theirs = records.used_columns(), OUTPUTS.fields_of(records.table.columns)
    said = (
        column for name in ("answer", "retrieved") for column in theirs.get(name, ()) if column not in used
    )
    if all(is_blank(cell) for column in said for cell in records.column(column)):
        return
    truth = {
        column for name in ("relevant", "reference_contexts", "sources") for column in theirs.get(name, ())
    }
    if records.is_deepeval() or "contexts" in theirs:
        truth.update(theirs.get("context", ()))
    for name in ("relevant", "reference_contexts", "sources"):
        columns = records.read_fields().get(name)
        if not columns or records.is_chosen(name) or columns[0] in truth:
            continue
        if name == "reference_contexts" or fold(columns[0]).endswith(("s", "list")):
            records.set_aside.update(records.fields.pop(name))
            if not records.is_export() and any(records.column(columns[0])):
                cause = f"beside a system's outputs, {quote(columns[0])} is taken for what it retrieved"
                records.warn(
                    cause, f"If it is ground truth, pass --column {shlex.quote(f'{name}={columns[0]}')}"
                )
    records.set_aside.update(
        column for name in ("retrieved", "search", "contexts") for column in theirs.get(name, ())
    )


def _may_be_tag(records: Records, column: str) -> bool:
    return not OUTPUTS.knows(column) and not (records.is_export() and _is_of_the_task(records, column))


def _is_of_the_task(records: Records, column: str) -> bool:
    """In an export, any column but those that a person has added to it."""
    if column.startswith(cells.TAG_PREFIX):
        return False
    scores = (cell for cell in records.column(column) if not is_blank(cell))
    return column in _OF_THE_TASK or all(_SCORE.fullmatch(str(cell).strip()) for cell in scores)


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
