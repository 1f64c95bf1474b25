// The page of one run, or of a baseline and its candidates. Its source is the server or a report's own data.

import { address, change } from "./address.js";
import { button, el, fill, problem } from "./dom.js";
import { figuresOf } from "./figures.js";
import { QuestionList, queryOf } from "./list.js";
import { questionView } from "./question.js";
import { runNames, t } from "./words.js";

const STEPS = { j: 1, ArrowRight: 1, k: -1, ArrowLeft: -1 };

export const keyed = (label, key) => [label, key ? el("kbd", key) : null];

export class Results {
  // `source` has questions(query) and question(candidate, id). `signal` ends the page. `review` is optional.
  constructor(source, tasks, signal, review) {
    Object.assign(this, { source, review, moves: Promise.resolve() });
    this.list = new QuestionList(runNames(tasks), (id) => review?.noteOf(id));
    this.list.hasRepeats = tasks.some((task) => task.repeats > 1);
    [this.figures, this.place, this.detail] = [el("div", { id: "figures" }), el("span.muted"), el("div.details")];
    const close = () => change({ question: "" });
    const bar = el(
      "div.bar",
      button(keyed(t("Previous"), "k"), () => this.move(-1)),
      button(keyed(t("Next"), "j"), () => this.move(1)),
      this.place,
      button(keyed(t("Close"), "Esc"), close, { class: "last" }),
    );
    this.dialog = el("dialog", { "aria-labelledby": "asked", tabindex: -1 }, bar, this.detail);
    this.dialog.addEventListener("close", () => this.dialog.open || signal.aborted || close());
    this.dialog.addEventListener("mousedown", (event) => event.target === this.dialog && event.offsetX < 0 && close());
    this.figures.addEventListener(
      "click",
      (event) => event.target.closest("[data-questions]") && this.list.node.scrollIntoView(),
    );
    this.list.clear.after(button(keyed(t("Go through them"), "j"), () => this.move(1)));
    this.node = el("div.results", el("div.behind", this.figures, this.list.node), this.dialog);
    addEventListener("hashchange", () => signal.aborted || this.update(), { signal });
    addEventListener("keydown", (event) => this.press(event), { signal });
  }

  showOverview(overview) {
    fill(this.figures, figuresOf(overview));
    this.list.slices = overview.tasks.slice(overview.tasks.length > 1 ? 1 : 0).map((task) => task.slices);
    this.list.showControls(queryOf(address().state));
    // A link to some questions opens at them.
    if (!this.hasFigures && Object.keys(address().state).length) this.list.node.scrollIntoView();
    this.hasFigures = true;
  }

  // Brings the list and the open question in line with the address. With `anew`, it reads the list again.
  async update(anew = false) {
    const { state } = address();
    const query = queryOf(state);
    this.list.showControls(query);
    const listKey = JSON.stringify(query);
    if (anew || listKey !== this.listKey) {
      this.listKey = listKey;
      this.page = this.loadPage(query, listKey);
    }
    const questionKey = JSON.stringify([query.candidate, state.question]);
    // A question that is open stays as it is, since a reference may be half typed.
    if (questionKey !== this.questionKey) {
      this.questionKey = questionKey;
      await (state.question ? this.open(query, state.question, questionKey) : this.close());
    }
    await this.page;
  }

  async loadPage(query, key) {
    this.list.node.setAttribute("aria-busy", true);
    const page = await this.source.questions(query).catch((error) => ({ error }));
    if (key === this.listKey) {
      this.list.node.removeAttribute("aria-busy");
      this.shown = [query, page];
      this.drawList();
    }
    return { rows: [], lead_metrics: [], ...page };
  }

  drawList() {
    const [query, page] = this.shown ?? [];
    if (page?.error) this.list.showProblem(page.error);
    else if (page) this.list.showPage(query, page);
  }

  async open(query, id, key) {
    // Until it is drawn, a key must not correct the question before it.
    this.detail.inert = true;
    this.openId = id;
    if (!this.dialog.open) this.dialog.showModal();
    this.dialog.focus();
    const [detail, page] = await Promise.all([
      this.source.question(query.candidate, id).catch((error) => ({ error })),
      this.page,
    ]);
    if (key !== this.questionKey) return;
    const at = page.rows.findIndex((row) => row.id === id);
    fill(this.place, at >= 0 && t("{place} of {n}", { place: query.offset + at + 1, n: page.matching }));
    const draw = () => {
      if (key !== this.questionKey) return;
      const tools = detail.error ? null : this.review?.toolsFor(detail.question, () => (draw(), this.drawList()));
      fill(
        this.detail,
        detail.error ? problem(detail.error) : questionView(detail, this.list.runsOf(query), page.lead_metrics, tools),
      );
      for (const text of this.detail.querySelectorAll(".text")) {
        text.scrollTop = (text.querySelector("mark")?.offsetTop ?? 0) - text.clientHeight / 3;
      }
      this.dialog.focus();
    };
    this.detail.inert = false;
    draw();
    this.dialog.scrollTop = 0;
  }

  close() {
    if (this.dialog.open) this.dialog.close();
    fill(this.detail);
    [...this.list.body.querySelectorAll("[data-id]")].find((one) => one.dataset.id === this.openId)?.focus();
  }

  // Steps wait for each other, so that quick keys each move by one, across pages too.
  move(step) {
    this.moves = this.moves.then(async () => {
      const { state } = address();
      const query = queryOf(state);
      const { rows } = await this.page;
      const at = rows.findIndex((row) => row.id === state.question);
      let [row, offset] = [rows[at < 0 ? 0 : at + step], query.offset];
      if (!row && at >= 0 && (step > 0 || offset > 0)) {
        offset = Math.max(offset + step * query.page_size, 0);
        const other = await this.source.questions({ ...query, offset }).catch(() => ({}));
        row = other.rows?.[step > 0 ? 0 : query.offset - offset - 1];
      }
      if (row && address().state.question === state.question)
        change({ question: row.id, offset }, Boolean(state.question));
    });
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest?.("textarea, select, [type=search]"))
      return;
    const tool =
      !this.detail.inert &&
      [...this.detail.querySelectorAll("[data-key]")].find((one) => one.dataset.key === event.key);
    if (this.dialog.open ? STEPS[event.key] && !event.shiftKey : event.key === "j") this.move(STEPS[event.key]);
    else if (this.dialog.open && event.key === "Escape") change({ question: "" });
    else if (!this.dialog.open && event.key === "/") this.list.controls.search.focus();
    else if (tool && !event.repeat) tool.click();
    else return;
    event.preventDefault();
  }
}
