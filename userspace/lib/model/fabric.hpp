// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A whole fabric: its topology with an address for everything, and each node's IP routes.

#pragma once

#include "common/address.hpp"
#include "model/sid_layout.hpp"
#include "model/topology.hpp"

#include <cstdint>
#include <optional>
#include <vector>

namespace mrc::model {

// Linux ties a SID to a device, which must be one that is always there and never goes down. A route
// by the loopback device has to be of the type "local", or the kernel makes it reject packets.
constexpr const char *sid_device = "lo";

struct Route {
	enum class Action {
		forward,	   // to the neighbour on `port`; routes to one prefix share it
		shift,		   // uN: drop the first uSID and look up the next
		shift_and_forward, // uA: drop the first uSID and leave by `port`
		discard,
	};

	Prefix to;
	Action action = Action::discard;
	std::optional<Port> port;
};

struct Fabric {
	Topology topology;
	SidLayout sids;
	// Each is a /32. The first holds the hosts' fabric addresses, the second every port's own.
	Address host_network = Address::parse("fd00::");
	Address link_network = Address::parse("fd01::");
	// IPv4 in place of both, for wirings other than Clos.
	bool ipv4 = false;
	bool reduced_encapsulation = false;
	// Of each plane, in bits a second; 0 leaves it to ethtool.
	std::uint64_t rate = 0;
	unsigned mtu = 4352;

	// Throws std::invalid_argument, with the reason, if the fabric cannot work.
	void validate() const;

	[[nodiscard]] bool is_srv6() const { return topology.wiring == Wiring::clos; }

	// A host's fabric address, with the length of the prefix that all hosts share.
	[[nodiscard]] Prefix host_address(unsigned host) const;
	// The fabric addresses of the hosts on a leaf.
	[[nodiscard]] Prefix leaf_hosts(unsigned leaf) const;
	// The own address and subnet of any port but a bridge's.
	[[nodiscard]] Prefix port_address(const Port &port) const;
	// The address at the far end of a cable in a Clos fabric.
	[[nodiscard]] Address neighbour(const Port &port) const;

	// A switch's SIDs, and what any node needs to reach the hosts' ports on each plane.
	[[nodiscard]] std::vector<Route> routes(const Node &node) const;
};

} // namespace mrc::model
