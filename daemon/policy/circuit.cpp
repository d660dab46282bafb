#include "daemon/policy/circuit.hpp"

#include <algorithm>
#include <utility>

namespace sendq {
namespace {

// The wait before a probe doubles this many times, to 16 times `recovery`.
constexpr int most_doublings = 4;

}  // namespace

void Circuit::record_success(const CircuitLimits& limits, bool is_probe) {
  if (!is_open() || (is_probe && ++successes_ >= limits.successes)) *this = {};
}

void Circuit::record_failure(const CircuitLimits& limits, bool is_probe, JobId job, Time now) {
  if (is_open() && !is_probe) return;
  // One job that fails again and again says more about that job than about its destination.
  if (std::exchange(last_failed_job_, job) != job) ++failures_;
  if (!is_open() && failures_ < limits.failures) return;
  probe_at_ = now + limits.recovery * (1 << std::min(openings_, most_doublings));
  ++openings_;
  successes_ = 0;
}

}  // namespace sendq
