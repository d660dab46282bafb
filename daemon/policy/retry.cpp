#include "daemon/policy/retry.hpp"

#include <algorithm>
#include <cmath>

namespace sendq {

Duration backoff_after(int attempts, const Plan& plan, double random) {
  double doubled = std::ldexp(double(plan.backoff.count()), std::clamp(attempts - 1, 0, 60));
  double capped = std::min(doubled, double(plan.backoff_max.count()));
  return Duration(static_cast<Duration::rep>(capped * (1 + plan.jitter * random)));
}

bool can_be_in_doubt(const Job& job, const Terms& terms) {
  return !is_safe_method(job.method) || terms.delivery == Delivery::at_most_once;
}

bool mode_allows_sending(const Job& job, const Terms& terms, Time time) {
  if (!job.in_doubt || terms.delivery == Delivery::at_least_once) return true;
  // Before the first attempt, the clock has been set back, and the key's age is not known.
  return terms.delivery == Delivery::idempotent && job.first_sent_at &&
         time >= *job.first_sent_at && time < *job.first_sent_at + terms.key_ttl;
}

bool retry_needs_force(const Job& job, const Terms& terms, Time now) {
  return can_be_in_doubt(job, terms) && (job.accepted || !mode_allows_sending(job, terms, now));
}

std::optional<Reason> bar_to_sending(const Job& job, const Plan& plan, Time time) {
  if (!job.forced && !mode_allows_sending(job, plan.terms, time)) return Reason::outcome_unknown;
  if (job.attempts_used() >= plan.max_attempts) return Reason::attempts_exhausted;
  if (time > job.deadline_at) return Reason::deadline_exceeded;
  return std::nullopt;
}

void remember_attempt(Job& job, const Terms& terms, const Verdict& verdict) {
  if (verdict.outcome != Outcome::not_sent || verdict.status != 0)
    fill(job.first_sent_at, job.started_at);
  if (verdict.status != 0) job.status = verdict.status;
  job.accepted |= verdict.status / 100 == 2 || verdict.outcome == Outcome::succeeded;
  if (verdict.outcome == Outcome::succeeded) job.in_doubt = false;
  if (verdict.raises_doubt && can_be_in_doubt(job, terms)) {
    job.in_doubt = true;
    job.forced = false;
  }
}

NextStep next_step(const Job& job, const Plan& plan, const Verdict& verdict, Time now,
                   double random) {
  if (verdict.bad_response) return {State::dead, Reason::bad_response, now};
  if (verdict.outcome == Outcome::succeeded) return {State::succeeded, std::nullopt, now};
  if (verdict.blocked) return {State::dead, Reason::blocked, now};
  bool is_final = job.webhook ? verdict.status == 410
                              : verdict.outcome == Outcome::rejected || verdict.do_not_retry;
  if (is_final)
    return {State::dead, job.in_doubt ? Reason::outcome_unknown : Reason::rejected, now};

  Time due_at =
      now + std::max(backoff_after(job.attempts_used(), plan, random), verdict.wait.value_or(0ms));
  // A job with no attempts left dies of that, whatever would have barred one more later on.
  auto bar = bar_to_sending(job, plan, now);
  if (!bar) bar = bar_to_sending(job, plan, due_at);
  return {bar ? State::dead : State::pending, bar, due_at};
}

}  // namespace sendq
