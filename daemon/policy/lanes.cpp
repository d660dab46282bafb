#include "daemon/policy/lanes.hpp"

#include <algorithm>
#include <tuple>

#include "schema/request.hpp"

namespace sendq {
namespace {

bool may_go(Lane lane, Methods methods) {
  return methods == Methods::safe_only ? lane.is_safe() : lane.kind != LaneKind::behind;
}

}  // namespace

Lane Lane::of(const Job& job) {
  using enum LaneKind;
  if (job.behind) return {job.priority, behind};
  bool safe = is_safe_method(job.method) && !job.verifying;
  if (job.attempts > 0) return {job.priority, safe ? retry_safe : retry_unsafe};
  return {job.priority, safe ? fresh_safe : fresh_unsafe};
}

bool Lanes::is_head(Lane lane, JobId job) const {
  auto head = heads_.find(lane);
  return head != heads_.end() && head->second.job == job;
}

void Lanes::add(Lane lane, Place place) {
  auto& head = heads_.try_emplace(lane, place).first->second;
  head = std::min(head, place);
}

void Lanes::set_head(Lane lane, std::optional<Place> place) {
  if (place) {
    heads_[lane] = *place;
  } else {
    heads_.erase(lane);
  }
}

Time Lanes::earliest_due(Methods methods) const {
  Time earliest = never;
  for (const auto& [lane, head] : heads_) {
    if (may_go(lane, methods)) earliest = std::min(earliest, head.due_at);
  }
  return earliest;
}

std::optional<JobId> Lanes::choose(Methods methods, Time now) {
  auto rank = [&](const auto& entry) {
    return std::tuple(-entry.first.priority, entry.first.is_retry() != retry_is_next_,
                      entry.second);
  };
  const std::pair<const Lane, Place>* best = nullptr;
  for (const auto& entry : heads_) {
    if (!may_go(entry.first, methods) || entry.second.due_at > now) continue;
    if (!best || rank(entry) < rank(*best)) best = &entry;
  }
  if (!best) return std::nullopt;
  retry_is_next_ = !best->first.is_retry();
  return best->second.job;
}

}  // namespace sendq
