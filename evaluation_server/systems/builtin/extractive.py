"""Answers without a model, by quoting one sentence."""

import re
from collections.abc import Callable, Iterator, Sequence

from evaluation_server.support.caching import SizedMemo
from evaluation_server.systems.builtin.analysis import Analyzer

_TEXTS_READ = 3
_REMEMBERED_CHARACTERS = 4_000_000
# A sentence from the next text down must match this much better to win.
_RANK_DISCOUNT = 0.8
_SENTENCE_END = re.compile(
    r"""
    [。！？।؟]+[”’」』）)"]*
    | \n
    | (?:[!?] | (?<!\b[A-Z]) (?<!\b(?:Dr|Mr|Ms|St|vs)) (?<!\bMrs) \.) [”’)"']* (?=\s+[^\sa-z])
    """,
    re.VERBOSE,
)


class Extractor:
    """Keeps the terms of the sentences that it has read, since texts recur from question to question."""

    def __init__(self, analyzer: Analyzer) -> None:
        self._analyzer = analyzer
        self._read = SizedMemo(
            self._with_terms, lambda read: 50 + sum(len(one) + 50 for one, _ in read), _REMEMBERED_CHARACTERS
        )

    def best_sentence(self, question: str, texts: Sequence[str], rarity: Callable[[str], float]) -> str:
        """The sentence that shares the rarest words with the question; the earliest one of equals."""
        weights = [(f" {term} ", rarity(term)) for term in dict.fromkeys(self._analyzer.terms(question))]
        best, best_score = "", -1.0
        most = sum([weight for _, weight in weights])
        for rank, text in enumerate(texts[:_TEXTS_READ]):
            if best_score >= most * _RANK_DISCOUNT**rank:
                break
            for sentence, terms in self._read[text]:
                score = sum([weight for term, weight in weights if term in terms]) * _RANK_DISCOUNT**rank
                if score > best_score:
                    best, best_score = sentence, score
        return best

    def _with_terms(self, text: str) -> list[tuple[str, str]]:
        """The terms stand between spaces in one string, which takes a tenth of the memory of a set."""
        return [(one, f" {' '.join(self._analyzer.terms(one))} ") for one in _sentences(text)]


def _sentences(text: str) -> Iterator[str]:
    start = 0
    for end in [*(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]:
        if sentence := text[start:end].strip():
            yield sentence
        start = end
