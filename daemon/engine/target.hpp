#pragma once

#include <string>

#include "daemon/config/config.hpp"

namespace sendq {

// Where a job's request goes under one configuration.
struct Target {
  const DestinationConfig* config = nullptr;
  std::string url;  // may hold the destination's secret
  std::string origin;

  // Throws a Problem when the job names a destination that is not there, or a path outside it.
  static Target of(const Job& job, const Request& request, const Config& config);

  const std::string& destination_name() const { return config ? config->name : origin; }
  bool has_secret_url() const { return config && config->url_is_secret; }
  // Within which a key is unique.
  std::string key_scope() const { return has_secret_url() ? "to:" + config->name : origin; }
};

// Sets the job's redacted view of its request.
void summarise_request(Job& job, const Request& request, const Target& target);
std::string fingerprint(const Request& request, const Target& target, Compare compare);

}  // namespace sendq
