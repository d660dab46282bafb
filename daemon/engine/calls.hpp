#pragma once

#include "daemon/engine/queue.hpp"
#include "daemon/engine/target.hpp"

namespace sendq {

// The call that is an attempt of `job`: its request with the key, signature and credentials.
Call attempt_call(const Job& job, Request request, const Target& target, const Plan& plan,
                  const Destination& destination, Route route, Time now);
// The call that asks the destination whether `job` was carried out. The destination has `verify`,
// and the server got a key.
Call look_up_call(const Job& job, const Request& request, const Target& target, const Plan& plan,
                  const Destination& destination);
// A POST of sendqd's own, to a URL from the configuration.
Call own_call(const std::string& url, std::string_view content_type, std::string body,
              std::shared_ptr<const Link> link);

// Everything secret that `call` carries.
Secrets secrets_in(const Call& call, std::string_view job_key, bool has_secret_url);

}  // namespace sendq
