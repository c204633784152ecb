// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Parts of the fabric that the operator has taken out of service.

#pragma once

#include "model/local_topology.hpp"

#include <span>

namespace mrc::daemon {

using model::Element;
using model::LocalTopology;
using model::Loop;

// One host; with no address, all the hosts on the leaf that no drain names.
struct Peer {
	std::optional<unsigned> leaf{}; // none for our own
	std::optional<Address> address{};

	auto operator<=>(const Peer &) const = default;
};

// The part of a plane that is in service.
struct Scope {
	std::vector<unsigned> spines{};
	std::vector<unsigned> far_leaves{};
	std::set<unsigned> drained_spines{};
	std::set<std::pair<unsigned, unsigned>> drained_links{}; // far leaf, spine
	std::set<Peer> cut_off{}; // by the drain of a far leaf, or of a host's link

	bool operator==(const Scope &) const = default;
};

struct Drain {
	std::string name; // as it was written
	// What this host has to avoid. For its own leaf or its link to it, that is the whole plane.
	Element element;
	std::string canonical; // as a diagnosis would name it
};

// Reads "plane 3", "switch NAME" or "link NAME NAME". Throws std::invalid_argument.
[[nodiscard]] Drain parse_drain(const std::string &text, unsigned planes,
				const std::optional<LocalTopology> &topology);

// What the drains leave of a plane, if anything.
[[nodiscard]] std::optional<Scope> scope_of(unsigned plane, std::span<const Drain> drains,
					    const std::optional<LocalTopology> &topology);

// What is probed of a plane: every spine, drained or not. Detours keep to what is in service.
[[nodiscard]] Scope watched_scope(unsigned plane, std::vector<Drain> drains,
				  const std::optional<LocalTopology> &topology);

} // namespace mrc::daemon
