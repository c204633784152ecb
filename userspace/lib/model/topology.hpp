// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The hosts and switches of a fabric, their names and the cables between them.

#pragma once

#include <linux/mrc_netlink.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace mrc::model {

enum class Role { host, leaf, spine };

struct Node {
	Role role = Role::host;
	unsigned plane = 0; // always 0 for a host, which is on every plane
	unsigned index = 0;

	[[nodiscard]] static Node host(unsigned number) { return {Role::host, 0, number}; }

	[[nodiscard]] bool is_host() const { return role == Role::host; }
	// h0, p3leaf1 or p3spine0, whatever a site calls it
	[[nodiscard]] std::string name() const;

	auto operator<=>(const Node &) const = default;
};

// The end of a cable at `node`, and so also the direction from `node` to `peer`.
struct Port {
	Node node;
	Node peer;
	unsigned plane = 0;

	[[nodiscard]] Port opposite() const { return {peer, node, plane}; }

	auto operator<=>(const Port &) const = default;
};

enum class Wiring {
	clos,	       // on each plane, every leaf is cabled to every spine
	direct,	       // two hosts, back to back
	bridge_each,   // a bridge for each plane, as its only leaf
	bridge_shared, // all planes meet on one bridge, p0leaf0
};

// A Clos fabric as a site's cabling list has it. Some of its leaves may be still to come.
struct Site {
	struct Place {
		unsigned leaf = 0;
		unsigned downlink = 0;

		auto operator<=>(const Place &) const = default;
	};

	std::vector<Place> hosts;
	std::map<Node, std::string> names;
	std::map<Port, std::string> ports; // both ends of every cable
};

// A host has the same leaf and downlink on every plane. Without a site, the hosts are assigned to
// the leaves round-robin.
struct Topology {
	Wiring wiring = Wiring::clos;
	unsigned hosts = 2;
	unsigned planes = MRC_PLANES_MAX;
	unsigned leaves = 2;
	unsigned spines = 2;
	std::shared_ptr<const Site> site{};

	// Throws if the numbers describe no working fabric.
	void validate() const;

	[[nodiscard]] unsigned leaf_of(unsigned host) const;
	// Which of its leaf's downlinks a host is on.
	[[nodiscard]] unsigned downlink_of(unsigned host) const;
	[[nodiscard]] unsigned downlinks() const;

	// Hosts first, then each plane's switches.
	[[nodiscard]] std::vector<Node> nodes() const;
	[[nodiscard]] std::string name(const Node &node) const;
	// Throws if the fabric has no node of that name.
	[[nodiscard]] Node find(const std::string &wanted) const;
	[[nodiscard]] std::vector<Port> ports(const Node &node) const;
	// One port for each cable: the end nearer the hosts.
	[[nodiscard]] std::vector<Port> cables() const;
	// Without a site: plane3 on a host; host0, spine1 or leaf1 on a switch
	[[nodiscard]] std::string interface(const Port &port) const;
};

} // namespace mrc::model
