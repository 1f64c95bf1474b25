// The list of runs, with its filters, its live progress and the trend.

import { address, change, link, searchBox, visit } from "./address.js";
import { evaluationService, pause } from "./api.js";
import { button, el, fill, joined, own, problem, refill, setOptions, table } from "./dom.js";
import { folded } from "./marks.js";
import { action, isUnderWay, progressView, stopOrResume } from "./progress.js";
import { resultsPath, startOf, trendView } from "./trend.js";
import { STATES, datasetLabel, flatScores, metricWords, moment, score, shortCommit, stateOf, t } from "./words.js";

const RUNS_PER_PAGE = 100;
const RUNS_PER_POLL = 10;
const datasetsSeen = new Set();

export class Runs {
  constructor(signal) {
    Object.assign(this, { signal, byId: new Map(), rows: new Map() });
    const select = (name, label) =>
      el("select", { name, "aria-label": label, onchange: (event) => change({ [name]: event.target.value }) });
    [this.search, this.dataset] = [searchBox(t("Search by name, tag or commit")), select("dataset", t("Dataset"))];
    [this.tag, this.state] = [select("tag", t("Tag")), select("state", t("State"))];
    this.compare = button(t("Compare"), () => this.openComparison(), { id: "compare", class: "primary" });
    [this.errors, this.offline, this.trend, this.note] = [
      el("div"),
      el("div"),
      el("section", { id: "trend" }),
      el("p.hint"),
    ];
    this.older = action(t("Load older runs"), this.errors, () => this.load(this.nextPage));
    const head = [
      el("th"),
      el("th", t("Run")),
      el("th.wide", t("Dataset")),
      el("th", t("State")),
      el("th", t("Lead metrics")),
      el("th.wide", t("Started")),
      el("th"),
    ];
    this.table = table("runs", head, []);
    const controls = el("div.controls", this.search, this.dataset, this.tag, this.state, this.compare);
    this.node = el(
      "div",
      el("h1", t("Runs")),
      controls,
      this.offline,
      this.errors,
      this.trend,
      el("section", this.note, this.table, el("div.controls", this.older)),
    );
    document.title = `${t("Runs")} · Ragmeter`;
    addEventListener("hashchange", () => signal.aborted || this.update(), { signal });
  }

  async start() {
    await this.update();
    for (let idle = 0; !this.signal.aborted; idle++) {
      await pause(1);
      const isBusy = this.runs.some(({ task }) => isUnderWay(task));
      if (!this.signal.aborted && !document.hidden && (isBusy || idle % 3 === 2)) await this.poll();
    }
  }

  get runs() {
    return [...this.byId.values()].sort((a, b) => Date.parse(b.task.created_at) - Date.parse(a.task.created_at));
  }

  async update() {
    const { dataset = "", tag } = address().state;
    const filter = { dataset, tags: tag ? [tag] : [] };
    if (JSON.stringify(filter) === JSON.stringify(this.filter)) return this.draw();
    Object.assign(this, { filter, byId: new Map(), isLoaded: false });
    await this.poll();
  }

  async load(page_token = "", page_size = RUNS_PER_PAGE) {
    const { filter } = this;
    const page = await evaluationService("ListEvaluations", { ...filter, page_size, page_token });
    const found = page.evaluations ?? [];
    if (filter !== this.filter) return [];
    // A poll that finds only new runs has left a gap.
    if (page_size === RUNS_PER_POLL && page.next_page_token && !this.byId.has(found.at(-1).task.id)) return this.load();
    if (page_size === RUNS_PER_PAGE) Object.assign(this, { nextPage: page.next_page_token, isLoaded: true });
    for (const run of found) this.byId.set(run.task.id, run);
    this.draw();
    return found.map(({ task }) => task.id);
  }

  async refresh(id) {
    try {
      const run = await evaluationService("EvaluationResult", { task_id: id });
      if (this.byId.has(id)) this.byId.set(id, run);
    } catch (error) {
      if (error.code !== "not_found") throw error;
      this.byId.delete(id);
    }
    this.draw();
  }

  async poll() {
    try {
      const fresh = await this.load("", this.isLoaded ? RUNS_PER_POLL : RUNS_PER_PAGE);
      const others = this.runs.filter(({ task }) => !task.finished_at && !fresh.includes(task.id));
      await Promise.all(others.map(({ task }) => this.refresh(task.id)));
      fill(this.offline);
    } catch (error) {
      fill(this.offline, problem(error));
    }
  }

  get picked() {
    return (address().state.picked ?? "").split(",").filter(Boolean);
  }

  // The older run is the baseline.
  openComparison() {
    const age = (id) =>
      this.byId.has(id)
        ? [startOf(this.byId.get(id), this.byId), Date.parse(this.byId.get(id).task.created_at)]
        : [0, 0];
    visit(link({}, resultsPath(this.picked.sort((a, b) => age(a)[0] - age(b)[0] || age(a)[1] - age(b)[1]))));
  }

  draw() {
    const { search = "", dataset = "", tag = "", state = "" } = address().state;
    const { runs } = this;
    for (const run of runs) datasetsSeen.add(datasetLabel(run));
    const choices = (any, values) => [["", any], ...[...new Set(values)].sort().map((value) => [value, value])];
    setOptions(this.dataset, choices(t("Any dataset"), datasetsSeen), dataset);
    setOptions(
      this.tag,
      choices(
        t("Any tag"),
        runs.flatMap(({ task }) => task.tags ?? []),
      ),
      tag,
    );
    setOptions(this.state, [["", t("Any state")], ...Object.entries(STATES)], state);
    this.search.show(search);
    const terms = folded(search).split(/\s+/);
    const textOf = ({ id, name, tags, commit, backend }) => folded([id, name, tags, commit, backend].join(" "));
    const shown = runs.filter(
      ({ task }) => (!state || stateOf(task) === state) && terms.every((term) => textOf(task).includes(term)),
    );
    const rows = shown.map((run) => this.rowOf(run));
    refill(
      this.table.querySelector("tbody"),
      shown.map(({ task }) => task.id),
      () => rows,
    );
    this.table.hidden = !shown.length;
    this.older.hidden = !this.nextPage;
    this.compare.disabled = this.picked.length < 2;
    const isEmpty = !runs.length && !dataset && !tag;
    fill(
      this.note,
      isEmpty
        ? [t("There are no runs yet. Start one in a terminal: "), el("code", "ragmeter run")]
        : joined([
            t("{n} run{s}", { n: shown.length }),
            this.nextPage && t("among the newest {n}", { n: runs.length }),
            this.picked.length ? t("{n} picked", { n: this.picked.length }) : t("pick two to compare them"),
          ]),
    );
    const trended = dataset || (shown[0] && datasetLabel(shown[0]));
    const points = shown.filter((run) => dataset || datasetLabel(run) === trended);
    refill(
      this.trend,
      points.map(({ task }) => [task.id, task.finished_at]),
      () => trendView(trended, points, this.byId),
    );
  }

  rowOf(run) {
    const { task, summary } = run;
    if (!this.rows.has(task.id)) this.rows.set(task.id, this.newRow(run));
    const row = this.rows.get(task.id);
    const means = flatScores(run.metric);
    const lead = (name) =>
      el("div.lead", { title: name }, el("b", score(means[name])), el("span.muted", metricWords(name)));
    row.querySelector("input").checked = this.picked.includes(task.id);
    refill(row.cells[3], task, () => progressView(task));
    refill(row.cells[4], means, () => (summary.lead_metrics ?? []).map(lead));
    refill(row.cells[6], stateOf(task), () => stopOrResume(task, this.errors, () => this.refresh(task.id)));
    return row;
  }

  newRow(run) {
    const { id, name, tags = [], commit, kind, created_at } = run.task;
    const pick = ({ target }) =>
      change({ picked: [...this.picked.filter((one) => one !== id), ...(target.checked ? [id] : [])].join(",") }, true);
    const kinds = { score: t("recorded outputs"), rescore: t("rescored"), import: t("imported") };
    return el(
      "tr.run",
      { "data-id": id },
      el("td", el("input", { type: "checkbox", "aria-label": t("Pick {run}", { run: name || id }), onchange: pick })),
      el(
        "td",
        el("a", { href: link({}, resultsPath([id])) }, own(name || id)),
        el("small", joined([name && id, kinds[kind], commit && own(shortCommit(commit))])),
        tags.map((tag) => el("a.tag", { href: link({ tag }) }, own(tag))),
      ),
      el("td.wide", el("a.ink", { href: link({ dataset: datasetLabel(run) }) }, own(datasetLabel(run)))),
      el("td"),
      el("td"),
      el("td.wide.muted", moment(created_at)),
      el("td.number"),
    );
  }
}
