#pragma once

#include <chrono>
#include <optional>

#include "client/ui/web.hpp"

namespace sendq {

// One request and its answer, each bounded in time. The socket is the caller's.
// It is never used twice: a browser repeats a request by itself when a reused connection breaks.
class BrowserConnection {
 public:
  explicit BrowserConnection(int socket) : socket_(socket) {}

  // Nothing if the browser left or took too long. Throws `invalid` or `too_large`.
  std::optional<WebRequest> read();
  // Adds the headers that confine the page. A browser that has left is not an error.
  void write(const Answer& answer);
  // Discards input for a moment, since closing with any unread could destroy the answer.
  void linger();

 private:
  using Deadline = std::chrono::steady_clock::time_point;

  bool await(short events, Deadline deadline) const;
  // Empty at the end of the input, or at the deadline.
  std::string receive(Deadline deadline) const;

  int socket_;
};

}  // namespace sendq
