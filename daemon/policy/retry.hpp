#pragma once

#include <optional>

#include "daemon/policy/verdict.hpp"
#include "schema/job.hpp"

namespace sendq {

// A job's settings once every layer has had its say.
struct Plan {
  Terms terms;
  int max_attempts = 20;
  Duration backoff = 1s;
  Duration backoff_max = 1h;
  double jitter = 0.5;
  Duration connect_timeout = 10s;
  std::optional<Duration> idle_timeout;
  Duration timeout = 30s;
  Duration deadline = 72h;
  bool expect_json = false;
};

// The wait after `attempts` attempts. `random` is in [0, 1).
Duration backoff_after(int attempts, const Plan& plan, double random);

// Whether a second effect of this job would matter.
bool can_be_in_doubt(const Job& job, const Terms& terms);
// Whether the job's mode lets it go out at `time`, despite any doubt.
bool mode_allows_sending(const Job& job, const Terms& terms, Time time);
// Whether `dead retry` of the unchanged request needs --force.
bool retry_needs_force(const Job& job, const Terms& terms, Time now);
// Why the job must not go out at `time`, if it must not. Checked at every dispatch.
std::optional<Reason> bar_to_sending(const Job& job, const Plan& plan, Time time);

// Notes in `job` what its latest attempt, which has this verdict, has changed for good.
void remember_attempt(Job& job, const Terms& terms, const Verdict& verdict);

struct NextStep {
  State state = State::pending;  // or succeeded, or dead
  std::optional<Reason> reason;
  Time due_at;  // of the next attempt, even where that would be too late
};
// For a job that remember_attempt has brought up to date.
NextStep next_step(const Job& job, const Plan& plan, const Verdict& verdict, Time now,
                   double random);

}  // namespace sendq
