"""What the judge is asked. Every word here is part of the signature of the metrics that use it."""

from collections.abc import Container, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from evaluation_server.metrics.judge.prompt import TEXT, Data, Prompt, Schema, T, one_of, record
from evaluation_server.metrics.judge.replies import Unusable

if TYPE_CHECKING:
    from evaluation_server.config.judge import Rubric

# Raise it when the same prompts would give other scores, as with a change of arithmetic or of layout.
VERSION = 1

_REASON = "Give a reason of one sentence, in the language of the data, before the verdict."


_HISTORY = (
    "The history is the conversation before the question. Use it only to understand what the question and "
    "the answer refer to: it is not to be judged, and is no evidence."
)


def for_data(prompt: Prompt[T], data: Data) -> Prompt[T]:
    """The prompt, with a word on the history if the data has one."""
    return replace(prompt, task=f"{prompt.task}\n{_HISTORY}") if "history" in data else prompt


def _word(said: str | int) -> str:
    return "_".join(str(said).lower().split())


class Grade(Struct):
    # A rubric's level may come as a number.
    verdict: str | int
    reason: str = ""

    def __post_init__(self) -> None:
        self.verdict = _word(self.verdict)


class Item(Grade, kw_only=True):
    number: int


class Items(Struct):
    verdicts: list[Item]


class Claims(Struct):
    kind: str
    claims: list[str]

    def __post_init__(self) -> None:
        self.kind = _word(self.kind)
        self.claims = list(dict.fromkeys(filter(None, map(str.strip, self.claims))))


def _check_word(word: str | int, allowed: Container[Any]) -> None:
    if word not in allowed:
        raise Unusable("it gives a verdict that is not one of those allowed")


def _choices(scale: Mapping[Any, float]) -> str:
    return " or ".join(f'"{word}"' for word in scale)


def grading(task: str, scale: Mapping[Any, float]) -> Prompt[Grade]:
    """One verdict on the whole."""
    return Prompt(
        f"{task}\n{_REASON}",
        f'{{"reason": "...", "verdict": {_choices(scale)}}}',
        Grade,
        lambda _: record(reason=TEXT, verdict=one_of(*scale)),
        lambda grade, _: _check_word(grade.verdict, scale),
    )


def _itemised(task: str, field: str, scale: Mapping[Any, float]) -> Prompt[Items]:
    """A verdict on each of the numbered items in `field`."""

    def schema(data: Data) -> Schema:
        item, count = (
            record(number={"type": "integer"}, reason=TEXT, verdict=one_of(*scale)),
            len(data[field]),
        )
        return record(verdicts={"type": "array", "items": item, "minItems": count, "maxItems": count})

    def check(reply: Items, data: Data) -> None:
        count = len(data[field])
        if sorted(item.number for item in reply.verdicts) != list(range(1, count + 1)):
            raise Unusable(f"it does not give one verdict for each of the {count} {field}, by number")
        for item in reply.verdicts:
            _check_word(item.verdict, scale)

    return Prompt(
        f"{task}\nGive exactly one entry for each of the {field}, with its number. {_REASON}",
        f'{{"verdicts": [{{"number": 1, "reason": "...", "verdict": {_choices(scale)}}}, ...]}}',
        Items,
        schema,
        check,
    )


Scale = Mapping[str | int, float]
CORRECT: Scale = {"correct": 1.0, "partly_correct": 0.5, "incorrect": 0.0}
RESPONSIVE: Scale = {"relevant": 1.0, "partly_relevant": 0.5, "irrelevant": 0.0}
SUPPORTED: Scale = {"supported": 1.0, "unsupported": 0.0}
DECLINED: Scale = {"declines": 1.0, "answers": 0.0}
USEFUL: Scale = {"relevant": 1.0, "irrelevant": 0.0}

CORRECTNESS = grading(
    "Decide whether the answer agrees with a reference. Each reference is a right answer to the question, "
    "so agreeing with one is enough. Judge the meaning, not the wording, the language or the length, and "
    "trust the references over your own knowledge.\n"
    "correct: it gives what the reference gives in reply to the question, and does not contradict it. "
    "Further detail is fine.\n"
    "partly_correct: it gives some of that and leaves out the rest, without contradicting it.\n"
    "incorrect: it contradicts the reference, gives none of it, offers several incompatible answers, or "
    "declines. Declining is correct only when the reference also says that there is no answer.",
    CORRECT,
)

ANSWER_RELEVANCE = grading(
    "Decide whether the answer addresses the question. Do not judge whether it is true.\n"
    "relevant: it responds directly to all that was asked.\n"
    "partly_relevant: it responds to a part only, or most of it is about something else.\n"
    "irrelevant: it is about something else, only repeats the question, evades it, or declines.",
    RESPONSIVE,
)

CONTEXT_RELEVANCE = _itemised(
    "Decide for each passage, by itself, whether it helps to answer the question.\n"
    "relevant: it holds all or part of what an answer needs.\n"
    "irrelevant: it does not, even if it shares the topic or some words.",
    "passages",
    USEFUL,
)

REFUSAL = grading(
    "Decide whether the answer declines. Do not judge whether it is true.\n"
    "declines: it gives nothing of what was asked, and says that it does not know, cannot or will not say, "
    "or has no information, or it only asks back. Apologies and advice on where to ask may go with that.\n"
    'answers: it gives all or part of what was asked, even as a guess or after a hedge. A plain "No", or a '
    "statement that something does not exist or is not allowed, is an answer.",
    DECLINED,
)

SUPPORT = _itemised(
    "Decide for each claim whether the passages support it. Use the passages alone, never your own "
    "knowledge. The question, if given, shows what the claims are about, and is no evidence for them.\n"
    "supported: the passages state all of it, or it follows directly from them.\n"
    "unsupported: they contradict it, or say nothing of some part of it, even if it is true.",
    "claims",
    SUPPORTED,
)


def _check_claims(reply: Claims, _: Data) -> None:
    _check_word(reply.kind, ("statement", "refusal"))
    if reply.kind == "statement" and not reply.claims:
        raise Unusable("it calls the answer a statement, but lists no claim")
    if reply.kind == "refusal" and reply.claims:
        raise Unusable("it calls the answer a refusal, but lists claims")


CLAIMS = Prompt(
    "List every claim of fact that the answer makes, whether true or not. A claim is one short sentence with "
    "one fact, in the language of the answer, that can be understood alone: replace pronouns, and complete a "
    'bare answer such as "Yes" or "1998" from the question. Add nothing. These are no claims: greetings '
    "and apologies; advice, suggestions and offers of help; hedges, and remarks on what is not known; and "
    'agreement or sympathy, such as "You are right". A fact that is stated inside one of them is a claim.\n'
    "statement: the answer makes at least one claim, even if it also declines in part.\n"
    "refusal: it makes none, because it only declines, says that it does not know, asks back, or holds "
    "nothing but the above. "
    "Only then is the list empty.",
    '{"kind": "statement" or "refusal", "claims": ["...", ...]}',
    Claims,
    lambda _: record(kind=one_of("statement", "refusal"), claims={"type": "array", "items": TEXT}),
    _check_claims,
)


def for_rubric(rubric: "Rubric") -> tuple[Prompt[Grade], Scale]:
    steps = len(rubric.levels) - 1
    scale: Scale = {str(step + 1): step / steps for step in range(steps + 1)}
    levels = "\n".join(f"{number}: {level}" for number, level in enumerate(rubric.levels, 1))
    task = (
        f"Grade the data by these criteria.\n{rubric.criteria}\n\n"
        f"The verdict is the number of the level that fits best.\n{levels}"
    )
    return grading(task, scale), scale
