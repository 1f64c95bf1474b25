// The results page on a server: it follows runs that are under way, and offers a review and downloads.

import { address, link, visit } from "./address.js";
import { datasetService, download, evaluationService, pause, reviewService } from "./api.js";
import { button, el, fill, joined, own, problem, refill } from "./dom.js";
import { queryOf } from "./list.js";
import { action, isUnderWay, progressView, stopOrResume } from "./progress.js";
import { Results } from "./results.js";
import { Review } from "./review.js";
import { resultsPath } from "./trend.js";
import { flatScores, metricWords, phrase, runNames, score, stateOf, t } from "./words.js";

// With more pairs than this, the means and the first questions are shown before the ranking is ready.
const MANY_PAIRS = 10_000;

const readRuns = (ids) => Promise.all(ids.map((task_id) => evaluationService("EvaluationResult", { task_id })));
const anyUnderWay = (runs) => runs.some(({ task }) => isUnderWay(task));

export async function showResults(main, references, signal) {
  let runs = await readRuns(references);
  const task_ids = runs.map(({ task }) => task.id);
  if (signal.aborted) return;
  // A link that is passed on must not name another run tomorrow.
  if (task_ids.some((id, at) => id !== references[at]))
    return visit(link(address().state, resultsPath(task_ids)), true);

  const [errors, offline, links, body] = [el("div"), el("div"), el("div"), el("div")];
  const states = runs.map(() => [el("div"), el("div")]);
  const names = runNames(runs.map(({ task }) => task));
  const panels = states.map((cells, at) => el("div.following", el("b", own(names[at])), cells));
  const reopen = () => dispatchEvent(new CustomEvent("reopen"));
  const drawStates = () =>
    runs.forEach(({ task }, at) => {
      panels[at].hidden = stateOf(task) === "succeeded";
      refill(states[at][0], task, () => progressView(task));
      refill(states[at][1], stateOf(task), () => stopOrResume(task, errors, reopen));
    });
  drawStates();
  fill(main, panels, offline, errors, body);

  // As in a comparison, the newest ground truth counts. An import does not say when it got its own.
  const labelled = runs.reduce((a, b) => (Date.parse(a.task.labelled_at) > Date.parse(b.task.labelled_at) ? a : b));
  let results;
  const open = async () => {
    const review = new Review(runs, labelled);
    results = new Results(
      serverSource(task_ids),
      runs.map(({ task }) => task),
      signal,
      review,
    );
    fill(body, links, results.node, review.node);
    const isLarge = runs.length === 1 && runs[0].task.finished > MANY_PAIRS;
    if (isLarge || anyUnderWay(runs)) results.showOverview(meansOnly(runs[0]));
    else fill(results.figures, el("p.hint", t("Reading the results…")));
    if (isLarge && !Object.keys(address().state).length) await glance(runs[0], results);
    await review.load();
    await results.update();
  };

  if (runs.length === 1 || !anyUnderWay(runs)) await open();
  const wasUnderWay = anyUnderWay(runs);
  for (let round = 1; anyUnderWay(runs); round++) {
    await pause(round < 5 ? 0.25 : 1);
    if (signal.aborted) return;
    try {
      runs = await readRuns(task_ids);
      fill(offline);
    } catch (error) {
      if (error.code !== "unavailable") throw error;
      fill(offline, problem(error));
    }
    drawStates();
    results?.showOverview(meansOnly(runs[0]));
    if (round % 5 === 0 && runs[0].task.finished <= MANY_PAIRS && !address().state.question) results?.update(true);
  }
  about(runs, labelled, errors).then((nodes) => fill(links, nodes));
  if (!results) await open();
  else if (wasUnderWay) await results.update(true);
  if (signal.aborted) return;
  const { overview } = await reviewService("GetOverview", { task_ids });
  if (!signal.aborted) results.showOverview(overview);
}

const serverSource = (task_ids) => ({
  questions: (query) => reviewService("ListQuestions", { task_ids, ...query }),
  question: async (candidate, question_id) =>
    (await reviewService("GetQuestion", { task_ids, candidate, question_id })).detail,
});

function meansOnly(evaluation) {
  const lead_metrics = evaluation.summary.lead_metrics ?? [];
  return { tasks: [{ evaluation }], lead_metrics, metrics: lead_metrics };
}

async function glance({ task, summary }, results) {
  const query = queryOf({});
  const { pairs = [] } = await evaluationService("ListPairResults", { task_id: task.id, page_size: query.page_size });
  const rows = pairs
    .filter((pair) => !pair.repeat)
    .map(({ question, metric }) => ({ ...question, scores: flatScores(metric) }));
  const total = Math.ceil(task.finished / task.repeats);
  results.list.showPage(query, { rows, matching: total, total, lead_metrics: summary.lead_metrics, isGlance: true });
}

// What can be downloaded and, for a rescore, how its scores differ from those of its source.
async function about(runs, labelled, errors) {
  const ids = runs.map(({ task }) => task.id);
  const absent = () => ({});
  const { dataset } = labelled.task.dataset_id
    ? await datasetService("GetDataset", { dataset_id: labelled.task.dataset_id }).catch(absent)
    : {};
  const save = (label, ...request) => action(label, errors, () => download(...request), { class: "quiet" });
  const sheet = (format) =>
    save(
      format,
      "DatasetService/ExportDataset",
      { dataset_id: labelled.task.dataset_id, format },
      `${dataset.name || dataset.id}-v${dataset.version}.${format}`,
    );
  const links = el(
    "p.about",
    dataset &&
      el(
        "span",
        phrase("Dataset {name}, version {version}:", {
          name: own(dataset.name || dataset.id),
          version: dataset.version,
        }),
        sheet("xlsx"),
        sheet("csv"),
      ),
    button(t("Questions"), () => document.getElementById("questions").scrollIntoView(), { class: "quiet" }),
    save(t("Download the report"), "EvaluationService/ReportEvaluations", { task_ids: ids }, "report.html"),
    runs.length === 2 && el("a", { href: link({}, resultsPath(ids.toReversed())) }, t("Swap the two runs")),
  );
  const rescores = await Promise.all(
    runs.map(async (run) => {
      const [source] = run.task.kind === "rescore" ? await readRuns([run.task.source_task_id]).catch(() => []) : [];
      return source && source.signature.dataset !== run.signature.dataset && rescoreNote(run, source);
    }),
  );
  return [links, ...rescores.filter(Boolean)];
}

function rescoreNote(run, source) {
  const [before, after] = [source, run].map(({ metric }) => flatScores(metric));
  const moves = (run.summary.lead_metrics ?? [])
    .filter((name) => name in before)
    .map((name) => `${metricWords(name)} ${score(before[name])} → ${score(after[name])}`);
  const earlier = el("a", { href: link({}, resultsPath([source.task.id])) }, own(source.task.name || source.task.id));
  return el(
    "p.notice.plain.rescored",
    phrase("The outputs of {run}, scored against corrected ground truth.", { run: earlier }),
    " ",
    joined(moves),
  );
}
