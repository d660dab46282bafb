// A job's attempts, and what else was done to it, in the order of time.

import { h } from "./dom.js";
import { duration, label } from "./format.js";
import { badge, timeOf } from "./parts.js";

/** @type {Record<Outcome, [Tone, string]>} */
const OUTCOMES = {
  succeeded: ["good", ""],
  not_sent: ["plain", "Nothing left this machine."],
  refused: ["busy", "The server turned it away without acting."],
  unknown: ["doubt", "The server may have acted."],
  rejected: ["bad", ""],
};

/** @param {string} at @param {Tone} tone @param {Child} what @param {string | null} note */
function entry(at, tone, what, note = null) {
  const item = h("li", { class: tone },
    h("div", {}, h("span", {}, what), timeOf(at)), note && h("p", { class: "note" }, note));
  return { at, item };
}

/** @param {Attempt} attempt */
function attemptEntry({ attempt, started_at, duration_ms, outcome, status, error }) {
  const [tone, meaning] = OUTCOMES[outcome];
  const measures = [status && `HTTP ${status}`, duration_ms !== null && duration(duration_ms)];
  return entry(started_at, tone,
    [h("strong", {}, `Attempt ${attempt} `), badge(tone, label(outcome)), " ",
      h("span", { class: "muted" }, measures.filter(Boolean).join(", "))],
    error ?? meaning);
}

/** @param {Story} job */
export function timeline(job) {
  // The sort is stable: a retry comes before the attempt that it starts in the same millisecond.
  const entries = [
    entry(job.created_at, "plain", "Submitted"),
    ...job.actions.map(({ at, action, user, note }) =>
      entry(at, "plain", `${label(action)}${user ? ` by ${user}` : ""}`, note)),
    ...job.history.map(attemptEntry),
  ].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  if (job.next_attempt_at) entries.push(entry(job.next_attempt_at, "busy", "Next attempt due"));
  if (job.state === "dead" && job.finished_at) {
    entries.push(entry(job.finished_at, "bad", `Died: ${label(job.reason ?? "").toLowerCase()}`));
  }
  return h("ol", { class: "timeline" }, entries.map(({ item }) => item));
}
