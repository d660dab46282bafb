#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>

#include "daemon/config/setting.hpp"

namespace sendq {

// Throws a Problem that names the file and the cause.
std::string read_file(const std::filesystem::path& path);

// Fetches the secrets and files that a configuration names.
class SecretSource {
 public:
  // Paths are relative to `folder`. A source that does not `fetch` checks only how a secret is
  // named, and gives nothing: a program that sends nothing may well have no access to them.
  SecretSource(std::filesystem::path folder, bool fetch)
      : folder_(std::move(folder)), fetch_(fetch) {}

  // From { file }, { env } or { credential }, without surrounding white space.
  std::optional<std::string> secret(const Setting& setting);
  std::optional<std::string> text_or_secret(const Setting& setting);
  // The content of the file at a path, or a secret.
  std::optional<std::string> file_or_secret(const Setting& setting);

  bool reads_variable(const std::string& name) const { return variables_.contains(name); }

 private:
  std::string fetch(const Setting& source);

  std::filesystem::path folder_;
  bool fetch_;
  std::set<std::string> variables_;
};

}  // namespace sendq
