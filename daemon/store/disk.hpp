#pragma once

#include <cstddef>

namespace sendq {

// The file system that holds the queue.
class Disk {
 public:
  struct Space {
    std::size_t total = 0;
    std::size_t free = 0;
  };

  virtual ~Disk() = default;
  virtual Space space() = 0;
  // The reserve is room set aside so that a disk that others fill can still record results.
  virtual void keep_reserve() = 0;
  virtual void give_up_reserve() = 0;
};

}  // namespace sendq
