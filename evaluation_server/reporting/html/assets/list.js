// The list of questions with its controls. It shows what the address says, and nothing else.

import { address, change, link, searchBox } from "./address.js";
import { button, el, fill, joined, own, problem, runHeading, setOptions } from "./dom.js";
import { SLIPS, STAGES, metricWords, number, score, signed, stageLabel, t } from "./words.js";

const FILTERS = ["search", "outcome", "stage", "baseline_stage", "slip", "slice"];
const PAGE_SIZES = [50, 200, 1000];
const FRESH = { offset: "", question: "" };

// The request for the page of questions that the address names.
export function queryOf(state) {
  const whole = (text) => Math.min(Math.max(parseInt(text, 10) || 0, 0), 1e9);
  return {
    ...Object.fromEntries([...FILTERS, "order_by"].map((name) => [name, state[name] ?? ""])),
    descending: Boolean(state.descending),
    candidate: whole(state.candidate),
    offset: whole(state.offset),
    page_size: PAGE_SIZES.find((size) => size === whole(state.page_size)) ?? PAGE_SIZES[0],
  };
}

export class QuestionList {
  // `names` are those of all runs. `noteOf` may add a note to a question's row.
  constructor(names, noteOf) {
    Object.assign(this, { names, noteOf, slices: [], hasRepeats: false, comparing: names.length > 1 });
    const select = (name, label, also) =>
      el("select", {
        name,
        "aria-label": label,
        onchange: (event) => change({ [name]: event.target.value, ...FRESH, ...also }),
      });
    this.controls = {
      search: searchBox(t("Search questions and answers"), FRESH),
      candidate: select("candidate", t("Candidate"), { slice: "" }),
      outcome: select("outcome", t("Outcome")),
      stage: select("stage", t("Stage")),
      baseline_stage: select("baseline_stage", t("Stage in the baseline")),
      slip: select("slip", t("What slipped")),
      slice: select("slice", t("Slice")),
    };
    const cleared = Object.fromEntries([...FILTERS, "order_by", "descending"].map((name) => [name, ""]));
    this.clear = button(t("Clear"), () => change({ ...cleared, ...FRESH }), { id: "clear" });
    [this.title, this.count, this.chosen] = [
      el("h2"),
      el("p.hint", { id: "count", "aria-live": "polite" }),
      el("p.hint.printed"),
    ];
    [this.body, this.pager] = [el("div.scroll"), el("div.controls.pager")];
    const controls = el("div.controls", Object.values(this.controls), this.clear);
    this.node = el(
      "section",
      { id: "questions" },
      this.title,
      controls,
      this.chosen,
      this.count,
      this.body,
      this.pager,
    );
  }

  runsOf({ candidate }) {
    return this.comparing ? [this.names[candidate + 1] ?? "", this.names[0]] : this.names;
  }

  showControls(query) {
    const [run, baseline] = this.runsOf(query);
    const stages = (label) => Object.entries(STAGES).map(([stage, [words]]) => [stage, label(words)]);
    const changes = [
      ["worse", t("Got worse")],
      ["better", t("Got better")],
      ["changed", t("Got worse or better")],
    ];
    const options = {
      candidate: this.names.slice(1).map((name, at) => [String(at || ""), name]),
      outcome: [
        ["", t("Any outcome")],
        ...(this.comparing ? changes : []),
        ["failed", t("Failed at a stage")],
        ...(this.hasRepeats ? [["unstable", t("Changes between repeats")]] : []),
      ],
      stage: [["", t("Any stage")], ...stages((words) => words)],
      baseline_stage: this.comparing
        ? [["", t("Any stage in the baseline")], ...stages((words) => t("Baseline: {stage}", { stage: words }))]
        : [],
      slip: this.comparing ? [["", t("Whatever slipped")], ...Object.entries(SLIPS)] : [],
      slice: [["", t("Any slice")], ...(this.slices[query.candidate] ?? []).map((name) => [name, name])],
    };
    const said = [query.search && `“${query.search}”`];
    for (const [name, choices] of Object.entries(options)) {
      const select = this.controls[name];
      setOptions(select, choices, String(query[name] || ""));
      select.hidden = select.options.length < 2;
      if (name !== "candidate" && query[name]) said.push(select.selectedOptions[0].text);
    }
    this.controls.search.show(query.search);
    this.clear.hidden = !said.some(Boolean) && !query.order_by;
    fill(this.chosen, t("Filters: "), said.some(Boolean) ? joined(said) : t("none"));
    fill(
      this.title,
      t("Questions"),
      this.comparing && [": ", own(t("{candidate} against {baseline}", { candidate: run, baseline }))],
    );
  }

  showProblem(error) {
    fill(this.body, problem(error));
    fill(this.count);
    fill(this.pager);
  }

  showPage(query, { rows = [], matching, total, lead_metrics = [], pairs_at_stage, isGlance }) {
    const counts = { first: query.offset + 1, last: query.offset + rows.length, n: matching, total };
    const parts = [
      matching === total ? t("{n} question{s}", counts) : t("{n} of {total} questions", counts),
      pairs_at_stage > matching && t("{n} repeats at this stage", { n: pairs_at_stage }),
      isGlance ? t("in the dataset’s order, while they are being ranked") : !query.order_by && t("worst first"),
      rows.length > 0 && rows.length < matching && t("only {first} to {last} are shown", counts),
    ];
    fill(this.count, joined(parts));
    const columns = this.columnsOf(query, lead_metrics);
    const focused = this.body.contains(document.activeElement) && document.activeElement.dataset.order;
    const head = el(
      "thead",
      el(
        "tr",
        columns.map((column) => sortHeading(column, query)),
      ),
    );
    fill(
      this.body,
      el(
        "table",
        { id: "table" },
        head,
        el(
          "tbody",
          rows.map((row) => this.rowView(row, columns)),
        ),
      ),
    );
    [...head.querySelectorAll("button")].find((one) => one.dataset.order === focused)?.focus();
    const turn = (label, offset, disabled) =>
      button(label, () => (change({ offset: Math.max(offset, 0) }), this.node.scrollIntoView()), { disabled });
    const sizes = el("select", {
      "aria-label": t("Questions on a page"),
      onchange: () => change({ page_size: sizes.value, ...FRESH }),
    });
    setOptions(
      sizes,
      PAGE_SIZES.map((n) => [String(n), t("{n} on a page", { n })]),
      String(query.page_size),
    );
    const isPaged = matching > PAGE_SIZES[0] || query.offset > 0;
    fill(
      this.pager,
      isPaged && [
        turn(t("Previous"), query.offset - query.page_size, !query.offset),
        turn(t("Next"), query.offset + query.page_size, query.offset + rows.length >= matching),
        sizes,
      ],
    );
  }

  columnsOf(query, leads) {
    const [run, baseline] = this.runsOf(query);
    const named = (name) => this.comparing && runHeading(name);
    const scores = leads.flatMap((name) => [
      {
        order: name,
        kind: `number.${this.comparing ? "wide" : ""}`,
        title: [metricWords(name), named(run)],
        cell: (row) => scoreCell(row.scores?.[name], score),
      },
      this.comparing && {
        order: `change:${name}`,
        kind: "number",
        title: [el("span.wide", t("Change")), el("span.phone", `Δ ${metricWords(name)}`)],
        cell: (row) => changeCell(row.changes?.[name]),
      },
    ]);
    const slip = (row) => row.slip && el("small", t("worse: {slip}", { slip: SLIPS[row.slip] }));
    return [
      { order: "question", kind: "", title: t("Question"), cell: (row) => this.opener(row) },
      this.comparing && {
        kind: "wider.staged",
        title: [t("Stage"), named(baseline)],
        cell: (row) => stagesCell(row.baseline_stages),
      },
      {
        order: "stage",
        kind: "staged",
        title: [t("Stage"), named(run)],
        cell: (row) => [stagesCell(row.stages), slip(row)],
      },
      ...scores,
    ].filter(Boolean);
  }

  opener({ id, text }) {
    const href = link({ ...address().state, question: id });
    return el(
      "a.ink",
      { href, "data-id": id },
      own(text || id),
      el("small", joined([text && own(id), this.noteOf(id)])),
    );
  }

  rowView(row, columns) {
    const open = (event) => event.target.closest("a") || change({ question: row.id });
    return el(
      "tr.question",
      { onclick: open },
      columns.map(({ kind, cell }) => el(`td.${kind}`, cell(row))),
    );
  }
}

// A click sorts upwards, a second one downwards, and a third puts the worst first again.
function sortHeading({ order, kind, title }, query) {
  if (!order) return el(`th.${kind}`, title);
  const isSorted = query.order_by === order;
  const next = !isSorted
    ? { order_by: order, descending: "" }
    : query.descending
      ? { order_by: "", descending: "" }
      : { descending: 1 };
  const direction = isSorted && (query.descending ? "descending" : "ascending");
  return el(
    `th.${kind}`,
    { "aria-sort": direction },
    button(title, () => change({ ...next, ...FRESH }), { "data-order": order }),
  );
}

const scoreCell = (value, format) => (value === undefined ? el("span.muted", "–") : format(value));

const changeCell = (value) =>
  scoreCell(value, () => el(value ? `span.toned.${value > 0 ? "good" : "bad"}` : "span.muted", signed(value)));

function stagesCell(stages = []) {
  const times = (stage) => (stages.length > 1 ? ` ×${number(stages.filter((one) => one === stage).length)}` : "");
  return stages.length
    ? [...new Set(stages)].map((stage) => el("div", stageLabel(stage, times(stage))))
    : el("span.muted", "–");
}
