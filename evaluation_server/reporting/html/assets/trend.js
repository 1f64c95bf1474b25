// How the lead metrics moved from run to run on one dataset.

import { el, own } from "./dom.js";
import { along, ends } from "./plots.js";
import { flatScores, metricWords, moment, phrase, score, stateOf, t } from "./words.js";

const MOST_POINTS = 60;

export const resultsPath = (ids) => `/results/${ids.map(encodeURIComponent).join(",")}`;

// A rescore stands at the time of the run whose outputs it scores.
export function originOf(evaluation, byId) {
  const source = byId.get(evaluation.task.source_task_id);
  return source ? originOf(source, byId) : evaluation;
}

export const startOf = (evaluation, byId) => Date.parse(originOf(evaluation, byId).task.created_at);

// `runs` are newest first.
export function trendView(dataset, runs, byId) {
  const newest = new Map();
  for (const run of runs.filter(({ task }) => ["succeeded", "partial"].includes(stateOf(task)))) {
    const { id } = originOf(run, byId).task;
    if (!newest.has(id)) newest.set(id, run);
  }
  const points = [...newest.values()]
    .reverse()
    .sort((a, b) => startOf(a, byId) - startOf(b, byId))
    .slice(-MOST_POINTS);
  const plots = (points.at(-1)?.summary.lead_metrics ?? []).map((name) =>
    trendPlot(
      name,
      points.filter((run) => run.scored?.[name]),
      byId,
    ),
  );
  return (
    points.length > 1 && [
      el("h2", phrase("Trend on {dataset}", { dataset: own(dataset) })),
      el(
        "p.hint",
        t(
          "Each point is a run, with its 95% interval. A line joins runs that were scored on the same questions in the same way.",
        ),
      ),
      el("div.figures", plots),
    ]
  );
}

function trendPlot(name, runs, byId) {
  const intervals = runs.map((run) => run.summary.intervals[name]);
  const low = Math.min(Math.floor(10 * Math.min(...intervals.map((one) => one.low))) / 10, 0.9);
  const high = Math.max(Math.ceil(10 * Math.max(...intervals.map((one) => one.high))) / 10, low + 0.1);
  const x = (at) => along([-0.5, runs.length - 0.5], at);
  const y = (value) => along([high, low], value);
  const means = runs.map((run) => flatScores(run.metric)[name]);
  const basis = ({ signature: { dataset, tokenizer, matcher, dictionary, judges }, task }) =>
    JSON.stringify([dataset, tokenizer, matcher, dictionary, judges?.[name], task.total / task.repeats]);
  const when = (run) => moment(startOf(run, byId));
  const marks = runs.map((run, at) => {
    const label = `${run.task.name || run.task.id} · ${when(run)} · ${score(means[at])}`;
    return [
      at > 0 &&
        basis(run) === basis(runs[at - 1]) &&
        el("line.join", { x1: x(at - 1), y1: y(means[at - 1]), x2: x(at), y2: y(means[at]) }),
      el("line.range", { x1: x(at), x2: x(at), y1: y(intervals[at].low), y2: y(intervals[at].high) }),
      el(
        "svg:a",
        { href: `#${resultsPath([run.task.id])}`, "aria-label": label },
        el("circle", { cx: x(at), cy: y(means[at]), r: 4.5 }, el("title", label)),
      ),
    ];
  });
  const scale = [el("text", { y: 12 }, high.toFixed(1)), el("text", { y: "100%", dy: -4 }, low.toFixed(1))];
  return el(
    "figure",
    el("figcaption", metricWords(name), el("span.muted", `${name} ${score(means.at(-1))}`)),
    el("svg.trend", scale, marks),
    ends(when(runs[0]), when(runs.at(-1))),
  );
}
