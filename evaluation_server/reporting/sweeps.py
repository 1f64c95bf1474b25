"""A sweep's ranking, laid out as blocks."""

from collections.abc import Iterator, Sequence

from evaluation_server.domain.comparison import Comparison
from evaluation_server.domain.sweep import Sweep, SweepEntry
from evaluation_server.metrics.evidence import OF_QUOTES
from evaluation_server.reporting import figures
from evaluation_server.reporting.blocks import Block, Grid, Heading, Line
from evaluation_server.reporting.comparisons import verdict_blocks
from evaluation_server.support.wording import listed, signed


def sweep_blocks(found: Sweep) -> Iterator[Block]:
    if not found.ranked_by:
        yield Line(f"Sweep {found.id} is {found.status.word}, and has no ranking.", found.status.word)
        return
    compared = {one.candidate.task_id: one for one in found.comparisons}
    names = list(found.ranked_by)
    yield Heading(f"Ranked by {'the mean of ' * (len(names) > 1)}{listed(names, 6)}", 1)
    # Larger chunks buy recall with precision, so one is never shown without the other.
    names += [
        one.name
        for one in OF_QUOTES
        if one.name not in names and one.name in found.ranking[0].evaluation.scored
    ]
    sides = [side for one in found.comparisons for side in (one.baseline, one.candidate)]
    amounts = {
        one.task_id: f"{one.retrieved_characters:,}" for one in sides if one.retrieved_characters is not None
    }
    figured = ("Characters retrieved",) * bool(amounts) + ("Failed", "Latency p50")
    rows = [
        (str(place), *_row(entry, names, amounts, compared.get(entry.task_id)))
        for place, entry in enumerate(found.ranking, 1)
    ]
    yield Grid(
        ("", "Setting", "Task", *names, *figured, "Against the baseline"),
        rows,
        figured,
    )
    if not found.comparisons:
        return
    yield Line("In brackets: the change from the baseline, and its p-value, corrected across the settings.")
    best = next(compared[entry.task_id] for entry in found.ranking if entry.task_id in compared)
    if found.ranking[0].task_id == best.baseline.task_id:
        yield Line("No setting ranks above the baseline. The closest one follows.")
    yield from verdict_blocks(best)
    yield Line(f"For the rest of it, compare {best.baseline.task_id} {best.candidate.task_id}")


def _row(
    entry: SweepEntry, names: Sequence[str], amounts: dict[str, str], comparison: Comparison | None
) -> Iterator[str]:
    task, means, latency = (
        entry.evaluation.task,
        entry.evaluation.metric.by_name(),
        entry.evaluation.summary.latency,
    )
    yield from (task.name, task.id)
    for name in names:
        one = comparison.metrics.get(name) if comparison else None
        change = f" ({signed(one.delta)}, p {figures.p_value(one.p_value)})" if one else ""
        yield f"{means[name]:.3f}{change}" if name in means else ""
    if amounts:
        yield amounts.get(task.id, "")
    yield f"{task.failed + task.total - task.finished:,}"
    yield f"{latency.p50_ms:,.1f} ms" if latency else ""
    yield comparison.verdict if comparison else "baseline" if means else "no scores"
