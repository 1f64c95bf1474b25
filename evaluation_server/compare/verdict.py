"""Tells a comparison's story in a word and a few sentences."""

from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import astuple

from evaluation_server.compare.wording import STAGE_WORDS, counted, left_out_words, listed, signed
from evaluation_server.domain.comparison import LeftOut, MetricComparison, Outcome, Slice, Stage

_MANY_MISSING = 0.1
_MOVED = (Outcome.BETTER, Outcome.WORSE, Outcome.BETTER_BUT_FAILING)


@dataclass(frozen=True)
class Story:
    leads: tuple[str, ...]
    metrics: dict[str, MetricComparison]
    slices: list[Slice]
    reliability: MetricComparison
    regression_stages: dict[Stage, int]
    questions: int
    left_out: LeftOut
    one_sided: list[str]

    @property
    def verdict(self) -> Outcome:
        totals = {self.metrics[name].verdict for name in self._leads} | {self.reliability.verdict}
        if Outcome.WORSE in totals:
            gains = Outcome.BETTER in totals or self._moving(Outcome.BETTER)
            return Outcome.MIXED if gains else Outcome.WORSE
        if self._moving(Outcome.WORSE) or Outcome.BETTER_BUT_FAILING in totals:
            return Outcome.MIXED
        if Outcome.BETTER in totals:
            return Outcome.BETTER
        same = all(one.verdict is Outcome.IDENTICAL for one in (*self.metrics.values(), self.reliability))
        return Outcome.IDENTICAL if same and self.metrics else Outcome.UNCLEAR

    @property
    def headline(self) -> str:
        if self.verdict is Outcome.IDENTICAL:
            findings = ["Every pair that was compared has the same scores in both."]
        elif self._moving(Outcome.WORSE) and not self._overall(Outcome.WORSE):
            findings = [*self._failures(), *self._slices(), *self._totals(), *self._cause()]
        else:
            findings = [*self._failures(), *self._totals(), *self._slices(), *self._cause()]
        if self.left_out.missing > self.questions * _MANY_MISSING:
            shared = self.questions - self.left_out.missing
            findings.insert(0, f"This holds only for the {counted(shared, 'question')} that both tasks have.")
        return " ".join([f"{self.verdict.capitalize()}.", *findings, *self._caveats()])

    @property
    def _leads(self) -> list[str]:
        return [name for name in self.leads if name in self.metrics]

    def _overall(self, outcome: Outcome) -> list[str]:
        return [name for name in self._leads if self.metrics[name].verdict is outcome]

    def _moving(self, outcome: Outcome) -> list[tuple[Slice, str]]:
        """The slices in which a lead metric has this outcome, each with the metric that says most."""
        found = []
        for one in self.slices:
            names = [
                name for name in self.leads if name in one.metrics and one.metrics[name].verdict is outcome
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
        for outcome, verb in ((Outcome.WORSE, "fell"), (Outcome.BETTER, "rose")):
            others = [name for name, one in self.metrics.items() if one.verdict is outcome]
            if others and not self._overall(outcome):
                yield f"Of the other metrics, {listed(others)} {verb}."

    def _total(self, name: str) -> str:
        one = self.metrics[name]
        if one.verdict not in _MOVED:
            unclear = f"{name} shows no clear change ({signed(one.delta)})"
            return f"{name} is unchanged" if one.verdict is Outcome.IDENTICAL else unclear
        only = ", but only if the failures are ignored" * (one.verdict is Outcome.BETTER_BUT_FAILING)
        return f"{name} {'rose' if one.delta > 0 else 'fell'} from {_span(one)}{only}"

    def _slices(self) -> Iterator[str]:
        for outcome, verb in ((Outcome.WORSE, "fell"), (Outcome.BETTER, "rose")):
            moving = self._moving(outcome)
            hidden = [(one, name) for one, name in moving if name in one.against_total]
            # Where the total moves too, slices are news only if some of them do not follow.
            if told := hidden or (moving if len(moving) < len(self.slices) else []):
                (first, name), rest = told[0], [one.name for one, _ in told[1:]]
                also = f"; {listed(rest)} {verb} too" if rest else ""
                hides = ", which the total hides" if hidden and outcome is Outcome.WORSE else ""
                yield f"On {first.name}, {name} {verb} from {_span(first.metrics[name])}{hides}{also}."

    def _cause(self) -> Iterator[str]:
        stage, count = max(self.regression_stages.items(), key=lambda entry: entry[1])
        if count and self.verdict in (Outcome.WORSE, Outcome.MIXED):
            total = counted(sum(self.regression_stages.values()), "question")
            yield f"{total} got worse; the commonest stage is “{STAGE_WORDS[stage]}” ({count:,})."

    def _caveats(self) -> Iterator[str]:
        if count := sum(astuple(self.left_out)):
            questions = counted(self.questions, "question")
            yield f"Left out: {count:,} of {questions} ({left_out_words(self.left_out)})."
        if self.one_sided:
            yield f"Not compared, for lack of scores in both tasks: {listed(self.one_sided)}."


def _span(one: MetricComparison) -> str:
    digits = 3 if abs(one.delta) >= 0.001 else 6
    return f"{one.baseline:.{digits}f} to {one.candidate:.{digits}f}"
