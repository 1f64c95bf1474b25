"""BM25 search, and the store of the pieces' text."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from pathlib import Path

import tantivy

from evaluation_server.domain.errors import InvalidInput
from evaluation_server.support.caching import SizedMemo
from evaluation_server.systems.builtin.analysis import Analyzer
from evaluation_server.systems.builtin.chunking import Piece

_WRITER_BYTES = 64_000_000
_MOST_TERMS = 4096
_REMEMBERED_CHARACTERS, _REMEMBERED_TERMS = 2_000_000, 10_000
_SCHEMA = (
    tantivy.SchemaBuilder()
    .add_text_field("terms", tokenizer_name="english", index_option="freq")
    .add_integer_field("key", indexed=True, fast=True)
    .add_bytes_field("passage_id", stored=True)
    .add_bytes_field("text", stored=True)
    .build()
)


class KeywordWriter:
    def __init__(self, folder: Path, analyzer: Analyzer) -> None:
        self._analyzer = analyzer
        index = tantivy.Index(_SCHEMA, str(folder))
        index.config_reader("manual")
        index.register_tokenizer("english", analyzer.english)
        self._writer = index.writer(_WRITER_BYTES, num_threads=1)

    def add(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            document = tantivy.Document()
            document.add_text("terms", self._analyzer.spaced(piece.text))
            document.add_integer("key", piece.key)
            document.add_bytes("passage_id", piece.passage_id.encode())
            document.add_bytes("text", piece.text.encode())
            self._writer.add_document(document)

    def commit(self) -> None:
        self._writer.commit()

    def close(self) -> None:
        """Returns once no thread writes to the folder any more."""
        self._writer.wait_merging_threads()


class KeywordIndex:
    def __init__(self, folder: Path, analyzer: Analyzer) -> None:
        self._analyzer = analyzer
        index = tantivy.Index.open(str(folder))
        index.config_reader("manual")
        self._searcher = index.searcher()
        self.rarity = lru_cache(_REMEMBERED_TERMS)(partial(_rarity, self._searcher))
        self.pieces = SizedMemo(
            partial(_piece, self._searcher), lambda piece: len(piece.text) + 200, _REMEMBERED_CHARACTERS
        )

    def search(self, question: str, limit: int) -> list[tuple[float, int]]:
        """The scores and keys of the best `limit` pieces, and of all that tie with the last of them."""
        terms = self._analyzer.terms(question)
        if len(terms) > _MOST_TERMS:
            raise InvalidInput(f"The question has {len(terms)} words; keyword search takes {_MOST_TERMS}.")
        if not terms or not self._searcher.num_docs:
            return []
        query = _any_of(terms)
        wanted = limit + 16
        while True:
            # Counting makes tantivy score every match. Its shortcut depends on the order of the passages.
            hits = self._searcher.search(query, min(wanted, self._searcher.num_docs), count=True).hits
            if len(hits) < wanted or hits[-1][0] < hits[limit - 1][0]:
                break
            wanted *= 8
        hits = [hit for hit in hits if len(hits) <= limit or hit[0] >= hits[limit - 1][0]]
        keys = self._searcher.fast_field_values("key", [address for _, address in hits])
        return [(score, int(key or 0)) for (score, _), key in zip(hits, keys, strict=True)]


def _rarity(searcher: tantivy.Searcher, term: str) -> float:
    """BM25's inverse document frequency."""
    holding = searcher.doc_freq("terms", term)
    return math.log1p((searcher.num_docs - holding + 0.5) / (holding + 0.5))


def _piece(searcher: tantivy.Searcher, key: int) -> Piece:
    query = tantivy.Query.term_query(_SCHEMA, "key", key, index_option="basic")
    document = searcher.doc(searcher.search(query, 1, count=False).hits[0][1])
    return Piece(key, document["passage_id"][0].decode(), document["text"][0].decode())


def _any_of(terms: Sequence[str]) -> tantivy.Query:
    # tantivy adds up the clauses of a query in an order that depends on the order of the passages, which
    # moves the last bit of a score. With two clauses at a time, the order cannot matter.
    if len(terms) == 1:
        return tantivy.Query.term_query(_SCHEMA, "terms", terms[0], index_option="freq")
    halves = terms[: len(terms) // 2], terms[len(terms) // 2 :]
    return tantivy.Query.boolean_query([(tantivy.Occur.Should, _any_of(half)) for half in halves])
