#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "daemon/policy/rules.hpp"

namespace sendq {

// What one reply means.
struct Verdict {
  Outcome outcome = Outcome::unknown;
  bool raises_doubt = false;        // the server may have acted
  bool do_not_retry = false;        // the server says that a retry is useless
  bool bad_response = false;        // a success that fails expect_json
  bool credential_refused = false;  // a 401 to the destination's own credential
  bool blocked = false;
  int status = 0;
  std::optional<Duration> wait;  // asked for by the server, or by a rule
  std::string hold;
  std::string note;
};

// What the verdict depends on, beside the reply.
struct Circumstances {
  std::span<const std::vector<Rule>* const> rules;  // the first rule that matches decides
  bool in_doubt = false;
  bool expect_json = false;
  bool own_credential = false;
};

Verdict judge(const Reply& reply, const Circumstances& circumstances, Time now);

}  // namespace sendq
