// All state that is worth a link lives in the address, after its "#".

import { el } from "./dom.js";

export function address() {
  const [, path, query] = /^#?([^?]*)\??(.*)$/s.exec(location.hash);
  return { path, state: Object.fromEntries(new URLSearchParams(query)) };
}

export function link(state, path = address().path) {
  const query = String(new URLSearchParams(Object.entries(state).filter(([, value]) => value)));
  return `#${path}${query && "?"}${query}`;
}

// A link to the questions that pass these filters, and no others.
export const toQuestions = (tag, filters, ...children) =>
  el(tag, { href: link(filters), "data-questions": true }, children);

export function visit(target, replace = false) {
  if (target === (location.hash || "#")) return;
  history[replace ? "replaceState" : "pushState"](null, "", target);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export const change = (changes, replace = false) => visit(link({ ...address().state, ...changes }), replace);

// Typing makes one step in the history, not one for each letter.
export function searchBox(label, alsoChange = {}) {
  let timer;
  const box = el("input", { type: "search", name: "search", placeholder: label, "aria-label": label });
  box.addEventListener("input", () => {
    clearTimeout(timer);
    const send = () => box.isConnected && change({ search: box.value, ...alsoChange }, Boolean(address().state.search));
    timer = setTimeout(() => ((timer = null), send()), 200);
  });
  box.show = (text = "") => timer || (box.value = text);
  return box;
}
