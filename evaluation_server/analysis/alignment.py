"""Finds the questions that tasks share although their test set has changed, and their newest ground truth."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from evaluation_server.domain.comparison import DatasetChange
from evaluation_server.domain.dataset import Question
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.pair import PairResult
from evaluation_server.matching.refusals import should_decline
from evaluation_server.support.wording import counted, listed

# Among questions with one text, this many are searched for the one with the same ground truth.
_MOST_ALIKE = 100


class Aligned(NamedTuple):
    """How one task's questions stand to the newest ones."""

    # By the task's own id, each question that has another id, other tags or other ground truth now.
    updates: dict[str, Question]
    # By the id that all tasks share, the task's own.
    own_ids: dict[str, str]
    # The shared ids of those whose ground truth is different now.
    corrected: set[str]


class Alignment:
    """Takes the questions of one task after another, the task with the newest ground truth first."""

    def __init__(self) -> None:
        self._newest: dict[str, Question] = {}

    def add(self, questions: Sequence[Question]) -> Aligned:
        found = self.match(questions)
        for question in questions:
            if question.id not in found:
                name = question.id
                while name in self._newest:
                    name += " (earlier wording)"
                found[question.id] = self._newest[name] = replace(question, id=name)
        changed = [(one, found[one.id]) for one in questions if one != found[one.id]]
        return Aligned(
            updates={own.id: newest for own, newest in changed},
            own_ids={newest.id: own_id for own_id, newest in found.items()},
            corrected={newest.id for own, newest in changed if not has_same_truth(own, newest)},
        )

    def match(self, questions: Sequence[Question]) -> dict[str, Question]:
        """For each question that is known, by its own id, its newest form.

        Rows get new numbers when some are inserted, so an id counts only together with what is asked.
        """
        found = {}
        for one in questions:
            newest = self._newest.get(one.id)
            if newest and (one.asked == newest.asked or not (one.text and newest.text)):
                found[one.id] = newest if newest.text or not one.text else replace(newest, text=one.text)
        free = defaultdict[tuple[str, ...], list[Question]](list)
        for newest in self._newest.values():
            if newest.text and newest.id not in found:
                free[newest.asked].append(newest)
        for one in questions:
            if one.id not in found and (alike := free.get(one.asked)):
                nearby = enumerate(alike[:_MOST_ALIKE])
                found[one.id] = alike.pop(next((at for at, it in nearby if has_same_truth(one, it)), 0))
        return found


def has_same_truth(one: Question, other: Question) -> bool:
    return (
        set(one.references) == set(other.references)
        and one.relevant == other.relevant
        and set(one.quotes) == set(other.quotes)
        and (one.answerable == other.answerable or should_decline(one) == should_decline(other))
    )


def new_passages(before: Question, after: Question) -> set[str]:
    """The relevant passages that only the newer form of a question names."""
    return {name for name, grade in after.relevant.items() if grade > 0} - before.relevant.keys()


def with_truth(pair: PairResult, question: Question) -> PairResult:
    """The pair with a corrected question, and without what was worked out from the earlier one."""
    output, earlier = pair.output, pair.question
    is_alike = question.quotes == earlier.quotes and (
        question.quotes or question.references == earlier.references
    )
    if output and output.search_evidence and not is_alike:
        output = replace(output, search_evidence=None)
    return replace(pair, question=question, output=output, key_words=None, evidence=None)


def newest_first(evaluations: Sequence[Evaluation]) -> list[Evaluation]:
    """By the age of their ground truth. An import does not say, so then a candidate's is taken as newer."""
    if all(one.task.labelled_at for one in evaluations):
        evaluations = sorted(evaluations, key=lambda one: one.task.labelled_at or 0)
    return list(reversed(evaluations))


def change_between(before: Aligned, after: Aligned, corpus_changed: bool | None) -> DatasetChange | None:
    old, new = before.own_ids, after.own_ids
    removed, added = ({one[name] for name in one.keys() - other} for one, other in ((old, new), (new, old)))
    reworded = len(removed & added)
    corrected = len((before.corrected | after.corrected) & old.keys() & new.keys())
    if not (added or removed or corrected or corpus_changed):
        return None
    return DatasetChange(len(added) - reworded, len(removed) - reworded, reworded, corrected, corpus_changed)


def change_in_words(change: DatasetChange, shared: int) -> Iterable[str]:
    counts = {"added": change.added, "removed": change.removed, "reworded": change.reworded}
    if parts := [f"{count:,} {what}" for what, count in counts.items() if count]:
        yield f"The questions differ ({listed(parts)}), so this holds for the {shared:,} that both have."
    if change.corrected:
        yield (
            f"The ground truth of {counted(change.corrected, 'question')} was corrected, "
            "and both tasks are scored against the newer one."
        )
    if change.corpus_changed is not None:
        yield "The corpus changed." if change.corpus_changed else "The corpus is the same."
