#pragma once

#include <string>

#include "daemon/engine/queue.hpp"

namespace sendq {

// A null destination means the whole queue. Resuming also lifts holds and servers' waits.
void pause(Queue& queue, Destination* destination, const std::string& user);
void resume(Queue& queue, Destination* destination, const std::string& user);

}  // namespace sendq
