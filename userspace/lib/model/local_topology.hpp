// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A leaf-spine fabric as one host sees it: the names of its switches, the uSID lists that probe
// them and the denials that avoid them. All are derived from the path templates that data uses.

#pragma once

#include "model/names.hpp"
#include "model/path_template.hpp"

#include <set>
#include <string>

namespace mrc::model {

// A probe's path, which leads back to this host. Each kind lists the switches that it crosses.
struct Loop {
	enum class Kind {
		leaf,	// leaf
		spine,	// leaf, spine, leaf
		detour, // leaf, via, far_leaf, spine, far_leaf, via, leaf
		far,	// leaf, spine, far_leaf, spine, leaf
	};

	Kind kind = Kind::leaf;
	unsigned spine = 0;
	unsigned via = 0;
	unsigned far_leaf = 0;

	auto operator<=>(const Loop &) const = default;
};

// A part of the fabric, given as what the paths through it have in common. Every path on a plane
// starts with this host's link and leaf, so those go without saying:
//
//   plane         the plane, this host's link or its leaf
//   spine         a spine, or the link to it from this host's leaf
//   leaf          another leaf
//   spine, leaf   the link between the two
//   leaf, host    the link to a peer; with no leaf, to one under this host's leaf
struct Element {
	unsigned plane = 0;
	std::optional<unsigned> spine{};
	std::optional<unsigned> leaf{};
	std::optional<Address> host{};

	// Whether every path through `other` goes through this.
	[[nodiscard]] bool contains(const Element &other) const;
	[[nodiscard]] bool is_far() const { return leaf || host; }

	auto operator<=>(const Element &) const = default;
};

// To the farthest switch of the element, and back by the same links.
[[nodiscard]] Loop loop_to(const Element &element);

struct LocalTopology {
	std::string host;
	Address address;
	unsigned leaf = 0;
	std::set<unsigned> far_leaves;
	netlink::EvProfile leaf_profile;
	std::optional<netlink::EvProfile> spine_profile;
	Names names;

	[[nodiscard]] unsigned spines() const;
	[[nodiscard]] std::string name_leaf(unsigned plane, unsigned index) const;
	[[nodiscard]] std::string name_spine(unsigned plane, unsigned index) const;
	// "link NODE PEER", with the end nearer the hosts first.
	[[nodiscard]] std::string name_link(const Element &element) const;
	// "switch NAME", for that end of the link which is farther from this host.
	[[nodiscard]] std::string name_switch(const Element &element) const;

	[[nodiscard]] netlink::Probe probe(unsigned plane, const Loop &loop) const;
	// Whether the path comes from one of the two profiles.
	[[nodiscard]] bool describes(const netlink::Path &path) const;
	// The path's plane and peer, and the spine and far leaf if it is known to cross them.
	[[nodiscard]] Element way_of(const netlink::Path &path) const;
};

// These throw std::invalid_argument if probes cannot be derived from the profile.
void validate_leaf_profile(const netlink::EvProfile &profile);
void validate_spine_profile(const netlink::EvProfile &profile);

// A denial of every path through the element, with only its match conditions filled in.
[[nodiscard]] netlink::Denial denial_for(const Element &element,
					 const std::optional<LocalTopology> &topology);

} // namespace mrc::model
