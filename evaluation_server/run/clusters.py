"""The figures of a task whose pairs are not independent, which running sums cannot give."""

from collections.abc import Sequence

from evaluation_server.analysis import intervals
from evaluation_server.analysis.diagnosis import Diagnoser
from evaluation_server.domain.pair import SEARCH_PREFIX, PairResult, Scores
from evaluation_server.domain.store import Pairs
from evaluation_server.domain.task import Interval, RepeatSummary, Task
from evaluation_server.run.pages import hand_over, pair_pages

_MOST_UNSTABLE = 100


async def summarise_clusters(pairs: Pairs, task: Task) -> tuple[dict[str, Interval], RepeatSummary | None]:
    """The interval of each mean, by conversation and question, and what the repeats come to."""
    import numpy as np

    from evaluation_server.analysis.score_table import QuestionScores
    from evaluation_server.analysis.statistics import clusters_at

    own, has_repeats = task.spec.signature.metrics, task.spec.repeats > 1
    table = QuestionScores([*own, *(SEARCH_PREFIX + name for name in own)])
    diagnoser, retrieval = Diagnoser((), 0, has_repeats), set[str]()

    def take(some: Sequence[PairResult]) -> None:
        table.add(some)
        if has_repeats:
            diagnoser.add(some)
        retrieval.update(*(pair.metric.retrieval_metrics for pair in some))

    async for page in pair_pages(pairs, task.id):
        await hand_over(page, take)
    around, means, clusters = {}, Scores({}, {}, {}), table.clusters(list(table.places))
    for name, column in table.side(np.arange(len(table.places))).metrics.items():
        scored = ~np.isnan(column.scores)
        around[name] = intervals.of_clusters(column.scores[scored], clusters_at(clusters, scored))
        final = means.retrieval_metrics if name in retrieval else means.generation_metrics
        group = means.search_metrics if name.startswith(SEARCH_PREFIX) else final
        group[name.removeprefix(SEARCH_PREFIX)] = float(column.scores[scored].mean())
    unstable = diagnoser.unstable()
    return around, RepeatSummary(
        means, len(unstable), tuple(unstable[:_MOST_UNSTABLE])
    ) if has_repeats else None
