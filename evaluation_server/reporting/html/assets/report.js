"use strict";

const PAGE = 50;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const comparing = data.runs.length > 1;
const leads = data.leads.map((name) => data.metrics.indexOf(name)).filter((at) => at >= 0);
const slices = new Map(data.slices.map(([name, places]) => [name, new Set(places)]));
const regressions = data.regressions.map((list) => new Map(list.map(([id, stage], order) => [id, { stage, order }])));
const segmenter = new Intl.Segmenter("zh", { granularity: "word" });
const fold = (text) => text.normalize("NFKC").toLowerCase();
const [head, body] = byId("table").children;

const filters = ["run", "outcome", "slip", "stage", "slice"];

let sorting = null;
let matches = [];
let shown = 0;

// Strings become text nodes, so nothing from the data is ever parsed as markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.flat().filter((child) => child || child === ""));
  return node;
}

function isolated(text, language) {
  const node = element("bdi", "", text);
  if (["zh", "ja", "ko"].includes(language)) node.lang = language;
  return node;
}

const stageLabel = (stage) => (stage ? element("span", `stage ${stage}`, data.stages[stage]) : "missing");

// A question as the table shows it for the chosen task.
function rowOf(question, place, run) {
  const result = question.results[run];
  const regression = comparing ? regressions[run - 1].get(question.id) : undefined;
  const scores = leads.map((at) => result?.scores[at] ?? null);
  const changes = leads.map((at, column) => {
    const before = comparing ? (question.results[0]?.scores[at] ?? null) : null;
    return before === null || scores[column] === null ? null : scores[column] - before;
  });
  const recovered = question.results[0]?.stage === "backend_error" && result && result.stage !== "backend_error";
  const outcome = regression ? "worse" : recovered || changes.some((change) => change > 0) ? "better" : "";
  const known = scores.filter((score) => score !== null);
  const mean = result?.stage === "backend_error" ? -1 : known.length ? known.reduce((a, b) => a + b) / known.length : 2;
  const order = comparing ? (regression?.order ?? data.questions.length + place) : mean;
  return { question, place, run, scores, changes, outcome, order, stage: result?.stage, slip: regression?.stage };
}

function searchable(question) {
  const answers = question.results.map((result) => result?.answer ?? "");
  return (question.searchable ??= fold([question.id, question.text, ...question.references, ...answers].join("\n")));
}

const collator = new Intl.Collator(undefined, { numeric: true });
const stageOrder = Object.keys(data.stages);
const columns = [
  { title: "Question", key: (row) => row.question.text || row.question.id, compare: collator.compare },
  { title: "Stage", key: (row) => (row.stage ? stageOrder.indexOf(row.stage) : null) },
  ...leads.flatMap((at, column) => [
    { title: data.metrics[at], key: (row) => row.scores[column], style: comparing ? "number wide" : "number" },
    ...(comparing ? [{ title: `Δ ${data.metrics[at]}`, key: (row) => row.changes[column], style: "number", change: true }] : []),
  ]),
];

function inOrder(a, b) {
  if (!sorting) return a.order - b.order;
  const [x, y] = [sorting.column.key(a), sorting.column.key(b)];
  if (x === null || y === null) return (x === null) - (y === null);
  return sorting.direction * (sorting.column.compare ? sorting.column.compare(x, y) : x - y);
}

function refresh() {
  const [run, outcome, slip, stage, slice] = filters.map((id) => byId(id).value);
  const terms = fold(byId("search").value).split(/\s+/).filter(Boolean);
  matches = data.questions
    .map((question, place) => rowOf(question, place, Number(run)))
    .filter((row) => (!outcome || row.outcome === outcome) && (!stage || row.stage === stage))
    .filter((row) => !slip || row.slip === slip)
    .filter((row) => !slices.has(slice) || slices.get(slice).has(row.place))
    .filter((row) => terms.every((term) => searchable(row.question).includes(term)))
    .sort(inOrder);
  const [found, total] = [matches.length, data.questions.length].map((count) => count.toLocaleString("en"));
  byId("count").textContent = `${found} of ${total} questions${sorting ? "" : ", worst first"}. Select one to open it.`;
  body.replaceChildren();
  shown = 0;
  showMore();
}

function showMore() {
  body.append(...matches.slice(shown, (shown += PAGE)).map(tableRow));
  byId("more").hidden = shown >= matches.length;
}

function scoreCell(column, value) {
  if (value === null) return element("td", `${column.style} muted`, "–");
  if (!column.change) return element("td", column.style, value.toFixed(3));
  if (value === 0) return element("td", `${column.style} muted`, "0");
  return element("td", `${column.style} toned ${value > 0 ? "good" : "bad"}`, (value > 0 ? "+" : "") + value.toFixed(3));
}

function tableRow(row) {
  const { id, text, language } = row.question;
  const opener = element("button", "", isolated(text || id, language), text ? element("small", "", id) : null);
  opener.setAttribute("aria-expanded", false);
  const scores = columns.slice(2).map((column) => scoreCell(column, column.key(row)));
  const slipped = row.slip ? element("small", "", `worse: ${data.slips[row.slip]}`) : null;
  const node = element("tr", "question", element("td", "", opener), element("td", "", stageLabel(row.stage), slipped), scores);
  node.addEventListener("click", () => {
    const open = opener.getAttribute("aria-expanded") === "true";
    opener.setAttribute("aria-expanded", !open);
    if (open) node.nextSibling.remove();
    else node.after(details(row));
  });
  return node;
}

function details({ question, run, stage }) {
  const references = question.references.map((text) => element("p", "prose", isolated(text, question.language)));
  const sides = comparing ? [side(question, 0, question.results[0]?.stage), side(question, run, stage)] : [side(question, 0, stage)];
  const cell = element("td", "", titled("Reference", references), element("div", "sides", sides));
  cell.colSpan = columns.length;
  return element("tr", "details", cell);
}

const titled = (title, nodes) => (nodes.length ? [element("h4", "", title), ...nodes] : []);

function side(question, run, stage) {
  const result = question.results[run];
  const title = element("h3", "", isolated(data.runs[run]), stageLabel(stage));
  if (!result) return element("div", "", title);
  const scores = data.metrics.flatMap((name, at) =>
    result.scores[at] === null ? [] : [element("span", "", element("span", "muted", `${name} `), result.scores[at].toFixed(3))],
  );
  const answer = result.answer === undefined ? [] : [element("p", "prose answer", marked(result.answer, question))];
  return element(
    "div", "", title,
    titled("Error", (result.errors ?? []).map((error) => element("p", "prose toned bad", error))),
    titled(question.references.length ? "Answer, with the reference’s words marked" : "Answer", answer),
    titled("What the judge found", result.verdicts ? [element("ul", "", result.verdicts.map(finding))] : []),
    titled("Passages", result.passages ? ranking(question, result) : []),
    titled("Scores", scores.length ? [element("p", "scores", scores)] : []),
  );
}

function marked(answer, question) {
  if (!answer) return element("span", "muted", "empty");
  const words = question.references.flatMap((text) => [...segmenter.segment(text)]).filter((part) => part.isWordLike);
  const wanted = new Set(words.map((part) => fold(part.segment)));
  const node = isolated("", question.language);
  for (const { segment } of segmenter.segment(answer)) {
    node.append(wanted.has(fold(segment)) ? element("mark", "", segment) : segment);
  }
  return node;
}

function finding([metric, value, claim, reason]) {
  const label = element("b", "toned", `${metric} ${Number(value.toFixed(2))} `);
  return element("li", value >= 0.5 ? "good" : "bad", label, isolated(claim), element("small", "", reason));
}

function ranking(question, result) {
  const items = result.passages.map(([id, text], at) => {
    const relevant = result.covering ? result.covering.includes(at + 1) : question.relevant.includes(id);
    const mark = relevant ? ` ✓ ${result.covering ? "has quoted text" : "relevant"}` : "";
    const name = id === null && !mark ? null : element("b", relevant ? "toned" : "", `${id === "" ? "unmatched" : id ?? ""}${mark} `);
    const line = element("summary", "", name, isolated(data.texts[text] ?? "", question.language));
    return element("li", relevant ? "good" : "", element("details", "", line));
  });
  const listed = new Set(result.passages.map(([id]) => id));
  const searched = new Map(result.searchRanks);
  const absent = result.covering ? [] : question.relevant.filter((id) => !listed.has(id));
  const named = absent.slice(0, 10).map((id) => (searched.has(id) ? `${id} (rank ${searched.get(id)} before reranking)` : id));
  const notes = [
    items.length ? "" : "None was returned.",
    result.unlisted ? `${result.unlisted} more follow.${result.rank ? ` The first relevant one is at rank ${result.rank}.` : ""}` : "",
    absent.length ? `Relevant, but not listed here: ${named.join(", ")}${absent.length > named.length ? ", …" : "."}` : "",
    ...question.quotes.map((quote) => `Quote: ${quote}`),
  ];
  return [element("ol", "", items), ...notes.filter(Boolean).map((note) => element("small", "", note))];
}

function heading(column) {
  const cell = element("th", column.style, element("button", "", column.title));
  cell.addEventListener("click", () => {
    sorting = { column, direction: sorting?.column === column ? -sorting.direction : 1 };
    head.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    cell.setAttribute("aria-sort", sorting.direction > 0 ? "ascending" : "descending");
    refresh();
  });
  return cell;
}

head.append(element("tr", "", columns.map(heading)));
document.querySelector(".controls").addEventListener("input", refresh);
byId("more").addEventListener("click", showMore);
for (const link of document.querySelectorAll("[data-run]")) {
  link.addEventListener("click", () => {
    for (const id of ["search", ...filters]) byId(id).value = link.dataset[id] ?? "";
    refresh();
  });
}
refresh();
