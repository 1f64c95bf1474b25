"""Whether an answer is, or holds, a reference word for word."""

from itertools import filterfalse

from evaluation_server.metrics.overlap import Comparison

_is_article = frozenset(("a", "an", "the")).__contains__


def exact_match(comparison: Comparison) -> float:
    if not (references := _candidates(comparison)):
        return 0.0
    return float(_without_articles(comparison.answer.tokens) in map(_without_articles, references))


def contains(comparison: Comparison) -> float:
    answer = comparison.answer.tokens
    return float(any(_holds(answer, reference) for reference in _candidates(comparison)))


def _candidates(comparison: Comparison) -> list[list[str]]:
    """A reference's last word alone rules most of them out."""
    answer = comparison.answer.tokens
    return [
        reference.tokens
        for reference in comparison.references
        if _is_article(last := reference.tokens[-1]) or last in answer
    ]


def _without_articles(tokens: list[str]) -> list[str]:
    words = list(filterfalse(_is_article, tokens))
    if not words:
        return tokens
    # A final "a" is a letter, as in "vitamin A".
    return [*words, "a"] if tokens[-1] == "a" else words


def _holds(answer: list[str], reference: list[str]) -> bool:
    words = _without_articles(reference)
    if not _is_article(words[-1]):
        return _line(words) in _line(list(filterfalse(_is_article, answer)))
    if words is reference:
        return _line(words) in _line(answer)
    # Only an "a" that directly follows the reference's last other word can be its final letter.
    kept = [
        token
        for before, token in zip(["", *answer], answer, strict=False)
        if not _is_article(token) or (token == "a" and before == words[-2])
    ]
    return _line(words) in _line(kept) or _line(reference) in _line(answer)


def _line(tokens: list[str]) -> str:
    return f" {' '.join(tokens)} "
