#pragma once

#include "daemon/engine/queue.hpp"

namespace sendq {

// The work that time alone brings, each kind in steps small enough not to hold up delivery.
class Housekeeping {
 public:
  explicit Housekeeping(Queue& queue) : queue_(queue) {}

  // Inside a transaction.
  void work();
  // Outside one.
  void purge_wal_if_due();
  Time wake_at() const;

 private:
  void expire_jobs();
  void remove_old_jobs();
  void watch_disk();

  Queue& queue_;
  Time next_disk_check_;
  bool disk_is_low_ = false;
  Time purge_at_ = never;
  Time purge_by_ = never;
};

}  // namespace sendq
