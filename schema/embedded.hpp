#pragma once

#include <span>
#include <string_view>

namespace sendq {

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

// The files of the folders of these names, in the order of their names, as they were at build time.
std::span<const EmbeddedFile> embedded_migrations();
std::span<const EmbeddedFile> embedded_presets();

}  // namespace sendq
