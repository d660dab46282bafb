#pragma once

#include <deque>
#include <stdexcept>
#include <string>
#include <vector>

#include "daemon/engine/engine.hpp"
#include "tests/simulation/servers.hpp"

namespace sendq {

struct Violation : std::logic_error {
  using std::logic_error::logic_error;
};

// What an outsider knows of one job.
struct Witness {
  std::string key;  // also its body
  std::string json;
  std::string order;
  bool may_repeat = false;
  int max_attempts = 0;

  JobId id = 0;  // once acknowledged
  Time not_before;
  Time not_before_if_recorded;
  int requests = 0;
  // An action whose answer was lost may have happened, so these count what was asked for.
  int retries = 0;
  int forced_retries = 0;
  bool resolved = false;
  bool is_in_batch = false;
};

// The promise, checked from outside the engine. Each check throws a Violation.
class Model {
 public:
  std::deque<Witness> jobs;
  // The keys of each batch, and whether its publication was acknowledged.
  std::deque<std::pair<std::vector<std::string>, bool>> batches;

  Witness& by_key(std::string_view key);
  void acknowledge(Witness& job, JobId id) const;
  void saw_request(const Call& call, Store& store, Time now);
  void check_effects(Witness& job, Servers& servers) const;
  void check_end(Store& store, Servers& servers);
};

}  // namespace sendq
