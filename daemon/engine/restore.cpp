#include "daemon/engine/restore.hpp"

#include "daemon/engine/batches.hpp"
#include "daemon/engine/sentences.hpp"
#include "daemon/engine/settlement.hpp"

namespace sendq {
namespace {

void put_in_doubt(Queue& queue, StoredJob job, Time backed_up_at) {
  auto terms = plan_of(queue, job).terms;
  if (!can_be_in_doubt(job, terms)) return;
  job.in_doubt = true;
  job.forced = false;
  job.first_sent_at =
      std::min(job.first_sent_at.value_or(job.started_at.value_or(never)), backed_up_at);
  job.detail = fmt::format("It comes from a backup of {}, and may have been carried out since.",
                           format_time(backed_up_at));
  queue.store.history.add(job.id, JobEvent{queue.now, "restore", "", job.detail});
  if (job.state == State::dead) job.detail += " " + next_commands(job, terms, queue.now);
  if (job.reason == Reason::rejected) job.reason = Reason::outcome_unknown;
  queue.save(job);
}

}  // namespace

void recognise_restored_backup(Queue& queue) {
  auto backed_up_at = queue.store.backed_up_at();
  if (!backed_up_at) return;
  while (!queue.store.batches.in_phase(BatchPhase::releasing).empty()) work_on_batches(queue);
  for (auto state : {State::pending, State::sending, State::dead}) {
    for (std::optional range = IdRange{}; range;) {
      auto page = queue.store.jobs.search({.state = state}, *range, 1000);
      for (auto id : page.ids) put_in_doubt(queue, queue.get(id), *backed_up_at);
      range = page.rest;
      queue.effects.changed_jobs.clear();
    }
  }
  queue.store.clear_backup_mark();
  queue.pause(
      fmt::format("restored from a backup taken at {}. Its unfinished and dead jobs may have been "
                  "sent since, so "
                  "they are in doubt; jobs and keys submitted later are forgotten",
                  format_time(*backed_up_at)));
}

}  // namespace sendq
