// Preloaded into sendqd. Each sync takes SYNC_DELAY_MS longer, and fails while the file named by
// SYNC_FAILS_IF exists.

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

namespace {

int sync_by(long call, int fd) {
  static const char* const delay = std::getenv("SYNC_DELAY_MS");
  static const char* const trigger = std::getenv("SYNC_FAILS_IF");
  if (delay) usleep(1000 * std::strtoul(delay, nullptr, 10));
  if (!trigger || access(trigger, F_OK) != 0) return static_cast<int>(syscall(call, fd));
  errno = EIO;
  return -1;
}

}  // namespace

extern "C" int fsync(int fd) { return sync_by(SYS_fsync, fd); }
extern "C" int fdatasync(int fildes) { return sync_by(SYS_fdatasync, fildes); }
