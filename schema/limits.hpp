#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace sendq {

constexpr std::size_t KiB = 1024;
constexpr std::size_t MiB = 1024 * KiB;
constexpr std::size_t GiB = 1024 * MiB;

// The [limits] table of the configuration.
struct Limits {
  std::size_t body = 32 * MiB;
  std::size_t headers = 64 * KiB;
  std::size_t url = 16 * KiB;
  std::size_t key = 255;
  std::size_t json_depth = 128;
  std::size_t response = 16 * MiB;
  std::size_t queue_size = 10 * GiB;
  std::optional<std::size_t> min_free_disk;  // else 64 MiB, or a tenth of a small disk
  std::size_t bytes_in_flight = 128 * MiB;
  std::size_t connections = 1024;

  // The largest API request: a job whose body doubled when it was written as JSON.
  std::size_t api_request() const { return 2 * (body + headers + url) + 2 * MiB; }
};

// A number of bytes, with an optional KiB, MiB or GiB.
std::size_t parse_size(std::string_view text);
std::string format_size(std::size_t bytes);
// Throws too_large, naming `what` and the setting `limit_name`, when `size` is over `limit`.
void check_size(std::string_view what, std::size_t size, std::string_view limit_name,
                std::size_t limit);

}  // namespace sendq
