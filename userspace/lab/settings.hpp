// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What "mrc-lab up" was asked for, and what that makes of each port.

#pragma once

#include "model/fabric.hpp"

#include <chrono>
#include <cstdint>
#include <optional>

namespace mrc::lab {

// How a port's sch_trim queues.
struct Queueing {
	std::uint32_t limit = 0;
	std::uint32_t ecn_min = 0;
	std::uint32_t ecn_max = 0;
	bool trims = false;
	std::uint8_t trimmed_dscp = 0;
};

// The link that a port's sch_trim emulates. An empty member is left unchanged.
struct Line {
	std::optional<std::uint64_t> rate;
	std::optional<std::chrono::nanoseconds> delay;
	std::optional<double> loss;
};

struct Settings {
	model::Fabric fabric;
	std::chrono::nanoseconds delay{};
	// Bytes in a switch port's queue; 0 chooses one round trip's worth.
	std::uint64_t queue = 0;
	bool trimming = true;
	bool ecn = true;
	// Whether hosts get an mrc device, and whether it is mrcd that makes it.
	bool devices = true;
	bool daemons = true;

	// Throws if no such lab can be built.
	void validate() const;

	// Whether ports queue from the start. Otherwise each gets sch_trim with its first fault.
	[[nodiscard]] bool shaped() const { return fabric.rate || delay.count(); }
	[[nodiscard]] Queueing queueing(const model::Port &port) const;
	[[nodiscard]] Line healthy_line() const { return {fabric.rate, delay, 0.0}; }
};

} // namespace mrc::lab
