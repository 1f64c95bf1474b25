"""Reads what should be retrieved for each question: ids, names of documents and quotes."""

import re
from collections.abc import Container, Sequence
from itertools import chain
from operator import add
from os.path import commonprefix
from typing import Any, NamedTuple

from evaluation_server.datasets import cells
from evaluation_server.datasets.corpus import Corpus
from evaluation_server.datasets.draft import Draft
from evaluation_server.datasets.problems import Problems, quote
from evaluation_server.datasets.records import Records
from evaluation_server.domain.dataset import Passage
from evaluation_server.matching.folding import fold
from evaluation_server.matching.lookup import Location, locate
from evaluation_server.matching.names import EXTENSION, is_file_name, is_prose
from evaluation_server.matching.quotes import LEAST, is_quotable
from evaluation_server.support.text import clip

_PAGE = re.compile(
    r"[\s,，:：#(（]*(?:(?:pp?\.?|pages?|slides?)[\s=]*\d[\d\s,–-]*|第[\d\s,、–-]+页)[)）]?\Z", re.IGNORECASE
)
_NOTE = re.compile(r"[(（\[]([^()（）\[\]]{1,200})[)）\]][.。]?\Z")
_BETWEEN_NAMES = re.compile(r"[\n;；|,，、]")
_AFTER_NAME = re.compile(r"\s*[:：\n]")
_NOTHING = ("", "n/a", "na", "none", "null", "nan", "无", "無", "暂无")
_SHOWN = 200
_MOST_FILES = 20
# In a name.
_MOST_WORDS = 4


class Truth(NamedTuple):
    """For each row, the grades of its passages and its quotes."""

    relevant: list[dict[str, int]]
    quotes: list[tuple[str, ...]]
    # Columns that are named like evidence, but hold tags.
    tag_columns: list[str]


def read_truth(records: Records, known: Container[str], draft: Draft | None = None) -> Truth:
    """`known` ids settle whether a comma or a space is part of an id."""
    _take_spans_for_quotes(records)
    graded = records.lists("relevant", lambda cell: cells.grades(cell, known).items())
    truth = Truth(list(map(dict, graded)), records.passage_texts("reference_contexts"), [])
    is_graded = any(grade != 1 for pairs in graded for _, grade in pairs)
    if (
        (is_graded or any(records.cells("retrieved")))
        and any(truth.quotes)
        and are_passages(truth.relevant, truth.quotes)
    ):
        # The texts only spell out the ids, which can be compared as they are and may carry grades.
        truth.quotes[:] = [
            () if ids else texts for ids, texts in zip(truth.relevant, truth.quotes, strict=True)
        ]
    for field in ("quotes", "sources"):
        if field == "quotes" and records.is_export():
            # Those of an export are all quotes, whatever they look like.
            truth.quotes[:] = map(add, truth.quotes, records.lists(field, cells.texts))
        elif field in records.fields:
            _add_mixed(records, field, truth, draft)
    if any(truth.quotes):
        truth.quotes[:] = [_distinct(given) for given in truth.quotes]
    return truth


def are_passages(relevant: Sequence[dict[str, int]], texts: Sequence[Sequence[str]]) -> bool:
    """Whether each id stands for the text beside it, and not for a document that the text is from."""
    first: dict[str, str] = {}
    return all(
        len(ids) == len(given)
        and all(
            first.setdefault(name, text) == text and not is_file_name(name)
            for name, text in zip(ids, given, strict=True)
        )
        for ids, given in zip(relevant, texts, strict=True)
        if ids and given
    )


def _distinct(quotes: tuple[str, ...]) -> tuple[str, ...]:
    if len(quotes) == 1:
        return quotes if is_quotable(quotes[0]) else ()
    spellings: dict[bytes, str] = {}
    for text in quotes:
        spellings.setdefault(fold(text), text)
    return tuple(text for folded, text in spellings.items() if folded)


def _take_spans_for_quotes(records: Records) -> None:
    """References that say where they start are pieces of a document, and no answers."""
    first = cells.unpacked(next(filter(None, records.cells("references")), None))
    spans = isinstance(first, list) and any(isinstance(one, dict) and "start_index" in one for one in first)
    if spans and "quotes" not in records.fields:
        records.fields["quotes"] = records.fields.pop("references")


def _add_mixed(records: Records, field: str, truth: Truth, draft: Draft | None) -> None:
    corpus, rows = draft.corpus if draft else None, records.lists(field, _items)
    if field == "sources" and not records.is_chosen(field) and not _is_evidence(list(chain(*rows)), corpus):
        truth.tag_columns.extend(records.fields.pop(field))
        return
    for index, items in enumerate(rows):
        has_ids = bool(truth.relevant[index])
        for item in items:
            # With no corpus to ask, a few bare words are a name under "source" and a quote under "quote".
            is_name = field == "sources" and not (corpus or _is_sentence(item) or item[0].isdigit())
            if not (is_name or _is_document(item, corpus)):
                truth.quotes[index] += (item,)
            elif has_ids:
                continue
            elif not (draft and corpus) or item in corpus:
                truth.relevant[index][cells.unreserved(item)] = 1
            else:
                draft.problems.warn(records.table.path, records.place(index), *corpus.absence(item))


def _is_document(text: str, corpus: Corpus | None) -> bool:
    return is_file_name(text) or bool(corpus and corpus.knows(text))


def _is_sentence(text: str) -> bool:
    return is_prose(text) or len(text.split()) > _MOST_WORDS


def _is_evidence(items: Sequence[str], corpus: Corpus | None) -> bool:
    """As often, a column of sources says where each question came from."""
    if all("://" in one and not (corpus and corpus.knows(one)) for one in items):
        return False
    unclear = [one for one in items if not (_is_document(one, corpus) or _is_sentence(one))]
    if corpus and 2 * len(unclear) > len(items):
        places = locate({one for one in unclear if len(fold(one)) >= LEAST}, corpus.reader())
        unclear = [one for one in unclear if not places.get(one, Location()).passage_ids]
    return 2 * len(unclear) <= len(items)


def _items(cell: Any) -> list[str]:
    parts = (_without_note(part) for text in cells.texts(cell) for part in _split(text))
    return [part for part in parts if part.casefold() not in _NOTHING]


def _without_note(text: str) -> str:
    """A page or a file in brackets at the end says where a quote is from, and is no part of it."""
    note = _NOTE.search(text)
    if note and note.start() and (not (name := _bare(note[1])) or is_file_name(name)):
        return text[: note.start()].rstrip()
    return text


def _split(text: str, most: int = _MOST_FILES) -> list[str]:
    """Parts a list of files, and a file from the quote that follows it."""
    if not (most and (extension := EXTENSION.search(text))):
        return [text]
    names = [_bare(part) for part in _BETWEEN_NAMES.split(text)]
    if all(is_file_name(name) or not name for name in names):
        return names
    if is_file_name(_bare(text)):
        return [_bare(text)]
    mark = _AFTER_NAME.search(text, extension.end())
    if mark and is_file_name(name := _bare(text[: mark.start()])) and len(name.split()) <= _MOST_WORDS:
        return [name, *_split(text[mark.end() :].strip(), most - 1)]
    return [text]


def _bare(name: str) -> str:
    return _PAGE.sub("", name[:300].strip()).strip("《》") if len(name) <= 300 else name


def check_against(corpus: Corpus, records: Records, truth: Truth, problems: Problems) -> None:
    """Warns of what the corpus cannot give. The other questions, and the rest of these, still count."""
    places = locate({one for given in truth.quotes for one in given}, corpus.reader())
    for index, (grades, quotes) in enumerate(zip(truth.relevant, truth.quotes, strict=True)):
        for name in [name for name in grades if corpus.was_left_out(name)]:
            problems.warn(records.table.path, records.place(index), *corpus.absence(name))
            del grades[name]
        for text in quotes:
            if not (place := places[text]).passage_ids:
                cause = _absence(text, corpus, place.closest)
                problems.warn(
                    records.table.path,
                    records.place(index),
                    cause,
                    "Copy it exactly; until then it counts as not retrieved",
                )


def _absence(text: str, corpus: Corpus, near: Passage | None) -> str:
    wanted, given = (" ".join(one.split()) for one in (text, near.text if near else ""))
    # Two long texts would look alike if both were cut before the place where they part.
    if (shared := len(commonprefix([wanted, given]))) > _SHOWN // 2:  # noqa: RUF071
        wanted, given = ("…" + one[shared - _SHOWN // 4 :] for one in (wanted, given))
    hint = (
        f"the closest text, in {quote(near.id)}, is {clip(given, _SHOWN)!r}"
        if near
        else "nothing comes close"
    )
    return f"the quote {clip(wanted, _SHOWN)!r} is not in {corpus.source.path.name}; {hint}"
