// The last hour as a bar for each minute.

import { h, svg } from "./dom.js";
import { minuteOfDay, number } from "./format.js";

const MINUTES = 60;
const MINUTE_MS = 60_000;

/** @typedef {{field: "succeeded" | "failed" | "died", name: string}} Series */

/**
 * The API leaves out the minutes in which nothing happened.
 * @param {Minute[]} minutes
 * @param {string} now
 * @returns {Minute[]}
 */
export function wholeHour(minutes, now) {
  const byStart = new Map(minutes.map((minute) => [Date.parse(minute.start), minute]));
  const last = Math.floor(Date.parse(now) / MINUTE_MS) * MINUTE_MS;
  return Array.from({ length: MINUTES }, (_, index) => {
    const start = last - (MINUTES - 1 - index) * MINUTE_MS;
    return byStart.get(start) ??
      { start: new Date(start).toISOString(), succeeded: 0, failed: 0, died: 0 };
  });
}

/**
 * A round number, no less than `peak`, whose half is whole.
 * @param {number} peak
 */
function scaleFor(peak) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(peak, 1)));
  return Math.max(1, Math.ceil(peak / (2 * unit))) * 2 * unit;
}

/** @param {Minute} minute @param {number} x @param {Series[]} series @param {number} scale */
function column(minute, x, series, scale) {
  const counts = series.map(({ field, name }) => `${number(minute[field])} ${name}`);
  return svg("g", {},
    svg("title", {}, `${minuteOfDay(minute.start)}: ${counts.join(", ")}`),
    svg("rect", { class: "slot", x, y: 0, width: 1, height: 100 }),
    series.map(({ field }, layer) => {
      // One failure among thousands must still be seen.
      const height = Math.max(100 * minute[field] / scale, 1.5);
      const inset = 0.1 + 0.17 * layer;
      return minute[field] > 0 &&
        svg("rect", { class: field, x: x + inset, y: 100 - height, width: 1 - 2 * inset, height });
    }));
}

/**
 * Later series are drawn in front of earlier ones.
 * @param {string} title
 * @param {Minute[]} hour
 * @param {Series[]} series
 * @param {string} whenEmpty
 */
export function chart(title, hour, series, whenEmpty) {
  const peak = Math.max(...hour.flatMap((minute) => series.map(({ field }) => minute[field])));
  const scale = scaleFor(peak);
  const totals = series.map(({ field, name }) =>
    `${number(hour.reduce((sum, minute) => sum + minute[field], 0))} ${name}`);
  const summary =
    `In the last hour: ${totals.join(", ")}. The busiest minute had ${number(peak)}.`;
  return h("section", { class: "card chart", "data-key": title },
    h("div", { class: "caption" },
      h("h2", {}, title, h("span", { class: "muted" }, " per minute")),
      h("div", { class: "legend" },
        series.map(({ field }, index) => h("span", { class: field }, totals[index])))),
    h("div", { class: "plot" },
      h("div", { class: "scale", "aria-hidden": "true" },
        [scale, scale / 2, 0].map((mark) => h("span", {}, number(mark)))),
      svg("svg",
        { viewBox: `0 0 ${MINUTES} 100`, preserveAspectRatio: "none", role: "img",
          "aria-label": summary },
        [0, 50, 100].map((y) => svg("line", { x1: 0, x2: MINUTES, y1: y, y2: y })),
        hour.map((minute, x) => column(minute, x, series, scale))),
      h("div", { class: "times", "aria-hidden": "true" },
        [hour[0], hour[MINUTES / 2]].map(({ start }) => h("span", {}, minuteOfDay(start))),
        h("span", {}, "now")),
      peak === 0 && h("p", { class: "muted" }, whenEmpty)));
}
