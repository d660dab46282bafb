#pragma once

#include <span>
#include <string>
#include <vector>

#include "daemon/engine/intake.hpp"

namespace sendq {

// A batch is staged in chunks, out of everyone's sight, and published by one small commit. Its jobs
// are then released, or discarded, a chunk each turn, also after a crash.

BatchId open_batch(Queue& queue, bool dry_run);

struct StagedRow {
  JobId id = 0;
  bool is_new = true;
  State state = State::staged;
};
// Stops at the first row that throws, so `rows` tells which one it was, and discards the batch.
void stage_jobs(Queue& queue, BatchId id, std::span<const NewJob> jobs,
                std::vector<StagedRow>& rows);
// Safe to repeat. Refuses a batch that does not have `rows` rows and, without `again`, one whose
// unkeyed unsafe rows repeat a recent one's. A dry run is checked likewise, and then discarded.
Batch publish_batch(Queue& queue, BatchId id, std::int64_t rows, bool again);
// Does nothing to a batch that is no longer staging.
void discard_batch(Queue& queue, Batch batch, const std::string& why);
Batch get_batch(Queue& queue, BatchId id);

// For the start of a process: no client can still be staging.
void discard_open_batches(Queue& queue);
// One step of releasing and discarding.
void work_on_batches(Queue& queue);

}  // namespace sendq
