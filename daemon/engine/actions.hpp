#pragma once

#include <set>
#include <string>

#include "daemon/engine/queue.hpp"
#include "schema/submission.hpp"

namespace sendq {

// What operators do. Each action keeps the promise, and goes into the job's history.

// Throws `refused`, with the reason, when the job's state or doubt does not allow it.
Job act(Queue& queue, JobId id, const ActionRequest& request, const std::string& user);

struct BulkResult {
  std::int64_t done = 0;      // or that would be, in a dry run
  std::int64_t in_doubt = 0;  // of those
  std::int64_t need_force = 0;
  std::int64_t skipped = 0;  // for any other reason
  std::string first_refusal;
  std::set<std::string> origins;  // of those done
  JobId last_id = 0;              // of those done
  std::optional<IdRange> rest;
};
struct BulkScope {
  JobFilter filter;
  IdRange range;
  std::int64_t limit = std::numeric_limits<std::int64_t>::max();
  bool dry_run = false;
};
// Acts on one page of the jobs that match and are in the state that the action takes.
BulkResult act_on_page(Queue& queue, BulkScope scope, const ActionRequest& request,
                       const std::string& user);

}  // namespace sendq
