"""Turns text into the terms that keyword search matches."""

import regex
import tantivy

from evaluation_server.matching.dictionary import UserDictionary
from evaluation_server.matching.han import HAN_RUN, cutter
from evaluation_server.matching.normalize import normalize
from evaluation_server.matching.numbers import han_in_digits, in_digits
from evaluation_server.matching.spelling import simplified, without_accents
from evaluation_server.support.caching import Memo

_ASCII_WORDS = {code: chr(code).lower() if chr(code).isalnum() else " " for code in range(128)}
# Hangul has spaces, but its particles join the word before them.
_PAIRED = r"\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = r"[\p{L}\p{M}\p{N}]"
_RUN = regex.compile(
    rf"{HAN_RUN.pattern}|([{_LETTER}&&[{_PAIRED}]]+)|([{_LETTER}--[\p{{Han}}{_PAIRED}]]+|\p{{Han}})", regex.V1
)
_GRAPHEME = regex.compile(r"\X")


class Analyzer:
    """Python separates the words; tantivy then drops stop words and stems."""

    def __init__(self, dictionary: UserDictionary | None) -> None:
        self._cut = cutter(dictionary)
        whole = {word for word, _ in dictionary.words} if dictionary else set()
        # A long Chinese word also counts by its pairs of characters, so that 北京 finds 北京市.
        self._with_pairs = Memo(
            lambda word: word if len(word) < 3 or word in whole else " ".join([word, *_pairs(word)])
        ).__getitem__
        self.signature = dictionary.hash if dictionary else ""
        self.english = (
            tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace())
            .filter(tantivy.Filter.remove_long(256))
            .filter(tantivy.Filter.stopword("english"))
            .filter(tantivy.Filter.ascii_fold())
            .filter(tantivy.Filter.stemmer("english"))
            .build()
        )

    def terms(self, text: str) -> list[str]:
        return self.english.analyze(self.spaced(text))

    def spaced(self, text: str) -> str:
        """The words of the text, folded as answer_match folds them, with spaces between them."""
        text = in_digits(without_accents(normalize(han_in_digits(simplified(text)))))
        if text.isascii():
            return text.translate(_ASCII_WORDS)
        words: list[str] = []
        for stretch in text.split():
            if stretch.isascii():
                words.append(stretch.translate(_ASCII_WORDS))
                continue
            for han, paired, word in _RUN.findall(stretch):
                words += (
                    map(self._with_pairs, self._cut(han)) if han else _pairs(paired) if paired else [word]
                )
        return " ".join(words)


def _pairs(run: str) -> list[str]:
    letters: list[str] = _GRAPHEME.findall(run)
    return [letters[at] + letters[at + 1] for at in range(len(letters) - 1)] or letters
