// Chooses the page that the address names, and asks for a key when the server wants one.

import { address } from "./address.js";
import { key } from "./api.js";
import { button, el, fill, problem, remembered } from "./dom.js";
import { showResults } from "./live.js";
import { Runs } from "./runs.js";
import { languageButton, t } from "./words.js";

const frame = el("main");
const forget = button(t("Forget the key"), () => useKey(""), { class: "quiet" });
let [shownPath, leaving] = [null, new AbortController()];

function newPage() {
  leaving.abort();
  leaving = new AbortController();
  document.title = "Ragmeter";
  forget.hidden = !key.value;
  return fill(frame, el("div")).firstChild;
}

async function route() {
  const page = newPage();
  shownPath = address().path;
  scrollTo(0, 0);
  try {
    const [, ids] = /^\/results\/(.+)$/.exec(shownPath) ?? [];
    if (ids) return await showResults(page, ids.split(",").map(decodeURIComponent), leaving.signal);
    const runs = new Runs(leaving.signal);
    fill(page, runs.node);
    await runs.start();
  } catch (error) {
    // Once the questions are there, they are worth more than a bare error.
    if (page.querySelector(".question")) page.prepend(problem(error));
    else fill(page, problem(error));
  }
}

function useKey(value) {
  remembered("key", (key.value = value));
  route();
}

key.onRefused = () => {
  if (frame.querySelector("#key")) return;
  const box = el("input", {
    id: "key",
    type: "password",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    autocomplete: "current-password",
    "aria-label": t("API key"),
  });
  const onsubmit = (event) => (event.preventDefault(), useKey(box.value.trim()));
  fill(
    newPage(),
    el("h1", t("This server needs a key")),
    key.value ? problem(new Error(t("The server does not accept this key."))) : null,
    el("p.story.rest", t("Paste your API key. It is kept in this browser, and is never part of a link.")),
    el(
      "form.controls",
      { onsubmit },
      el("input", { autocomplete: "username", value: "ragmeter", hidden: true }),
      box,
      el("button.primary", t("Open")),
    ),
  );
  box.focus();
};

const navigation = el("nav", forget, languageButton());
document.body.append(
  el("header", el("a.brand", { href: "#" }, "Ragmeter"), el("a", { href: "#" }, t("Runs")), navigation),
  frame,
);
// It listens first, so a page that is being left hears nothing of the next one's address.
addEventListener("hashchange", () => address().path === shownPath || route());
addEventListener("reopen", route);
route();
