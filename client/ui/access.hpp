#pragma once

#include <string>
#include <string_view>

#include "client/ui/web.hpp"

namespace sendq {

std::string random_token();

// Keeps out a site whose own name resolves to this machine. Any port will do, since a forwarded
// one need not have the number of ours.
bool names_loopback(const WebRequest& request);
// Whether the browser says that another origin made the request; another port is another origin.
bool comes_from_elsewhere(const WebRequest& request);
// In a header, never a cookie: browsers give a cookie to every port of its host.
bool bears_token(const WebRequest& request, std::string_view token);

}  // namespace sendq
