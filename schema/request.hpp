#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/limits.hpp"

namespace sendq {

struct Header {
  std::string name;
  // Nothing: leave out a header that would be sent by default.
  std::optional<std::string> value;

  bool operator==(const Header&) const = default;
};
using Headers = std::vector<Header>;

// Names are compared without regard to case.
bool has_header(const Headers& headers, std::string_view name);
std::optional<std::string_view> header_value(const Headers& headers, std::string_view name);
void remove_header(Headers& headers, std::string_view name);
// Replaces every header that has the name of one of `changes`.
void replace_headers(Headers& headers, const Headers& changes);

// The stored form: a header a line.
std::string encode_headers(const Headers& headers);
Headers decode_headers(std::string_view text);

// Throws unless the header can go on the wire as exactly one header.
void check_header(const Header& header);

// What a job sends, less its key and its destination's credentials.
struct Request {
  std::string method;
  std::string url;  // a path, for a job that names its destination
  Headers headers;
  std::optional<std::string> body;
};

bool is_safe_method(std::string_view method);
// Throws unless the method, headers and body make exactly one request within the limits. Drops
// the framing headers, which the transport writes.
void check_request(Request& request, const Limits& limits);

enum class Compare { all_headers, without_credentials };
// Equal for two requests that ask the same thing of `url` at `origin`. Tracing headers never count.
std::string fingerprint(const Request& request, std::string_view origin, std::string_view url,
                        Compare compare);

}  // namespace sendq
