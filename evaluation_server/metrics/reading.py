"""One pair in each form that a metric reads."""

import threading
from collections.abc import Callable, Iterable
from typing import NamedTuple

from cachetools import LRUCache, cached

from evaluation_server.domain.dataset import Question
from evaluation_server.domain.pair import Evidence, KeyWords, Output
from evaluation_server.matching.folding import unwrapped
from evaluation_server.matching.key_words import best_key_words, facts_of, holds_fact
from evaluation_server.matching.languages import language_of
from evaluation_server.matching.quotes import evidence_of
from evaluation_server.matching.ranks import ranks_of
from evaluation_server.matching.refusals import declines, should_decline
from evaluation_server.matching.terms import Terms
from evaluation_server.matching.tokens import Text, Tokenizer
from evaluation_server.matching.visible import visible_text
from evaluation_server.metrics.retrieval import Ranking
from evaluation_server.metrics.text.overlap import Overlaps
from evaluation_server.support.caching import lazy

_REMEMBERED_TERMS = 300_000


@cached(LRUCache(_REMEMBERED_TERMS, lambda terms: len(terms.sequence) + 20), lock=threading.Lock())
def _chunk_terms(text: str, tokenizer: Tokenizer, language: str) -> Terms:
    """Chunks recur from question to question."""
    return Terms(unwrapped(text), tokenizer, language)


class Grounds(NamedTuple):
    """An answer beside the text that was retrieved for it."""

    answer: Terms
    retrieved: Terms


class Reading:
    """A question with its output. Each form is made when first asked for, and is None if it cannot be."""

    def __init__(
        self, question: Question, output: Output, tokenizer: Tokenizer, refusals: tuple[str, ...] = ()
    ) -> None:
        self.question, self.output, self._tokenizer = question, output, tokenizer
        self._refusals = refusals
        self._visible: dict[str, str] = {}
        self._tokens: dict[str, Text] = {}
        self._terms: dict[str, Terms] = {}
        self._rankings: dict[int, Ranking | None] = {}

    def ranking(self, min_grade: int) -> Ranking | None:
        """The final list beside the quotes or, failing those, the passages of at least this grade."""
        if min_grade not in self._rankings:
            self._rankings[min_grade] = self._ranking(min_grade)
        return self._rankings[min_grade]

    def _ranking(self, min_grade: int) -> Ranking | None:
        if self.question.quotes and self.evidence and min_grade == 1:
            return Ranking.of_quotes(self.evidence)
        ids = self.output.retrieved
        relevant = {name: grade for name, grade in self.question.relevant.items() if grade >= min_grade}
        return (
            Ranking.of_passages(ids, ranks_of(self.output), relevant)
            if relevant and ids is not None
            else None
        )

    @lazy
    def texts(self) -> list[str] | None:
        """Of the final list's chunks. None where the system shows no list, or only its ids."""
        texts = [context.text for context in self.output.contexts]
        is_empty = self.output.retrieved == () and not texts
        return texts if is_empty or any(map(str.strip, texts)) else None

    @lazy
    def evidence(self) -> Evidence | None:
        quotes = self.question.quotes
        return evidence_of(quotes, self.texts) if quotes and self.texts is not None else None

    @lazy
    def answer_rank(self) -> int | None:
        """The rank of the first chunk that holds the key words of a reference, or 0."""
        if self.texts is None or self.should_decline:
            return None
        question = self.terms(self.question.text)
        facts = [
            keys
            for one in self.question.references
            if (keys := facts_of(question, self.visible(one), self.terms))
        ]
        if not facts:
            return None
        chunks = (_chunk_terms(text, self._tokenizer, self._language) for text in self.texts)
        return next(
            (rank for rank, chunk in enumerate(chunks, 1) if any(holds_fact(chunk, one) for one in facts)), 0
        )

    @lazy
    def answer(self) -> str:
        """As a person reads it."""
        return visible_text(self.output.answer or "")

    @lazy
    def answer_characters(self) -> int | None:
        return None if self.output.answer is None else len(self.answer)

    @lazy
    def declined(self) -> bool:
        return declines(self.answer, self._refusals)

    @property
    def declines_in_own_words(self) -> bool:
        """Whether only the user's own phrases show that the answer is a refusal."""
        return self.declined and not declines(self.answer)

    @lazy
    def should_decline(self) -> bool:
        return should_decline(self.question, self._refusals, self.visible)

    @lazy
    def references(self) -> list[str]:
        """As a person reads them. No answer could match one without a word, so that is no reference."""
        visible: Iterable[str] = map(
            self.visible, self.question.references if self.output.answer is not None else ()
        )
        if self.question.answerable is False:
            visible = filter(declines, visible)
        return [one for one in dict.fromkeys(visible) if self.tokens(one).has_words]

    @lazy
    def with_punctuation(self) -> Overlaps | None:
        return self._overlaps(self.tokens)

    @lazy
    def without_punctuation(self) -> Overlaps | None:
        return self._overlaps(lambda text: self.tokens(text).without_punctuation())

    @lazy
    def split_on_spaces(self) -> Overlaps | None:
        references = [Text(one) for one in dict.fromkeys(self.question.references) if one.strip()]
        answer = self.output.answer
        return Overlaps(Text(answer), references) if references and answer is not None else None

    @lazy
    def key_words(self) -> KeyWords | None:
        """A refusal can be worded in any way, so a question that calls for one has none."""
        if self.should_decline:
            return None
        return best_key_words(self.question.text, self.references, self.answer, self.terms)

    @lazy
    def grounds(self) -> Grounds | None:
        text = "\n".join(context.text for context in self.output.contexts)
        if self.output.answer is None or not text.strip():
            return None
        return Grounds(self.terms(self.answer), self.terms(text))

    def visible(self, text: str) -> str:
        return self._visible.get(text) or self._visible.setdefault(text, visible_text(text))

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


class SearchReading(Reading):
    """A pair's list before reranking. Its texts are gone, so what they held was worked out on arrival."""

    def __init__(self, final: Reading, tokenizer: Tokenizer) -> None:
        question, output = final.question, final.output
        kept = output.search_evidence
        # By ids, its scores could not be set beside those of the final list.
        is_unlike = bool(question.quotes and not kept and final.evidence)
        listed = Output(retrieved=None if is_unlike else output.search, retrieved_ranks=output.search_ranks)
        super().__init__(question, listed, tokenizer)
        self.evidence = kept if question.quotes else None
        self.answer_rank = kept.ranks[0] if kept and not question.quotes else None
