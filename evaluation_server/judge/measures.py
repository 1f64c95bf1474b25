"""The model-based metrics: what each needs, what it asks, and its arithmetic."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple

from evaluation_server.config.judge import Input, Rubric
from evaluation_server.domain.backend import ModelType
from evaluation_server.domain.dataset import Question
from evaluation_server.domain.judge import Group
from evaluation_server.domain.pair import Output
from evaluation_server.judge import prompts
from evaluation_server.judge.asking import Asker
from evaluation_server.judge.prompt import Data, Prompt
from evaluation_server.metrics.tokens import without_reasoning

# Judges lose count in longer lists.
_ITEMS_PER_CALL = 10


class Finding(NamedTuple):
    value: float
    claim: str = ""
    reason: str = ""


class Measure(NamedTuple):
    """Its value is the mean of the findings. With none, it does not apply."""

    find: Callable[[Asker, Data], Awaitable[list[Finding]]]
    needs: Sequence[Input]
    prompts: Sequence[Prompt[Any]] = ()
    # Shown to the judge when the pair has them.
    extras: Sequence[Input] = ()

    @property
    def group(self) -> Group:
        return "retrieval" if "contexts" in self.needs and "answer" not in self.needs else "generation"

    @property
    def model_type(self) -> ModelType:
        return "chat" if self.prompts else "embedding"

    async def apply(self, asker: Asker, question: Question, output: Output) -> list[Finding]:
        present = _inputs(question, output)
        if any(name not in present for name in self.needs):
            return []
        if "answer" in self.needs and not present["answer"]:
            return [Finding(0.0, reason="The answer is empty.")]
        if self.group == "retrieval" and not present["contexts"]:
            return [Finding(0.0, reason="Nothing was retrieved.")]
        shown: Data = {name: value for name, value in present.items() if name in (*self.needs, *self.extras)}
        return await self.find(asker, shown)


def _inputs(question: Question, output: Output) -> dict[str, Any]:
    """What the pair lacks is left out. What the system returned empty is there, and empty."""
    present: dict[str, Any] = {}
    if text := question.text.strip():
        present["question"] = text
    if references := list(dict.fromkeys(filter(None, map(str.strip, question.references)))):
        present["references"] = references
    texts = list(filter(None, (context.text.strip() for context in output.contexts)))
    # Ids without their text say nothing of what the system read.
    if texts or (output.retrieved == () and not output.contexts):
        present["contexts"] = texts
    if output.answer is not None:
        present["answer"] = without_reasoning(output.answer).strip()
    return present


def _graded(
    prompt: Prompt[prompts.Grade], scale: prompts.Scale, needs: Sequence[Input], extras: Sequence[Input] = ()
) -> Measure:
    async def find(asker: Asker, data: Data) -> list[Finding]:
        grade = await asker.ask(prompt, data)
        return [Finding(scale[grade.verdict], reason=grade.reason)]

    return Measure(find, needs, [prompt], extras)


async def _judge_each(
    asker: Asker,
    prompt: Prompt[prompts.Items],
    scale: prompts.Scale,
    data: Data,
    field: str,
    items: list[str],
) -> list[Finding]:
    findings = []
    for start in range(0, len(items), _ITEMS_PER_CALL):
        batch = items[start : start + _ITEMS_PER_CALL]
        numbered = [{"number": number, "text": text} for number, text in enumerate(batch, 1)]
        reply = await asker.ask(prompt, {**data, field: numbered})
        for item in sorted(reply.verdicts, key=lambda item: item.number):
            findings.append(Finding(scale[item.verdict], batch[item.number - 1], item.reason))
    return findings


async def _faithfulness(asker: Asker, data: Data) -> list[Finding]:
    # The passages are withheld here, or the judge would list the claims that they support.
    said = {name: value for name, value in data.items() if name != "contexts"}
    claims = (await asker.ask(prompts.CLAIMS, said)).claims
    if not data["contexts"]:
        return [Finding(0.0, claim, "Nothing was retrieved.") for claim in claims]
    evidence = {"passages": data["contexts"]}
    return await _judge_each(asker, prompts.SUPPORT, prompts.SUPPORTED, evidence, "claims", claims)


async def _context_relevance(asker: Asker, data: Data) -> list[Finding]:
    findings = await _judge_each(
        asker,
        prompts.CONTEXT_RELEVANCE,
        prompts.USEFUL,
        {"question": data["question"]},
        "passages",
        data["contexts"],
    )
    # The pair holds the whole passages already.
    return [finding._replace(claim=_opening(finding.claim)) for finding in findings]


def _opening(text: str, length: int = 200) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


async def _similarity(asker: Asker, data: Data) -> list[Finding]:
    cosine, closest = max(
        zip(await asker.similarities(data["answer"], data["references"]), data["references"], strict=True)
    )
    # Single precision leaves the cosine of a text with itself a little off 1.
    value = min(1.0, max(0.0, round(cosine, 6)))
    return [Finding(value, reason=f"Closest reference: {_opening(closest)}")]


def for_rubric(rubric: Rubric) -> Measure:
    return _graded(*prompts.for_rubric(rubric), rubric.inputs)


MEASURES = {
    "correctness": _graded(prompts.CORRECTNESS, prompts.CORRECT, ["references", "answer"], ["question"]),
    "faithfulness": Measure(
        _faithfulness, ["contexts", "answer"], [prompts.CLAIMS, prompts.SUPPORT], ["question"]
    ),
    "answer_relevance": _graded(prompts.ANSWER_RELEVANCE, prompts.RESPONSIVE, ["question", "answer"]),
    "context_relevance": Measure(_context_relevance, ["question", "contexts"], [prompts.CONTEXT_RELEVANCE]),
    "semantic_similarity": Measure(_similarity, ["references", "answer"]),
}
