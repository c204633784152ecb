// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Parts of the fabric that the operator has taken out of service.

#pragma once

#include "mrcd/topology.hpp"

#include <span>

namespace mrc::daemon {

struct Drain {
	std::string name;
	// What this host has to avoid: for its own link to a leaf, say, the whole plane.
	Element element;
};

// Reads "plane 3", "switch NAME" or "link NAME NAME". Throws std::invalid_argument.
[[nodiscard]] Drain parse_drain(const std::string &text, unsigned planes,
				const std::optional<Topology> &topology);

// What the drains leave of a plane, if anything.
[[nodiscard]] std::optional<Scope> scope_of(unsigned plane, std::span<const Drain> drains,
					    const std::optional<Topology> &topology);

} // namespace mrc::daemon
