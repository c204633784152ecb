// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What a site calls its switches, hosts and ports.

#pragma once

#include "common/address.hpp"

#include <map>
#include <optional>
#include <vector>

namespace mrc::model {

constexpr std::size_t max_name_length = 48;

// A name is one word, and has no colon, which tells it from an address.
[[nodiscard]] bool is_word(std::string_view text, std::size_t max = max_name_length);
// Names are compared without regard to case.
[[nodiscard]] std::string folded(std::string_view name);

struct SwitchNames {
	// For a switch that is not listed. It has the holes {plane} and {index}.
	std::string pattern;
	// By the switch's index, a name for each plane.
	std::map<unsigned, std::vector<std::string>> listed{};

	[[nodiscard]] std::string of(unsigned plane, unsigned index) const;
};

struct Names {
	SwitchNames leaves{"p{plane}leaf{index}"};
	SwitchNames spines{"p{plane}spine{index}"};
	std::map<Address, std::string> hosts{};
	// By "NODE PEER", with the end nearer the hosts first: the port at each end.
	std::map<std::string, std::vector<std::string>> ports{};

	// A host that is not listed goes by its address.
	[[nodiscard]] std::string host(const Address &address) const;
	[[nodiscard]] std::optional<Address> find_host(std::string_view name) const;
};

} // namespace mrc::model
