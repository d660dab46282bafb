// The view of the whole queue.

import { get } from "./api.js";
import { chart, wholeHour } from "./chart.js";
import { deliveryButton } from "./delivery.js";
import { destinationTable } from "./destinations.js";
import { h } from "./dom.js";
import { age, counted, number, size } from "./format.js";
import { badge, card, command, emptyState, heading, jobsAddress, notice } from "./parts.js";

const DESTINATIONS_AT_FIRST = 40;

/** @param {string} name @param {string} value @param {string} href @param {boolean} alarms */
function tile(name, value, href, alarms = false) {
  return h("a", { class: alarms ? "card tile alarming" : "card tile", href, "data-key": name },
    h("span", { class: "muted" }, name), h("strong", {}, value));
}

/** @param {Status} status */
function tiles({ jobs, destinations, now }) {
  const [oldest = null] = destinations.flatMap(({ oldest_at }) => oldest_at ?? []).sort();
  const pending = jobsAddress({ state: "pending" });
  return h("div", { class: "tiles", "data-key": "tiles" },
    tile("Backlog", number(jobs.pending), pending),
    tile("Oldest waiting", age(oldest, now), pending),
    tile("Sending", number(jobs.sending), jobsAddress({ state: "sending" })),
    tile("Succeeded", number(jobs.succeeded), jobsAddress({ state: "succeeded" })),
    tile("Dead letters", number(jobs.dead), "#/dead", jobs.dead > 0));
}

/** @param {Minute[]} hour */
function charts(hour) {
  return h("div", { class: "pair", "data-key": "charts" },
    chart("Throughput", hour, [{ field: "succeeded", name: "succeeded" }],
      "No deliveries recorded"),
    chart("Failures", hour,
      [{ field: "failed", name: "failed attempts" }, { field: "died", name: "died" }],
      "No failures recorded"));
}

/** @param {Status} status @param {number} limit */
function destinations(status, limit) {
  const count = status.destinations.length;
  if (count === 0) {
    return emptyState("No jobs yet",
      h("p", {}, "Give sendq a request as you would give it to curl, and it appears here."),
      command("sendq submit https://api.example.com/orders --json '{\"sku\": 7}'"));
  }
  return card("Destinations", destinationTable(status, limit),
    count > limit && h("p", { class: "more" }, `These are the ${limit} that most need a look. `,
      h("a", { href: "#/?all" }, `Show all ${counted(count, "destination")}`)));
}

/** @param {Status} status */
function deliveryBadge({ delivering, paused }) {
  return delivering ? badge("good", "Delivering") : badge("doubt", paused ? "Paused" : "Stopping");
}

/** @param {boolean} showsAll @returns {View} */
export function overview(showsAll) {
  return {
    title: "Overview",
    section: "overview",
    async render(status) {
      const { minutes } = await get("/v1/activity");
      return [
        heading(["Overview ", deliveryBadge(status)],
          `${size(status.queue_bytes)} on disk. The charts start afresh when the daemon restarts.`,
          deliveryButton(status.paused, null)),
        status.paused && notice("doubt", "Nothing is being sent",
          h("p", {}, `The queue is ${status.pause_reason}.`)),
        status.warnings.map((warning) => notice("bad", "Warning", h("p", {}, warning))),
        tiles(status),
        charts(wholeHour(minutes, status.now)),
        destinations(status, showsAll ? Infinity : DESTINATIONS_AT_FIRST),
      ];
    },
  };
}
