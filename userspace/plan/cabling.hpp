// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Makes a topology of a cabling list, or says which row no fabric could have.

#pragma once

#include "model/topology.hpp"
#include "plan/spreadsheet.hpp"

#include <span>

namespace mrc::plan {

// The numbers that an earlier plan gave, by folded name. Addresses follow from them.
struct Numbering {
	std::map<std::string, unsigned> leaves;
	std::map<std::string, unsigned> spines;
	std::map<std::string, model::Site::Place> hosts;
};

// What the earlier plan lacks is numbered in the order of the list. Throws std::invalid_argument.
[[nodiscard]] model::Topology topology_of(std::span<const Cable> cables,
					  const Numbering &earlier = {});

// The same for a file, whose name then starts each error.
[[nodiscard]] model::Topology load_cabling(const std::string &file, const Numbering &earlier = {});

// Reads a plan's file of names.
[[nodiscard]] Numbering load_numbering(const std::string &file);

} // namespace mrc::plan
