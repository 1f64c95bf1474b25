"""The geometry of the report's plots, in percent of their width or height."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from evaluation_server.domain.comparison import MetricComparison

_BINS = 10
_FEW_PAIRS = 10
_REACHES = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.75, 1.0)


class Axis(NamedTuple):
    low: float = 0.0
    high: float = 1.0

    def at(self, value: float) -> str:
        return f"{100 * min(max((value - self.low) / (self.high - self.low), 0), 1):.2f}%"


def axis_of_changes(changes: Iterable[MetricComparison]) -> Axis:
    """It holds every change and every clear interval. The wide intervals of small slices run off its ends."""
    farthest = max(map(_reach, changes), default=0.0) or 0.1
    reach = next(reach for reach in _REACHES if reach >= farthest)
    return Axis(-reach, reach)


def _reach(one: MetricComparison) -> float:
    is_vague = one.wins + one.ties + one.losses < _FEW_PAIRS and one.ci_low < 0 < one.ci_high
    return abs(one.delta) if is_vague else max(-one.ci_low, one.ci_high)


class Bar(NamedTuple):
    series: int
    label: str
    x: float
    width: float
    height: float


def histogram(series: Sequence[Sequence[float]]) -> tuple[list[Bar], float]:
    """Bars of the share of each series in each tenth of the scale, and the share at full height."""
    counts = [[0] * _BINS for _ in series]
    for bins, scores in zip(counts, series, strict=True):
        for score in scores:
            bins[min(int(score * _BINS + 1e-9), _BINS - 1)] += 1
    top = max((max(bins) / sum(bins) for bins in counts if any(bins)), default=1.0)
    step = 100 / _BINS
    width = 0.8 * step / len(series)
    bars = [
        Bar(
            number,
            f"{count:,} from {at / _BINS:.1f} to {(at + 1) / _BINS:.1f}",
            round((at + 0.1) * step + number * width, 2),
            round(width, 2),
            round(max(100 * count / sum(bins) / top, 1), 2),
        )
        for number, bins in enumerate(counts)
        for at, count in enumerate(bins)
        if count
    ]
    return bars, top
