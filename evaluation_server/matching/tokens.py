"""Turns a text into tokens and sentences."""

import functools
import re
from array import array
from itertools import filterfalse

import regex

from evaluation_server.matching.dictionary import HAN, UserDictionary
from evaluation_server.matching.han import HAN_RUN, cutter
from evaluation_server.matching.normalize import normalize
from evaluation_server.support.caching import Memo
from evaluation_server.support.patterns import pattern, unicode_pattern

# Part of every result's signature: raise it with any change that gives some text other tokens or terms.
TOKENIZER_VERSION = "2"

_REMEMBERED_RUNS = 4096

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]\p{{Nd}}]"
_PUNCTUATION = r"[\p{P}`]"
_TOKEN = unicode_pattern(
    rf"""
    (?: (?<![[\p{{L}}\p{{M}}\p{{N}}%°)\]\-]--[{_UNSPACED}]]) - (?=\.?\d) )?  # a sign, not a hyphen
    (?: (?<![^(<>=$\-]) \. (?=\d) )?                                      # .05
    {_LETTER} (?: [{_LETTER}\p{{M}}]++ | (?<=\d) (?: \.(?=\d) | ,(?=\d{{3}}(?!\d)) ) )*+
    | {_PUNCTUATION}
    | (?=[\p{{L}}\p{{N}}\p{{S}}]) \X
    """,
    regex.VERBOSE | regex.VERSION1,
)
# In printable ASCII it is several times faster to find only the marks that _TOKEN would set apart.
_ASCII_MARK = pattern(
    r"""([!-/:-@\[-`{-~])
    (?<! \d\.(?=\d) )  (?<! \d,(?=\d{3}(?!\d)) )
    (?<! (?<![a-z0-9%)\]-]) - (?=\.?\d) )  (?<! (?<![^ (<>=$-]) \. (?=\d) )""",
    re.VERBOSE,
)
_MORE_THAN_A_MARK = unicode_pattern(rf"(?!{_PUNCTUATION})\S|\S\S")
_SENTENCE_ENDS = dict.fromkeys(".!?。", "\n")
_LOOK_ALIKES = str.maketrans("−‐‘’“”", "--''\"\"")
# After Han text a hyphen starts a negative number, except in a range such as 1990年-1995年.
_NOT_PART_OF_NUMBER = pattern(rf"-(?<=\d[年月日号时点分岁度元万亿]-)|\.(?<=[{HAN}]\.)")

_MINUS_BEFORE_CURRENCY = pattern(r"[-−](?<![a-z0-9%)-].)([$€£¥])(?=\.?\d)")
_SYMBOL_OF_A_NAME = pattern(r"(?<![^ \n])[a-z] +(?:#|\+ +\+)(?! +\d)|(?<=\d) +\^ +(?=-?\d)")


class Text:
    """A tokenised text. `spaced` has spaces between its tokens and line breaks between its sentences."""

    __slots__ = ("_bare", "_tokens", "has_punctuation", "hashes", "spaced", "words")

    def __init__(self, spaced: str, has_punctuation: bool = True) -> None:
        """Without `has_punctuation`, the marks in `spaced` are no tokens."""
        self.spaced, self.has_punctuation = spaced, has_punctuation
        self._tokens: list[str] | None = None
        self._bare: Text | None = None
        # What exact_match and contains compare, once either has asked.
        self.words: list[str] | None = None
        # What BLEU and ROUGE count, likewise: a number for each token, without and with punctuation.
        self.hashes: list[array[int]] = []

    @property
    def tokens(self) -> list[str]:
        if self._tokens is None:
            self._tokens = self._split(self.spaced)
        return self._tokens

    @property
    def has_words(self) -> bool:
        """Whether any token is more than a punctuation mark."""
        return bool(_MORE_THAN_A_MARK.search(self.spaced))

    def without_punctuation(self) -> "Text":
        if self._bare is None:
            self._bare = Text(self.spaced, has_punctuation=False)
            self._bare.hashes = self.hashes
        return self._bare

    def sentences(self) -> list[list[str]]:
        return list(filter(None, map(self._split, self.spaced.split("\n"))))

    def _split(self, spaced: str) -> list[str]:
        tokens = spaced.split()
        return tokens if self.has_punctuation else list(filterfalse(punctuation_marks().__contains__, tokens))


class Tokenizer:
    def __init__(self, dictionary: UserDictionary | None = None) -> None:
        cut = cutter(dictionary)
        # A text is cut once as it stands and once with its numerals as digits, and most clauses have none.
        self._space_run = functools.lru_cache(_REMEMBERED_RUNS)(lambda run: " ".join(cut(run)))

    def __call__(self, text: str) -> Text:
        text = normalize(text)
        if has_currency(text):
            text = _MINUS_BEFORE_CURRENCY.sub(r"\1-", text)
        return Text("\n".join(map(self._space_line, text.splitlines())))

    def _space_line(self, line: str) -> str:
        if line.isascii() and line.isprintable():
            return (
                " ".join(_ASCII_MARK.split(line)).replace(" . ", "\n").replace("!", "\n").replace("?", "\n")
            )
        if not HAN_RUN.search(line):
            return " ".join(map(_space_piece, line.split()))
        if "-" in line or "." in line:
            line = _NOT_PART_OF_NUMBER.sub(r"\g<0> ", line)
        parts = HAN_RUN.split(line)
        parts[::2] = map(_space_piece, parts[::2])
        parts[1::2] = map(self._space_run, parts[1::2])
        return " ".join(parts)


def has_currency(text: str) -> bool:
    return "$" in text or "€" in text or "£" in text or "¥" in text


def with_glued_symbols(spaced: str) -> str:
    """Spaced tokens in which C#, C++ and 10^2 are each one token again."""
    if "#" not in spaced and "+" not in spaced and "^" not in spaced:
        return spaced
    return _SYMBOL_OF_A_NAME.sub(lambda name: name[0].replace(" ", ""), spaced)


def _space_tokens(piece: str) -> str:
    if piece.isascii() and piece.isalnum():
        return piece
    tokens = [token for part in piece.translate(_LOOK_ALIKES).split() for token in _TOKEN.findall(part)]
    return " ".join(map(_SENTENCE_ENDS.get, tokens, tokens))


_space_piece = Memo(_space_tokens).__getitem__


@functools.cache
def punctuation_marks() -> frozenset[str]:
    # Unicode has punctuation in its first two planes only.
    return frozenset(regex.findall(_PUNCTUATION, "".join(map(chr, range(0x20000)))))
