#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/config/setting.hpp"
#include "daemon/policy/flow.hpp"
#include "daemon/policy/retry.hpp"
#include "daemon/policy/rules.hpp"

namespace sendq {

// One layer of what can differ from job to job.
struct PlanLayer {
  JobSettings job;
  std::optional<KeyPlace> key_place;
  std::optional<int> key_max_length;
  std::optional<Duration> key_ttl;

  bool set(const Setting& setting);
  void fill_from(const PlanLayer& lower);
};

// Settings for some of a destination's paths.
struct PathSettings {
  std::vector<Segments> paths;
  bool exact = false;  // else they are prefixes
  std::vector<std::string> methods;
  PlanLayer plan;
};

// What a destination, a preset and [defaults] can each set.
struct Profile {
  PlanLayer plan;
  std::vector<PathSettings> paths;  // the first that fits applies
  std::vector<Rule> rules;
  std::optional<int> concurrency;
  std::optional<double> per_second;
  std::optional<int> circuit_failures;
  std::optional<Duration> circuit_recovery;
  std::optional<int> circuit_successes;
  std::optional<int> circuit_window;

  // False when no setting has that name.
  bool set(const Setting& setting);
};

// The profiles that apply to a destination, strongest first.
using Profiles = std::vector<const Profile*>;

// `path` is that of the URL that the job is sent to.
Plan plan_for(const Job& job, std::string_view path, const Profiles& profiles);
FlowLimits flow_limits_for(const Profiles& profiles);

}  // namespace sendq
