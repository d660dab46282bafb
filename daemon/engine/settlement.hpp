#pragma once

#include "daemon/engine/landing.hpp"

namespace sendq {

// Stores what a landing means for the job. Runs again if its transaction fails.
void record(Queue& queue, const Landing& landing);
// Ends the attempts that an earlier process left in flight.
void record_crashed_attempts(Queue& queue);

// Ends a job that may not go on; or first has its doubt looked up, where its destination can.
void give_up(Queue& queue, StoredJob& job, const Plan& plan, Reason reason);
// The plan of a job that is not being dispatched.
Plan plan_of(Queue& queue, const Job& job);

}  // namespace sendq
