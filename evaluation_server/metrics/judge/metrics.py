"""The model-based metrics: what each needs, what it asks, and its arithmetic."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from evaluation_server.domain.errors import BackendError, InvalidInput, Unavailable
from evaluation_server.domain.pair import ABSTENTION, ANSWER_RATE, Finding
from evaluation_server.matching.reasoning import without_reasoning
from evaluation_server.matching.visible import visible_text
from evaluation_server.metrics.judge import prompts
from evaluation_server.metrics.judge.prompt import Data, Prompt, digest
from evaluation_server.metrics.metric import Assessment, Batch, Metric, Need, Role
from evaluation_server.metrics.reading import Reading
from evaluation_server.support.sequences import slices
from evaluation_server.support.text import clip

if TYPE_CHECKING:
    from evaluation_server.config.judge import Rubric
    from evaluation_server.metrics.judge.asking import JudgeCalls
    from evaluation_server.metrics.judge.models import JudgeModels

# Judges lose count in longer lists.
_ITEMS_PER_CALL = 10
_QUOTED_CHARACTERS = 200
_NO_ANSWER = "There is no answer to this question in the documents."
# The address is left out, so that a judge can move without making earlier results incomparable.
_DECIDE_SCORES = {"extra_body", "query_prefix", "onnx_file", "pooling"}

Finder = Callable[["JudgeCalls", Data], Awaitable[list[Finding]]]


@dataclass(frozen=True, kw_only=True)
class Judged(Metric):
    """A metric whose value is the mean of what a model finds. With no finding, it does not apply."""

    find: Finder
    # With none, it asks the embedding model.
    prompts: Sequence[Prompt[Any]] = ()
    # Shown to the judge when the pair has them.
    extras: tuple[Need, ...] = ()
    # Which questions it applies to: those that should be declined, the others, or all.
    should_decline: bool | None = None
    # It is shown the answer's markup and citation marks, since the user's criteria may be about them.
    sees_form: bool = False
    # Each pair is a call of its own, and is stored as soon as that ends.
    waits_for: int | None = 1

    def signature(self, models: "JudgeModels") -> str:
        config = models.require("chat" if self.prompts else "embedding", f"The metric {self.name}")
        asked = [(prompt.instructions, models.settings.temperature) for prompt in self.prompts]
        setup = digest(prompts.VERSION, asked, sorted(self.needs), config.model_dump(include=_DECIDE_SCORES))
        return f"{config.model} {setup[:12]}"

    async def score(self, batch: Batch) -> Sequence[Assessment]:
        assert batch.helpers
        return await asyncio.gather(
            *(self._assess(batch.helpers.judge.calls(), pair) for pair in batch.pairs)
        )

    async def _assess(self, calls: "JudgeCalls", pair: Reading) -> Assessment:
        try:
            findings = tuple(replace(one, metric=self.name) for one in await self._findings(calls, pair))
        # A local embedding model finds faults in its settings only when it is loaded.
        except (BackendError, Unavailable, InvalidInput) as error:
            return Assessment(error=str(error), usage=calls.usage)
        value = math.fsum(finding.value for finding in findings) / len(findings) if findings else None
        return Assessment(value, findings, usage=calls.usage)

    async def _findings(self, calls: "JudgeCalls", pair: Reading) -> list[Finding]:
        present = _inputs(pair)
        if not self._applies(pair, present):
            return []
        if "answer" in self.needs and not present["answer"]:
            return [_found(0.0, reason="The answer is empty.")]
        if self.group == "retrieval" and not present["contexts"]:
            return [_found(0.0, reason="Nothing was retrieved.")]
        if self.sees_form and "answer" in present:
            present["answer"] = without_reasoning(pair.output.answer or "").strip()
        return await self.find(calls, self._shown(present))

    def _applies(self, pair: Reading, present: Data) -> bool:
        return all(name in present for name in self.needs) and self.should_decline in (
            None,
            pair.should_decline,
        )

    def _shown(self, present: Data) -> Data:
        wanted: set[str] = {*self.needs, *self.extras}
        wanted |= {"history"} if "question" in wanted else set()
        return {name: value for name, value in present.items() if name in wanted}


@dataclass(frozen=True, kw_only=True)
class JudgedRefusal(Judged):
    """1 where the system declines if it should, or does not decline if it should not."""

    async def _findings(self, calls: "JudgeCalls", pair: Reading) -> list[Finding]:
        if not self._applies(pair, present := _inputs(pair)):
            return []
        if not pair.answer:
            found = _found(0.0, reason="The answer is empty.")
        elif pair.declines_in_own_words:
            found = _found(1.0, reason="The answer is one of the system's own refusals.")
        else:
            [found] = await self.find(calls, self._shown(present))
        return [found if self.should_decline else replace(found, value=1 - found.value)]


def _found(value: float, claim: str = "", reason: str = "") -> Finding:
    return Finding("", value, claim, reason)


def _inputs(pair: Reading) -> dict[str, Any]:
    """What the pair lacks is left out. What the system returned empty is there, and empty."""
    question, output = pair.question, pair.output
    present: dict[str, Any] = {}
    if question.history:
        present["history"] = [{"role": turn.role, "content": turn.content} for turn in question.history]
    if text := question.text.strip():
        present["question"] = text
    if question.answerable is False:
        present["references"] = [_NO_ANSWER]
    elif references := list(dict.fromkeys(filter(None, map(visible_text, question.references)))):
        present["references"] = references
    texts = list(filter(None, (context.text.strip() for context in output.contexts)))
    # Ids without their text say nothing of what the system read.
    if texts or (output.retrieved == () and not output.contexts):
        present["contexts"] = texts
    if output.answer is not None:
        present["answer"] = pair.answer
    return present


def _graded(
    prompt: Prompt[prompts.Grade], scale: prompts.Scale, kind: type[Judged] = Judged, **traits: Any
) -> Judged:
    async def find(calls: "JudgeCalls", data: Data) -> list[Finding]:
        grade = await calls.ask(prompts.for_data(prompt, data), data)
        return [_found(scale[grade.verdict], reason=grade.reason)]

    return kind(find=find, prompts=[prompt], **traits)


async def _judge_each(
    calls: "JudgeCalls",
    prompt: Prompt[prompts.Items],
    scale: prompts.Scale,
    data: Data,
    field: str,
    items: list[str],
) -> list[Finding]:
    findings = []
    for batch in slices(items, _ITEMS_PER_CALL):
        numbered = [{"number": number, "text": text} for number, text in enumerate(batch, 1)]
        reply = await calls.ask(prompts.for_data(prompt, data), {**data, field: numbered})
        for item in sorted(reply.verdicts, key=lambda item: item.number):
            findings.append(_found(scale[item.verdict], batch[item.number - 1], item.reason))
    return findings


def _asked(data: Data) -> Data:
    return {name: data[name] for name in ("history", "question") if name in data}


async def _faithfulness(calls: "JudgeCalls", data: Data) -> list[Finding]:
    # The passages are withheld here, or the judge would list the claims that they support.
    said = {name: value for name, value in data.items() if name != "contexts"}
    claims = (await calls.ask(prompts.for_data(prompts.CLAIMS, said), said)).claims
    if not data["contexts"]:
        return [_found(0.0, claim, "Nothing was retrieved.") for claim in claims]
    evidence = {**_asked(data), "passages": data["contexts"]}
    return await _judge_each(calls, prompts.SUPPORT, prompts.SUPPORTED, evidence, "claims", claims)


async def _context_recall(calls: "JudgeCalls", data: Data) -> list[Finding]:
    """The faithfulness of each reference to what was retrieved. The best one counts."""
    given = {**_asked(data), "contexts": data["contexts"]}
    found = [await _faithfulness(calls, {**given, "answer": one}) for one in data["references"]]
    return max(filter(None, found), key=lambda some: fmean(one.value for one in some), default=[])


async def _context_relevance(calls: "JudgeCalls", data: Data) -> list[Finding]:
    findings = await _judge_each(
        calls,
        prompts.CONTEXT_RELEVANCE,
        prompts.USEFUL,
        _asked(data),
        "passages",
        data["contexts"],
    )
    # The pair holds the whole passages already.
    return [replace(finding, claim=clip(finding.claim, _QUOTED_CHARACTERS)) for finding in findings]


async def _similarity(calls: "JudgeCalls", data: Data) -> list[Finding]:
    cosine, closest = max(
        zip(await calls.similarities(data["answer"], data["references"]), data["references"], strict=True)
    )
    # Single precision leaves the cosine of a text with itself a little off 1.
    value = min(1.0, max(0.0, round(cosine, 6)))
    return [_found(value, reason=f"Closest reference: {clip(closest, _QUOTED_CHARACTERS)}")]


def for_rubric(name: str, rubric: "Rubric") -> Judged:
    """The metric that a rubric in the settings describes."""
    about_retrieval = "contexts" in rubric.inputs and "answer" not in rubric.inputs
    group = "retrieval" if about_retrieval else "generation"
    return _graded(*prompts.for_rubric(rubric), name=name, needs=rubric.inputs, group=group, sees_form=True)


METRICS = (
    _graded(
        prompts.CORRECTNESS,
        prompts.CORRECT,
        name="correctness",
        role=Role.ANSWER,
        precedence=0,
        extras=("question",),
    ),
    Judged(
        name="faithfulness",
        needs=("contexts", "answer"),
        extras=("question",),
        find=_faithfulness,
        prompts=[prompts.CLAIMS, prompts.SUPPORT],
    ),
    _graded(
        prompts.ANSWER_RELEVANCE,
        prompts.RESPONSIVE,
        name="answer_relevance",
        needs=("question", "answer"),
        should_decline=False,
    ),
    Judged(
        name="context_relevance",
        group="retrieval",
        needs=("question", "contexts"),
        find=_context_relevance,
        prompts=[prompts.CONTEXT_RELEVANCE],
    ),
    Judged(
        name="context_recall",
        group="retrieval",
        needs=("references", "contexts"),
        extras=("question",),
        should_decline=False,
        find=_context_recall,
        prompts=[prompts.CLAIMS, prompts.SUPPORT],
    ),
    Judged(name="semantic_similarity", find=_similarity, should_decline=False),
)

# Where a judge is configured, these take the place of the metrics that go by phrases.
REFUSALS = tuple(
    _graded(
        prompts.REFUSAL,
        prompts.DECLINED,
        JudgedRefusal,
        name=name,
        needs=("answer",),
        extras=("question",),
        should_decline=name == ABSTENTION,
    )
    for name in (ABSTENTION, ANSWER_RATE)
)
