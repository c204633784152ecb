// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Makes and removes network namespaces, as "ip netns" does.

#pragma once

#include <sys/types.h>

#include <string>

namespace mrc::lab {

void create_netns(const std::string &name);
// Does nothing if there is none of that name.
void remove_netns(const std::string &name);
[[nodiscard]] bool netns_exists(const std::string &name);
[[nodiscard]] bool netns_holds(const std::string &name, pid_t process);

} // namespace mrc::lab
