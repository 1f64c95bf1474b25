// Corrects the ground truth. Each change is saved at once, and the scores follow when the changes are applied.

import { address, link, visit } from "./address.js";
import { reviewService } from "./api.js";
import { button, el, fill, joined, own, problem } from "./dom.js";
import { holds } from "./marks.js";
import { action } from "./progress.js";
import { withDefaults } from "./question.js";
import { keyed } from "./results.js";
import { resultsPath } from "./trend.js";
import { t } from "./words.js";

const MOST_LINKS = 200;

const evidenceLabel = (isMarked) => (isMarked ? t("Is evidence") : t("Mark as evidence"));

export class Review {
  // `labelled` is the run with the newest ground truth.
  constructor(runs, labelled) {
    Object.assign(this, { runs, task_id: labelled.task.id, corrections: new Map(), saving: Promise.resolve() });
    this.node = el("aside.corrections");
  }

  async load() {
    let page_token = "";
    do {
      const page = await reviewService("ListCorrections", { task_id: this.task_id, page_size: 1000, page_token });
      for (const one of page.corrections ?? []) this.corrections.set(one.question.id, one);
      page_token = page.next_page_token;
    } while (page_token);
    this.draw();
  }

  noteOf(id) {
    return this.corrections.has(id) && el("b.toned.plain", t("corrected"));
  }

  // Changes reach the server in the order in which they were made.
  save(question_id, changes) {
    const saved = this.saving.then(async () => {
      const { correction } = await reviewService("CorrectQuestion", { task_id: this.task_id, question_id, ...changes });
      if (correction) this.corrections.set(question_id, correction);
      else this.corrections.delete(question_id);
      this.draw();
    });
    this.saving = saved.catch(() => {});
    return saved;
  }

  draw(failure) {
    const n = this.corrections.size;
    const isApplied = [...this.corrections.values()].every((one) => one.dataset_id);
    const errors = el("div", failure && problem(failure));
    // A judge's scores cost money, so other runs are then left alone unless asked for.
    const isJudged = this.runs.some(({ signature }) => signature.judges);
    const others = el("input", { type: "checkbox", checked: !isJudged && !isApplied });
    const apply = async () => {
      await this.saving;
      const task_ids = [...new Set(this.runs.map(({ task }) => task.id))];
      const { tasks } = await reviewService("ApplyCorrections", { task_ids, all_tasks: others.checked });
      visit(link({}, resultsPath(tasks.slice(0, task_ids.length).map(({ id }) => id))));
    };
    const links = [...this.corrections.keys()]
      .slice(0, MOST_LINKS)
      .map((id) => el("a", { href: link({ candidate: address().state.candidate, question: id }) }, own(id)));
    const summary = isApplied
      ? t("A newer version of the dataset has {n} corrected question{s}. The scores here are from before.", { n })
      : t("{n} question{s} corrected and saved. The scores do not show it yet.", { n });
    fill(
      this.node,
      (n > 0 || failure) && [
        errors,
        el("details", el("summary", summary), joined([...links, n > MOST_LINKS && "…"])),
        el("label", others, t("Also the other runs on this dataset")),
        action(isApplied ? t("Open the rescored runs") : t("Make a new version and rescore"), errors, apply, {
          id: "apply",
          class: "primary",
        }),
      ],
    );
  }

  toolsFor(original, redraw) {
    return new Tools(this, withDefaults(original), redraw);
  }
}

// The buttons of one open question.
class Tools {
  constructor(review, original, redraw) {
    Object.assign(this, { review, original, redraw, errors: el("div") });
    this.corrected = review.corrections.get(original.id)?.question;
    this.question = withDefaults(this.corrected ?? original);
  }

  async save(changes) {
    try {
      await this.review.save(this.original.id, changes);
      this.redraw();
    } catch (error) {
      error.message = t("The correction to {id} was not saved. {reason}", {
        id: this.original.id,
        reason: error.message,
      });
      // The reviewer may have moved on to the next question.
      const place = this.errors.isConnected ? this.errors : document.querySelector("dialog[open] .details");
      if (!place) return this.review.draw(error);
      if (place === this.errors) fill(place);
      place.prepend(problem(error));
      place.scrollIntoView({ block: "nearest" });
    }
  }

  tool(label, key, changes, attributes) {
    const act = () => (typeof changes === "function" ? changes() : this.save(changes));
    // A press of the mouse would drop the text that is selected.
    return button(keyed(label, key), act, {
      class: "tool",
      "data-key": key,
      onmousedown: (event) => event.preventDefault(),
      ...attributes,
    });
  }

  edit(place, text) {
    const box = el("textarea", { "aria-label": t("Reference"), rows: 2 }, text);
    const save = () => this.save({ remove_references: text ? [text] : [], add_references: [box.value] });
    box.addEventListener("keydown", (event) => {
      if (event.isComposing || event.shiftKey || !["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault();
      if (event.key === "Enter") save();
      else this.redraw();
    });
    place.replaceWith(
      el(
        "div.truth",
        box,
        button(keyed(t("Save"), "Enter"), save, { class: "tool" }),
        button(keyed(t("Cancel"), "Esc"), this.redraw, { class: "tool" }),
      ),
    );
    box.select();
  }

  forReference(text, at) {
    const edit = this.tool(t("Correct"), !at && "e", () => this.edit(edit.parentNode, text));
    return [edit, this.tool(t("Remove"), false, { remove_references: [text] })];
  }

  forQuote(text) {
    return this.tool(t("Remove"), false, { remove_quotes: [text] });
  }

  forQuestion() {
    const blank = el("div");
    const isUnanswerable = this.question.answerable === false;
    const tools = [
      this.tool(t("Add a reference"), "n", () => this.edit(blank, "")),
      this.tool(
        t("Mark as unanswerable"),
        "u",
        { answerable: isUnanswerable },
        { "aria-pressed": String(isUnanswerable) },
      ),
      this.corrected && [
        this.tool(t("Undo all"), "z", { revert: true }),
        el("span.toned.good", { role: "status" }, `✓ ${t("Saved")}`),
      ],
    ];
    return [blank, el("p.tools", tools), this.errors];
  }

  forAnswer(answer, isBaseline) {
    const isAccepted = this.question.references.includes(answer);
    // A key that is pressed twice must not remove a reference that the dataset had.
    if (isAccepted && this.original.references.includes(answer)) return null;
    const changes = { [isAccepted ? "remove_references" : "add_references"]: [answer] };
    return el(
      "p.tools",
      this.tool(t("Accept as a reference"), isBaseline ? "b" : "a", changes, { "aria-pressed": String(isAccepted) }),
    );
  }

  isRelevant(id) {
    return Object.hasOwn(this.question.relevant, id) && this.question.relevant[id] > 0;
  }

  forMissed(id) {
    const changes = { [this.isRelevant(id) ? "remove_relevant" : "add_relevant"]: [id] };
    return this.tool(evidenceLabel(this.isRelevant(id)), false, changes, {
      "aria-pressed": String(this.isRelevant(id)),
    });
  }

  // A question keeps its kind of label: passages, or quotes. A quote is the selected text, or else the chunk.
  forChunk({ text = "", passage_ids = [] }, textNode, at) {
    const { quotes } = this.question;
    const hasPassages = !quotes.length && Object.values(this.question.relevant).some((grade) => grade > 0);
    const byText = Boolean(text) && !hasPassages;
    if (!byText && !passage_ids.length) return null;
    const quoted = byText ? quotes.filter((quote) => holds(text, quote)) : [];
    const isMarked = byText && quotes.length ? quoted.length > 0 : passage_ids.some((id) => this.isRelevant(id));
    const toggle = () => {
      const selection = getSelection();
      const selected = [selection.anchorNode, selection.focusNode].every((node) => textNode.contains(node))
        ? String(selection).trim()
        : "";
      if (byText && selected) return this.save({ add_quotes: [selected] });
      if (isMarked) return this.save(quoted.length ? { remove_quotes: quoted } : { remove_relevant: passage_ids });
      return this.save(
        byText && (quotes.length || !passage_ids.length) ? { add_quotes: [text] } : { add_relevant: passage_ids },
      );
    };
    return this.tool(evidenceLabel(isMarked), at >= 0 && at < 9 && String(at + 1), toggle, {
      "aria-pressed": String(isMarked),
    });
  }
}
