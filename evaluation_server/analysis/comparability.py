"""Finds the scores on which tasks can be compared, and refuses those that do not mean the same."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from evaluation_server.analysis.alignment import Aligned
from evaluation_server.domain.errors import Conflict, InvalidInput, Reason
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.pair import DECLINING, SEARCH_PREFIX
from evaluation_server.domain.task import UNFINISHED, Signature
from evaluation_server.metrics.registry import SETS, as_asked, canonical, described
from evaluation_server.support.wording import listed


class Basis(NamedTuple):
    """What tasks are compared on."""

    # As in Evaluation.scored.
    names: tuple[str, ...]
    # The metrics that are computed again from the stored outputs, so that all tasks have one signature.
    rescored: tuple[str, ...] = ()
    # The users' own phrases of all tasks.
    refusals: tuple[str, ...] = ()
    # By task id, where the test sets differ.
    aligned: Mapping[str, Aligned] = {}


def mismatch(baseline: str, candidate: str, problem: str) -> Conflict:
    return Conflict(f"{baseline} and {candidate} cannot be compared: {problem}", Reason.SIGNATURE_MISMATCH)


def scoring_difference(baseline: Signature, candidate: Signature, metrics: Sequence[str]) -> str:
    """What keeps these metrics of two tasks apart even if the outputs are scored again, or ""."""
    parts = ["dictionary"] * (baseline.dictionary != candidate.dictionary)
    parts += [
        f"judge of {name}"
        for name in metrics
        if name not in DECLINING and baseline.judges.get(name) != candidate.judges.get(name)
    ]
    remedy = "To use the present one, rescore a task from its stored outputs."
    return f"they were not scored with the same {' or '.join(parts)}. {remedy}" if parts else ""


def basis_for(signatures: Sequence[Signature], names: Sequence[str]) -> Basis:
    """Metrics that need no model are computed again, if the tasks' stored scores of them are not alike."""
    plain = dict.fromkeys(name.removeprefix(SEARCH_PREFIX) for name in names)
    judges = {name: {one.judges.get(name) for one in signatures} for name in plain}
    # Refusals that one judge told in all tasks stay as it told them.
    computed = tuple(
        name
        for name in plain
        if not described(name).waits_for and (None in judges[name] or len(judges[name]) > 1)
    )
    refusals = tuple(sorted({phrase for one in signatures for phrase in one.refusals}))
    are_alike = len({one.rules for one in signatures}) == 1 and all(
        set(computed) <= set(one.computed)
        and (one.refusals == refusals or not set(computed) & set(DECLINING))
        for one in signatures
    )
    return Basis(tuple(names), () if are_alike else computed, refusals)


def common_basis(baseline: Evaluation, candidate: Evaluation, picked: Sequence[str]) -> Basis:
    """Raises unless the two tasks are comparable, as far as their specs tell."""
    sides = (baseline, candidate)
    ids, signatures = (baseline.task.id, candidate.task.id), [one.signature for one in sides]
    for task in (baseline.task, candidate.task):
        if task.status in UNFINISHED:
            remedy = "Resume it, and compare it then" if task.interrupted else "Compare it once it has"
            raise Conflict(f"Task {task.id} has not ended. {remedy}.")
    names = _picked(sides, picked) if picked else _all(sides)
    if problem := scoring_difference(signatures[0], signatures[1], names):
        raise mismatch(*ids, problem)
    return basis_for(signatures, names if picked else [*names, *(SEARCH_PREFIX + name for name in names)])


def _all(sides: Sequence[Evaluation]) -> list[str]:
    baseline, candidate = sides
    names = list(dict.fromkeys(baseline.signature.metrics + candidate.signature.metrics))
    if unshared := sorted(
        (baseline.signature.judges.keys() ^ candidate.signature.judges.keys()) - set(DECLINING)
    ):
        raise mismatch(
            baseline.task.id,
            candidate.task.id,
            f"their metrics differ in {listed(unshared, 6)}, which only a model or a plugin can score. "
            "Add that to the other task with a rescore, which does not ask the system again, "
            "or name the metrics to compare.",
        )
    # A stored default set may lack its lead, and then ROUGE would decide although nobody named it.
    return list(dict.fromkeys([*names, *SETS["default"]])) if "default" in as_asked(names) else names


def _picked(sides: Sequence[Evaluation], picked: Sequence[str]) -> list[str]:
    known = [name for one in sides for name in one.signature.metrics]
    names = list(dict.fromkeys(name for one in picked for name in canonical(one, known)))
    for evaluation in sides:
        for name in names:
            if described(name).waits_for and name not in evaluation.signature.metrics:
                raise InvalidInput(
                    f"Task {evaluation.task.id} was not scored with {name}. "
                    "A rescore does that from its stored outputs.",
                    Reason.SIGNATURE_MISMATCH,
                )
    return names
