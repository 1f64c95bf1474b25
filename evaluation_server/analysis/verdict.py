"""Gives a comparison its verdict, and the few sentences that explain it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import astuple, replace

from evaluation_server.analysis.alignment import change_in_words
from evaluation_server.domain.comparison import Comparison, MetricComparison, Slice, Verdict
from evaluation_server.domain.pair import DECLINING
from evaluation_server.metrics.registry import described, needs_judging_again
from evaluation_server.support.wording import RESCORED, SLIP_WORDS, counted, left_out_words, listed, signed

_MANY_MISSING = 0.1
_CLEAR = (Verdict.BETTER, Verdict.WORSE, Verdict.BETTER_BUT_FAILING, Verdict.CANNOT_TELL)


def with_verdict(
    comparison: Comparison, reliability: MetricComparison, one_sided: Sequence[str]
) -> Comparison:
    """`reliability` treats replying at all as a metric. `one_sided` are metrics that one task lacks."""
    reasons = _Reasons(comparison, reliability, one_sided)
    return replace(comparison, verdict=reasons.verdict, headline=reasons.headline)


@dataclass(frozen=True)
class _Reasons:
    found: Comparison
    reliability: MetricComparison
    one_sided: Sequence[str]

    @property
    def verdict(self) -> Verdict:
        totals = {self.found.metrics[name].verdict for name in self._leads} | {self.reliability.verdict}
        if Verdict.WORSE in totals:
            gains = Verdict.BETTER in totals or self._moving(Verdict.BETTER)
            return Verdict.MIXED if gains else Verdict.WORSE
        if self._moving(Verdict.WORSE) or Verdict.BETTER_BUT_FAILING in totals:
            return Verdict.MIXED
        if Verdict.BETTER in totals:
            return Verdict.BETTER
        if self._has_equal_scores and not self.found.changed_outputs:
            return Verdict.IDENTICAL
        if Verdict.CANNOT_TELL in totals or (self.found.metrics and not self._leads):
            return Verdict.CANNOT_TELL
        return Verdict.UNCLEAR

    @property
    def headline(self) -> str:
        found = self.found
        if self.verdict is Verdict.IDENTICAL:
            findings = ["Every pair that was compared has the same outputs and scores in both."]
        elif self._has_equal_scores:
            differing = counted(found.changed_outputs, "question")
            findings = [f"The scores are the same, but the outputs differ on {differing}."]
        elif self._moving(Verdict.WORSE) and not self._overall(Verdict.WORSE):
            findings = [*self._failures(), *self._slices(), *self._totals(), *self._cause()]
        else:
            findings = [*self._failures(), *self._totals(), *self._slices(), *self._cause()]
        findings += self._declining()
        shared = found.questions - found.left_out.missing
        if found.dataset_change:
            findings += change_in_words(found.dataset_change, shared)
        if found.left_out.missing > found.questions * _MANY_MISSING and not self._is_explained:
            findings.insert(0, f"This holds only for the {counted(shared, 'question')} that both tasks have.")
        return " ".join([f"{self.verdict.capitalize()}.", *findings, *self._doubts(), *self._caveats()])

    @property
    def _has_equal_scores(self) -> bool:
        tests = (*self.found.metrics.values(), self.reliability)
        return bool(self.found.metrics) and all(one.verdict is Verdict.IDENTICAL for one in tests)

    @property
    def _is_explained(self) -> bool:
        """Whether the change of the test set accounts for the questions that a task lacks."""
        change = self.found.dataset_change
        return bool(change and (change.added or change.removed or change.reworded))

    @property
    def _leads(self) -> list[str]:
        return [name for name in self.found.lead_metrics if name in self.found.metrics]

    def _overall(self, verdict: Verdict) -> list[str]:
        return [name for name in self._leads if self.found.metrics[name].verdict is verdict]

    def _moving(self, verdict: Verdict) -> list[tuple[Slice, str]]:
        """The slices in which a lead metric has this verdict, each with the metric that says most."""
        found = []
        for one in self.found.slices:
            names = [
                name
                for name in self.found.lead_metrics
                if name in one.metrics and one.metrics[name].verdict is verdict
            ]
            if names:
                found.append((one, next((name for name in names if name in one.against_total), names[0])))
        # By weight in the total, so that a language comes before the topics within it.
        return sorted(found, key=lambda entry: -abs(entry[0].metrics[entry[1]].delta) * entry[0].questions)

    def _failures(self) -> Iterator[str]:
        if lost := self.reliability.losses:
            yield f"The candidate failed on {counted(lost, 'question')} that the baseline answered."
        if won := self.reliability.wins:
            yield f"The candidate answered {counted(won, 'question')} on which the baseline failed."

    def _totals(self) -> Iterator[str]:
        if self._leads:
            yield f"Overall, {listed([self._total(name) for name in self._leads], 6)}."
        for verdict, verb in ((Verdict.WORSE, "fell"), (Verdict.BETTER, "rose")):
            # Word overlap adds nothing to a lead that matches words, and may well point the other way.
            others = [
                name
                for name, one in self.found.metrics.items()
                if one.verdict is verdict and not described(name).matches_words
            ]
            if others and not self._overall(verdict):
                yield f"Of the other metrics, {listed(others)} {verb}."

    def _total(self, name: str) -> str:
        one = self.found.metrics[name]
        if one.verdict not in _CLEAR:
            unclear = f"{name} shows no clear change ({signed(one.delta)})"
            return f"{name} is unchanged" if one.verdict is Verdict.IDENTICAL else unclear
        only = ", but only if the failures are ignored" * (one.verdict is Verdict.BETTER_BUT_FAILING)
        return f"{_movement(name, one)}{only}"

    def _slices(self) -> Iterator[str]:
        for verdict, verb in ((Verdict.WORSE, "fell"), (Verdict.BETTER, "rose")):
            moving = self._moving(verdict)
            hidden = [(one, name) for one, name in moving if name in one.against_total]
            # Where the total moves too, slices are news only if some of them do not follow.
            if told := hidden or (moving if len(moving) < len(self.found.slices) else []):
                (first, name), rest = told[0], [one.name for one, _ in told[1:]]
                also = f"; {listed(rest)} {verb} too" if rest else ""
                hides = ", which the total hides" if hidden and verdict is Verdict.WORSE else ""
                yield f"On {first.name}, {_movement(name, first.metrics[name])}{hides}{also}."

    def _cause(self) -> Iterator[str]:
        stage, count = max(self.found.regression_stages.items(), key=lambda entry: entry[1])
        if count and self.verdict in (Verdict.WORSE, Verdict.MIXED):
            total = counted(sum(self.found.regression_stages.values()), "question")
            yield f"{total} got worse; most often, {SLIP_WORDS[stage]} ({count:,})."

    def _declining(self) -> Iterator[str]:
        one = self.found.declined
        if one and one.verdict in _CLEAR and not set(DECLINING) & set(self._leads):
            more = "more" if one.delta > 0 else "less"
            shares = f"in {one.candidate:.1%} of its answers, against {one.baseline:.1%}"
            yield f"It declines {more} often: {shares}."

    def _doubts(self) -> Iterator[str]:
        if unsure := self._overall(Verdict.CANNOT_TELL):
            yield (
                f"But {self.found.metrics[unsure[0]].reason}, and matching words cannot tell whether "
                "only their style changed. To find out, score both tasks with a judge's correctness, "
                "or read the questions whose score changed."
            )
        if self.found.metrics and not self._leads:
            yield f"No metric here can decide a verdict: {listed(list(self.found.metrics))} never leads."

    def _caveats(self) -> Iterator[str]:
        left_out, total = self.found.left_out, self.found.questions
        if self._is_explained:
            left_out, total = replace(left_out, missing=0), total - left_out.missing
        if count := sum(astuple(left_out)):
            yield f"Left out: {count:,} of {counted(total, 'question')} ({left_out_words(left_out)})."
        change = self.found.dataset_change
        if (
            change
            and change.corrected
            and (unfit := [name for name in self.found.metrics if needs_judging_again(name)])
        ):
            yield (
                f"{listed(unfit)} cannot use the corrected questions until the older task is rescored "
                "with the newer dataset."
            )
        if self.found.rescored:
            yield RESCORED
        if self.one_sided:
            yield f"Not compared, for lack of scores in both tasks: {listed(self.one_sided)}."


def _movement(name: str, one: MetricComparison) -> str:
    digits = 3 if abs(one.delta) >= 0.001 or one.reason else 6
    span = f"from {one.baseline:.{digits}f} to {one.candidate:.{digits}f}"
    if one.reason and one.verdict is not Verdict.CANNOT_TELL:
        return f"{one.reason} ({name} went {span}, partly by a change of style)"
    return f"{name} {'rose' if one.delta > 0 else 'fell'} {span}"
