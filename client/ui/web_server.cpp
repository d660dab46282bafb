#include "client/ui/web_server.hpp"

#include <netinet/in.h>

#include <algorithm>
#include <cstring>
#include <thread>

#include "client/output.hpp"
#include "client/ui/browser_connection.hpp"

namespace sendq {
namespace {

constexpr std::size_t most_connections = 64;

}  // namespace

WebServer::WebServer(std::uint16_t port, Handler handler)
    : listener_(checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "cannot make a socket")),
      handler_(std::move(handler)) {
  int on = 1;
  setsockopt(listener_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  if (bind(listener_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener_.get(), SOMAXCONN) != 0) {
    fail(Fault::refused, "cannot listen on 127.0.0.1:{}: {}; choose another with --port", port,
         std::strerror(errno));
  }
}

std::uint16_t WebServer::port() const {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  checked(getsockname(listener_.get(), reinterpret_cast<sockaddr*>(&address), &size),
          "cannot find the console's port");
  return ntohs(address.sin_port);
}

void WebServer::run() {
  for (;;) {
    if (Descriptor socket{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)})
      admit(std::move(socket));
    else
      std::this_thread::sleep_for(50ms);  // out of descriptors or memory, which passes
  }
}

// At the limit the oldest idle connection gives way, so that idle ones cannot shut anyone out.
void WebServer::admit(Descriptor socket) {
  std::unique_lock lock(mutex_);
  while (visitors_.size() >= most_connections) {
    auto idle = std::ranges::find(visitors_, false, &Visitor::is_being_answered);
    if (idle != visitors_.end()) shutdown(idle->socket.get(), SHUT_RD);
    changed_.wait(lock);
  }
  auto visitor = visitors_.insert(visitors_.end(), {std::move(socket)});
  try {
    std::thread([this, visitor] {
      serve(*visitor);
      std::scoped_lock leaving(mutex_);
      visitors_.erase(visitor);
      changed_.notify_one();
    }).detach();
  } catch (const std::system_error& error) {
    note("turned a connection away: {}", error.what());
    visitors_.erase(visitor);
  }
}

void WebServer::serve(Visitor& visitor) {
  BrowserConnection connection(visitor.socket.get());
  try {
    auto request = connection.read();
    if (!request) return;
    set_being_answered(visitor, true);
    connection.write(handler_(*request));
  } catch (const Problem& problem) {
    int status = problem.fault() == Fault::too_large ? 413 : 400;
    connection.write(problem_answer(status, name(problem.fault()), problem.what()));
  } catch (const std::exception& error) {
    note("could not answer a request: {}", error.what());
  }
  set_being_answered(visitor, false);
  connection.linger();
}

void WebServer::set_being_answered(Visitor& visitor, bool value) {
  std::scoped_lock lock(mutex_);
  visitor.is_being_answered = value;
  changed_.notify_one();
}

}  // namespace sendq
