// The view of the jobs that have some text as their id, key or tag.

import { find, findJobs } from "./api.js";
import { changeCount } from "./changes.js";
import { h } from "./dom.js";
import { jobTable } from "./jobs.js";
import { card, emptyState, heading, jobsAddress } from "./parts.js";

const MATCHES_SHOWN = 20;

/** @param {"key" | "tag"} field @param {string} text @param {JobPage} page */
function matches(field, text, { jobs, next }) {
  if (jobs.length === 0 && next === null) return null;
  const filter = { [field]: text };
  return card(`By ${field}`,
    jobs.length > 0 ? jobTable(jobs) : h("p", {}, "None among the newest jobs."),
    h("p", { class: "more" },
      next !== null && h("a", { href: jobsAddress({ ...filter, before: next }) }, "Older"),
      field === "tag" &&
        h("a", { href: jobsAddress({ ...filter, state: "dead" }) }, "Dead letters with this tag")));
}

/** @param {string} text @returns {View} */
export function search(text) {
  /** @type {JobPage} */
  let tagged = { jobs: [], next: null };
  let scannedAt = -1;

  /**
   * Finding a tag can read the whole queue, so a refresh only reads the same jobs again.
   * @param {AbortSignal} signal
   */
  async function findTagged(signal) {
    const changes = changeCount;
    if (scannedAt !== changes) {
      tagged = await findJobs({ tag: text }, MATCHES_SHOWN, signal);
      scannedAt = changes;
    } else if (tagged.jobs.length > 0) {
      tagged.jobs = (await find("/v1/jobs", { ids: tagged.jobs.map(({ id }) => id).join() })).jobs;
    }
    return tagged;
  }

  return {
    title: "Search",
    section: "other",
    async render(_status, signal) {
      const [job, byKey, byTag] = await Promise.all([
        /^\d{1,15}$/.test(text) ? find(`/v1/jobs/${text}`) : null,
        findJobs({ key: text }, MATCHES_SHOWN, signal),
        findTagged(signal),
      ]);
      const cards = [job && card("By id", jobTable([job])), matches("key", text, byKey),
        matches("tag", text, byTag)];
      return [heading("Search", text), cards.some(Boolean) ? cards : emptyState("No jobs match",
        h("p", {}, "Give a whole key, id or tag. A finished job is kept only for a time."))];
    },
  };
}
