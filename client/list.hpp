#pragma once

#include "client/command.hpp"

namespace sendq {

// Prints the jobs that the invocation's filter matches: all as JSON, or the latest as a table.
int list_jobs(Invocation& invocation, std::int64_t table_rows);

}  // namespace sendq
