// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The kernel's counts of what a connection has sent.

#pragma once

#include "perf/channel.hpp"

namespace mrc::perf {

[[nodiscard]] Counters read_counters(const Socket &socket, Transport transport);

[[nodiscard]] Counters operator+(Counters sum, const Counters &more);
// What was sent since `earlier`. The subflows are those that there are now.
[[nodiscard]] Counters operator-(Counters later, const Counters &earlier);

// Each plane's fraction of the packets.
[[nodiscard]] std::vector<double> plane_shares(const Counters &counters);

} // namespace mrc::perf
