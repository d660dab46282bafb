// What to say when the queue cannot be read.

import { ApiError } from "./api.js";
import { h } from "./dom.js";
import { capitalised, localTime } from "./format.js";
import { command, notice } from "./parts.js";

/** @param {unknown} error @returns {[string, Child]} */
function explain(error) {
  if (!(error instanceof ApiError)) return ["The page failed", h("p", {}, String(error))];
  const detail = h("p", {}, `${capitalised(error.message)}.`);
  switch (error.code) {
    case "unauthorized":
      return ["This page needs its token", h("p", {}, "Open the whole address that ",
        h("code", {}, "sendq ui"), " printed, with its #token= part. Each run has a new one.")];
    case "no_console":
      return ["The console is not answering", [h("p", {}, "It has ended, or the SSH tunnel to " +
        "it has. The queue does not depend on it. To get a new address:"), command("sendq ui")]];
    case "unavailable":
    case "not_known":
      return ["The daemon is not answering", [detail, h("p", {}, "This page reconnects by " +
        "itself. If the daemon is not running, start ", h("code", {}, "sendqd"),
      " or its service; acknowledged jobs are safe on disk.")]];
    default:
      return ["This cannot be shown", [detail, h("a", { href: "#/" }, "Back to the overview")]];
  }
}

/** @param {unknown} error @param {string | null} shownAt the time of what is still on the page */
export function troubleNotice(error, shownAt) {
  const [title, content] = explain(error);
  return notice("bad", title, content,
    shownAt && h("p", { class: "muted" }, `What is below is from ${localTime(shownAt)}.`));
}
