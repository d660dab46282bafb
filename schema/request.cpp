#include "schema/request.hpp"

#include <algorithm>

#include "schema/crypto.hpp"
#include "schema/problem.hpp"
#include "schema/text.hpp"
#include "schema/url.hpp"

namespace sendq {
namespace {

auto named(std::string_view name) {
  return [name](const Header& header) { return equal_ignoring_case(header.name, name); };
}

bool is_token(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return is_alnum(c) || contains("!#$%&'*+-.^_`|~", {&c, 1});
  });
}

// Narrower than what is redacted: a header wrongly left out would hide a conflict.
bool is_credential_header(std::string_view lower_name) {
  constexpr auto words = name_list("auth", "authorization", "cookie", "token", "secret", "password",
                                   "signature", "apikey");
  constexpr auto keys =
      name_list("api-key", "api_key", "access-key", "subscription-key", "license-key");
  return std::ranges::any_of(split(lower_name, "-_"),
                             [&](auto word) { return std::ranges::count(words, word) > 0; }) ||
         std::ranges::any_of(keys, [&](auto key) { return lower_name.ends_with(key); });
}

bool is_tracing_header(std::string_view lower_name) {
  constexpr auto marks = name_list("trace", "request-id", "correlation-id", "x-b3-", "x-datadog-");
  return lower_name == "baggage" || lower_name == "b3" ||
         std::ranges::any_of(marks, [&](auto mark) { return contains(lower_name, mark); });
}

}  // namespace

bool has_header(const Headers& headers, std::string_view name) {
  return std::ranges::any_of(headers, named(name));
}

std::optional<std::string_view> header_value(const Headers& headers, std::string_view name) {
  auto found = std::ranges::find_if(headers, named(name));
  if (found == headers.end()) return std::nullopt;
  return found->value;
}

void remove_header(Headers& headers, std::string_view name) { std::erase_if(headers, named(name)); }

void replace_headers(Headers& headers, const Headers& changes) {
  for (const auto& change : changes) remove_header(headers, change.name);
  headers.insert(headers.end(), changes.begin(), changes.end());
}

std::string encode_headers(const Headers& headers) {
  std::string text;
  for (const auto& [name, value] : headers) {
    text += name;
    if (value) text.append(": ").append(*value);
    text += '\n';
  }
  return text;
}

Headers decode_headers(std::string_view text) {
  Headers headers;
  for (auto line : split(text, "\n")) {
    auto [name, value] = cut(line, ':');
    auto& header = headers.emplace_back(Header{std::string(name), std::nullopt});
    if (!value.empty()) header.value = value.substr(1);
  }
  return headers;
}

void check_header(const Header& header) {
  if (!is_token(header.name)) {
    // What follows the first word may be a value that lost its colon.
    auto word = header.name.substr(0, header.name.find_first_of(" :="));
    invalid("the header name that starts \"{}\" is not valid: use letters, digits and \"-\"",
            shortened(word, 20));
  }
  auto breaks = [](char c) { return is_control(c) && c != '\t'; };
  if (header.value && std::ranges::any_of(*header.value, breaks)) {
    invalid("the value of header {} holds a line break or a control character", header.name);
  }
}

bool is_safe_method(std::string_view method) {
  return method == "GET" || method == "HEAD" || method == "OPTIONS";
}

void check_request(Request& request, const Limits& limits) {
  if (!is_token(request.method) || request.method.size() > 32 || request.method == "CONNECT") {
    invalid("\"{}\" is not an HTTP method that can be sent", shortened(request.method, 40));
  }
  if (auto upper = uppercase(request.method); upper != request.method) {
    invalid("the method is case-sensitive: write {}", upper);
  }
  if (request.method == "HEAD" && request.body) invalid("a HEAD request cannot have a body");
  std::size_t body_size = request.body ? request.body->size() : 0;
  std::size_t headers_size = 0;
  for (const auto& header : request.headers) {
    check_header(header);
    if (!header.value) continue;
    headers_size += header.name.size() + header.value->size() + 4;
    if (named("Transfer-Encoding")(header)) {
      invalid("the header Transfer-Encoding cannot be set: the body is sent with its length");
    }
    if (named("Content-Length")(header) && to_number<std::size_t>(*header.value) != body_size) {
      invalid("the header Content-Length does not match the body, which has {} bytes", body_size);
    }
  }
  check_size("the URL", request.url.size(), "url", limits.url);
  check_size("the size of the headers", headers_size, "headers", limits.headers);
  check_size("the body", body_size, "body", limits.body);
  remove_header(request.headers, "Expect");
  if (request.body) remove_header(request.headers, "Content-Length");
}

std::string fingerprint(const Request& request, std::string_view origin, std::string_view url,
                        Compare compare) {
  bool credentials = compare == Compare::all_headers;
  Headers compared;
  for (const auto& [name, value] : request.headers) {
    auto lower = lowercase(name);
    if (!value || is_tracing_header(lower) || (!credentials && is_credential_header(lower)))
      continue;
    compared.push_back({std::move(lower), value});
  }
  std::ranges::stable_sort(compared, {}, &Header::name);
  auto parts = split_url(url);
  auto text =
      fmt::format("{} {} {} {}{}\n{}\n", request.method, origin, credentials ? parts.user_info : "",
                  parts.path.empty() ? "/" : parts.path, parts.query, encode_headers(compared));
  if (request.body) text += *request.body;
  return sha256(text).substr(0, 16);
}

}  // namespace sendq
