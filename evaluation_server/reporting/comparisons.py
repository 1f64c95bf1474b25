"""A comparison, laid out as blocks."""

from collections.abc import Iterator, Sequence

from evaluation_server.domain.comparison import Case, Comparison, MetricComparison, Regression, Stage
from evaluation_server.domain.pair import DECLINING
from evaluation_server.reporting import figures
from evaluation_server.reporting.blocks import Block, Grid, Heading, Line
from evaluation_server.support.text import excerpt
from evaluation_server.support.wording import SLIP_WORDS, STAGE_WORDS, counted, left_out_words, signed

_FIGURES = ("Baseline", "Candidate", "Change", "95% interval", "p", "Win/tie/loss")
_SLICE_ROWS = 12
_TOP_PASSAGES = 5


def comparison_blocks(comparison: Comparison, candidates: int) -> Iterator[Block]:
    yield from verdict_blocks(comparison)
    yield from _metrics(comparison, candidates)
    yield from _slices(comparison)
    yield from _side_by_side(comparison)
    if count := comparison.regression_count:
        stages = [
            f"{SLIP_WORDS[stage]} ({slipped:,})"
            for stage, slipped in sorted(comparison.regression_stages.items(), key=lambda entry: -entry[1])
            if slipped
        ]
        fell = "scored lower" if comparison.verdict == "cannot tell" else "got worse"
        yield Heading(f"{counted(count, 'question')} {fell}: {', '.join(stages)}")
        for regression in comparison.regressions:
            yield from _regression(regression)
        if rest := count - len(comparison.regressions):
            yield Heading(f"And {rest:,} more. The HTML report lists them all.", 4)


def verdict_blocks(comparison: Comparison) -> Iterator[Block]:
    yield Heading(
        f"{figures.label_of(comparison.candidate)} against {figures.label_of(comparison.baseline)}", 1
    )
    yield Line(comparison.headline, comparison.verdict)
    if lengths := figures.lengths(comparison):
        yield Line(lengths)


def _figures(one: MetricComparison) -> tuple[str, ...]:
    means = f"{one.baseline:.3f}", f"{one.candidate:.3f}"
    return *means, signed(one.delta), figures.interval(one), figures.p_value(one.p_value), figures.record(one)


def _metrics(comparison: Comparison, candidates: int) -> Iterator[Block]:
    metrics = {
        name: comparison.metrics[name]
        for name in figures.in_order(comparison.metrics, comparison.lead_metrics)
    }
    if not metrics:
        return
    rows = [(name, *_figures(one), one.verdict) for name, one in metrics.items()]
    yield Grid(("Metric", *_FIGURES, "Verdict"), rows, _FIGURES)
    among = f", and all for {candidates} candidates" if candidates > 1 else ""
    yield Line(
        f"The lead metrics' intervals and p-values are corrected for the verdict's other tests{among}."
    )
    explained: dict[str, list[str]] = {}
    for name, one in metrics.items():
        if one.reason:
            explained.setdefault(f"{one.verdict}, since {one.reason}", []).append(name)
    for reason, names in explained.items():
        yield Line(f"{', '.join(names)}: {reason}.")
    exceptions: dict[str, list[str]] = {}
    for name, one in metrics.items():
        if one.left_out != comparison.left_out and name not in DECLINING:
            exceptions.setdefault(left_out_words(one.left_out) or "none", []).append(name)
    for reasons, names in exceptions.items():
        yield Line(f"Pairs left out of {', '.join(names)}: {reasons}.")


def _slices(comparison: Comparison) -> Iterator[Block]:
    rows = figures.slice_rows(comparison)
    moved = [row for row in rows if row.metric.verdict in ("better", "worse")]
    moved.sort(key=lambda row: (row.name not in row.slice.against_total, row.metric.delta > 0))
    if shown := rows if len(rows) <= _SLICE_ROWS else moved[:_SLICE_ROWS]:
        cells = [
            (
                one.name,
                name,
                *_figures(metric),
                metric.verdict + ", against the total" * (name in one.against_total),
            )
            for one, name, metric in shown
        ]
        yield Grid(("Slice", "Metric", *_FIGURES, "Verdict"), cells, _FIGURES)
    if rows:
        count = len(comparison.slices) + comparison.slices_omitted
        clear = len({row.slice.name for row in moved})
        yield Line(f"A clear change in {clear} of {counted(count, 'slice')}, corrected for their number.")


def _side_by_side(comparison: Comparison) -> Iterator[Block]:
    sides = comparison.baseline, comparison.candidate
    rows: list[Sequence[str]] = [
        (change.name, excerpt(change.baseline, 240) or "none", excerpt(change.candidate, 240) or "none")
        for change in comparison.changes
    ]
    rows += figures.cost_rows(sides)
    if declined := comparison.declined:
        rows.append(("declined", f"{declined.baseline:.1%}", f"{declined.candidate:.1%}"))
    has_repeats = any(sum(side.stages.values()) > comparison.questions for side in sides)
    for stage, words in STAGE_WORDS.items():
        if any(counts := [side.stages[Stage(stage)] for side in sides]):
            rows.append(
                (f"{'pairs' if has_repeats else 'questions'}: {words}", *(f"{count:,}" for count in counts))
            )
    yield Grid(("Side by side", "Baseline", "Candidate"), rows)


def _regression(regression: Regression) -> Iterator[Block]:
    before, after = regression.baseline, regression.candidate
    yield Heading(f"Question {regression.id}: {SLIP_WORDS[regression.stage]}", 3)
    if not (before and after):
        return
    for name, text in (("Asked", after.question), ("Reference", after.reference)):
        if text:
            yield Line(f"{name}: {excerpt(text, 200)}")
    rows = [(name, *_case_cells(case)) for name, case in (("baseline", before), ("candidate", after))]
    yield Grid(("", "Scores", "Ranking (✓ relevant)", "Answer"), rows)


def _case_cells(case: Case) -> tuple[str, str, str]:
    scores = ", ".join(f"{name} {value:.3f}" for name, value in case.scores.items())
    top = [f"{passage_id} ✓" if passage_id in case.relevant else passage_id for passage_id in case.retrieved]
    ranking = ", ".join(top[:_TOP_PASSAGES]) + (", …" if len(top) > _TOP_PASSAGES else "")
    # Only a question with quotes has a rank and lists no relevant passage.
    if case.rank and (case.rank > _TOP_PASSAGES or not case.relevant):
        ranking += f" ✓ at {case.rank}"
    return scores, ranking, excerpt(f"error: {case.error}" if case.error else case.answer or "", 160)
