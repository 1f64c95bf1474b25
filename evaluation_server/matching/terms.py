"""The terms of a text: its content words, folded so that two spellings of one word are equal."""

import functools
import re
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from operator import add

from evaluation_server.matching import numbers
from evaluation_server.matching.bounds import plain_bounds
from evaluation_server.matching.clock import plain_times
from evaluation_server.matching.short_words import has_one_case, with_short_words_kept
from evaluation_server.matching.spelling import simplified, without_accents, without_ending
from evaluation_server.matching.tokens import Text, has_currency, with_glued_symbols
from evaluation_server.matching.vocabulary import AS_NAME, CLAUSE_ENDS, NEGATIONS, STOP_WORDS, SYNONYMS, UNITS
from evaluation_server.support.caching import Memo, lazy
from evaluation_server.support.patterns import pattern, unicode_pattern

# Two terms that are no words.
NEGATION, CLAUSE_END = "¬", ";"

_SNOWBALL = {
    **{"en": "english", "fr": "french", "de": "german", "es": "spanish", "pt": "portuguese", "it": "italian"},
    **{"nl": "dutch", "da": "danish", "sv": "swedish", "no": "norwegian", "fi": "finnish", "hu": "hungarian"},
    **{"ro": "romanian", "tr": "turkish", "ru": "russian", "el": "greek", "ar": "arabic"},
}
_WITHOUT_STOP_LIST = ("english", "romanian", "turkish", "greek", "arabic")
_NEGATED_TERMS = 2
_SHORTEST_COMPOUND = 4
_LONGEST_SEARCHED = 10_000

_UNSEGMENTED = r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_BY_CHARACTERS = unicode_pattern(rf"[\p{{Han}}\p{{Hangul}}\p{{Katakana}}\p{{Hiragana}}]|{_UNSEGMENTED}")
# The tokenizer gives these scripts a token for each character. Four at a time are about a word.
_SPELLED_OUT = unicode_pattern(
    rf"[\p{{Katakana}}ー](?: +[\p{{Katakana}}ー])+|\p{{Hiragana}}(?: +\p{{Hiragana}})+"
    rf"|{_UNSEGMENTED}+(?: +{_UNSEGMENTED}+){{1,3}}"
)
# Text in Latin, Cyrillic or Chinese writing has none of these, and so no such script.
_OF_OTHER_SCRIPT = pattern("[^\0-\u0dff\u2000-\u2bff\u3001-\u3011\u4e00-\u9fff]")
_HIRAGANA = unicode_pattern(r"\p{Hiragana}+")
_NUMBER_BESIDE_HANGUL = unicode_pattern(r"(?<=[\da-z])(?=\p{Hangul})|(?<=\p{Hangul})(?=\d)")
_WORD = unicode_pattern(r"[\p{L}\p{N}+<>=]")
_CONTRACTION = pattern(r"\b(?:ca|wo|(\w+))n ' t\b")
_INITIALS = pattern(r"\.(?<=\b[A-Z]\.)(?: ?[A-Z]\.)+")
_HYPHEN = pattern(r"-(?<=[^\W\d] -)(?= [^\W\d])")
_CURRENCY_FIRST = pattern(r"([$€£¥]) (-?\d[\d.]*)")
_NUMBER = pattern(r"-?\.?\d[\d./^-]*(?<=\d)")

is_number = _NUMBER.fullmatch


class Terms:
    """A text as a sequence of terms, with look-ups that do not depend on where Chinese words were cut."""

    def __init__(self, text: str, tokenize: Callable[[str], Text], language: str) -> None:
        text = _INITIALS.sub(lambda initials: "".join(filter(str.isalpha, initials[0])) + " ", text)
        self._has_one_case = has_one_case(text)
        text = with_short_words_kept(plain_times(plain_bounds(numbers.han_in_digits(simplified(text)))))
        self._spaced = _rejoined(tokenize(text).spaced)
        self._language = language
        text = numbers.in_digits(self._spaced, language)
        self._tokens = (_CURRENCY_FIRST.sub(_swapped, text) if has_currency(text) else text).split()
        self._terms = list(map(term_of(language), self._tokens))
        self.sequence = list(filter(None, self._terms))
        self.words = set(self.sequence)
        self.has_negation = NEGATION in self.words
        self.words -= {NEGATION, CLAUSE_END}

    @property
    def all_words(self) -> set[str]:
        """Stop words too, for a text such as "The Who" that has no others."""
        return {token.removesuffix(AS_NAME) for token in self._tokens if _WORD.match(token)}

    @property
    def clauses(self) -> list[list[str]]:
        return [list(terms) for is_end, terms in groupby(self.sequence, CLAUSE_END.__eq__) if not is_end]

    def lacking(self, terms: set[str]) -> set[str]:
        """The terms that the text lacks. One in a script without spaces may stand inside a longer word."""
        missing = terms - self.words
        # Numbers sort before words.
        if missing and min(missing) < "a":
            missing -= self._unscaled
        # In "vitamin a", the letter cannot be told from the article.
        if self._has_one_case and not missing.isdisjoint(STOP_WORDS):
            missing -= STOP_WORDS.intersection(self._tokens)
        if missing and self._line:
            inside = self._line.__contains__ if len(self._line) <= _LONGEST_SEARCHED else self._has_pieces
            missing -= {term for term in filter(inside, missing) if _BY_CHARACTERS.match(term)}
        return missing

    def holds(self, term: str) -> bool:
        return term in self.words or not self.lacking({term})

    def in_compounds_of(self, other: "Terms") -> set[str]:
        """The terms of words that one text writes as two and the other as one, as e-mail and email."""
        if len(other._tokens) > _LONGEST_SEARCHED:
            return set()
        tokens, theirs = self._tokens, set(other._tokens)
        theirs_joined = set(map(add, other._tokens, other._tokens[1:]))
        places = [at for at, token in enumerate(tokens) if token in theirs_joined and _is_compound(token)]
        for at, joined in enumerate(map(add, tokens, tokens[1:])):
            if joined in theirs and _is_compound(joined):
                places += (at, at + 1)
        return {self._terms[at] for at in places}

    def denies(self, term: str) -> bool:
        """Whether the text has this term only just after a negation."""
        if not self.has_negation or not self.holds(term):
            return False
        affirmed = self._affirmed
        return term not in affirmed and not (_BY_CHARACTERS.match(term) and term in "".join(affirmed))

    @lazy
    def quantities(self) -> dict[str, set[tuple[str, str]]]:
        """Each number, with the terms before and after it wherever it stands."""
        found: dict[str, set[tuple[str, str]]] = {}
        terms = [CLAUSE_END, *self.sequence, CLAUSE_END]
        for at, term in enumerate(terms):
            if term[-1].isdigit() and is_number(term):
                found.setdefault(term, set()).add((terms[at - 1], terms[at + 1]))
        return found

    def units_of(self, number: str) -> set[str]:
        """The units that follow a number, with "" where none does."""
        return {after if after in UNITS else "" for _, after in self.quantities.get(number, ())}

    @lazy
    def _unscaled(self) -> set[str]:
        return set(filter(str.isascii, numbers.unscaled(self._spaced, self._language)))

    @lazy
    def _line(self) -> str:
        """The text without spaces, where it may have a script that is written so."""
        return "" if self._spaced.isascii() else "".join(self._tokens).replace("·", "").replace("・", "")

    def _has_pieces(self, term: str) -> bool:
        return self._pieces.issuperset(map("".join, pairwise(term)) if len(term) > 1 else term)

    @lazy
    def _pieces(self) -> set[str]:
        return {*self._line, *map("".join, pairwise(self._line))}

    @lazy
    def _affirmed(self) -> dict[str, None]:
        return dict.fromkeys(self._outside_negations())

    def _outside_negations(self) -> Iterator[str]:
        reach = 0
        for token, term in zip(self._tokens, self._terms, strict=True):
            if term in (NEGATION, CLAUSE_END):
                reach = _NEGATED_TERMS if term == NEGATION else 0
            elif not reach:
                yield term or token
            elif term:
                reach -= 1


def _is_compound(word: str) -> bool:
    """Digits and short words join by chance: 3-5 is not 35."""
    return len(word) >= _SHORTEST_COMPOUND and word.isalpha() and word not in NEGATIONS


def _swapped(two: re.Match[str]) -> str:
    return f"{two[2]} {two[1]}"


def _rejoined(spaced: str) -> str:
    """Tokens that make one word are put together again, and each sentence ends with a mark."""
    spaced = spaced.replace("\n", f" {CLAUSE_END} ").strip(" ")
    while "  " in spaced:
        spaced = spaced.replace("  ", " ")
    if "n ' t" in spaced:
        spaced = _CONTRACTION.sub(r"\1 not", spaced)
    if not spaced.isascii() and _OF_OTHER_SCRIPT.search(spaced):
        spaced = _SPELLED_OUT.sub(lambda run: run[0].replace(" ", ""), _NUMBER_BESIDE_HANGUL.sub(" ", spaced))
    return with_glued_symbols(_HYPHEN.sub("", spaced))


@functools.cache
def term_of(language: str) -> Callable[[str], str]:
    """A function from a token to its term, which is "" for a word that carries no fact."""
    own = _SNOWBALL.get(language, "english")
    is_latin = language not in ("ru", "el", "ar")

    def term(token: str) -> str:
        if token in NEGATIONS:
            return NEGATION
        if token in CLAUSE_ENDS or token in ",;:、()—":
            return CLAUSE_END
        if token in SYNONYMS:
            return SYNONYMS[token]
        if token[-1].isdigit():
            return token
        snowball = own if is_latin or not token.isascii() else "english"
        is_stop_word = token in STOP_WORDS if snowball == "english" else _is_stop_word(token, snowball)
        if is_stop_word or not _WORD.match(token) or _HIRAGANA.fullmatch(token):
            return ""
        if _BY_CHARACTERS.match(token):
            return SYNONYMS.get(bare := without_ending(token), bare)
        return _analyzer(snowball, stem=True)(without_accents(token))[0]

    return Memo(term).__getitem__


def _is_stop_word(token: str, snowball: str) -> bool:
    return snowball not in _WITHOUT_STOP_LIST and not _analyzer(snowball, stem=False)(token)


@functools.cache
def _analyzer(snowball: str, stem: bool) -> Callable[[str], list[str]]:
    """Snowball's stemmer for a language, or a filter that drops its stop words."""
    import tantivy

    step = tantivy.Filter.stemmer(snowball) if stem else tantivy.Filter.stopword(snowball)
    return tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw()).filter(step).build().analyze
