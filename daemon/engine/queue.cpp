#include "daemon/engine/queue.hpp"

namespace sendq {
namespace {

StoredJob::Position position_of(const Job& job) {
  return {job.destination, job.state, Lane::of(job)};
}

}  // namespace

Queue::Queue(Store& store, Disk& disk, std::shared_ptr<const Config> config, Config::Use use,
             std::uint64_t seed)
    : store(store), disk(disk), delivers(use == Config::Use::delivery), random_(seed) {
  configure(std::move(config));
  load();
}

void Queue::configure(std::shared_ptr<const Config> config) {
  destinations.configure(*config);
  config_ = std::move(config);
  next_removal = {};
  raised_alert = true;
}

void Queue::load() {
  destinations.load();
  paused = store.paused();
  highest_job_id_ = store.jobs.highest_id();
  next_deadline = next_removal = next_batch_work = {};
}

std::optional<StoredJob> Queue::find(JobId id) {
  auto job = store.jobs.find(id);
  if (!job) return std::nullopt;
  auto position = position_of(*job);
  return StoredJob{std::move(*job), position};
}

std::optional<StoredJob> Queue::find_published(JobId id) {
  auto job = find(id);
  if (job && job->state == State::staged && !store.batches.find(job->batch).value().is_published())
    job.reset();
  return job;
}

StoredJob Queue::get(JobId id) {
  if (auto job = find_published(id)) return std::move(*job);
  fail(Fault::not_found, "there is no job {}{}", id,
       id > 0 && id <= highest_job_id_ ? "; finished jobs are removed after retention.jobs" : "");
}

void Queue::add(Job& job, const Request& request) {
  job.id = ++highest_job_id_;
  store.jobs.insert(job);
  store.requests.put(job.id, request);
  effects.changed_jobs.push_back(job.id);
  enter(job);
}

void Queue::save(StoredJob& job) {
  bool settles = is_settled(job.state) && !is_settled(job.stored.state);
  if (!has_ended(job.state)) job.finished_at.reset();
  if (has_ended(job.state) && job.state != job.stored.state) job.finished_at = now;
  if (job.state != State::dead) job.reason.reset();
  store.jobs.update(job);
  if (job.state == State::dead) {
    store.dead_letters.put(job, destinations.at(job.destination).name);
  } else if (job.stored.state == State::dead) {
    store.dead_letters.remove(job.id);
  }
  leave(job);
  enter(job);
  job.stored = position_of(job);
  effects.changed_jobs.push_back(job.id);
  if (!settles) return;
  erase_request(job);
  next_removal = std::min(next_removal, now + config().retention.jobs);
  if (!job.order.empty() && !job.behind) release_follower(job.order);
}

void Queue::remove(const StoredJob& job) {
  store.jobs.remove(job.id);
  if (job.state == State::staged) {
    store.keys.release(job);
    erase_request(job);
  } else {
    store.keys.retire(job);
    store.responses.remove(job.id);
    store.history.remove(job.id);
  }
  leave(job);
}

void Queue::erase_request(const Job& job) {
  erased_secrets = true;
  write_failure ? store.requests.erase_later(job.id) : store.requests.erase(job.id);
}

void Queue::leave(const StoredJob& job) {
  const auto& [destination_id, state, lane] = job.stored;
  auto& destination = destinations.at(destination_id);
  --destination.jobs[state];
  destinations.touch(destination);
  if (state != State::pending || !destination.lanes.is_head(lane, job.id)) return;
  auto front = store.jobs.front_of_lane(destination_id, lane, 1);
  destination.lanes.set_head(lane, front.empty() ? std::nullopt : std::optional(front[0]));
}

void Queue::enter(const Job& job) {
  auto& destination = destinations.at(job.destination);
  ++destination.jobs[job.state];
  destinations.touch(destination);
  if (job.state != State::pending) return;
  destination.lanes.add(Lane::of(job), {job.due_at, job.id});
  next_deadline = std::min(next_deadline, job.deadline_at + 1ms);
}

void Queue::join_order(Job& job) {
  job.behind = !job.order.empty() && store.jobs.first_unsettled(job.order);
}

void Queue::release_follower(const std::string& order) {
  auto id = store.jobs.first_unsettled(order);
  if (!id) return;
  auto follower = get(*id);
  follower.behind = false;
  save(follower);
}

void Queue::bury(StoredJob& job, Reason reason, const std::string& advice) {
  const auto& destination = destinations.at(job.destination).name;
  job.state = State::dead;
  job.reason = reason;
  job.verifying = false;
  job.detail = job.detail.empty() ? advice : fmt::format("{} {}", job.detail, advice);
  save(job);
  totals.count_death(destination, job.tag, reason, now);
  effects.log.push_back(
      {Severity::error,
       fmt::format("job {} {} {} is dead ({}{}). {}", job.id, job.method, job.shown_url,
                   name(reason), job.in_doubt ? ", in doubt" : "", advice),
       job.id, destination, job.attempts, job.status, std::nullopt, reason});
  alert(fmt::format("{}, {}{}{}", name(reason), job.status ? fmt::format("{}, ", job.status) : "",
                    job.in_doubt ? "in doubt, " : "", destination),
        "new dead letter");
}

void Queue::hold(Destination& destination, const std::string& why) {
  if (!destination.hold.empty()) return;
  destination.hold = why;
  destination.held_credentials = destination.sign_in.digest;
  destinations.touch(destination);
  auto message = fmt::format("{0} is held: {1}. Its jobs wait. To go on: sendq resume {0}",
                             destination.name, why);
  alert(message);
  effects.log.push_back({Severity::error, std::move(message), 0, destination.name});
}

void Queue::pause(std::string_view why) {
  paused = why;
  store.set_paused(why);
}

void Queue::alert(const std::string& subject, std::string_view noun) {
  if (!config().alert.is_set) return;
  store.alerts.raise(subject, noun, now);
  raised_alert = true;
}

}  // namespace sendq
