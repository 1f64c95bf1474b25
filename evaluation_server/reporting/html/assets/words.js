// The interface's language, and the plain names of metrics and stages.

import { CHINESE } from "./chinese.js";
import { button, el, remembered } from "./dom.js";

export const LANGUAGE = (remembered("language") || navigator.language).startsWith("zh") ? "zh" : "en";

export const number = (count) => (count ?? 0).toLocaleString("en");

// The English text is the key. {name} is filled in, and {s} is the plural ending for {n}.
export function phrase(english, values = {}) {
  const template = (LANGUAGE === "zh" && CHINESE.get(english)) || english;
  return template.split(/\{(\w+)\}/).map((part, at) => {
    if (at % 2 === 0) return part;
    if (part === "s") return values.n === 1 ? "" : "s";
    return typeof values[part] === "number" ? number(values[part]) : values[part];
  });
}

export const t = (english, values) => phrase(english, values).join("");

export function languageButton() {
  document.documentElement.lang = LANGUAGE === "zh" ? "zh-Hans" : "en";
  const [other, label] = LANGUAGE === "zh" ? ["en", "English"] : ["zh", "中文"];
  return button(label, () => (remembered("language", other), location.reload()), { lang: other, class: "quiet" });
}

export const score = (value) => (value ?? 0).toFixed(3);

// A change that is not zero never reads as zero.
export function signed(value) {
  if (!value) return "0";
  return (value > 0 ? "+" : "") + (Math.abs(value) >= 0.0005 ? value.toFixed(3) : value.toPrecision(1));
}

export const moment = (stamp) =>
  new Date(stamp).toLocaleString(LANGUAGE === "zh" ? "zh-CN" : "en-GB", { dateStyle: "medium", timeStyle: "short" });

// In the order in which a question meets them: the name, and what it means.
export const STAGES = {
  backend_error: [t("backend error"), t("The system did not reply.")],
  not_found_by_search: [t("not found by search"), t("No evidence was retrieved.")],
  dropped_by_reranker: [t("dropped by the reranker"), t("Search found evidence, but the final list has none.")],
  ranked_low: [t("ranked low"), t("The first evidence is below rank 3.")],
  answered_unanswerable: [
    t("answered the unanswerable"),
    t("The question has no answer, and the system did not decline."),
  ],
  declined_with_evidence: [
    t("declined with the evidence in hand"),
    t("The system declined, although it had retrieved what it needed."),
  ],
  answered_badly: [t("answered badly"), t("Retrieval did not fail, but the answer’s score is low.")],
  ok: [t("ok"), t("No stage failed.")],
  not_judged: [t("not judged"), t("There is nothing to judge it by.")],
};

export const SLIPS = {
  backend_error: t("the system stopped replying"),
  not_found_by_search: t("search lost a passage"),
  dropped_by_reranker: t("the reranker lost a passage"),
  ranked_low: t("a passage slid down the list"),
  answered_unanswerable: t("it answered the unanswerable"),
  declined_with_evidence: t("it declined with the evidence in hand"),
  answered_badly: t("the answer scored lower"),
};

export const VERDICTS = {
  better: t("better"),
  worse: t("worse"),
  mixed: t("mixed"),
  identical: t("identical"),
  "no clear difference": t("no clear difference"),
  "cannot tell": t("cannot tell"),
  "better where it did not fail": t("better where it did not fail"),
};

export const STATES = {
  pending: t("waiting"),
  running: t("running"),
  interrupted: t("interrupted"),
  succeeded: t("succeeded"),
  partial: t("partial"),
  failed: t("failed"),
  cancelled: t("cancelled"),
};

export const stateOf = (task) => (task.interrupted ? "interrupted" : task.status.replace("STATUS_", "").toLowerCase());

export const stageLabel = (stage, suffix = "") => el(`span.stage.${stage}`, STAGES[stage][0], suffix);

const METRICS = new Map(
  Object.entries({
    precision: t("Retrieved text that is relevant"),
    recall: t("Evidence found"),
    ndcg: t("Ranking quality"),
    mrr: t("How early the first evidence comes"),
    map: t("How early all evidence comes"),
    hit: t("Any evidence found"),
    evidence_recall: t("Quoted text found"),
    evidence_precision: t("Retrieved text that is quoted"),
    answer_found: t("Answer is in the retrieved text"),
    answer_match: t("Answer has the key words"),
    bleu: t("Wording that the reference has too"),
    rouge: t("Wording shared with the reference"),
    rougel: t("Word order shared with the reference"),
    rougelsum: t("Word order shared, by sentence"),
    exact_match: t("Answer equals the reference"),
    contains: t("Answer contains the reference"),
    grounding: t("Answer’s words are in the retrieved text"),
    abstention: t("Declines when it should"),
    answer_rate: t("Answers when it should"),
    correctness: t("Answer is correct"),
    faithfulness: t("Answer is supported by the retrieved text"),
    answer_relevance: t("Answer addresses the question"),
    context_relevance: t("Retrieved text helps to answer"),
    context_recall: t("Retrieved text supports the reference"),
    semantic_similarity: t("Answer is close in meaning"),
  }),
);
const BY_DEPTH = ["precision", "recall", "ndcg", "mrr", "map", "hit"];

// A rubric or a plugin keeps the name that its author gave it.
export function metricWords(name) {
  const [, search, stem, depth] = /^(search\.)?([a-z_]*)(\d*)(?:\(.*\))?$/.exec(name) ?? [];
  if (!METRICS.has(stem)) return name;
  const plain = METRICS.get(stem);
  const words = depth && BY_DEPTH.includes(stem) ? t("{metric}, top {depth}", { metric: plain, depth }) : plain;
  return search ? t("{metric}, before reranking", { metric: words }) : words;
}

export const metricLabel = (name) => [metricWords(name), metricWords(name) !== name && el("small", name)];

// Every score of a task or a pair, under the names of Evaluation.scored.
export function flatScores({ retrieval_metrics, generation_metrics, search_metrics } = {}) {
  const search = Object.entries(search_metrics ?? {}).map(([name, value]) => [`search.${name}`, value]);
  return { ...retrieval_metrics, ...generation_metrics, ...Object.fromEntries(search) };
}

// Runs that share a name, as a rescore and its source do, are told apart by their ids.
export const runNames = (tasks) =>
  tasks.map(({ name, id }) =>
    !name ? id : tasks.filter((one) => one.name === name).length > 1 ? `${name} (${id})` : name,
  );

export const datasetLabel = ({ task, signature }) =>
  task.dataset_name || task.dataset_id || `recorded-${signature.dataset.slice(0, 8)}`;

export const shortCommit = (commit) => commit.slice(0, 10) + (commit.endsWith("-dirty") ? "-dirty" : "");
