// A report that is one file. It answers the page's requests from the data that it holds.

import { el, problem } from "./dom.js";
import { folded } from "./marks.js";
import { Results } from "./results.js";
import { STAGES, languageButton, t } from "./words.js";

const unpacked = new Map();

async function unpack(name) {
  const text = atob(document.getElementById(`data-${name}`).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

const once = (key, make) => unpacked.get(key) ?? unpacked.set(key, make()).get(key);
const block = (name) => once(name, () => unpack(name));

const { overview, block_items } = await block("report");
const comparing = overview.tasks.length > 1;
const tasksOf = (candidate) => (comparing ? [candidate + 1, 0] : [0]);
const item = async (series, at) => (await block(`${series}-${Math.floor(at / block_items)}`))[at % block_items];

async function everyItem(series) {
  const names = [...document.querySelectorAll(`[id^=data-${series}-]`)].map((_, at) => `${series}-${at}`);
  return (await Promise.all(names.map(block))).flat();
}

async function listOf(candidate) {
  if (!overview.tasks[tasksOf(candidate)[0]]) throw new Error(t("This report has no such candidate."));
  return block(`list-${candidate}`);
}

// By a question's place, all that a search looks through.
const searchable = (candidate) =>
  once(`search ${candidate}`, async () => {
    const { rows, places } = await listOf(candidate);
    const texts = [];
    rows.forEach(({ id, text }, at) => (texts[places[at]] = [id, text]));
    for (const task of overview.tasks.keys()) {
      const owners = await block(`owners-${task}`);
      const isShown = tasksOf(candidate).includes(task);
      (await everyItem(`pairs-${task}`)).forEach(([pair, question], at) =>
        texts[owners[at]]?.push(isShown ? pair.answer : "", question?.text, ...(question?.references ?? [])),
      );
    }
    return texts.map((parts) => folded(parts.join("\n")));
  });

const OUTCOMES = new Map([
  ["failed", ({ stages = [] }) => stages.some((stage) => stage !== "ok" && stage !== "not_judged")],
  ["unstable", ({ stages }) => new Set(stages).size > 1],
  ["changed", ({ outcome }) => outcome],
]);

function sortKey(order) {
  const stages = Object.keys(STAGES);
  if (order === "position") return ({ place }) => place;
  if (order === "question") return ({ row }) => (row.text || row.id).toLowerCase();
  if (order === "stage")
    return ({ row }) => row.stages && Math.min(...row.stages.map((stage) => stages.indexOf(stage)));
  return order.startsWith("change:")
    ? ({ row }) => row.changes?.[order.slice("change:".length)]
    : ({ row }) => row.scores?.[order];
}

// What ListQuestions gives. The rows are stored worst first.
async function listQuestions(query) {
  const { rows, places, slices } = await listOf(query.candidate);
  const terms = folded(query.search).split(/\s+/).filter(Boolean);
  const texts = terms.length > 0 && (await searchable(query.candidate));
  const inSlice = new Set(Object.hasOwn(slices, query.slice) ? slices[query.slice] : []);
  const hasOutcome = OUTCOMES.get(query.outcome) ?? ((row) => row.outcome === query.outcome);
  const found = rows
    .map((row, at) => ({ row, place: places[at] }))
    .filter(({ row }) => !query.outcome || hasOutcome(row))
    .filter(({ row }) => !query.stage || row.stages?.includes(query.stage))
    .filter(({ row }) => !query.baseline_stage || row.baseline_stages?.includes(query.baseline_stage))
    .filter(({ row }) => !query.slip || row.slip === query.slip)
    .filter(({ place }) => (!query.slice || inSlice.has(place)) && terms.every((term) => texts[place].includes(term)));
  if (query.order_by) {
    const [key, direction] = [sortKey(query.order_by), query.descending ? -1 : 1];
    for (const one of found) one.key = key(one);
    found.sort(({ key: a }, { key: b }) => (a === undefined) - (b === undefined) || direction * ((a > b) - (a < b)));
  }
  const [field, stage] = query.stage ? ["stages", query.stage] : ["baseline_stages", query.baseline_stage];
  return {
    rows: found.slice(query.offset, query.offset + query.page_size).map(({ row }) => row),
    matching: found.length,
    total: rows.length,
    lead_metrics: overview.lead_metrics,
    pairs_at_stage: stage ? found.flatMap(({ row }) => row[field]).filter((one) => one === stage).length : 0,
  };
}

// In the file, a number stands for each text.
const withTexts = (passages = []) =>
  Promise.all(passages.map(async (one) => (one.text ? { ...one, text: await item("texts", Number(one.text)) } : one)));

// An item is a pair and, if that is the first of its question, the question.
async function itemsOf(task, place) {
  const numbers = (await block(`owners-${task}`)).flatMap((owner, at) => (owner === place ? [at] : []));
  return Promise.all(numbers.map((at) => item(`pairs-${task}`, at)));
}

async function pairsOf(task, place) {
  const whole = async ([pair]) => ({
    ...pair,
    chunks: await withTexts(pair.chunks),
    missed: await withTexts(pair.missed),
  });
  return Promise.all((await itemsOf(task, place)).map(whole));
}

// What GetQuestion gives.
async function getQuestion(candidate, id) {
  const { rows, places } = await listOf(candidate);
  const at = rows.findIndex((row) => row.id === id);
  if (at < 0) throw new Error(t("This report has no such question."));
  let question;
  for (let task = 0; !question; task++) question = (await itemsOf(task, places[at]))[0]?.[1];
  const quotes = await Promise.all((question.quotes ?? []).map((text) => item("texts", Number(text))));
  const [pairs, baseline_pairs] = await Promise.all(tasksOf(candidate).map((task) => pairsOf(task, places[at])));
  return { question: { id, text: rows[at].text, ...question, quotes }, pairs, baseline_pairs };
}

const reported = overview.tasks.map(({ evaluation }) => evaluation.task);
const report = new Results({ questions: listQuestions, question: getQuestion }, reported, new AbortController().signal);
document.body.append(el("header", el("span.brand", "Ragmeter"), el("nav", languageButton())), el("main", report.node));
report.showOverview(overview);
report.update().catch((error) => report.node.prepend(problem(error)));
