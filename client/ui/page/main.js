// Shows the view that the address names, and keeps it fresh.

import { get, withQuery } from "./api.js";
import { changes, noteChange } from "./changes.js";
import { byId, h, update } from "./dom.js";
import { number } from "./format.js";
import { badge } from "./parts.js";
import { viewAt } from "./routes.js";
import { adoptToken } from "./token.js";
import { troubleNotice } from "./trouble.js";

const SHORTEST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 15_000;
/** The pause grows with the time that a refresh took, so a big queue is not slowed by watching. */
const PAUSE_PER_EFFORT = 10;

const main = byId("view");
const sought = /** @type {HTMLInputElement} */ (byId("sought"));

let view = viewAt("");
let refreshing = new AbortController();
let timer = 0;
let deadCount = 0;
/** @type {string | null} */
let shownAt = null;

function showSections() {
  const current = (/** @type {string} */ section) => view.section === section && "page";
  update(byId("sections"),
    h("a", { href: "#/", "aria-current": current("overview") }, "Overview"),
    h("a", { href: "#/dead", "aria-current": current("dead") }, "Dead letters ",
      deadCount > 0 && badge("bad", number(deadCount))));
}

/** @param {Status} status @param {Child} content */
function show(status, content) {
  const hadFocus = main.contains(document.activeElement);
  deadCount = status.jobs.dead;
  shownAt = status.now;
  showSections();
  update(byId("trouble"));
  main.classList.remove("stale");
  update(main, content);
  if (hadFocus && !main.contains(document.activeElement)) main.focus({ preventScroll: true });
}

/** @param {unknown} error */
function showTrouble(error) {
  if (!shownAt) update(main);
  main.classList.add("stale");
  update(byId("trouble"), troubleNotice(error, shownAt));
}

/** Supersedes any refresh that is under way. */
async function refresh() {
  clearTimeout(timer);
  refreshing.abort();
  const { signal } = (refreshing = new AbortController());
  const startedAt = performance.now();
  try {
    const status = await get("/v1/status");
    const content = signal.aborted ? null : await view.render(status, signal);
    if (!signal.aborted) show(status, content);
  } catch (error) {
    if (!signal.aborted) showTrouble(error);
  }
  if (signal.aborted || document.hidden) return;
  const pause = PAUSE_PER_EFFORT * (performance.now() - startedAt);
  timer = setTimeout(refresh, Math.min(Math.max(pause, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS));
}

function navigate() {
  adoptToken();
  view = viewAt(location.hash);
  shownAt = null;
  document.title = `${view.title} · sendq`;
  document.querySelector("dialog")?.close();
  showSections();
  main.replaceChildren(h("p", { class: "loading muted" }, "Loading…"));
  refresh();
}

addEventListener("hashchange", () => {
  navigate();
  main.focus({ preventScroll: true });
});
changes.addEventListener("change", refresh);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
document.addEventListener("keydown", (event) => {
  const isPlainSlash = event.key === "/" && !event.ctrlKey && !event.metaKey;
  if (!isPlainSlash || event.target === sought) return;
  event.preventDefault();
  sought.focus();
  sought.select();
});
byId("search").addEventListener("submit", (event) => {
  event.preventDefault();
  const q = sought.value.trim();
  if (!q) return;
  const address = withQuery("#/search", { q });
  if (location.hash === address) noteChange();
  else location.hash = address;
});
navigate();
