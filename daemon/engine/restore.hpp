#pragma once

#include "daemon/engine/queue.hpp"

namespace sendq {

// If the store is a restored backup, pauses the queue and puts in doubt every job that the original
// could have sent since.
void recognise_restored_backup(Queue& queue);

}  // namespace sendq
