#pragma once

#include "schema/job.hpp"

namespace sendq {

struct CircuitLimits {
  int failures = 5;
  Duration recovery = 30s;
  int successes = 1;
  int window = 20;
};

// Decides when a destination is down, and when it is up again.
class Circuit {
 public:
  Circuit() = default;
  Circuit(int openings, Time probe_at) : openings_(openings), probe_at_(probe_at) {}

  bool is_open() const { return openings_ > 0; }
  int openings() const { return openings_; }
  Time probe_at() const { return probe_at_; }
  JobId last_failed_job() const { return last_failed_job_; }

  // While the circuit is open, only a probe's result counts.
  void record_success(const CircuitLimits& limits, bool is_probe);
  void record_failure(const CircuitLimits& limits, bool is_probe, JobId job, Time now);
  void probe_now(Time now) { probe_at_ = std::min(probe_at_, now); }

 private:
  int openings_ = 0;  // in a row, without closing
  Time probe_at_;
  int failures_ = 0;
  int successes_ = 0;
  JobId last_failed_job_ = 0;
};

}  // namespace sendq
