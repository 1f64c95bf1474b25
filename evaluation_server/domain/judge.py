"""Model-based metrics, as the engine sees them."""

from collections.abc import Collection
from typing import Literal, Protocol

from msgspec import Struct

from evaluation_server.domain.dataset import Question
from evaluation_server.domain.pair import Output, Usage, Verdict

Group = Literal["retrieval", "generation"]


class Assessment(Struct, frozen=True):
    """One metric on one pair. With neither a value nor an error, the metric does not apply."""

    value: float | None = None
    group: Group = "generation"
    verdicts: tuple[Verdict, ...] = ()
    error: str = ""
    # What was spent just now, on failed attempts too. None when no model replied.
    usage: Usage | None = None


class Assessor(Protocol):
    async def assess(self, metric: str, question: Question, output: Output) -> Assessment:
        """A failure of the judge is part of the assessment, and is not raised."""


class Judge(Protocol):
    @property
    def rubrics(self) -> Collection[str]:
        """The names of the metrics that the configuration defines."""

    @property
    def concurrency(self) -> int: ...

    def signature(self, metric: str) -> str:
        """Its model and prompt hash. Raises InvalidInput when there is no model for it."""

    def assessor(self, tenant: str, has_worked: bool) -> Assessor:
        """For one pass over a task. It stops calling a model that is down, or that has never worked."""
