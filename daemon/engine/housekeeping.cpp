#include "daemon/engine/housekeeping.hpp"

#include "daemon/engine/intake.hpp"
#include "daemon/engine/settlement.hpp"

namespace sendq {
namespace {

constexpr int rows_per_step = 500;
constexpr Duration disk_check_interval = 1min;
constexpr Duration low_disk_check_interval = 2s;

}  // namespace

void Housekeeping::work() {
  bool is_short = std::exchange(queue_.refused_for_room, false) || queue_.write_failure;
  if (is_short || queue_.now >= next_disk_check_) watch_disk();
  if (queue_.write_failure) {
    // Recording results comes first; these would take the room that it needs.
    queue_.next_deadline = queue_.next_removal = queue_.now + low_disk_check_interval;
    return;
  }
  if (queue_.now >= queue_.next_deadline) expire_jobs();
  if (queue_.now >= queue_.next_removal) remove_old_jobs();
}

Time Housekeeping::wake_at() const {
  return std::min({queue_.next_deadline, queue_.next_removal, next_disk_check_, purge_at_});
}

void Housekeeping::expire_jobs() {
  for (auto id : queue_.store.jobs.past_deadline(queue_.now, rows_per_step)) {
    auto job = queue_.get(id);
    give_up(queue_, job, plan_of(queue_, job), Reason::deadline_exceeded);
  }
  queue_.next_deadline = queue_.store.jobs.earliest_deadline().value_or(never) + 1ms;
}

void Housekeeping::remove_old_jobs() {
  auto& store = queue_.store;
  auto [keep_jobs, keep_keys] = queue_.config().retention;
  auto old = store.jobs.settled_before(queue_.now - keep_jobs, rows_per_step);
  for (auto id : old) queue_.remove(queue_.get(id));
  int keys = store.keys.forget_retired_before(queue_.now - keep_keys, rows_per_step);
  if (old.size() == rows_per_step || keys == rows_per_step || store.shrink()) {
    queue_.next_removal = queue_.now;
    return;
  }
  if (!old.empty()) queue_.destinations.forget_idle(queue_.now);
  Time due = std::min(store.jobs.earliest_settled().value_or(never) + keep_jobs,
                      store.keys.earliest_retired().value_or(never) + keep_keys);
  // Jobs end all the time, so let them gather.
  queue_.next_removal =
      std::max(due, queue_.now + std::clamp<Duration>(keep_jobs / 10, 100ms, 1min));
}

void Housekeeping::watch_disk() {
  auto warning = lack_of_room(queue_, 0);
  bool is_low = !warning.empty();
  if (is_low && !disk_is_low_) {
    queue_.log(Severity::error, warning + "; submissions are refused until there is room");
    queue_.alert(warning + "; submissions are refused");
  }
  if (!is_low && disk_is_low_) queue_.log(Severity::notice, "there is room on the disk again");

  disk_is_low_ = is_low;
  next_disk_check_ = queue_.now + (is_low ? low_disk_check_interval : disk_check_interval);
  if (is_low) return;
  queue_.disk.keep_reserve();
  if (!queue_.store.requests.erase_next()) return;
  queue_.erased_secrets = true;
  next_disk_check_ = queue_.now;
}

// An erased secret stays in the WAL until that is emptied, which is slow: so wait for a quiet
// second, but not for more than a minute.
void Housekeeping::purge_wal_if_due() {
  Time now = queue_.now;
  if (std::exchange(queue_.erased_secrets, false)) {
    purge_by_ = std::min(purge_by_, now + 1min);
    purge_at_ = std::min(purge_by_, now + 1s);
  }
  if (now < purge_at_) return;
  purge_at_ = purge_by_ = queue_.store.empty_wal() ? never : now + 10s;
}

}  // namespace sendq
