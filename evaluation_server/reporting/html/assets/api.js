// Calls the server's RPCs over HTTP.

import { el, remembered } from "./dom.js";
import { t } from "./words.js";

// The key stays in this browser. It is never part of an address.
export const key = { value: remembered("key"), onRefused: () => {} };

async function post(method, request, headers) {
  const authorization = key.value ? { Authorization: `Bearer ${key.value}` } : {};
  const options = {
    method: "POST",
    body: JSON.stringify(request),
    headers: { "Content-Type": "application/json", ...authorization, ...headers },
  };
  const response = await fetch(`ragmeter.v1.${method}`, options).catch(() => {
    throw Object.assign(new Error(t("The server cannot be reached.")), { code: "unavailable" });
  });
  if (response.ok) return response;
  const { code, message } = await response
    .json()
    .catch(() => ({ code: "unavailable", message: `HTTP ${response.status}` }));
  if (code === "unauthenticated") key.onRefused();
  throw Object.assign(new Error(message), { code });
}

const service =
  (name) =>
  async (method, request = {}) =>
    (await post(`${name}/${method}`, request)).json();

export const evaluationService = service("EvaluationService");
export const datasetService = service("DatasetService");
export const reviewService = service("ReviewService");

export async function download(method, request, fileName) {
  const href = URL.createObjectURL(await (await post(method, request, { Accept: "application/octet-stream" })).blob());
  el("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
