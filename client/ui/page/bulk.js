// An action on every job of a filter, a page at a time.

import { post } from "./api.js";

/** @returns {Tally} */
export function emptyTally() {
  return { done: 0, in_doubt: 0, need_force: 0, skipped: 0, first_refusal: null, last_id: 0 };
}

/**
 * Each page is a commit of its own, and no job is met twice, so this can stop anywhere.
 * @param {Action} action
 * @param {Query} query a filter, with any of `before` and `dry_run`
 * @param {{force: boolean, limit?: number}} terms
 * @param {(sofar: Tally) => boolean} goesOn told after each page
 */
export async function runPages(action, query, { force, limit }, goesOn) {
  const tally = emptyTally();
  /** @type {number | null} */
  let after = 0;
  do {
    /** @type {Tally & {next: number | null}} */
    const page = await post(`/v1/jobs/${action}`,
      { ...query, after, limit: limit && limit - tally.done }, force ? { force } : undefined);
    tally.done += page.done;
    tally.in_doubt += page.in_doubt;
    tally.need_force += page.need_force;
    tally.skipped += page.skipped;
    tally.first_refusal ??= page.first_refusal;
    tally.last_id = Math.max(tally.last_id, page.last_id);
    after = page.next;
  } while (goesOn(tally) && after !== null && tally.done !== limit);
  return tally;
}
