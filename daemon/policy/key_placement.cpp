#include "daemon/policy/key_placement.hpp"

#include <algorithm>
#include <limits>

#include "schema/crypto.hpp"
#include "schema/json_members.hpp"
#include "schema/problem.hpp"
#include "schema/text.hpp"

namespace sendq {
namespace {

KeyRoom room_in_json(std::string_view body, std::string_view name) {
  try {
    auto members = read_members(body, JsonKind::object, std::numeric_limits<std::size_t>::max());
    auto own = std::ranges::find(members, name, &JsonMember::name);
    if (own == members.end()) return KeyRoom::free;
    return own->kind == JsonKind::null || own->text().empty() ? KeyRoom::none : KeyRoom::taken;
  } catch (const Problem&) {
    return KeyRoom::none;
  }
}

KeyRoom room_in_form(const Request& request, std::string_view body, std::string_view name) {
  auto type = lowercase(header_value(request.headers, "Content-Type").value_or(""));
  if (!type.starts_with("application/x-www-form-urlencoded")) return KeyRoom::none;
  for (auto pair : split(body, "&")) {
    auto [field, value] = cut(pair, '=');
    if (percent_decode(field) == name) return value.empty() ? KeyRoom::none : KeyRoom::taken;
  }
  return KeyRoom::free;
}

}  // namespace

KeyRoom room_for_key(const Request& request, const KeyPlace& place) {
  if (place.carrier == KeyCarrier::header) {
    return header_value(request.headers, place.name).value_or("").empty() ? KeyRoom::free
                                                                          : KeyRoom::taken;
  }
  if (!request.body) return KeyRoom::none;
  return place.carrier == KeyCarrier::json ? room_in_json(*request.body, place.name)
                                           : room_in_form(request, *request.body, place.name);
}

std::string key_on_the_wire(std::string_view key, const Terms& terms) {
  auto limit = static_cast<std::size_t>(terms.key_max_length);
  return limit == 0 || key.size() <= limit ? std::string(key) : hex(sha256(key)).substr(0, limit);
}

void place_key(Request& request, std::string_view key, const Terms& terms) {
  const auto& [carrier, name] = terms.key_place;
  if (room_for_key(request, terms.key_place) != KeyRoom::free) return;
  auto value = key_on_the_wire(key, terms);
  if (carrier == KeyCarrier::header) {
    remove_header(request.headers, name);
    request.headers.push_back({name, std::move(value)});
    return;
  }
  auto& body = request.body.value();
  if (carrier == KeyCarrier::form) {
    body += fmt::format("{}{}={}", body.empty() ? "" : "&", form_encode(name), form_encode(value));
    return;
  }
  auto last = body.find_last_not_of(" \t\r\n", body.rfind('}') - 1);
  body.insert(last + 1, fmt::format(R"({}"{}":"{}")", body[last] == '{' ? "" : ",",
                                    json_escape(name), json_escape(value)));
}

}  // namespace sendq
