// A run's state, and what can be done about it.

import { evaluationService } from "./api.js";
import { button, el, fill, problem } from "./dom.js";
import { STATES, number, stateOf, t } from "./words.js";

const STATE_TONES = { succeeded: "calm", failed: "bad", running: "plain", pending: "calm" };

export const isUnderWay = (task) => ["pending", "running"].includes(stateOf(task));

export function progressView(task) {
  const [done, total] = task.phase === "ingesting" ? [task.ingested, task.passages] : [task.finished, task.total];
  const words =
    { ingesting: t("indexing"), cleaning: t("cleaning up") }[isUnderWay(task) && task.phase] ?? STATES[stateOf(task)];
  const counts =
    done === total && task.phase !== "ingesting"
      ? t("{count} pairs", { count: total })
      : `${number(done)} / ${number(total)}`;
  return el(
    `div.${STATE_TONES[stateOf(task)] ?? "warn"}`,
    el("span.toned.state", { title: task.error }, words),
    isUnderWay(task) && el("progress", { value: done, max: total || 1, "aria-label": words }),
    el(
      "small",
      counts,
      task.failed > 0 && ` · ${t("{n} failed", { n: task.failed })}`,
      task.slowdown ? ` · ${task.slowdown}` : null,
    ),
  );
}

// A button that is off while its call is under way, and that shows in `errors` why the call failed.
export function action(label, errors, work, attributes) {
  const node = button(
    label,
    async () => {
      node.disabled = true;
      fill(errors);
      try {
        await work();
      } catch (error) {
        fill(errors, problem(error)).scrollIntoView({ block: "nearest" });
      }
      node.disabled = false;
    },
    attributes,
  );
  return node;
}

export function stopOrResume(task, errors, then) {
  const send = (method) => () => evaluationService(method, { task_id: task.id }).then(then);
  if (isUnderWay(task)) return action(t("Cancel"), errors, send("CancelEvaluation"));
  return (
    stateOf(task) !== "succeeded" && task.kind !== "import" && action(t("Resume"), errors, send("ResumeEvaluation"))
  );
}
