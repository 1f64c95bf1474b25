"""Questions that each bring passages of their own, of which only some are relevant.

HotpotQA names the relevant ones, MuSiQue and MS MARCO flag them, and DPR lists the others apart.
"""

from collections.abc import Sequence
from typing import Any

from evaluation_server.datasets import cells, identity
from evaluation_server.datasets.cells import Item
from evaluation_server.datasets.corpus import Source
from evaluation_server.datasets.draft import Draft
from evaluation_server.datasets.items import flattened
from evaluation_server.datasets.records import Records
from evaluation_server.domain.dataset import Passage

_FIELDS = ("reference_contexts", "candidates", "supporting_facts", "distractors", "hard_distractors")


def read_candidates(records: Records, draft: Draft, inline: bool) -> None:
    """Makes them the corpus, and leaves the table with their ids. Beside a corpus, it leaves the quotes."""
    rows = _graded(records, draft)
    if rows is None:
        for name in _FIELDS[1:]:
            records.fields.pop(name, None)
        return
    column = next(records.fields[name] for name in _FIELDS if name in records.fields)
    records.fields.pop("reference_contexts", None)
    records.fields["candidates"] = column
    if not inline or draft.corpus:
        records.derive(
            "reference_contexts", [[one.text for one in row if (one.grade or 0) > 0] for row in rows]
        )
        return
    names = _names([one for row in rows for one in row])
    passages = {
        names[text]: (records.place(index), Passage(names[text], text))
        for index, row in enumerate(rows)
        for text in map(_text, row)
    }
    draft.add_corpus(Source(records.table.path, lambda _: passages.values()))
    records.derive(
        "relevant", [{names[_text(one)]: one.grade for one in row if (one.grade or 0) > 0} for row in rows]
    )


def _graded(records: Records, draft: Draft) -> list[tuple[Item, ...]] | None:
    """Each row's passages with their grades, or None if the table does not tell relevant ones from others."""
    fields = records.fields
    shapes = {name: _shape(records, name) for name in _FIELDS[:2]}
    field = next((name for name, shape in shapes.items() if shape), "reference_contexts")
    others = [name for name in _FIELDS[3:] if name in fields]
    if field not in fields or not (shapes[field] or others):
        return None
    rows = records.lists(field, lambda cell: [one for one in cells.items(cell) if one.text])
    if "supporting_facts" in fields:
        # The evidences of 2WikiMultihopQA are triples, and no quotes.
        fields.pop("quotes", None)
        for index, titles in enumerate(records.lists("supporting_facts", _titles)):
            rows[index] = tuple(one._replace(grade=int(one.title in titles)) for one in rows[index])
            if absent := set(titles).difference(one.title for one in rows[index]):
                cause = f"the supporting passage {min(absent)!r} is not among the row's passages"
                draft.problems.warn(
                    records.table.path, records.place(index), cause, "Add it, or it is not looked for"
                )
    elif not shapes[field]:
        rows = [tuple(one._replace(grade=1) for one in row) for row in rows]
    for name in others:
        more = records.lists(
            name, lambda cell: [one._replace(grade=0) for one in cells.items(cell) if one.text]
        )
        rows = [row + rest for row, rest in zip(rows, more, strict=True)]
    return rows


def _shape(records: Records, field: str) -> bool:
    """Whether its passages have flags, or are titles with their sentences."""
    for cell in records.sample(field):
        for one in flattened(cells.unpacked(cell)):
            if isinstance(one, dict) and ("sentences" in one or cells.is_flagged(one)):
                return True
    return False


def _titles(cell: Any) -> list[str]:
    """From pairs of a title and a sentence's number, or from the same by columns."""
    value = cells.unpacked(cell) or []
    facts = value.get("title") if isinstance(value, dict) else value
    if not isinstance(facts, list):
        raise cells.BadCell("the supporting facts are not a list", 'Write them as [["title", 0]]')
    return [
        cells.text(
            fact[0]
            if isinstance(fact, list) and fact
            else fact.get("title")
            if isinstance(fact, dict)
            else fact
        )
        for fact in facts
    ]


def _text(item: Item) -> str:
    return f"{item.title}\n{item.text}".strip()


def _names(items: Sequence[Item]) -> dict[str, str]:
    """The id for each text: its own, or its title, unless another text has that too."""
    texts: dict[str, set[str]] = {}
    for item in items:
        texts.setdefault(item.id or item.title[:200], set()).add(_text(item))
    names: dict[str, str] = {}
    for name, named in texts.items():
        for text in named:
            names.setdefault(text, name if name and len(named) == 1 else identity.passage_id(text))
    return names
