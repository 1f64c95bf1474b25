"""Whether an answer is, or holds, a reference word for word."""

import re
from collections.abc import Callable, Iterator
from itertools import filterfalse
from operator import attrgetter
from typing import Any

import regex

from evaluation_server.matching.numbers import plain_numbers
from evaluation_server.matching.tokens import Text, with_glued_symbols
from evaluation_server.metrics.reading import Reading
from evaluation_server.metrics.text.overlap import Overlaps
from evaluation_server.metrics.text.tokenized import chosen_tokens, overlap_metric
from evaluation_server.support.caching import Memo

_is_article = frozenset(("a", "an", "the")).__contains__

_WORDS_TRIED = 10

_CHARACTER = regex.compile(r"([\p{Han}\p{Hangul}])")
# Unicode counts these as punctuation, but 15% is not 15.
_SYMBOLS = frozenset("%‰#&@§")
_BETWEEN_DIGITS = re.compile(r"[-–—/:](?<=\d .)(?= \d)")
_OPERATORS = {"-": "−", "–": "−", "—": "−", "/": "∕", ":": "∶"}
_NUMERALS, _TENS = frozenset("零一二两三四五六七八九十百千万亿"), frozenset("十百千万亿")


def exact_match(overlaps: Overlaps, split: Callable[[Text], list[str]]) -> float:
    if not (references := list(_within_reach(overlaps))):
        return 0.0
    answer = _without_articles(split(overlaps.answer))
    return float(any(answer == _without_articles(split(one)) for one in references))


def contains(overlaps: Overlaps, split: Callable[[Text], list[str]]) -> float:
    if not (references := list(_within_reach(overlaps))):
        return 0.0
    answer = split(overlaps.answer)
    return float(any(_holds(answer, split(one)) for one in references))


def _within_reach(overlaps: Overlaps) -> Iterator[Text]:
    """Passes over a reference with a word that is nowhere in the answer, which spares splitting either."""
    for reference in overlaps.references:
        last = reference.spaced.rsplit(None, _WORDS_TRIED)[-_WORDS_TRIED:]
        words = filterfalse(_is_article, filter(str.isalpha, last))
        # The answer's Chinese words may be cut elsewhere, so only their first characters are looked for.
        if all((word if word.isascii() else word[0]) in overlaps.answer.spaced for word in words):
            yield reference


def words_and_symbols(text: Text) -> list[str]:
    """Without punctuation. Chinese and Korean come as characters, so no cut between words matters."""
    if text.words is None:
        spaced = _BETWEEN_DIGITS.sub(lambda mark: _OPERATORS[mark[0]], plain_numbers(text.spaced))
        text.words = " ".join(map(_unpunctuated, with_glued_symbols(spaced).split())).split()
    return text.words


def every_token(text: Text) -> list[str]:
    """Punctuation too, and Chinese and Korean as characters."""
    return _apart(" ".join(text.tokens)).split()


def _apart(text: str) -> str:
    return text if text.isascii() else " ".join(_CHARACTER.split(text))


_unpunctuated = Memo(
    lambda token: _apart(token) if token in _SYMBOLS or Text(token).has_words else ""
).__getitem__


def _without_articles(tokens: list[str]) -> list[str]:
    words = list(filterfalse(_is_article, tokens))
    if not words:
        return tokens
    # A final "a" is a letter, as in "vitamin A".
    return [*words, "a"] if tokens[-1] == "a" else words


def _holds(answer: list[str], reference: list[str]) -> bool:
    # Its last word alone rules most references out.
    if not _is_article(reference[-1]) and reference[-1] not in answer:
        return False
    words = _without_articles(reference)
    if not _is_article(words[-1]):
        return _stands_in(_line(list(filterfalse(_is_article, answer))), words)
    if words is reference:
        return _line(words) in _line(answer)
    # Only an "a" that directly follows the reference's last other word can be its final letter.
    kept = [
        token
        for before, token in zip(["", *answer], answer, strict=False)
        if not _is_article(token) or (token == "a" and before == words[-2])
    ]
    return _line(words) in _line(kept) or _line(reference) in _line(answer)


def _stands_in(line: str, words: list[str]) -> bool:
    """Not as part of a longer Chinese number: 十三天 does not hold 三天."""
    wanted, is_number = _line(words), _NUMERALS.issuperset(words)
    at = line.find(wanted)
    while at >= 0 and (
        _are_one_number(line[at - 1 : at], words[0])
        or (is_number and _are_one_number(words[-1], line[at + len(wanted) :][:1]))
    ):
        at = line.find(wanted, at + 1)
    return at >= 0


def _are_one_number(*characters: str) -> bool:
    return _NUMERALS.issuperset(characters) and not _TENS.isdisjoint(characters)


def _line(tokens: list[str]) -> str:
    return f" {' '.join(tokens)} "


def _form(arguments: dict[str, Any]) -> Callable[[Reading], Any]:
    split = every_token if arguments["punctuation"] == "keep" else words_and_symbols
    arguments["split"] = attrgetter("tokens") if arguments["tokenizer"] == "whitespace" else split
    return chosen_tokens(arguments)


METRICS = (
    overlap_metric(name="exact_match", function=exact_match, form=_form),
    overlap_metric(name="contains", function=contains, form=_form),
)
