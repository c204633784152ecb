// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Gives the lab's hosts their mrc devices, through the tools that a real host would use.

#pragma once

#include "lab/settings.hpp"

#include <string>

namespace mrc::lab {

// Writes each host's files into `folder`, and returns when all are configured.
void start_hosts(const Settings &settings, const std::string &folder);
// Ends the daemons that start_hosts() left running.
void stop_hosts(const Settings &settings, const std::string &folder);

} // namespace mrc::lab
