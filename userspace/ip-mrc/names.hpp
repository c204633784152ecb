// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The names of hosts and switches, which mrcd knows best. Everything here works without mrcd too.

#pragma once

#include "genl/client.hpp"
#include "model/local_topology.hpp"
#include "value.hpp"

namespace mrc::ip {

// Throws if there is no daemon, or if it refuses.
[[nodiscard]] Json ask_daemon(const std::string &request);

// An address, a name from the fabric's plan, or one that the resolver knows. Throws
// std::invalid_argument.
[[nodiscard]] Address find_host(const std::string &text);

// The two-tier fabric that the device's routes and templates describe, if they do.
[[nodiscard]] std::optional<model::LocalTopology> find_topology(netlink::Client &kernel,
								netlink::Ifindex ifindex);

// The switches that a path crosses. None if they are not known.
[[nodiscard]] std::vector<std::string>
switches_on(const netlink::Path &path, const std::optional<model::LocalTopology> &topology);

// Whether the path crosses that switch. Any path does if none is named.
[[nodiscard]] bool crosses(const std::optional<std::string> &name,
			   std::span<const std::string> switches);

} // namespace mrc::ip
