"""Answers without a model, by quoting one sentence."""

import re
from collections.abc import Callable, Iterator, Sequence

from evaluation_server.systems.builtin.analysis import Analyzer

_TEXTS_READ = 3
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


def best_sentence(
    question: str, texts: Sequence[str], analyzer: Analyzer, rarity: Callable[[str], float]
) -> str:
    """The sentence that shares the rarest words with the question; the earliest one of equals."""
    weights = {term: rarity(term) for term in analyzer.terms(question)}
    best, best_score = "", -1.0
    for rank, text in enumerate(texts[:_TEXTS_READ]):
        for sentence in _sentences(text):
            terms = set(analyzer.terms(sentence))
            score = sum(weight for term, weight in weights.items() if term in terms) * _RANK_DISCOUNT**rank
            if score > best_score:
                best, best_score = sentence, score
    return best


def _sentences(text: str) -> Iterator[str]:
    start = 0
    for end in [*(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]:
        if sentence := text[start:end].strip():
            yield sentence
        start = end
