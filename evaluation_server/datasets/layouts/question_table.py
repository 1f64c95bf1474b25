"""One table with a question in each row."""

from collections.abc import Sequence

from evaluation_server.datasets import cells, identity
from evaluation_server.datasets.columns import OUTPUTS, Schema
from evaluation_server.datasets.corpus import Corpus, Source
from evaluation_server.datasets.draft import Draft
from evaluation_server.datasets.options import ReadOptions
from evaluation_server.datasets.overlap import comparable, holds
from evaluation_server.datasets.problems import quote
from evaluation_server.datasets.records import Records
from evaluation_server.domain.dataset import Passage, Question

# A dataset has no outputs, so these can only mean its ground truth.
_TRUTH = {"answer": "references", "contexts": "reference_contexts"}


def question_schema(schema: Schema, options: ReadOptions) -> Schema:
    return schema.choosing({_TRUTH.get(name, name): column for name, column in options.columns.items()})


def read_questions(records: Records, draft: Draft, *, inline: bool, tagged: bool = True) -> None:
    """`inline` lets the passage texts in the table be the corpus."""
    records.require_rows()
    known = draft.passage_ids or records.known_ids("relevant")
    relevant = [
        dict(pairs) for pairs in records.lists("relevant", lambda cell: cells.grades(cell, known).items())
    ]
    texts = records.passage_texts("reference_contexts")
    if draft.corpus:
        _find_passages(records, texts, relevant, draft.corpus)
    elif inline and any(texts):
        draft.add_corpus(_inline_source(records, texts, relevant))
    others = [column for column in records.other_columns() if tagged and not OUTPUTS.knows(column)]
    rows = zip(
        records.values("id", cells.identifier, ""),
        records.values("question", cells.text, "?"),
        records.lists("references", cells.texts),
        relevant,
        records.tags(others),
        strict=True,
    )
    draft.add_questions(records.table.path, [Question(*row) for row in rows], records.place)


def _inline_source(
    records: Records, texts: Sequence[Sequence[str]], relevant: list[dict[str, int]]
) -> Source:
    """Makes the texts the corpus, under the row's own ids where it gives them."""
    passages: list[tuple[str, Passage]] = []
    first_spelling: dict[str, str] = {}
    for index, (given, grades) in enumerate(zip(texts, relevant, strict=True)):
        if not grades:
            for text in given:
                name = identity.passage_id(text)
                grades[name] = 1
                passages.append((records.place(index), Passage(name, first_spelling.setdefault(name, text))))
        elif len(given) == len(grades):
            passages += [(records.place(index), Passage(*pair)) for pair in zip(grades, given, strict=True)]
        elif given:
            cause = f"the row has {len(grades)} passage ids and {len(given)} passage texts"
            records.report(index, cause, "Give one id for each text, or pass the corpus with --corpus")
    return Source(records.table.path, lambda _: passages)


def _find_passages(
    records: Records, texts: Sequence[Sequence[str]], relevant: list[dict[str, int]], corpus: Corpus
) -> None:
    """Where a row has no ids, its texts name the passages that equal them or, failing that, hold them."""
    wanted = [(index, text) for index, given in enumerate(texts) if not relevant[index] for text in given]
    found: dict[str, list[str]] = {comparable(text): [] for _, text in wanted}
    if found:
        for passage in corpus.reader()():
            found.get(comparable(passage.text), []).append(passage.id)
    if excerpts := [text for text, names in found.items() if not names]:
        for passage in corpus.reader()():
            whole = comparable(passage.text)
            for excerpt in excerpts:
                if holds(whole, excerpt):
                    found[excerpt].append(passage.id)
    for index, text in wanted:
        names = found[comparable(text)]
        relevant[index].update(dict.fromkeys(names, 1))
        if not names:
            cause = f"no passage in {corpus.source.path.name} holds the text {quote(text)}"
            records.report(index, cause, "Copy the text exactly, or name the passage by its id")
