// One question: its ground truth, and what each run retrieved and answered.

import { button, el, fill, own } from "./dom.js";
import { markEvidence, markWords } from "./marks.js";
import { metricWords, score, stageLabel, t } from "./words.js";

const LONG_CHUNK = 240;
const ROLES = { user: t("User"), assistant: t("Assistant"), system: t("System") };

const headed = (title, nodes) => nodes.flat().some(Boolean) && [el("h4", title), nodes];

export const withDefaults = (question) => ({
  text: "",
  references: [],
  quotes: [],
  relevant: {},
  tags: {},
  history: [],
  ...question,
});

// `names` are those of the task or the candidate, and of its baseline. `tools` are a review's buttons, if any.
export function questionView(detail, names, leads, tools) {
  const question = withDefaults(tools?.corrected ?? detail.question);
  const sides = [detail.pairs, detail.baseline_pairs].slice(0, names.length).map((pairs = []) => pairs);
  // A passage that one run missed may be among the other's chunks, where no corpus is stored.
  const chunks = sides
    .flat()
    .flatMap((pair) => pair.chunks ?? [])
    .filter((chunk) => chunk.text);
  const textOf = (id) => chunks.find((chunk) => chunk.passage_ids?.includes(id))?.text;
  const shared = { question, scored: withDefaults(detail.question), leads, tools, textOf };
  const turns = question.history.map(({ role, content = "" }) =>
    el("p.prose.turn", el("b", ROLES[role]), own(content)),
  );
  const references = question.references.map((text, at) =>
    el("div.truth", el("p.prose", own(text)), tools?.forReference(text, at)),
  );
  const quotes = question.quotes.map((text) => el("div.truth", el("p.prose.quote", own(text)), tools?.forQuote(text)));
  const labels = [question.id, ...Object.entries(question.tags).map((tag) => tag.join("="))];
  return [
    headed(t("Earlier in the conversation"), turns),
    el("h2.prose", { id: "asked" }, own(question.text || question.id)),
    el(
      "p.hint",
      labels.map((label) => el("span.tag", own(label))),
    ),
    question.answerable === false && el("p.notice", t("This question has no answer: the system should decline it.")),
    headed(t("Reference"), references),
    headed(t("Evidence that should be retrieved"), quotes),
    tools?.forQuestion(),
    el("div.sides", sides.map((pairs, at) => sideView(names[at], pairs, { ...shared, isBaseline: at > 0 })).reverse()),
  ];
}

function sideView(name, pairs, context) {
  const body = el("div");
  const tabs = pairs.map((pair, at) =>
    button(stageLabel(pair.stage, ` · ${at + 1}`), () => choose(at), { class: "repeat" }),
  );
  const choose = (chosen) => {
    tabs.forEach((tab, at) => tab.setAttribute("aria-pressed", at === chosen));
    fill(body, pairView(pairs[chosen], context));
  };
  // Of several repeats, one that failed comes first.
  if (pairs.length)
    choose(
      Math.max(
        pairs.findIndex((pair) => !["ok", "not_judged"].includes(pair.stage)),
        0,
      ),
    );
  const state =
    pairs.length === 1 ? stageLabel(pairs[0].stage) : pairs.length === 0 && el("span.muted", t("no result"));
  return el(
    "div.side",
    el("h3", own(name), state),
    pairs.length > 1 && headed(t("Repeats"), [el("p.repeats", tabs)]),
    body,
  );
}

function pairView(pair, context) {
  const { question, leads, tools, isBaseline } = context;
  const hasAnswer = typeof pair.answer === "string";
  const answer =
    hasAnswer &&
    el("p.prose.answer", pair.answer ? markWords(pair.answer, question.references) : el("span.muted", t("empty")));
  const scores = Object.entries(pair.scores ?? {}).sort(
    ([a], [b]) => leads.includes(b) - leads.includes(a) || a.localeCompare(b),
  );
  const figure = ([name, value]) =>
    el(
      "span",
      { title: metricWords(name) },
      el("span.muted", `${leads.includes(name) ? metricWords(name) : name} `),
      score(value),
    );
  return [
    headed(
      t("Error"),
      (pair.errors ?? []).map((error) => el("p.prose.toned.bad", error)),
    ),
    headed(pair.declined ? t("Answer: a refusal") : t("Answer"), [
      answer,
      pair.answer ? tools?.forAnswer(pair.answer, isBaseline) : null,
    ]),
    headed(t("What the judge found"), [pair.verdicts && el("ul", pair.verdicts.map(findingView))]),
    headed(t("Missed"), missedViews(pair, context)),
    headed(t("Retrieved"), pair.has_list ? chunkViews(pair, context) : []),
    headed(t("Scores"), [scores.length > 0 && el("p.scores", scores.map(figure))]),
  ];
}

function findingView({ metric, value = 0, claim = "", reason = "" }) {
  const label = el("b.toned", `${metricWords(metric)} ${Number(value.toFixed(2))} `);
  return el(`li.${value >= 0.5 ? "good" : "bad"}`, label, own(claim), el("small", reason));
}

// A text that holds a mark is shown whole, so that the evidence is never folded away.
function passageText(text, { question }, isRelevant) {
  const node = el("p.prose.text", markEvidence(text, [...question.references, ...(isRelevant ? question.quotes : [])]));
  if (isRelevant || text.length < LONG_CHUNK || node.querySelector("mark")) return node;
  node.classList.add("folded");
  const unfold = button(t("Show all"), () => (node.classList.remove("folded"), unfold.remove()), { class: "quiet" });
  return [node, unfold];
}

function missedViews(pair, context) {
  const passages = (pair.missed ?? []).map(({ id, text = context.textOf(id), search_rank }) =>
    el(
      "div.chunk.missed.bad",
      el(
        "p.label",
        el("b.toned", own(id)),
        search_rank > 0 && t("rank {n} before reranking", { n: search_rank }),
        context.tools?.forMissed(id),
      ),
      text ? passageText(text, context, true) : el("small", t("No stored corpus has its text.")),
    ),
  );
  const quotes = context.scored.quotes
    .filter((_, at) => pair.quote_ranks?.[at] === 0)
    .map((quote) => el("div.chunk.missed.bad", el("p.prose.text", own(quote))));
  return [...passages, ...quotes, pair.more_missed > 0 && el("small", t("{n} more", { n: pair.more_missed }))];
}

function chunkViews({ chunks = [], unlisted }, context) {
  const views = chunks.map((chunk, at) => {
    const ids = chunk.passage_ids ?? [];
    const name = ids.length ? own(ids.join(", ")) : !chunk.text && el("span.muted", t("no known passage"));
    const text = el("div", chunk.text ? passageText(chunk.text, context, chunk.relevant) : null);
    const mark = chunk.relevant && el("b.toned", `✓ ${t("evidence")}`);
    return [
      // Several chunks of one passage take one rank, so the ids that follow the texts count on their own.
      chunk.rank <= chunks[at - 1]?.rank && !chunk.text && chunks[at - 1].text
        ? el("small", t("Further passages, by rank:"))
        : null,
      el(
        `div.chunk.${chunk.relevant ? "good" : ""}`,
        el(
          "p.label",
          el("span.rank", chunk.rank),
          name,
          mark,
          context.tools?.forChunk(chunk, text, context.isBaseline ? -1 : at),
        ),
        text,
      ),
    ];
  });
  return [
    views,
    views.length === 0 && el("small", t("Nothing was returned.")),
    unlisted > 0 && el("small", t("{n} more", { n: unlisted })),
  ];
}
