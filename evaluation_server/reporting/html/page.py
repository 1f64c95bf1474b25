"""Gathers what the report shows, and fills in its template."""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from importlib.resources import files
from typing import Any

import jinja2
import msgspec
import numpy as np

from evaluation_server.analysis.comparison import settings_of
from evaluation_server.analysis.diagnosis import stage_of
from evaluation_server.analysis.intervals import of_clusters
from evaluation_server.analysis.leads import lead_metrics
from evaluation_server.analysis.score_table import Column, QuestionScores
from evaluation_server.analysis.statistics import Clusters, clusters_at
from evaluation_server.domain.comparison import Comparison, Stage
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.pair import PairResult
from evaluation_server.domain.task import Interval
from evaluation_server.metrics.registry import canonical
from evaluation_server.reporting import figures
from evaluation_server.reporting.html import plots
from evaluation_server.reporting.html.questions import QuestionTable
from evaluation_server.support import wording

_PACKAGE = "evaluation_server.reporting.html"


class Run:
    """One task of the report."""

    def __init__(self, evaluation: Evaluation, leads: Sequence[str]) -> None:
        self.evaluation = evaluation
        self.task = evaluation.task
        self.name = self.task.name or self.task.id
        self.state = figures.state_of(self.task)
        self.means = dict(evaluation.metric.items())
        self.stages: Counter[str] = Counter()
        self._scores = QuestionScores(leads, languages=False)

    def add(self, pairs: Sequence[PairResult]) -> None:
        self._scores.add(pairs)
        self.stages.update(map(stage_of, pairs))

    @property
    def failures(self) -> list[tuple[str, int]]:
        """Commonest first."""
        return [(stage, count) for stage, count in self.stages.most_common() if Stage(stage).is_failure]

    def mean_among(self, name: str, places: Sequence[int]) -> tuple[float, Interval, int] | None:
        columns, clusters = self._columns
        scored = np.array([at for at in places if not np.isnan(columns[name].scores[at])], np.intp)
        if not len(scored):
            return None
        scores = columns[name].scores[scored]
        return float(scores.mean()), of_clusters(scores, clusters_at(clusters, scored)), len(scores)

    def scores_of(self, name: str) -> list[float]:
        """One for each question that has one."""
        column = self._columns[0].get(name)
        return [] if column is None else list(column.scores[~np.isnan(column.scores)])

    @cached_property
    def _columns(self) -> tuple[dict[str, Column], Clusters]:
        ids = list(self._scores.rows)
        return self._scores.side(ids).metrics, self._scores.clusters(ids)


class Page:
    """Takes the pairs of one task, or of a baseline and its candidates, and gives the HTML."""

    def __init__(
        self, evaluations: Sequence[Evaluation], comparisons: Sequence[Comparison], picked: Sequence[str]
    ) -> None:
        self.names, self._leads = _metrics(evaluations[0], comparisons, picked)
        self._comparisons, self._runs = comparisons, [Run(one, self._leads) for one in evaluations]
        uses = Counter(run.name for run in self._runs)
        for run in self._runs:
            if run.task.name and uses[run.name] > 1:
                run.name += f" ({run.task.id})"
        self._table = QuestionTable(self.names, len(evaluations))

    def add(self, number: int, pairs: Sequence[PairResult]) -> None:
        self._runs[number].add(pairs)
        for pair in pairs:
            self._table.add(number, pair)

    def render(self) -> str:
        runs, comparisons = self._runs, self._comparisons
        data = self._table.as_data() | {
            "leads": self._leads,
            "runs": [run.name for run in runs],
            "stages": wording.STAGE_WORDS,
            "slips": wording.SLIP_WORDS,
            "regressions": [[(one.id, one.stage) for one in found.regressions] for found in comparisons],
        }
        return _fill(
            runs=runs,
            comparisons=comparisons,
            names=self.names,
            leads=self._leads,
            slices=data["slices"],
            setup=_setup(runs, comparisons),
            data=_as_script(data),
        )


def _metrics(
    first: Evaluation, comparisons: Sequence[Comparison], picked: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The metrics to show, and the leads among them."""
    if comparisons:
        leads = list(dict.fromkeys(name for one in comparisons for name in one.lead_metrics))
        return figures.in_order((name for one in comparisons for name in one.metrics), leads), leads
    names = [name for one in picked for name in canonical(one, first.scored)] or list(first.scored)
    if lacking := [name for name in names if name not in first.scored]:
        raise InvalidInput(f"Task {first.task.id} has no {', '.join(lacking)}. A rescore adds metrics.")
    leads = list(lead_metrics(names) if picked else first.summary.lead_metrics)
    return figures.in_order(names, leads), leads


def _setup(runs: Sequence[Run], comparisons: Sequence[Comparison]) -> list[tuple[str, ...]]:
    """Of several tasks, only the settings in which they differ."""
    changed = {change.name for one in comparisons for change in one.changes}
    settings = [settings_of(run.evaluation) for run in runs]
    known = dict.fromkeys(name for one in settings for name in one)
    names = [name for name in known if (name in changed if comparisons else settings[0].get(name))]
    return [
        ("task", *(run.task.id for run in runs)),
        *((name, *(one.get(name, "") for one in settings)) for name in names),
        *figures.cost_rows([run.evaluation.summary for run in runs]),
    ]


def _as_script(data: dict[str, Any]) -> str:
    """Without "<", no text can end the element that holds it."""
    return msgspec.json.encode(data).decode().replace("<", "\\u003c")


def _fill(**values: Any) -> str:
    style, script = (
        files(_PACKAGE).joinpath(f"assets/report.{kind}").read_text("utf-8") for kind in ("css", "js")
    )
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(_PACKAGE, "assets"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals.update(figures=figures, plots=plots, wording=wording, scores_of=_scores_of)
    environment.filters.update(score="{:.3f}".format, number="{:,}".format, share="{:.0%}".format)
    return environment.get_template("report.html").render(style=style, script=script, policy=policy, **values)


def _scores_of(runs: Sequence[Run], name: str) -> list[list[float]]:
    return [run.scores_of(name) for run in runs]


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
