// Small plots, in percent of their width or height.

import { el } from "./dom.js";
import { STAGES, metricWords, number, t } from "./words.js";

const REACHES = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.75, 1];
const FEW_PAIRS = 10;

export const UNIT = [0, 1];
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const along = ([low, high], value) =>
  `${(100 * Math.min(Math.max((value - low) / (high - low), 0), 1)).toFixed(2)}%`;
export const ends = (...labels) =>
  el(
    "span.ends",
    labels.map((label) => el("span", label)),
  );

// It holds every change and every clear interval. The wide intervals of small slices run off its ends.
export function axisOfChanges(changes) {
  const reaches = changes.map((one) => {
    const isVague = one.wins + one.ties + one.losses < FEW_PAIRS && one.ci_low < 0 && one.ci_high > 0;
    return isVague ? Math.abs(one.delta) : Math.max(-one.ci_low, one.ci_high);
  });
  const reach = REACHES.find((one) => one >= (Math.max(0, ...reaches) || 0.1)) ?? 1;
  return [-reach, reach];
}

export function whisker(axis, low, middle, high) {
  const zero = axis[0] < 0 ? { x1: "50%", x2: "50%", y2: "100%" } : { x2: "100%", y1: "50%", y2: "50%" };
  return el(
    "svg.whisker",
    { "aria-hidden": "true" },
    el("line.zero", zero),
    el("line.range", { x1: along(axis, low), x2: along(axis, high), y1: "50%", y2: "50%" }),
    el("circle", { cx: along(axis, middle), cy: "50%", r: 4.5 }),
  );
}

// For each series of counts, the share of its questions in each tenth of the scale.
export function histogram(metric, series) {
  const top = Math.max(0, ...series.filter(sum).map((counts) => Math.max(...counts) / sum(counts))) || 1;
  const width = 8 / series.length;
  const bars = series.flatMap((counts, which) =>
    counts.map((count, at) => {
      const height = Math.max((100 * count) / sum(counts) / top, 1);
      const box = {
        x: `${10 * at + 1 + which * width}%`,
        width: `${width}%`,
        y: `${100 - height}%`,
        height: `${height}%`,
      };
      const label = `${(at / 10).toFixed(1)}–${((at + 1) / 10).toFixed(1)}: ${number(count)}`;
      return count > 0 && el(`rect.${which === series.length - 1 ? "last" : ""}`, box, el("title", label));
    }),
  );
  return el(
    "figure",
    el(
      "figcaption",
      metricWords(metric),
      el("span.muted", t("{share}% of questions", { share: Math.round(100 * top) })),
    ),
    el("svg.histogram", { role: "img", "aria-label": metricWords(metric) }, bars),
    ends("0", "0.5", "1"),
  );
}

export function stack(name, stages) {
  const axis = [0, sum(Object.values(stages))];
  let before = 0;
  const parts = Object.entries(STAGES).map(([stage, [words]]) => {
    const count = stages[stage] ?? 0;
    const box = { x: along(axis, before), width: along(axis, count), height: "100%" };
    before += count;
    return count > 0 && el(`rect.${stage}`, box, el("title", `${words}: ${number(count)}`));
  });
  return el("svg.stack", { role: "img", "aria-label": name }, parts);
}
