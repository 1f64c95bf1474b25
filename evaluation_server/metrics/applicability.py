"""Whether a metric that was asked for by name has anything to score."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from evaluation_server.domain.dataset import Question
from evaluation_server.domain.errors import InvalidInput, Reason
from evaluation_server.domain.pair import ABSTENTION, Output
from evaluation_server.metrics.metric import Metric
from evaluation_server.metrics.plugins import Plugin
from evaluation_server.metrics.registry import SETS, Registry

OF_QUESTIONS = {
    "question": "the question's text",
    "references": "a reference answer",
    "labels": "a relevant passage or a quote",
    "quotes": "a quote",
    "unanswerable": "a question that should be declined",
}
OF_OUTPUTS = {"answer": "an answer", "ranking": "a retrieved list", "contexts": "retrieved texts"}


def named(registry: Registry, asked: Sequence[str]) -> tuple[str, ...]:
    """The metrics that a request names one by one. A set takes whichever of its members apply."""
    single = [name for name in asked if name.strip().lower() not in SETS]
    return registry.resolve(single) if single else ()


def parts_of_pair(question: Question, output: Output) -> set[str]:
    """An empty answer or list is there, and scores 0."""
    has_texts = any(context.text for context in output.contexts) or output.retrieved == ()
    given = {
        "question": question.text,
        "references": question.references,
        "labels": question.is_judged,
        "quotes": question.quotes,
        "answer": output.answer is not None,
        # Quotes are looked for in texts, and passages among ids.
        "ranking": (output.retrieved is not None and (question.relevant or not question.quotes)) or has_texts,
        "contexts": has_texts,
    }
    return {part for part, is_there in given.items() if is_there}


def lacks(metrics: Iterable[Metric], present: Collection[str], among: Collection[str]) -> Iterator[str]:
    """For each part that is needed and not present, a clause that says so."""
    needing: dict[str, list[str]] = {}
    # A plugin does not say what it needs.
    for metric in (one for one in metrics if not isinstance(one, Plugin)):
        also = ["labels"] * ("ranking" in metric.needs) + ["unanswerable"] * (metric.name == ABSTENTION)
        for part in (*also, *metric.needs):
            if part in among and part not in present:
                needing.setdefault(part, []).append(metric.name)
    for part, names in needing.items():
        yield f"{' and '.join(names)} need{'s' * (len(names) == 1)} {(OF_QUESTIONS | OF_OUTPUTS)[part]}"


def require(metrics: Iterable[Metric], present: Collection[str], *, of_outputs: bool) -> None:
    if clauses := list(lacks(metrics, present, OF_QUESTIONS | OF_OUTPUTS if of_outputs else OF_QUESTIONS)):
        holder = "outputs have" if of_outputs else "dataset has"
        raise InvalidInput(
            f"A metric cannot apply: {'; '.join(clauses)}, and the {holder} none. "
            "Add that, name the column that holds it, or leave the metric out.",
            Reason.METRIC_NOT_APPLICABLE,
        )
