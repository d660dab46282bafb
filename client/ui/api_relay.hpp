#pragma once

#include "client/ui/web.hpp"
#include "schema/places.hpp"

namespace sendq {

// Passes requests on to the daemon, once each. Any thread may use it.
class ApiRelay {
 public:
  // Decides now which queue is meant, so that the console never moves to another.
  explicit ApiRelay(const PlaceSettings& settings);

  // Refuses what the console has no use for, such as submissions and unredacted replies.
  // Gives 503 if the daemon was not reached, and 504 if it was and no answer came.
  Answer pass_on(const WebRequest& request) const;

 private:
  PlaceSettings queue_;
};

}  // namespace sendq
