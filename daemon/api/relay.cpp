#include "daemon/api/relay.hpp"

namespace sendq {

void Relay::watch(Topic topic, Duration longest, std::function<void()> wake) {
  auto watch = watches_.emplace(std::piecewise_construct, std::tuple(topic), std::tuple());
  watch->second.wake = std::move(wake);
  watch->second.timer.emplace(loop_, [this, watch](Event::Ready) { end(watch); }).after(longest);
}

void Relay::end(Watches::iterator watch) {
  watch->second.wake();
  watches_.erase(watch);
}

void Relay::changed(Topic topic) {
  for (auto watch = watches_.find(topic); watch != watches_.end(); watch = watches_.find(topic))
    end(watch);
}

void Relay::end_waits() {
  is_closing_ = true;
  while (!watches_.empty()) end(watches_.begin());
}

}  // namespace sendq
