#pragma once

#include <string_view>

#include "schema/job.hpp"
#include "schema/request.hpp"

namespace sendq {

enum class KeyRoom {
  free,
  taken,  // the caller put a key of its own there, which is just as stable and is left alone
  none,   // the body is not the JSON object or form that the key goes in
};
KeyRoom room_for_key(const Request& request, const KeyPlace& place);

// Puts the key in an unsafe request that has room. The same arguments give the same bytes.
void place_key(Request& request, std::string_view key, const Terms& terms);

// The key that the server gets with this request, if it gets one.
std::optional<std::string> key_as_received(const Request& request, std::string_view key,
                                           const Terms& terms);

}  // namespace sendq
