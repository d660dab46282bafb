// What is asked before an action: the count, the consequences, and any doubt.

import { h } from "./dom.js";
import { counted, label, number } from "./format.js";
import { notice } from "./parts.js";

/** @type {Record<Action, string>} */
const CONSEQUENCES = {
  retry: "A retried job is queued again with the same key, a new deadline and new attempts.",
  resolve: "A resolved job counts as succeeded: it did happen. Nothing is sent, and this " +
    "cannot be undone.",
  drop: "A dropped job is cancelled and never sent again, though its key is remembered. This " +
    "cannot be undone.",
  cancel: "A cancelled job is never sent again. One that is in doubt becomes a dead letter.",
};

/** @param {Action} action @param {number} count */
function doubtNotice(action, count) {
  return notice("doubt", `${counted(count, "job")} in doubt`, h("p", {}, action === "retry"
    ? "An earlier attempt may have been carried out. The delivery mode allows a resend: the API " +
      "honours the key, or duplicates are acceptable."
    : "An earlier attempt may have been carried out. Check with the destination first."));
}

/** @param {Tally} tally @param {HTMLInputElement} consent */
function duplicateWarning({ done, need_force }, consent) {
  const [subject, object] = need_force === 1 ? ["it", "it"] : ["they", "them"];
  return notice("doubt grave", "This could happen twice",
    h("p", {}, `${counted(need_force, "job")} may already have been carried out. If ${subject} ` +
      `went through, sending ${object} again could repeat a payment, an order or a message. ` +
      "Check with the destination, and resolve what did happen."),
    h("label", {}, consent,
      done > 0 ? `Send ${object} again too, rather than skip ${object}`
        : `Send ${object} again anyway`));
}

/**
 * @param {import("./dialog.js").Dialog} dialog
 * @param {Action} action
 * @param {Child} subject which jobs are meant
 * @param {Tally} tally of a dry run without force
 * @returns {Promise<{force: boolean} | null>} null if the operator backed out
 */
export async function askBefore(dialog, action, subject, tally) {
  const consent = h("input", { type: "checkbox" });
  const confirm = h("button");
  const showChoice = () => {
    const count = tally.done + (consent.checked ? tally.need_force : 0);
    confirm.disabled = count === 0;
    confirm.className = consent.checked || action === "drop" || action === "cancel"
      ? "danger" : "primary";
    confirm.textContent = `${label(action)} ${counted(count || tally.need_force, "job")}`;
  };
  consent.onchange = showChoice;
  showChoice();
  const agreed = await dialog.ask(
    `${label(action)} ${counted(tally.done + tally.need_force, "job")}?`, [
      subject,
      h("p", {}, CONSEQUENCES[action]),
      tally.skipped > 0 &&
        h("p", {}, `${number(tally.skipped)} more will be skipped; ${tally.first_refusal}.`),
      tally.in_doubt > 0 && doubtNotice(action, tally.in_doubt),
      tally.need_force > 0 && duplicateWarning(tally, consent),
    ], confirm);
  return agreed ? { force: consent.checked } : null;
}
