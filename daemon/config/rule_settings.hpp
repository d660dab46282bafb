#pragma once

#include "daemon/config/setting.hpp"
#include "daemon/policy/rules.hpp"

namespace sendq {

Rule read_rule(const Setting& table);
Match read_match(const Setting& table);

}  // namespace sendq
