"""Refuses to compare scores that do not mean the same."""

from collections.abc import Collection, Sequence

from evaluation_server.domain.errors import Conflict, InvalidInput, Reason
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.pair import SEARCH_PREFIX
from evaluation_server.domain.task import UNFINISHED, Signature
from evaluation_server.metrics import catalog


def mismatch(baseline: str, candidate: str, problem: str) -> Conflict:
    return Conflict(f"{baseline} and {candidate} cannot be compared: {problem}", Reason.SIGNATURE_MISMATCH)


def canonical(name: str, known: Collection[str]) -> tuple[str, ...]:
    """What a metric or set, in any spelling, is called in Evaluation.scored."""
    if name in known:
        return (name,)
    prefix = SEARCH_PREFIX if name.strip().lower().startswith(SEARCH_PREFIX) else ""
    return tuple(prefix + member for member in catalog.resolve([name.strip()[len(prefix) :]], lambda: known))


def scoring_difference(baseline: Signature, candidate: Signature, metrics: Collection[str]) -> str:
    """Why these metrics would score one output differently in the two tasks, or "" if they would not."""
    parts = [
        part for part in ("tokenizer", "dictionary") if getattr(baseline, part) != getattr(candidate, part)
    ]
    parts += [
        f"judge of {name}" for name in metrics if baseline.judges.get(name) != candidate.judges.get(name)
    ]
    if not parts:
        return ""
    return (
        f"they were not scored with the same {' or '.join(parts)}. "
        "`ragmeter rescore ID -m METRIC` scores a task's stored outputs with the present ones."
    )


def shared_metrics(baseline: Evaluation, candidate: Evaluation, picked: Sequence[str]) -> list[str]:
    """The names to compare, once the two tasks are known to be comparable as far as their specs tell."""
    ids, signatures = (baseline.task.id, candidate.task.id), (baseline.signature, candidate.signature)
    for task in (baseline.task, candidate.task):
        if task.status in UNFINISHED:
            remedy = "resume" if task.interrupted else "watch"
            raise Conflict(f"Task {task.id} has not ended. Compare it after `ragmeter {remedy} {task.id}`.")
    # Recorded outputs have no corpus, so their questions are checked one by one instead.
    if (
        baseline.task.dataset_id
        and candidate.task.dataset_id
        and signatures[0].dataset != signatures[1].dataset
    ):
        raise mismatch(
            *ids,
            "they were run on different datasets. Any change to a question, a tag column or a passage "
            "makes another dataset. Run both on the same one.",
        )
    names = _picked(baseline, candidate, picked) if picked else _all(baseline, candidate)
    if problem := scoring_difference(*signatures, names):
        raise mismatch(*ids, problem)
    return names


def _all(baseline: Evaluation, candidate: Evaluation) -> list[str]:
    names, others = baseline.signature.metrics, candidate.signature.metrics
    if unshared := sorted(set(names) ^ set(others)):
        flags = " ".join(f"-m '{name}'" if "(" in name else f"-m {name}" for name in names)
        shared = ", ".join(name for name in names if name in others)
        raise mismatch(
            baseline.task.id,
            candidate.task.id,
            f"their metrics differ in {', '.join(unshared)}. `ragmeter rescore {candidate.task.id} {flags}` "
            "scores the candidate like the baseline, without asking the system again."
            + (f" Or pick with -m from those that they share: {shared}." if shared else ""),
        )
    return [*names, *(SEARCH_PREFIX + name for name in names)]


def _picked(baseline: Evaluation, candidate: Evaluation, picked: Sequence[str]) -> list[str]:
    known = baseline.signature.metrics + candidate.signature.metrics
    names = list(dict.fromkeys(name for one in picked for name in canonical(one, known)))
    for evaluation in (baseline, candidate):
        for name in (name.removeprefix(SEARCH_PREFIX) for name in names):
            if name not in evaluation.signature.metrics:
                raise InvalidInput(
                    f"Task {evaluation.task.id} was not scored with {name}. "
                    f"`ragmeter rescore {evaluation.task.id} -m '{name}'` does that from its stored outputs.",
                    Reason.SIGNATURE_MISMATCH,
                )
    return names
