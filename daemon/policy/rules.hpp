#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "daemon/policy/call.hpp"
#include "schema/job.hpp"

namespace sendq {

// The steps of a JSON pointer. "*" stands for any member or element.
using JsonPointer = std::vector<std::string>;
JsonPointer parse_pointer(std::string_view text);

// Conditions on a reply, all of which must hold. A wanted value of "*" asks only for presence.
struct Match {
  struct StatusRange {
    int first = 0;
    int last = 0;
  };
  struct JsonValue {
    JsonPointer pointer;
    std::string json;  // a scalar
  };

  std::vector<StatusRange> statuses;
  Headers headers;  // no value: the header must be absent
  std::string body_contains;
  std::vector<JsonValue> json;

  bool empty() const {
    return statuses.empty() && headers.empty() && body_contains.empty() && json.empty();
  }
};

struct RuleWait {
  std::string header;
  std::optional<JsonPointer> json;
  bool milliseconds = false;
  std::optional<Duration> otherwise;  // the wait when the reply gives none
};

struct Rule {
  Match match;
  std::optional<Outcome> outcome;
  std::optional<RuleWait> wait;
  std::string hold;  // why the destination is to be held; empty for no hold
  std::string note;
};

// Tests one reply against rules, parsing its body at most once.
class ReplyReader {
 public:
  explicit ReplyReader(const Reply& reply);
  ~ReplyReader();

  bool matches(const Match& match);
  std::optional<Duration> wait(const RuleWait& wait, Time now);

 private:
  std::vector<const nlohmann::json*> values_at(const JsonPointer& pointer);

  const Reply& reply_;
  std::unique_ptr<nlohmann::json> document_;
};

}  // namespace sendq
