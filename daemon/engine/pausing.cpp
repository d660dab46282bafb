#include "daemon/engine/pausing.hpp"

namespace sendq {
namespace {

void lift_hold(Queue& queue, Destination& destination) {
  destination.releases_orphans |= destination.hold == orphans_hold;
  destination.paused = false;
  destination.hold.clear();
  destination.sign_in.refusals = 0;
  destination.sign_in.next_fetch_at = {};
  destination.flow.resume(queue.now);
  queue.destinations.touch(destination);
}

}  // namespace

void pause(Queue& queue, Destination* destination, const std::string& user) {
  if (destination) {
    destination->paused = true;
    queue.destinations.touch(*destination);
  } else if (queue.paused.empty()) {
    queue.pause(fmt::format("paused by {} at {}", user, format_time(queue.now)));
  }
  queue.log(Severity::notice,
            fmt::format("{} paused by {}", destination ? destination->name : "the queue", user));
}

void resume(Queue& queue, Destination* destination, const std::string& user) {
  if (destination) {
    lift_hold(queue, *destination);
  } else {
    queue.pause({});
    // A destination that was paused by name stays so until it is resumed by name.
    for (auto* each : queue.destinations.all()) {
      if (!each->paused) lift_hold(queue, *each);
    }
  }
  queue.log(Severity::notice,
            fmt::format("{} resumed by {}", destination ? destination->name : "the queue", user));
}

}  // namespace sendq
