"""Notices outputs that cannot mean what their scores would say."""

from collections.abc import Sequence

from evaluation_server.domain.backend import Reply
from evaluation_server.domain.dataset import Question
from evaluation_server.domain.errors import InvalidInput, Reason
from evaluation_server.domain.pair import UNMATCHED_PREFIX, Output
from evaluation_server.domain.store import Pairs
from evaluation_server.domain.task import Task
from evaluation_server.metrics import applicability
from evaluation_server.metrics.metric import Metric
from evaluation_server.metrics.registry import described
from evaluation_server.run.pages import pair_pages
from evaluation_server.support.text import clip

# A system may leave out its list when it finds nothing, so one reply does not tell.
_FIRST_REPLIES = 10


class FirstReplies:
    """Stops a run whose first replies hold nothing for a metric that was asked for by name."""

    def __init__(self, task: Task, required: Sequence[Metric]) -> None:
        scored = task.totals.by_name().keys() | task.totals.metric_failures.keys()
        self._unproven = [metric for metric in required if metric.name not in scored]
        self._enough = min(_FIRST_REPLIES, task.total - task.totals.with_output)
        self._count = 0
        self._parts: set[str] = set()
        self._keys: dict[str, None] = {}

    def see(self, question: Question, reply: Reply, output: Output) -> None:
        if not self._unproven:
            return
        self._count += 1
        self._parts |= applicability.parts_of_pair(question, output)
        stages = {"answer": reply.answer, "search": reply.search, "rerank": reply.rerank}
        self._keys.update(
            dict.fromkeys(reply.keys or [name for name, part in stages.items() if part is not None])
        )
        clauses = list(applicability.lacks(self._unproven, self._parts, applicability.OF_OUTPUTS))
        if not clauses:
            self._unproven = []
        elif self._count >= self._enough:
            replies = f"first {self._count} replies hold" if self._count > 1 else "first reply holds"
            raise InvalidInput(
                f"Stopped: {'; '.join(clauses)}, and the {replies} none. "
                f"The keys found are: {clip(', '.join(self._keys), 500) or 'none'}. Have the system return "
                "`answer`, and `retrieved` with an id and a text for each chunk, or leave the metric out.",
                Reason.METRIC_NOT_APPLICABLE,
            )


async def remarks_on(task: Task, pairs: Pairs) -> tuple[str, ...]:
    """What only all of a task's pairs together can show."""
    ranked = [tally for name, tally in task.totals.retrieval.items() if "ranking" in described(name).needs]
    if not ranked:
        return ()
    if not any(tally.total for tally in ranked):
        return await _on_foreign_ids(task, pairs)
    return await _on_joined_texts(task, pairs) if task.spec.kind == "score" else ()


async def _on_foreign_ids(task: Task, pairs: Pairs) -> tuple[str, ...]:
    labels: dict[str, None] = {}
    retrieved: dict[str, None] = {}
    async for page in pair_pages(pairs, task.id):
        for pair in page:
            labels.update(dict.fromkeys(pair.question.relevant))
            if pair.output and pair.question.relevant and not pair.evidence:
                names = (*(pair.output.retrieved or ()), pair.output.unmatched_id)
                retrieved.update(
                    {name: None for name in names if name and not name.startswith(UNMATCHED_PREFIX)}
                )
    if not retrieved or not labels.keys().isdisjoint(retrieved):
        return ()
    given, wanted = (clip(next(iter(ids)), 80) for ids in (retrieved, labels))
    return (
        f"No retrieved id is among the labels of any question: one retrieved id is {given!r}, and one label "
        f"is {wanted!r}. If these name passages in different ways, the retrieval scores say nothing "
        "about the system.",
    )


async def _on_joined_texts(task: Task, pairs: Pairs) -> tuple[str, ...]:
    joined = 0
    async for page in pair_pages(pairs, task.id, contexts=True):
        for pair in page:
            contexts = pair.output.contexts if pair.output else ()
            if len(contexts) > 1 or (pair.question.relevant and not pair.evidence):
                return ()
            joined += bool(contexts and "\n" in contexts[0].text)
    if not joined:
        return ()
    return (
        "Each row's contexts are one text, which looks like several chunks joined. Ranks cannot be told "
        "from it, so mrr, ndcg, map and precision say only whether a quote is in it. Give the chunks as a "
        "list, or read the column with a path such as split(context, '\\n\\n').",
    )
