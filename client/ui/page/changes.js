// Tells the operator, and the views, that something was done from this page.

import { ApiError } from "./api.js";
import { byId, h, update } from "./dom.js";

const SHOWN_FOR_MS = 8000;

/** Fires "change" whenever what is on the page may have become stale. */
export const changes = new EventTarget();
export let changeCount = 0;
let hiding = 0;

export function dismissNews() {
  clearTimeout(hiding);
  update(byId("news"));
}

export function noteChange() {
  changeCount++;
  changes.dispatchEvent(new Event("change"));
}

/**
 * Bad news stays until it is dismissed.
 * @param {string} text
 * @param {"good" | "bad"} tone
 */
export function announce(text, tone = "good") {
  clearTimeout(hiding);
  update(byId("news"), h("div", { class: `news ${tone}` }, h("span", {}, text),
    h("button", { class: "quiet", "aria-label": "Dismiss", onclick: dismissNews }, "×")));
  if (tone === "good") hiding = setTimeout(dismissNews, SHOWN_FOR_MS);
  noteChange();
}

/**
 * A request that got no answer may still have been carried out.
 * @param {unknown} error
 */
export function failureSentence(error) {
  if (!(error instanceof ApiError)) return String(error);
  return ["no_console", "not_known"].includes(error.code)
    ? `It is not known whether the last request took effect: ${error.message}.`
    : `That failed: ${error.message}.`;
}
