#include "client/ui/browser_connection.hpp"

#include <poll.h>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "schema/limits.hpp"

namespace sendq {
namespace {

namespace http = boost::beast::http;
using Clock = std::chrono::steady_clock;

// Browsers send the cookies of every other program on localhost too.
constexpr std::size_t largest_head = 64 * KiB;
constexpr std::size_t largest_body = 64 * KiB;
constexpr Duration longest_read = 10s;
constexpr Duration longest_write = 60s;
constexpr Duration longest_linger = 1s;

// Trusted Types, with no policy allowed, make the browser refuse to parse any string as markup.
constexpr std::string_view confining_headers =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'\r\n"
    "Cross-Origin-Opener-Policy: same-origin\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Referrer-Policy: same-origin\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Cache-Control: no-store\r\n";

WebRequest web_request(http::request<http::string_body> message) {
  auto header = [&](const char* name) {
    std::optional<std::string> joined;
    for (auto [field, end] = message.equal_range(name); field != end; ++field)
      joined = (joined ? *joined + "," : "") + std::string(field->value());
    return joined;
  };
  return {.method = std::string(message.method_string()),
          .target = std::string(message.target()),
          .body = std::move(message.body()),
          .host = header("Host"),
          .origin = header("Origin"),
          .fetch_site = header("Sec-Fetch-Site"),
          .authorization = header("Authorization")};
}

}  // namespace

bool BrowserConnection::await(short events, Deadline deadline) const {
  auto left = std::chrono::ceil<Duration>(deadline - Clock::now());
  pollfd state{socket_, events, 0};
  return left > 0ms && poll(&state, 1, static_cast<int>(left.count())) > 0;
}

std::string BrowserConnection::receive(Deadline deadline) const {
  if (!await(POLLIN, deadline)) return {};
  std::string bytes(16 * KiB, '\0');
  bytes.resize(std::max<ssize_t>(recv(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT), 0));
  return bytes;
}

std::optional<WebRequest> BrowserConnection::read() {
  http::request_parser<http::string_body> parser;
  parser.header_limit(largest_head);
  parser.body_limit(largest_body);
  std::string input;
  std::size_t received = 0;
  for (auto deadline = Clock::now() + longest_read; !parser.is_done();) {
    boost::beast::error_code error = http::error::need_more;
    if (!input.empty()) input.erase(0, parser.put(boost::asio::buffer(input), error));
    if (error == http::error::header_limit || error == http::error::body_limit ||
        received > largest_head + largest_body) {
      fail(Fault::too_large, "the console takes {} of headers and {} of body",
           format_size(largest_head), format_size(largest_body));
    }
    if (!error) continue;
    if (error != http::error::need_more) invalid("this is not an HTTP request");
    auto bytes = receive(deadline);
    if (bytes.empty()) return std::nullopt;
    received += bytes.size();
    input += bytes;
  }
  return web_request(parser.release());
}

void BrowserConnection::write(const Answer& answer) {
  auto head = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: close\r\n{}{}\r\n",
      answer.status, std::string(http::obsolete_reason(http::int_to_status(answer.status))),
      answer.content_type, answer.body.size(),
      answer.status == 401 ? "WWW-Authenticate: Bearer\r\n" : "", confining_headers);
  auto message = head + answer.body;
  auto deadline = Clock::now() + longest_write;
  for (std::string_view rest = message; !rest.empty() && await(POLLOUT, deadline);) {
    auto size = send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (size < 0 && errno != EAGAIN) return;
    rest.remove_prefix(std::max<ssize_t>(size, 0));
  }
}

void BrowserConnection::linger() {
  shutdown(socket_, SHUT_WR);
  auto deadline = Clock::now() + longest_linger;
  while (!receive(deadline).empty()) {
  }
}

}  // namespace sendq
