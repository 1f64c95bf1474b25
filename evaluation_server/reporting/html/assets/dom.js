// Builds elements. Strings become text nodes, so nothing from the data is ever parsed as markup.

const SVG_TAGS = new Set(["svg", "line", "circle", "rect", "title", "text"]);

// `tag` may carry classes, as in "td.number.muted". Children that are null or false are left out.
export function el(tag, ...rest) {
  const [name, ...classes] = tag.split(".");
  const isSvg = SVG_TAGS.has(name) || name === "svg:a";
  const node = isSvg
    ? document.createElementNS("http://www.w3.org/2000/svg", name.replace("svg:", ""))
    : document.createElement(name);
  node.classList.add(...classes.filter(Boolean));
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (isGiven(value)) node.setAttribute(key, value === true ? "" : value);
  }
  return fill(node, rest);
}

const isGiven = (value) => value !== null && value !== undefined && value !== false;

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(isGiven));
  return node;
}

const drawn = new WeakMap();

// Fills a node only when `state` has changed, so that a poll never takes a button from under the pointer.
export function refill(node, state, children) {
  const key = JSON.stringify(state);
  if (drawn.get(node) !== key) fill(node, children());
  drawn.set(node, key);
}

const SCRIPTS = [
  ["ja", /[\p{sc=Hiragana}\p{sc=Katakana}]/u],
  ["ko", /\p{sc=Hangul}/u],
  ["zh", /\p{sc=Han}/u],
];

// Users' text: its direction stays its own, and Han characters get the shapes of its language.
export function own(text, children = text) {
  return el("bdi", { lang: SCRIPTS.find(([, script]) => script.test(text))?.[0] }, children);
}

// A run's name in a heading of a table. A long one is cut on the screen.
export const runHeading = (name) => el("small.run", { title: name }, own(name));

export const button = (label, onclick, attributes = {}) =>
  el("button", { type: "button", onclick, ...attributes }, label);

export const table = (kind, head, rows) =>
  el("div.scroll", el(`table.${kind}`, el("thead", el("tr", head)), el("tbody", rows)));

export const joined = (parts, separator = " · ") =>
  parts.filter(Boolean).flatMap((part, at) => (at ? [separator, part] : [part]));

export const problem = (error) => el("p.notice.bad", { role: "alert" }, error.message);

export function setOptions(select, options, value) {
  const known = options.some(([one]) => one === value) ? options : [...options, [value, value]];
  refill(select, known, () => known.map(([one, label]) => el("option", { value: one }, label)));
  select.value = value;
}

// Storage is refused in some frames and private windows.
export function remembered(name, value) {
  try {
    if (value !== undefined) localStorage.setItem(`ragmeter.${name}`, value);
    return localStorage.getItem(`ragmeter.${name}`) ?? "";
  } catch {
    return value ?? "";
  }
}
