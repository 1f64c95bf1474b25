"""The pieces of a corpus that questions are written about."""

import hashlib
import heapq
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from evaluation_server.datasets import Dataset, ReadOptions
from evaluation_server.datasets.columns import CORPUS, QUESTIONS
from evaluation_server.datasets.corpus import Corpus, open_corpus
from evaluation_server.datasets.formats import open_table
from evaluation_server.datasets.formats.files import reading
from evaluation_server.datasets.layouts.linked_tables import table_files
from evaluation_server.datasets.problems import InvalidDataset, Problems
from evaluation_server.domain.dataset import DatasetDigest, Passage
from evaluation_server.support import chunking

_CHARACTERS = 2000

Passages = Callable[[], Iterable[Passage]]


class Excerpt(NamedTuple):
    text: str
    # Every passage that has this excerpt, since a system that finds any of them is right.
    passage_ids: list[str]


def is_corpus(path: Path, options: ReadOptions) -> bool:
    """Whether it holds passages and no questions."""
    if path.is_dir():
        return not table_files(path)
    try:
        with reading(path):
            columns = open_table(path, CORPUS.choosing(options.columns), options, large=True).columns
    except InvalidDataset:
        return False
    asks = "question" in options.columns or QUESTIONS.satisfied_by(columns)
    return not asks and CORPUS.choosing(options.columns).satisfied_by(columns)


def read_corpus(path: Path, options: ReadOptions) -> Dataset:
    """As a dataset that has no questions yet."""
    digest = DatasetDigest()
    with Problems().all_at_once() as problems, reading(path):
        corpus = Corpus(open_corpus(path, options), digest, problems)
    options.notes.update(dict.fromkeys(problems.warnings))
    return Dataset(digest.info(path.name), corpus.reader(), [])


def draw_excerpts(passages: Passages, count: int, seed: int) -> list[Excerpt]:
    """By a seeded hash of the text: the file's order does not matter, and a larger draw holds a smaller."""

    def rank(text: str) -> bytes:
        return hashlib.sha256(f"{seed}:{text}".encode()).digest()

    ranks = {rank(text) for passage in passages() for text in _split(passage.text)}
    drawn = {key: Excerpt("", []) for key in heapq.nsmallest(count, ranks)}
    for passage in passages():
        for text in set(_split(passage.text)):
            if (key := rank(text)) in drawn:
                drawn[key].passage_ids.append(passage.id)
                drawn[key] = drawn[key]._replace(text=text)
    return list(drawn.values())


def _split(text: str) -> Iterator[str]:
    return filter(None, map(str.strip, chunking.split(text, _CHARACTERS, breaks=chunking.PARAGRAPHS)))
