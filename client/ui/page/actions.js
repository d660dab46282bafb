// Retry, resolve, drop and cancel: count, ask, and then act on no more than was agreed to.

import { get, post } from "./api.js";
import { emptyTally, runPages } from "./bulk.js";
import { announce, failureSentence } from "./changes.js";
import { Dialog } from "./dialog.js";
import { h } from "./dom.js";
import { counted, label, number } from "./format.js";
import { askBefore } from "./question.js";

/** @type {Action[]} */
const ON_DEAD_LETTERS = ["retry", "resolve", "drop"];
const PAST = { retry: "Retried", resolve: "Resolved", drop: "Dropped", cancel: "Cancelled" };

/** @param {string} text */
function subjectLine(text) {
  return h("p", { class: "subject" }, text);
}

/** @param {Action} action @param {number} id */
async function actOnJob(action, id) {
  const dialog = new Dialog();
  try {
    dialog.showProgress(label(action), `Reading job ${id}…`);
    /** @type {Story} */
    const job = await get(`/v1/jobs/${id}`);
    const tally = action === "retry" && job.needs_force
      ? { ...emptyTally(), need_force: 1 }
      : { ...emptyTally(), done: 1, in_doubt: Number(job.in_doubt) };
    const choice = await askBefore(
      dialog, action, subjectLine(`Job ${id}: ${job.method} ${job.url}`), tally);
    if (!choice) return;
    dialog.showProgress(label(action), "Waiting for the daemon…");
    /** @type {Story} */
    const latest = await get(`/v1/jobs/${id}`);
    if (!dialog.isOpen) return;
    // Consent to one resend does not cover another that someone else has made since.
    if (choice.force && latest.attempts !== job.attempts) {
      return announce(`Job ${id} was sent again meanwhile, so nothing was done.`, "bad");
    }
    /** @type {Job} */
    const result = await post(`/v1/jobs/${id}/${action}`, {}, choice.force ? choice : undefined);
    announce(result.state === "dead" ? result.detail : `${PAST[action]} job ${id}.`);
  } catch (error) {
    announce(failureSentence(error), "bad");
  } finally {
    dialog.close();
  }
}

/**
 * A dry run. `forced` is what forcing would reach, and is the same if no job needs it.
 * @param {Dialog} dialog
 * @param {Action} action
 * @param {Query} filter
 */
async function count(dialog, action, filter) {
  const goesOn = (/** @type {Tally} */ { done, need_force }) => {
    dialog.showProgress("Counting", `${counted(done + need_force, "job")} so far…`);
    return dialog.isOpen;
  };
  goesOn(emptyTally());
  const query = { ...filter, dry_run: true };
  const plain = await runPages(action, query, { force: false }, goesOn);
  const forced = plain.need_force > 0 && dialog.isOpen
    ? await runPages(action, query, { force: true }, goesOn) : plain;
  return { plain, forced };
}

/**
 * Jobs go on dying while the question is open. Those with later ids are left out; if the others
 * no longer add up, it is asked again.
 * @param {Dialog} dialog
 * @param {Action} action
 * @param {Query} filter
 * @param {string} subject
 * @returns {Promise<{force: boolean, before: number, limit: number, left: number} | null>}
 */
async function agreeOnGroup(dialog, action, filter, subject) {
  let counts = await count(dialog, action, filter);
  for (let isRepeat = false; dialog.isOpen; isRepeat = true) {
    const { plain, forced } = counts;
    if (forced.done === 0) {
      announce(`There is nothing to ${action}. ${plain.first_refusal ?? ""}`, "bad");
      break;
    }
    const choice = await askBefore(dialog, action, [subjectLine(subject),
      isRepeat && h("p", {}, h("strong", {}, "The group has changed. This is the new count."))],
    plain);
    if (!choice) break;
    const before = forced.last_id + 1;
    counts = await count(dialog, action, { ...filter, before });
    if (dialog.isOpen && JSON.stringify(counts) === JSON.stringify({ plain, forced })) {
      return choice.force ? { force: true, before, limit: forced.done, left: 0 }
        : { force: false, before, limit: plain.done, left: plain.need_force };
    }
  }
  return null;
}

/** @param {Action} action @param {Query} filter @param {string} subject */
async function actOnGroup(action, filter, subject) {
  const dialog = new Dialog();
  let done = 0;
  const summary = () => `${PAST[action]} ${counted(done, "job")}.`;
  try {
    const terms = await agreeOnGroup(dialog, action, filter, subject);
    if (!terms) return;
    const goesOn = (/** @type {Tally} */ tally) => {
      done = tally.done;
      dialog.showProgress(label(action), `${number(done)} of ${number(terms.limit)} done…`);
      return dialog.isOpen;
    };
    goesOn(emptyTally());
    await runPages(action, { ...filter, before: terms.before }, terms, goesOn);
    const skipped = terms.left > 0
      ? ` Skipped ${number(terms.left)} that may have been carried out.` : "";
    const undone = done < terms.limit ? ` Left ${number(terms.limit - done)} untouched.` : "";
    announce(summary() + skipped + undone, undone ? "bad" : "good");
  } catch (error) {
    announce(`${done > 0 ? summary() : ""} ${failureSentence(error)}`, "bad");
  } finally {
    dialog.close();
  }
}

/** @param {Job} job */
export function jobButtons({ id, state }) {
  /** @type {Action[]} */
  const actions = state === "dead" ? ON_DEAD_LETTERS : state === "pending" ? ["cancel"] : [];
  return actions.map((action) => h("button",
    { "data-key": action, "aria-label": `${label(action)} job ${id}`,
      onclick: () => actOnJob(action, id) },
    label(action)));
}

/** @param {Query} filter of dead letters @param {string} subject the filter, in words */
export function groupButtons(filter, subject) {
  return ON_DEAD_LETTERS.map((action) => h("button",
    { "aria-label": `${label(action)} all: ${subject}`,
      onclick: () => actOnGroup(action, filter, subject) },
    `${label(action)} all`));
}
