"""The report's question table as data for its script. A passage's text is held once."""

from collections.abc import Iterator, Sequence
from typing import Any

from evaluation_server.analysis.diagnosis import first_relevant_rank, stage_of
from evaluation_server.analysis.slices import Groups, slices_of
from evaluation_server.domain.dataset import Question
from evaluation_server.domain.pair import UNMATCHED_PREFIX, Output, PairResult
from evaluation_server.matching.languages import language_of
from evaluation_server.matching.reasoning import without_reasoning
from evaluation_server.support.text import clip

_MOST_PASSAGES = 20
_LONGEST_PASSAGE = 1500
_LONGEST_ANSWER = 20_000
_DIGITS = 4


class QuestionTable:
    def __init__(self, metrics: Sequence[str], tasks: int) -> None:
        self._metrics = metrics
        self._tasks = tasks
        self._questions: dict[str, Question] = {}
        self._results: dict[str, list[dict[str, Any] | None]] = {}
        self._texts: dict[str, int] = {}

    def add(self, task: int, pair: PairResult) -> None:
        known = self._questions.get(pair.question.id)
        if known is None or not known.tags:
            self._questions[pair.question.id] = pair.question
        self._results.setdefault(pair.question.id, [None] * self._tasks)[task] = self._result(pair)

    def slices(self) -> Groups:
        return slices_of(
            (place, language_of(question.text), tuple(question.tags.items()))
            for place, question in enumerate(self._questions.values())
        )

    def as_data(self) -> dict[str, Any]:
        questions = [
            {
                "id": question.id,
                "text": question.text,
                "language": language_of(question.text),
                "references": question.references,
                "relevant": [passage_id for passage_id, grade in question.relevant.items() if grade > 0],
                "quotes": [clip(quote, _LONGEST_PASSAGE) for quote in question.quotes],
                "results": self._results[question.id],
            }
            for question in self._questions.values()
        ]
        return {
            "metrics": self._metrics,
            "questions": questions,
            "texts": list(self._texts),
            "slices": list(self.slices().items()),
        }

    def _result(self, pair: PairResult) -> dict[str, Any]:
        scores, output = dict(pair.metric.items()), pair.output or Output()
        answer = (
            None if output.answer is None else clip(without_reasoning(output.answer).strip(), _LONGEST_ANSWER)
        )
        listed = pair.evidence.chunks if pair.evidence else len(set(output.retrieved or ()))
        result = {
            "stage": stage_of(pair),
            "scores": [round(scores[name], _DIGITS) if name in scores else None for name in self._metrics],
            "answer": answer,
            "rank": first_relevant_rank(pair),
            "passages": list(self._chunks(output) if pair.evidence else self._passages(output))
            if output.retrieved is not None or output.contexts
            else None,
            "unlisted": max(listed - _MOST_PASSAGES, 0) or None,
            "covering": pair.evidence.covering if pair.evidence else None,
            "searchRanks": _search_ranks(pair) or None,
            "errors": [*filter(None, [pair.error]), *map(": ".join, pair.metric_errors.items())] or None,
            "verdicts": [(one.metric, one.value, one.claim, one.reason) for one in pair.verdicts] or None,
        }
        return {name: value for name, value in result.items() if value is not None}

    def _chunks(self, output: Output) -> Iterator[tuple[str | None, int | None]]:
        """Against quotes, every chunk has a rank of its own."""
        for context in output.contexts[:_MOST_PASSAGES]:
            yield ", ".join(context.passage_ids) or None, self._number(context.text)

    def _passages(self, output: Output) -> Iterator[tuple[str | None, int | None]]:
        """Each is an id and the number of its text. Recorded outputs may have either without the other."""
        retrieved, contexts = output.retrieved or (), output.contexts
        texts = {one: context.text for context in reversed(contexts) for one in context.passage_ids}
        loose = [context.text for context in contexts if not context.passage_ids]
        owners = [one for one in retrieved if one.startswith(UNMATCHED_PREFIX) or not texts]
        if len(owners) == len(loose):
            texts, loose = dict(zip(reversed(owners), reversed(loose), strict=True)) | texts, []
        for passage_id in list(dict.fromkeys(retrieved))[:_MOST_PASSAGES]:
            yield (
                "" if passage_id.startswith(UNMATCHED_PREFIX) else passage_id,
                self._number(texts.get(passage_id)),
            )
        for text in loose[:_MOST_PASSAGES]:
            yield None, self._number(text)

    def _number(self, text: str | None) -> int | None:
        return self._texts.setdefault(clip(text, _LONGEST_PASSAGE), len(self._texts)) if text else None


def _search_ranks(pair: PairResult) -> list[tuple[str, int]]:
    """Where search had the relevant passages that the reranker dropped."""
    output = pair.output or Output()
    return [
        (passage_id, rank)
        for rank, passage_id in enumerate(dict.fromkeys(output.search or ()), 1)
        if pair.question.relevant.get(passage_id, 0) > 0 and passage_id not in (output.retrieved or ())
    ]
