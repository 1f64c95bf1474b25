"""The figures of a task whose pairs are not independent, which running sums cannot give."""

import asyncio

from evaluation_server.analysis import intervals
from evaluation_server.analysis.diagnosis import Diagnoser
from evaluation_server.domain.pair import SEARCH_PREFIX, Scores
from evaluation_server.domain.store import Pairs
from evaluation_server.domain.task import Interval, RepeatSummary, Task
from evaluation_server.run.pages import pair_pages

_MOST_UNSTABLE = 100


async def summarise_clusters(pairs: Pairs, task: Task) -> tuple[dict[str, Interval], RepeatSummary | None]:
    """The interval of each mean, by conversation and question, and what the repeats come to."""
    import numpy as np

    from evaluation_server.analysis.score_table import QuestionScores
    from evaluation_server.analysis.statistics import clusters_at

    own, has_repeats = task.spec.signature.metrics, task.spec.repeats > 1
    table = QuestionScores([*own, *(SEARCH_PREFIX + name for name in own)], languages=False)
    diagnoser, retrieval = Diagnoser((), 0, has_repeats), set[str]()
    async for page in pair_pages(pairs, task.id):
        await asyncio.to_thread(table.add, page)
        if has_repeats:
            await asyncio.to_thread(diagnoser.add, page)
        retrieval.update(*(pair.metric.retrieval_metrics for pair in page))
    around, means, clusters = {}, Scores({}, {}, {}), table.clusters(list(table.rows))
    for name, column in table.side(list(table.rows)).metrics.items():
        scored = ~np.isnan(column.scores)
        around[name] = intervals.of_clusters(column.scores[scored], clusters_at(clusters, scored))
        final = means.retrieval_metrics if name in retrieval else means.generation_metrics
        group = means.search_metrics if name.startswith(SEARCH_PREFIX) else final
        group[name.removeprefix(SEARCH_PREFIX)] = float(column.scores[scored].mean())
    unstable = diagnoser.unstable()
    return around, RepeatSummary(
        means, len(unstable), tuple(unstable[:_MOST_UNSTABLE])
    ) if has_repeats else None
