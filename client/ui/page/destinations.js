// The table of destinations, with those in trouble first.

import { deliveryButton } from "./delivery.js";
import { h } from "./dom.js";
import { NONE, age, duration, label, localTime, number } from "./format.js";
import { badge, jobsAddress, table } from "./parts.js";

/** @type {Record<Destination["circuit"], Tone>} */
const CIRCUIT_TONES = { closed: "good", "half-open": "doubt", open: "bad" };

/**
 * What keeps it from sending, a sentence each.
 * @param {Destination} destination
 */
function troublesOf({ hold, probe_at, wait_until, last_failure }) {
  return [
    hold && `Held: ${hold}.`,
    probe_at && `Next probe at ${localTime(probe_at)}. ${last_failure ?? ""}`,
    wait_until && `It asked for a wait until ${localTime(wait_until)}.`,
  ].filter(Boolean);
}

/** @param {Destination} destination */
function holdBadge({ paused, hold, wait_until }) {
  if (paused) return badge("doubt", "Paused");
  if (hold) return badge("bad", "Held");
  return wait_until ? badge("busy", "Waiting") : NONE;
}

/** @param {Destination} destination @param {State} state */
function countLink({ name, jobs }, state) {
  const count = number(jobs[state]);
  return jobs[state] === 0 ? count : h("a",
    { href: jobsAddress({ state, destination: name }), "aria-label": `${count} ${state}, ${name}` },
    count);
}

/**
 * Backlogs change by the second, so they decide which are shown but not their order: a row must
 * not move from under the pointer.
 * @param {Destination[]} destinations
 * @param {number} limit
 */
function chosen(destinations, limit) {
  const failing = (/** @type {Destination} */ each) => Number(!!(each.hold || each.probe_at));
  return [...destinations]
    .sort((a, b) => failing(b) - failing(a) || Number(b.paused) - Number(a.paused) ||
      b.backlog - a.backlog || b.jobs.dead - a.jobs.dead)
    .slice(0, limit)
    .sort((a, b) => failing(b) - failing(a) || a.name.localeCompare(b.name));
}

/** @param {Status} status @param {number} limit */
export function destinationTable({ destinations, now }, limit) {
  return table(chosen(destinations, limit), (each) => each.name, [
    { title: "Destination", kind: "lead", cell: (each) => [
      h("a", { href: jobsAddress({ destination: each.name }) }, each.name),
      troublesOf(each).map((sentence) => h("p", { class: "note" }, sentence))] },
    { title: "Circuit", cell: ({ circuit }) => badge(CIRCUIT_TONES[circuit], label(circuit)) },
    { title: "Hold", cell: holdBadge },
    { title: "Backlog", kind: "figure", cell: (each) => countLink(each, "pending") },
    { title: "Oldest", kind: "figure", cell: (each) => age(each.oldest_at, now) },
    { title: "Dead", kind: "figure", cell: (each) => countLink(each, "dead") },
    { title: "Success", kind: "figure",
      cell: ({ success_rate: rate }) => rate === null ? NONE : `${Math.round(100 * rate)}%` },
    { title: "p50", kind: "figure", cell: (each) => duration(each.latency_p50_ms) },
    { title: "p99", kind: "figure", cell: (each) => duration(each.latency_p99_ms) },
    { title: "Actions", kind: "actions",
      cell: (each) => deliveryButton(each.paused || each.hold !== null, each.name) },
  ]);
}
