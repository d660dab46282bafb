#pragma once

#include <optional>
#include <string>

#include "daemon/policy/call.hpp"

namespace sendq {

// What the environment says, read as curl reads it.
struct Surroundings {
  std::string http_proxy;
  std::string https_proxy;
  std::string ca_file;
  std::string ca_folder;

  static Surroundings from_environment();
};

// One request of a call: its first, or one that follows a redirect.
struct Hop {
  std::string method;
  std::string url;
  std::string origin;
  bool has_body = false;

  static Hop first(const Call& call);
  // Nothing when `location` is not a URL that can be followed.
  std::optional<Hop> redirected(int status, const std::string& location) const;

  // The destination's grant, if it covers this hop.
  const Grant* grant(const Call& call) const;
  // Credentials never cross to another origin, and any header but a harmless one may be one.
  std::vector<const Header*> headers(const Call& call) const;
  Reach reach(const Call& call) const;
  // Empty for none.
  std::string proxy(const Call& call, const Surroundings& surroundings) const;
};

}  // namespace sendq
