// Which view each address shows.

import { deadLetters } from "./dead.js";
import { jobView } from "./job.js";
import { jobList } from "./jobs.js";
import { overview } from "./overview.js";
import { search } from "./search.js";

/** @param {string} fragment @returns {View} */
export function viewAt(fragment) {
  const [, path = "", query = ""] = /^#([^?]*)\??(.*)$/.exec(fragment) ?? [];
  const parameters = new URLSearchParams(query);
  const id = /^\/jobs\/(\d+)$/.exec(path)?.[1];
  const sought = parameters.get("q");
  if (id) return jobView(id);
  if (path === "/jobs") return jobList(parameters);
  if (path === "/dead") return deadLetters(parameters.has("all"));
  if (path === "/search" && sought) return search(sought);
  return overview(parameters.has("all"));
}
