"""One pair in each form that a metric reads."""

from collections.abc import Callable
from typing import NamedTuple

from evaluation_server.domain.dataset import Question
from evaluation_server.domain.pair import KeyWords, Output
from evaluation_server.matching.key_words import best_key_words
from evaluation_server.matching.languages import language_of
from evaluation_server.matching.terms import Terms
from evaluation_server.matching.tokens import Text, Tokenizer
from evaluation_server.matching.visible import visible_text
from evaluation_server.metrics.retrieval import Ranking
from evaluation_server.metrics.text.overlap import Overlaps
from evaluation_server.support.caching import lazy


class Grounds(NamedTuple):
    """An answer beside the text that was retrieved for it."""

    answer: Terms
    retrieved: Terms


class Reading:
    """A question with its output. Each form is made when first asked for, and is None if it cannot be."""

    def __init__(self, question: Question, output: Output, tokenizer: Tokenizer) -> None:
        self.question, self.output, self._tokenizer = question, output, tokenizer
        self._tokens: dict[str, Text] = {}
        self._terms: dict[str, Terms] = {}
        self._rankings: dict[int, Ranking | None] = {}

    def ranking(self, min_grade: int) -> Ranking | None:
        """The final list beside the passages of at least this grade."""
        if min_grade not in self._rankings:
            ranked = self.output.retrieved
            relevant = {name: grade for name, grade in self.question.relevant.items() if grade >= min_grade}
            self._rankings[min_grade] = Ranking(ranked, relevant) if relevant and ranked is not None else None
        return self._rankings[min_grade]

    @lazy
    def answer(self) -> str:
        """As a person reads it."""
        return visible_text(self.output.answer or "")

    @lazy
    def references(self) -> list[str]:
        """As a person reads them. No answer could match one without a word, so that is no reference."""
        visible = map(visible_text, self.question.references if self.output.answer is not None else ())
        return [one for one in dict.fromkeys(visible) if self.tokens(one).without_punctuation().tokens]

    @lazy
    def with_punctuation(self) -> Overlaps | None:
        return self._overlaps(self.tokens)

    @lazy
    def without_punctuation(self) -> Overlaps | None:
        return self._overlaps(lambda text: self.tokens(text).without_punctuation())

    @lazy
    def split_on_spaces(self) -> Overlaps | None:
        references = [Text.split(one) for one in dict.fromkeys(self.question.references) if one.strip()]
        answer = self.output.answer
        return Overlaps(Text.split(answer), references) if references and answer is not None else None

    @lazy
    def key_words(self) -> KeyWords | None:
        return best_key_words(self.question.text, self.references, self.answer, self.terms)

    @lazy
    def grounds(self) -> Grounds | None:
        text = "\n".join(context.text for context in self.output.contexts)
        if self.output.answer is None or not text.strip():
            return None
        return Grounds(self.terms(self.answer), self.terms(text))

    def tokens(self, text: str) -> Text:
        return self._tokens.get(text) or self._tokens.setdefault(text, self._tokenizer(text))

    def terms(self, text: str) -> Terms:
        return self._terms.get(text) or self._terms.setdefault(text, Terms(text, self.tokens, self._language))

    @lazy
    def _language(self) -> str:
        """It never depends on the answer, so that all systems are read alike."""
        return language_of(" ".join([self.question.text, *self.question.references[:1]]))

    def _overlaps(self, form: Callable[[str], Text]) -> Overlaps | None:
        return Overlaps(form(self.answer), list(map(form, self.references))) if self.references else None
