#pragma once

#include <string>

#include "daemon/engine/queue.hpp"
#include "schema/submission.hpp"

namespace sendq {

// A submission with all the work done on it that needs no store, and so no time on its thread.
struct NewJob : Submission {
  std::string destination;
  std::string fingerprint;
  Duration deadline{};
  bool has_own_key = false;

  // Throws a Problem when the job does not fit its destination.
  static NewJob prepare(Submission submission, const Config& config);
};

struct Accepted {
  Job job;
  bool is_new = true;
};

// Why there is no room for `bytes` more, or nothing.
std::string lack_of_room(Queue& queue, std::size_t bytes);
// Throws `full` unless there is room for `bytes` more.
void require_room(Queue& queue, std::size_t bytes);

// Queues the job, or stages it in `batch`, unless its key is known. Throws key_conflict when the
// key belongs to a different request.
Accepted accept(Queue& queue, const NewJob& fresh, const Batch* batch = nullptr);
// What `accept` would say, with nothing stored. A new job has no id.
Accepted preview(Queue& queue, const NewJob& fresh);

}  // namespace sendq
