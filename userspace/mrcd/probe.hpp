// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The vocabulary of probing: where a probe goes, and what comes of it.

#pragma once

#include "common/address.hpp"

#include <chrono>
#include <compare>
#include <optional>
#include <set>
#include <utility>
#include <vector>

namespace mrc::daemon {

// A span, or an instant on the monotonic clock.
using Time = std::chrono::nanoseconds;

constexpr Time never = Time::max();

// Where this host can see a fault: on the way to a spine, or with none on the way to its leaf.
struct Site {
	unsigned plane = 0;
	std::optional<unsigned> spine;

	auto operator<=>(const Site &) const = default;
};

// A way from this host back to itself.
struct Loop {
	enum class Kind {
		leaf,	// leaf
		spine,	// leaf, spine, leaf
		detour, // leaf, via, far_leaf, spine, far_leaf, via, leaf
	};

	Kind kind = Kind::leaf;
	unsigned spine = 0;
	unsigned via = 0;
	unsigned far_leaf = 0;

	auto operator<=>(const Loop &) const = default;
};

enum class Outcome { answered, delayed, lost, no_carrier };

// One host, or with no address those that no drain names.
struct Peer {
	std::optional<unsigned> leaf{}; // none for our own
	std::optional<Address> address{};

	auto operator<=>(const Peer &) const = default;
};

// The part of a plane that is in service.
struct Scope {
	std::vector<unsigned> spines{};
	std::vector<unsigned> far_leaves{};
	std::set<std::pair<unsigned, unsigned>> drained_links{}; // far leaf, spine
	std::set<Peer> cut_off{}; // by the drain of a far leaf, or of a host's link

	bool operator==(const Scope &) const = default;
};

} // namespace mrc::daemon
