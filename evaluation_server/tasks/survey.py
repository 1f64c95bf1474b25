"""What the questions of a new task call for."""

from collections.abc import Iterable, Sequence

from evaluation_server.domain.conversation import cluster_of
from evaluation_server.domain.pair import Output, PairResult
from evaluation_server.matching.refusals import should_decline
from evaluation_server.metrics import applicability
from evaluation_server.metrics.registry import Registry, with_fitting

_NO_OUTPUT = Output()


class Survey:
    """Takes the pairs of a task before any is scored."""

    def __init__(self, refusals: Sequence[str]) -> None:
        self.pairs = self.later_turns = 0
        self.repeats = 1
        self._refusals = tuple(refusals)
        self._clusters: set[tuple[str, str]] = set()
        self._parts: set[str] = set()
        self._has_answers_alone = self._has_unanswerable = self._has_texts = False

    def add(self, pairs: Iterable[PairResult]) -> None:
        for pair in pairs:
            question = pair.question
            self.pairs += 1
            self.later_turns += bool(question.history)
            self.repeats = max(self.repeats, pair.repeat + 1)
            self._clusters.add(cluster_of(question))
            self._parts |= applicability.parts_of_pair(question, pair.output or _NO_OUTPUT)
            self._has_texts |= bool(pair.output and pair.output.contexts)
            is_alone = bool(question.references and not question.is_judged)
            if not self._has_unanswerable or (is_alone and not self._has_answers_alone):
                is_unanswerable = should_decline(question, self._refusals)
                self._has_unanswerable |= is_unanswerable
                self._has_answers_alone |= is_alone and not is_unanswerable

    @property
    def clusters(self) -> int:
        """How many of the pairs are independent, or 0 if all are."""
        return len(self._clusters) if len(self._clusters) < self.pairs else 0

    def required(self, registry: Registry, asked: Sequence[str], *, is_run: bool = False) -> tuple[str, ...]:
        """The metrics that were asked for by name. Refuses one that no pair has the parts for."""
        names = applicability.named(registry, asked)
        present = self._parts | ({"unanswerable"} if self._has_unanswerable else set())
        applicability.require(map(registry.get, names), present, of_outputs=not is_run)
        return names

    def metrics(self, asked: Sequence[str], *, is_run: bool = False) -> tuple[str, ...]:
        """Those asked for and, with the default set, those that fit the questions."""
        return with_fitting(
            asked,
            quotes="quotes" in self._parts,
            answers_alone=self._has_answers_alone and (is_run or self._has_texts),
            unanswerable=self._has_unanswerable,
        )
