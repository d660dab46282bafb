// Pausing and resuming, of the whole queue or of one destination.

import { post } from "./api.js";
import { announce, failureSentence } from "./changes.js";
import { h } from "./dom.js";

/** @param {boolean} resumes @param {string | null} destination */
async function switchDelivery(resumes, destination) {
  const name = destination ?? "the queue";
  try {
    const result = await post(resumes ? "/v1/resume" : "/v1/pause", { destination });
    announce(resumes
      ? `Resumed ${name}.${result.queue_paused ? " The whole queue is still paused." : ""}`
      : `Paused ${name}. Attempts in flight will finish; submissions are still taken.`);
  } catch (error) {
    announce(failureSentence(error), "bad");
  }
}

/** @param {boolean} resumes @param {string | null} destination null for the whole queue */
export function deliveryButton(resumes, destination) {
  const verb = resumes ? "Resume" : "Pause";
  return h("button",
    { class: resumes && "primary", "aria-label": destination && `${verb} ${destination}`,
      onclick: () => switchDelivery(resumes, destination) },
    destination ? verb : `${verb} queue`);
}
