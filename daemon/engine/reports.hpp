#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/engine/queue.hpp"

namespace sendq {

// Copies of what people ask about, taken on the store thread to be shown on another.

struct JobReport {
  Job job;
  std::string destination;
  Plan plan;
  std::string waiting;  // why a pending job has not gone yet
  bool needs_force = false;
};
JobReport report_job(Queue& queue, Job job);

struct DestinationReport : DestinationRow {
  int in_flight = 0;
  int window = 0;
  FlowLimits limits;
  std::optional<Time> oldest_at;  // when its oldest pending job was submitted
  std::optional<Time> probe_at;   // while its circuit is open
  std::optional<Time> wait_until;
  std::optional<double> success_rate;
  std::optional<Duration> p50;
  std::optional<Duration> p99;
  Duration timeout{};
  std::string hint;
};

struct StatusReport {
  Time now;
  bool delivering = false;
  bool stopping = false;
  std::string paused;
  std::vector<std::string> warnings;
  bool can_write = true;
  StateCounts jobs;
  std::size_t bytes_used = 0;
  std::size_t bytes_free = 0;
  std::vector<DestinationReport> destinations;
};
StatusReport report_status(Queue& queue);
// One line, for systemd.
std::string status_line(Queue& queue);

}  // namespace sendq
