#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>

#include "client/ui/web.hpp"

namespace sendq {

// HTTP on 127.0.0.1, with a thread for each of a bounded number of connections.
class WebServer {
 public:
  // Called on many threads at once.
  using Handler = std::function<Answer(const WebRequest&)>;

  // Port 0 is any free one. Throws `refused` if the port cannot be had.
  WebServer(std::uint16_t port, Handler handler);

  std::uint16_t port() const;
  [[noreturn]] void run();

 private:
  struct Visitor {
    Descriptor socket;
    bool is_being_answered = false;
  };
  using Visitors = std::list<Visitor>;

  void admit(Descriptor socket);
  void serve(Visitor& visitor);
  void set_being_answered(Visitor& visitor, bool value);

  Descriptor listener_;
  Handler handler_;
  std::mutex mutex_;  // guards visitors_
  std::condition_variable changed_;
  Visitors visitors_;  // oldest first
};

}  // namespace sendq
