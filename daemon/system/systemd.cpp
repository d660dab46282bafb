#include "daemon/system/systemd.hpp"

#include <systemd/sd-daemon.h>

namespace sendq {

void notify_systemd(const std::string& state) { sd_notify(0, state.c_str()); }

std::optional<Duration> watchdog_timeout() {
  std::uint64_t microseconds = 0;
  if (sd_watchdog_enabled(0, &microseconds) <= 0) return std::nullopt;
  return Duration(microseconds / 1000);
}

Descriptor activated_socket() {
  int count = sd_listen_fds(1);
  if (count <= 0) return Descriptor();
  if (count > 1 || sd_is_socket_unix(SD_LISTEN_FDS_START, SOCK_STREAM, 1, nullptr, 0) <= 0) {
    invalid(
        "the socket unit must give one Unix stream socket; the API has no authentication for any "
        "other kind");
  }
  return Descriptor(SD_LISTEN_FDS_START);
}

}  // namespace sendq
