"""The protocol that every metric follows, be it a formula, a judge, a rubric or a plugin."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from msgspec import Struct

from evaluation_server.domain.errors import LimitExceeded
from evaluation_server.domain.pair import Finding, Usage
from evaluation_server.metrics.options import Number, Option
from evaluation_server.metrics.reading import Reading

if TYPE_CHECKING:
    from evaluation_server.metrics.judge.asking import Session
    from evaluation_server.metrics.judge.models import JudgeModels

Group = Literal["retrieval", "generation"]
Need = Literal["question", "references", "answer", "contexts", "ranking", "quotes"]


class Role(Enum):
    """A metric's part in a verdict."""

    # Of several with one of these two roles, one leads.
    RANKING = auto()
    ANSWER = auto()
    # It counts shared words, so it leads only where no metric with the role ANSWER was asked for.
    OVERLAP = auto()
    # It measures something that no other does, and always leads.
    OWN = auto()
    # It is shown, and never leads.
    ASIDE = auto()


class Assessment(Struct, frozen=True):
    """A score with more to say than its value. With neither a value nor an error, it does not apply."""

    value: float | None = None
    findings: tuple[Finding, ...] = ()
    error: str = ""
    # What was spent just now, on failed attempts too. None when no model replied.
    usage: Usage | None = None
    # For a plugin, whose group shows only once it is loaded.
    group: Group | None = None


# None where the metric does not apply.
Score = float | Assessment | None


class Helpers(NamedTuple):
    """What a metric that waits may call on."""

    judge: "Session"
    in_process: Callable[[Callable[[], Any]], Awaitable[Any]]


class Batch(NamedTuple):
    """The pairs to score. Every metric gets the same readings, and so shares their tokens."""

    pairs: Sequence[Reading]
    helpers: Helpers | None = None


@dataclass(frozen=True, kw_only=True)
class Metric(ABC):
    """A metric says what it is, and scores a batch of pairs. The registry fills in `arguments`."""

    name: str
    group: Group = "generation"
    role: Role = Role.OWN
    needs: tuple[Need, ...] = ("references", "answer")
    # Among metrics with one role, the lowest leads. So does `usual` among the variants of one metric.
    precedence: int = 9
    usual: str = ""
    # An answer that scores under this is taken as bad.
    bad_below: float = 0.5
    # A change of style can move it, so a verdict checks its changes against the key words.
    matches_words: bool = False
    # Set for a metric that waits for a model or for foreign code: the most pairs that it takes at once.
    # Any other is computed in a worker, and again whenever two tasks need one signature.
    waits_for: int | None = None
    options: Mapping[str, Option] = field(default_factory=dict)
    number: Number | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)

    def signature(self, models: "JudgeModels") -> str:
        """What its scores depend on besides the tokenizer, such as a model and a prompt."""
        return ""

    @abstractmethod
    async def score(self, batch: Batch) -> Sequence[Score]:
        """A score for each pair, in order. A failure on one pair is its Assessment, and is not raised."""


@dataclass(frozen=True, kw_only=True)
class Formula(Metric):
    """A metric that is a function of one form of a pair, such as its tokens or its ranking."""

    function: Callable[..., float]
    # Takes the options that choose the form out of the arguments. The rest go to `function`.
    form: Callable[[dict[str, Any]], Callable[[Reading], Any]]
    # Takes the forms of a whole batch and the arguments, for what is quicker to work out for all at once.
    prepare: Callable[[list[Any], dict[str, Any]], None] | None = None

    async def score(self, batch: Batch) -> list[Score]:
        arguments = dict(self.arguments)
        form = self.form(arguments)
        function = functools.partial(self.function, **arguments)
        forms = list(map(form, batch.pairs))
        if self.prepare:
            self.prepare([one for one in forms if one is not None], arguments)
        scores: list[Score] = []
        for given in forms:
            try:
                scores.append(None if given is None else function(given))
            except LimitExceeded as error:
                scores.append(Assessment(error=str(error)))
        return scores
