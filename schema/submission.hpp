#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "schema/job.hpp"
#include "schema/limits.hpp"
#include "schema/request.hpp"

namespace sendq {

// A job as a client describes it, checked as far as it can be without the configuration.
struct Submission {
  Job job;  // its fixed fields; the key is empty when none was given, as is the origin with `to`
  Request request;
  Duration delay{};
  std::optional<Time> at;
};

// Throws a Problem that names the field and the cause.
Submission parse_submission(std::string_view json, const Limits& limits);

// What an operator asks of a dead or pending job.
struct ActionRequest {
  Action action = Action::cancel;
  bool force = false;
  bool new_key = false;
  Headers headers;  // each replaces those of its name
  std::optional<std::string> url;
  std::optional<std::string> body;
};

// `json` may be empty.
ActionRequest parse_action(Action action, std::string_view json, const Limits& limits);

}  // namespace sendq
