#pragma once

#include <compare>
#include <map>
#include <optional>

#include "schema/job.hpp"

namespace sendq {

// A destination's pending jobs wait in lanes, each ordered by due time and id. The numbers are
// stored.
enum class LaneKind {
  fresh_unsafe = 0,
  fresh_safe = 1,
  retry_unsafe = 2,
  retry_safe = 3,
  behind = 4
};

struct Lane {
  int priority = 0;
  LaneKind kind = LaneKind::fresh_unsafe;

  static Lane of(const Job& job);
  bool is_retry() const { return kind == LaneKind::retry_unsafe || kind == LaneKind::retry_safe; }
  bool is_safe() const { return kind == LaneKind::fresh_safe || kind == LaneKind::retry_safe; }
  auto operator<=>(const Lane&) const = default;
};

struct Place {
  Time due_at;
  JobId job = 0;
  auto operator<=>(const Place&) const = default;
};

enum class Methods { any, safe_only };

// The first job of each lane: all that is kept in memory of a backlog.
class Lanes {
 public:
  const std::map<Lane, Place>& heads() const { return heads_; }
  bool is_head(Lane lane, JobId job) const;
  void add(Lane lane, Place place);
  void set_head(Lane lane, std::optional<Place> place);

  // `never` when no job can go.
  Time earliest_due(Methods methods) const;
  // A due job of the highest priority. Fresh jobs and retries take turns, so that neither starves
  // the other.
  std::optional<JobId> choose(Methods methods, Time now);

 private:
  std::map<Lane, Place> heads_;
  bool retry_is_next_ = false;
};

}  // namespace sendq
