#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "schema/request.hpp"

namespace sendq {

bool is_harmless_header(std::string_view name);
// Whether a header or field of this lower-case name holds a credential.
bool names_credential(std::string_view lower_name);
bool looks_like_token(std::string_view text);

// Hides user info, query values and token-like path segments.
std::string redact_url(std::string_view url);
// Hides every value but those of a known harmless set.
Headers redact_headers(const Headers& headers);

struct Span {
  std::size_t start = 0;
  std::size_t end = 0;
};
// `spans` are in order and apart.
std::string hide_spans(std::string_view text, const std::vector<Span>& spans);

// The secrets of one request, to be found again where a reply echoes them: as they were sent,
// decoded, or escaped for a URL, JSON or HTML.
class Secrets {
 public:
  void add(std::string_view secret);
  void add_url(std::string_view url);
  void add_header(const Header& header);
  // The values of form or JSON fields whose names suggest a credential.
  void add_body(std::string_view body);

  std::vector<Span> find_in(std::string_view text) const;
  std::string redact(std::string_view text) const { return hide_spans(text, find_in(text)); }
  // The start of a reply as one short line. Also hides whatever looks like a token, since a server
  // may echo a part of one.
  std::string excerpt(std::string_view body) const;

 private:
  void add_spellings(std::string_view secret);
  void add_pairs(std::string_view text, std::string_view separators);

  std::vector<std::string> spellings_;
};

}  // namespace sendq
