// What a page shows above its questions: the verdict, the scores, the stages and the setup.

import { toQuestions } from "./address.js";
import { el, joined, own, runHeading, table } from "./dom.js";
import { UNIT, axisOfChanges, ends, histogram, sum, whisker } from "./plots.js";
import { setupSection, stageSection } from "./tables.js";
import {
  LANGUAGE,
  STAGES,
  STATES,
  VERDICTS,
  datasetLabel,
  flatScores,
  metricLabel,
  metricWords,
  moment,
  number,
  phrase,
  runNames,
  score,
  signed,
  stateOf,
  t,
} from "./words.js";

const TONES = { better: "good", worse: "bad", identical: "calm", "no clear difference": "calm" };
const toneOf = (verdict) => TONES[verdict] ?? "warn";
const span = (low, high) => t("{low} to {high}", { low, high });
const changeSpan = (one) => span(signed(one.ci_low), signed(one.ci_high));
const capitalized = (text) => text[0].toUpperCase() + text.slice(1);
const questionCount = (n) => t("{n} question{s}", { n });

// Just under the threshold, rounding would make a significant result read as 0.050.
const pValue = (p) => (p < 0.001 ? "<0.001" : (p < 0.05 ? Math.min(p, 0.049) : p).toFixed(3));

const card = (title, figure, note) => [el("span", title), el("b.toned", figure), el("span", note)];

export function figuresOf(overview) {
  const tasks = overview.tasks.map((one) => one.evaluation.task);
  const view = { metrics: [], lead_metrics: [], comparisons: [], ...overview, names: runNames(tasks) };
  const each = (part) => view.comparisons.map((found, at) => part(view, { metrics: {}, ...found }, at));
  const isWhole = Boolean(view.tasks[0].stages);
  document.title = `${pageTitle(view.names)} · Ragmeter`;
  return [
    view.comparisons.length ? each(verdictSection) : singleSummary(view),
    notices(view),
    view.comparisons.length ? each(changeSections) : singleSections(view),
    isWhole && [stageSection(view), setupSection(view)],
  ];
}

const pageTitle = ([baseline, ...candidates]) =>
  candidates.length ? t("{candidate} against {baseline}", { candidate: candidates.join(", "), baseline }) : baseline;

function singleSummary({ tasks: [{ evaluation, stages, unstable }], names, lead_metrics }) {
  const { task, summary } = evaluation;
  const means = flatScores(evaluation.metric);
  const judged = sum(Object.values(stages ?? {})) - (stages?.not_judged ?? 0);
  const passed = { passed: stages?.ok ?? 0, n: judged };
  const failures = Object.entries(stages ?? {})
    .filter(([stage, count]) => count && !["ok", "not_judged"].includes(stage))
    .sort((a, b) => b[1] - a[1])
    .map(([stage, count]) => toQuestions("a", { stage }, `${number(count)} ${STAGES[stage][0]}`));
  const title = !judged
    ? t("No question could be judged")
    : task.repeats > 1
      ? t("{passed} of {n} answer{s} passed every stage", passed)
      : t("{passed} of {n} question{s} passed every stage", passed);
  return el(
    "section.verdict.calm",
    el("p.versus", el("b", own(names[0])), " · ", own(datasetLabel(evaluation)), " · ", moment(task.created_at)),
    el("h1", stages ? title : t("{n} result{s} so far", { n: task.finished })),
    failures.length > 0 && el("p.story", t("The rest: "), joined(failures, t(", "))),
    el(
      "div.cards",
      lead_metrics.map((name) => {
        const { low, high } = summary.intervals[name];
        const note = `${name} · ${t("95% interval")} ${span(score(low), score(high))}`;
        return el("div", card(metricWords(name), score(means[name]), note));
      }),
      task.repeats > 1 &&
        stages &&
        toQuestions(
          "a",
          { outcome: "unstable" },
          card(
            t("Questions that change between repeats"),
            number(unstable),
            t("each asked {n} times", { n: task.repeats }),
          ),
        ),
    ),
  );
}

function sliceChanges(found, named = []) {
  return named.flatMap(({ slice, metric }) => {
    const whole = found.slices?.find((one) => one.name === slice);
    return whole ? [{ slice, metric, one: whole.metrics[metric], against: whole.against_total?.includes(metric) }] : [];
  });
}

function verdictSection(view, found, candidate) {
  const { evaluation, hidden_losses } = view.tasks[candidate + 1];
  const hidden = sliceChanges(found, hidden_losses).slice(0, 1);
  const versus = { candidate: el("b", own(view.names[candidate + 1])), baseline: el("b", own(view.names[0])) };
  const [, first = "", ...rest] = found.headline.split(/(?<=\.) /);
  const moved = (one) => `${score(one.baseline)} → ${score(one.candidate)}`;
  const leads = (found.lead_metrics ?? []).filter((name) => found.metrics[name]);
  const lower = found.verdict === "cannot tell" ? t("Questions that scored lower") : t("Questions that got worse");
  const inBrief = leads.map((name) => `${metricWords(name)} ${VERDICTS[found.metrics[name].verdict]}`).join("；");
  return el(
    `section.verdict.${toneOf(found.verdict)}`,
    el(
      "p.versus",
      phrase("{candidate} against {baseline}", versus),
      " · ",
      own(datasetLabel(evaluation)),
      " · ",
      moment(evaluation.task.created_at),
    ),
    el(
      "h1",
      el("span.toned", capitalized(VERDICTS[found.verdict])),
      hidden.map(({ slice }) => phrase(": a clear loss on {slice}", { slice: own(slice) })),
    ),
    // The server gives its reasons in English.
    el("p.story", LANGUAGE === "en" ? first : inBrief),
    el("p.story.rest", { lang: "en" }, (LANGUAGE === "en" ? rest : [first, ...rest]).join(" ")),
    el("p.hint", joined([...amounts(found), datasetChange(found.dataset_change)], " ")),
    el(
      "div.cards",
      leads.map((name) => {
        const one = found.metrics[name];
        return el(
          `div.${toneOf(one.verdict)}`,
          card(metricWords(name), signed(one.delta), `${name} ${moved(one)}, ${VERDICTS[one.verdict]}`),
        );
      }),
      hidden.map(({ slice, metric, one }) =>
        toQuestions(
          "a.bad",
          { candidate, slice },
          card([metricWords(metric), " · ", own(slice)], signed(one.delta), `${moved(one)}, ${t("against the total")}`),
        ),
      ),
      toQuestions(
        "a.ink",
        { candidate, outcome: "worse" },
        card(lower, number(found.regression_count), t("of {n}", { n: found.questions })),
      ),
    ),
  );
}

function amounts({ baseline, candidate }) {
  const kinds = {
    retrieved_characters: t("Mean characters retrieved"),
    answer_characters: t("Median characters in an answer"),
  };
  return Object.entries(kinds)
    .filter(([field]) => Number.isFinite(baseline[field]) && Number.isFinite(candidate[field]))
    .map(([field, what]) =>
      t("{what}: {before} in the baseline, {after} in the candidate.", {
        what,
        before: baseline[field],
        after: candidate[field],
      }),
    );
}

function datasetChange(changed) {
  if (!changed) return "";
  const parts = [
    changed.added && t("{n} added", { n: changed.added }),
    changed.removed && t("{n} removed", { n: changed.removed }),
    changed.reworded && t("{n} reworded", { n: changed.reworded }),
    changed.corrected && t("{n} corrected", { n: changed.corrected }),
    changed.corpus_changed && t("another corpus"),
  ];
  return t("The test sets differ: {parts}.", { parts: parts.filter(Boolean).join(t(", ")) });
}

function notices({ tasks, names }) {
  return tasks.map(({ evaluation: { task, summary } }, at) => {
    const counts = { state: STATES[stateOf(task)], done: task.finished - task.failed, n: task.total };
    const isOpen = !["succeeded", "running", "pending"].includes(stateOf(task));
    const lines = [
      isOpen && `${t("{state}, with {done} of {n} complete.", counts)} ${task.error ?? ""}`,
      ...(summary.warnings ?? []),
    ];
    return lines.filter(Boolean).map((line) => el("p.notice", own(names[at]), ": ", line));
  });
}

const meanHead = (first, counted = t("Questions")) => [
  el("th", first),
  el("th.number", t("Mean")),
  el("th.plot.long", ends("0", "0.5", "1")),
  el("th.number.wide", t("95% interval")),
  el("th.number", counted),
];

const meanRow = (label, mean, { low, high }, count) =>
  el(
    "tr.plain",
    el("th", label),
    el("td.number", score(mean)),
    el("td.plot", whisker(UNIT, low, mean, high)),
    el("td.number.wide.muted", span(score(low), score(high))),
    el("td.number.muted", number(count)),
  );

// Rows that are folded away are printed all the same.
const unfolder = (count) =>
  count > 0 && el("label.unfold", el("input", { type: "checkbox" }), t("{n} more", { n: count }));

function singleSections(view) {
  const [{ evaluation, slice_means = [], histograms }] = view.tasks;
  const means = flatScores(evaluation.metric);
  const rows = view.metrics.map((name) =>
    meanRow(metricLabel(name), means[name], evaluation.summary.intervals[name], evaluation.scored[name]),
  );
  const minor = view.lead_metrics.length ? rows.slice(view.lead_metrics.length) : [];
  for (const row of minor) row.classList.add("minor");
  const bySlice = view.lead_metrics.map((name) => {
    const among = slice_means.filter((one) => one.metric === name);
    const slices = among.map((one) =>
      meanRow(toQuestions("a", { slice: one.slice }, own(one.slice)), one.mean, one.interval, one.questions),
    );
    return among.length > 0 && table("means", meanHead(metricWords(name)), slices);
  });
  const counted = evaluation.task.repeats > 1 ? t("Answers") : t("Questions");
  return (
    rows.length > 0 && [
      el(
        "section",
        el("h2", t("Scores")),
        el("p.hint", t("An interval shows how far the mean could move on other questions like these.")),
        table("means", meanHead(t("Metric"), counted), rows),
        unfolder(minor.length),
      ),
      slice_means.length > 0 && el("section", el("h2", t("By language, tag and turn")), bySlice),
      histograms && spread(view, [0], t("How scores are spread")),
    ]
  );
}

function spread({ tasks, names, lead_metrics }, shown, title) {
  const keys = shown.map((at, place) => el(`span.key.${place ? "last" : ""}`, own(names[at])));
  const plots = lead_metrics.map((name) =>
    histogram(
      name,
      shown.map((at) => tasks[at].histograms[name].counts),
    ),
  );
  return (
    plots.length > 0 && el("section", el("h2", title), keys.length > 1 && el("p.hint", keys), el("div.figures", plots))
  );
}

function changeTable(first, [baseline, candidate], rows) {
  const axis = axisOfChanges(rows.map(({ one }) => one));
  const head = [
    el("th", first),
    el("th.number.wide", t("Baseline"), runHeading(baseline)),
    el("th.number.wide", t("Candidate"), runHeading(candidate)),
    el("th.number", t("Change")),
    el("th.plot", ends(String(axis[0]), "0", `+${axis[1]}`)),
    el("th.number.wider", t("95% interval")),
    el("th.number.wide", "p"),
    el("th.number.widest", t("Win/tie/loss")),
    el("th", t("Verdict")),
  ];
  const lines = rows.map(({ label, one, minor, against }) =>
    el(
      `tr.${toneOf(one.verdict)}.${minor ? "minor" : ""}`,
      el("th", label),
      [one.baseline, one.candidate].map((mean) => el("td.number.wide", score(mean))),
      el("td.number.toned", signed(one.delta)),
      el(
        "td.plot",
        { title: `${t("95% interval")}: ${changeSpan(one)}` },
        whisker(axis, one.ci_low, one.delta, one.ci_high),
      ),
      el("td.number.wider.muted", changeSpan(one)),
      el("td.number.wide.muted", pValue(one.p_value)),
      el("td.number.widest.muted", [one.wins, one.ties, one.losses].map(number).join("/")),
      el(
        "td.toned",
        VERDICTS[one.verdict],
        one.reason ? el("small", one.reason) : null,
        against && el("small", t("against the total")),
      ),
    ),
  );
  return [table("changes", head, lines), unfolder(rows.filter((row) => row.minor).length)];
}

function leftOut(counts) {
  const reasons = {
    missing: t("missing from a run"),
    backend_error: t("backend error"),
    metric_failed: t("metric failed"),
    not_applicable: t("metric not applicable"),
  };
  const parts = Object.entries(reasons)
    .filter(([field]) => counts[field])
    .map(([field, words]) => `${number(counts[field])} ${words}`);
  return t("left out: {parts}", { parts: parts.join(t(", ")) || "0" });
}

function changeSections(view, found, candidate) {
  const { minor_metrics = [], slice_changes } = view.tasks[candidate + 1];
  const names = [view.names[0], view.names[candidate + 1]];
  const named = () => ({ run: own(names[1]) });
  const totals = view.metrics
    .filter((name) => found.metrics[name])
    .map((name) => {
      const one = found.metrics[name];
      const differs = JSON.stringify(one.left_out) !== JSON.stringify(found.left_out);
      return {
        one,
        minor: minor_metrics.includes(name),
        label: [metricLabel(name), differs && el("small", leftOut(one.left_out))],
      };
    });
  const refusals = found.declined
    ? [{ one: found.declined, label: [t("Answers that are refusals"), el("small", t("fewer is better"))] }]
    : [];
  const slices = sliceChanges(found, slice_changes).map((row, at) => {
    const { wins, ties, losses, verdict } = row.one;
    const note = el("small", `${metricWords(row.metric)} · ${questionCount(wins + ties + losses)}`);
    const label = [toQuestions("a", { candidate, slice: row.slice }, own(row.slice)), note];
    return { ...row, label, minor: at >= 4 && !["better", "worse"].includes(verdict) };
  });
  const sliceCount = (found.slices?.length ?? 0) + (found.slices_omitted ?? 0);
  return (
    totals.length > 0 && [
      el(
        "section",
        el("h2", phrase("What changed with {run}", named())),
        el(
          "p.hint",
          t("Candidate minus baseline, with its 95% interval. An interval that crosses 0 is no clear difference."),
        ),
        changeTable(t("Metric"), names, [...totals, ...refusals]),
      ),
      slices.length > 0 &&
        el(
          "section",
          el("h2", phrase("Where it changed with {run}", named())),
          el("p.hint", t("By language, tag and turn, corrected for {n} slice{s}.", { n: sliceCount })),
          changeTable(t("Slice"), names, slices),
        ),
      spread(view, [0, candidate + 1], phrase("How scores are spread with {run}", named())),
    ]
  );
}
