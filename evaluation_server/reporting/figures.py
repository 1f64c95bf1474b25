"""The numbers of a comparison as text, for the terminal, Markdown and the report alike."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from evaluation_server.domain.comparison import Comparison, Contender, MetricComparison, Slice
from evaluation_server.domain.evaluation import Summary, TaskView
from evaluation_server.domain.pair import SEARCH_PREFIX
from evaluation_server.metrics.registry import SETS
from evaluation_server.support.wording import signed, spending

_USUAL_ORDER = {name: place for place, name in enumerate(SETS["default"])}


def state_of(task: TaskView) -> str:
    return "interrupted" if task.interrupted else task.status.word


def lengths(comparison: Comparison) -> str:
    """A sentence each on how much text was retrieved and how long the answers are, where both tasks tell."""
    sides = comparison.baseline, comparison.candidate
    amounts = {
        "Mean characters retrieved": [side.retrieved_characters for side in sides],
        "Median characters in an answer": [side.answer_characters for side in sides],
    }
    return " ".join(
        f"{what}: {before:,} in the baseline, {after:,} in the candidate."
        for what, (before, after) in amounts.items()
        if before is not None and after is not None
    )


def label_of(contender: Contender) -> str:
    return f"{contender.name} ({contender.task_id})" if contender.name else contender.task_id


def in_order(names: Iterable[str], leads: Sequence[str]) -> list[str]:
    """The lead metrics first, and the scores before reranking last."""

    def place(name: str) -> tuple[bool, int, str]:
        usual = _USUAL_ORDER.get(name.removeprefix(SEARCH_PREFIX), len(_USUAL_ORDER))
        return name.startswith(SEARCH_PREFIX), usual, name

    present = set(names)
    return [name for name in leads if name in present] + sorted(present.difference(leads), key=place)


def minor_metrics(comparison: Comparison) -> set[str]:
    """Those that tell nothing that the lead metrics do not."""
    metrics, leads = comparison.metrics, comparison.lead_metrics
    told = {
        "identical",
        "no clear difference",
        "cannot tell",
        *(metrics[name].verdict for name in leads if name in metrics),
    }
    return {name for name, one in metrics.items() if name not in leads and one.verdict in told}


def p_value(p: float) -> str:
    if p < 0.001:
        return "<0.001"
    # Just under the threshold, rounding would make a significant result read as 0.050.
    return f"{min(p, 0.049) if p < 0.05 else p:.3f}"


def interval(one: MetricComparison) -> str:
    return f"{signed(one.ci_low)} to {signed(one.ci_high)}"


def record(one: MetricComparison) -> str:
    return f"{one.wins:,}/{one.ties:,}/{one.losses:,}"


class SliceRow(NamedTuple):
    slice: Slice
    name: str
    metric: MetricComparison


def slice_rows(comparison: Comparison) -> list[SliceRow]:
    """Each slice with each lead metric, and with others that go against the total when no lead does."""
    leads, rows = comparison.lead_metrics, []
    for one in comparison.slices:
        others = [] if set(leads) & set(one.against_total) else in_order(one.against_total, ())[:1]
        rows += [SliceRow(one, name, one.metrics[name]) for name in (*leads, *others) if name in one.metrics]
    return rows


def hidden_losses(comparison: Comparison) -> list[SliceRow]:
    """Falls of a lead metric that the total does not show, heaviest first."""
    rows = [
        row
        for row in slice_rows(comparison)
        if row.name in comparison.lead_metrics
        and row.name in row.slice.against_total
        and row.metric.verdict == "worse"
    ]
    return sorted(rows, key=lambda row: row.metric.delta * row.slice.questions)


def cost_rows(sides: Sequence[Contender | Summary]) -> list[tuple[str, ...]]:
    """A row for each figure that is known of any side."""
    columns = [dict(_costs(side)) for side in sides]
    names = dict.fromkeys(name for column in columns for name in column)
    return [(name, *(column.get(name, "") for column in columns)) for name in names]


def _costs(side: Contender | Summary) -> Iterator[tuple[str, str]]:
    if side.latency:
        yield "latency p50", f"{side.latency.p50_ms:,.1f} ms"
        yield "latency p95", f"{side.latency.p95_ms:,.1f} ms"
    for spender, usage in (("", side.usage), ("judge ", side.judge_usage)):
        if usage:
            yield f"{spender}tokens", spending(usage)
