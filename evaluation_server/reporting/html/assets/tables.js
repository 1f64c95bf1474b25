// The tables with a column for each run: the stages and the setup.

import { toQuestions } from "./address.js";
import { el, joined, own, table } from "./dom.js";
import { stack, sum } from "./plots.js";
import { STAGES, datasetLabel, moment, number, shortCommit, stageLabel, t } from "./words.js";

// On a phone each cell stands on a line of its own, and so names its run itself.
const runCell = (kind, name, content) => el(`td.${kind}`, el("span.phone", own(name)), content);

export function stageSection({ tasks, names }) {
  const filterFor = (stage, at) =>
    at || tasks.length === 1 ? { candidate: Math.max(at - 1, 0), stage } : { baseline_stage: stage };
  const countRow = (label, count, filter) =>
    el(
      "tr",
      el("th", label),
      tasks.map((task, at) => {
        const chosen = count(task) > 0 && filter(at);
        return runCell(
          "number",
          names[at],
          chosen ? toQuestions("a", chosen, number(count(task))) : number(count(task)),
        );
      }),
    );
  const rows = Object.entries(STAGES)
    .filter(([stage]) => tasks.some((task) => task.stages[stage]))
    .map(([stage, [, meaning]]) => {
      const label = [
        toQuestions("a.ink", filterFor(stage, Math.min(tasks.length - 1, 1)), stageLabel(stage)),
        el("span.meaning.wide", meaning),
      ];
      return countRow(
        label,
        (task) => task.stages[stage] ?? 0,
        (at) => filterFor(stage, at),
      );
    });
  const hasRepeats = tasks.some((task) => task.evaluation.task.repeats > 1);
  const unstable = (at) => (at > 0 || tasks.length === 1) && { candidate: Math.max(at - 1, 0), outcome: "unstable" };
  return el(
    "section",
    { id: "stages" },
    el("h2", t("Where questions are lost")),
    el(
      "p.hint",
      hasRepeats
        ? t("Each repeat of a question counts at the first stage that failed it.")
        : t("Each question counts at the first stage that failed it."),
    ),
    el(
      "div.stacks",
      tasks.map((task, at) => sum(Object.values(task.stages)) > 0 && [own(names[at]), stack(names[at], task.stages)]),
    ),
    table(
      tasks.length > 1 ? "by-run" : "",
      [el("th", t("Stage")), names.map((name) => el("th.number.run", own(name)))],
      [rows, hasRepeats && countRow(t("Questions that change between repeats"), (task) => task.unstable, unstable)],
    ),
  );
}

export function setupSection({ tasks, names, setup = [] }) {
  const fact = (name, read) => ({ name, values: tasks.map(({ evaluation }) => read(evaluation.task, evaluation)) });
  const facts = [
    fact(t("task"), (task) => task.id),
    fact(t("started"), (task) => moment(task.created_at)),
    fact(t("dataset"), (task, evaluation) =>
      joined([datasetLabel(evaluation), task.dataset_id !== datasetLabel(evaluation) && task.dataset_id]).join(""),
    ),
    fact(t("outputs of"), (task) => task.source_task_id),
    fact(t("tags"), (task) => task.tags?.join(", ")),
    fact(t("commit"), (task) => shortCommit(task.commit ?? "")),
    fact(t("repeats"), (task) => task.repeats > 1 && String(task.repeats)),
  ];
  const rows = [...facts, ...setup]
    .filter(({ values }) => values.some(Boolean))
    .map(({ name, values }) =>
      el(
        "tr",
        el("th", name),
        values.map((value, at) => runCell("", names[at], own(value || "–"))),
      ),
    );
  return el(
    "section",
    { id: "setup" },
    el("h2", t("Setup, latency and cost")),
    table(`compact.${tasks.length > 1 ? "by-run" : ""}`, [el("th"), names.map((name) => el("th", own(name)))], rows),
    tasks.length > 1 &&
      el(
        "p.hint.method",
        t(
          "Changes are tested with a paired t-test, corrected so that the verdict as a whole has a 5% chance of a false alarm. “No clear difference” does not prove that there is none: the interval shows how large it could be.",
        ),
      ),
  );
}
