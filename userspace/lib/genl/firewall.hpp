// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The chains of the firewall that IPv6 packets to or from this host go through.

#pragma once

#include <string>
#include <vector>

namespace mrc::netlink {

struct Chain {
	std::string name;
	bool drops = false;    // what no rule accepts
	bool sees_mrc = false; // it is on a port, before the module takes its packets
	std::string port{};    // if it is on just one
};

// Those that could drop a packet. None without privilege, or without a firewall.
[[nodiscard]] std::vector<Chain> firewall_chains();

} // namespace mrc::netlink
