// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What the inspector can probe, and how each of its probes is made.

#pragma once

#include "mrcd/config/config.hpp"

#include <map>
#include <random>

namespace mrc::daemon {

// Each differs from a plain probe, which is short and in the control class, in one respect. The
// exceptions are bursts of large probes, which imitate a load: in the data class, or in the control
// class, which passes the queues of a job. A patient probe is only waited for longer.
enum class Form { plain, patient, large, data, retx, no_trim, burst, control_burst };

constexpr unsigned burst_length = 16;

[[nodiscard]] constexpr bool is_for_delay(Form form)
{
	return form == Form::plain || form == Form::patient;
}

[[nodiscard]] constexpr bool is_burst(Form form)
{
	return form == Form::burst || form == Form::control_burst;
}

// Probes of one form. They go as far as `to`, and turn round there or are answered by its host.
struct Track {
	// The last two take any spine but that of `to`.
	enum class Route { direct, by_other_spines, to_other_spines };

	Element to;
	Form form = Form::plain;
	Route route = Route::direct;
	std::optional<Loop> detour{}; // replaces the direct way

	auto operator<=>(const Track &) const = default;
};

struct PeerPaths {
	std::vector<netlink::Path> paths; // as the kernel resolves them
	unsigned payload = 0;		  // of its connections' packets, if that is known
};

struct Terrain {
	struct Plane {
		std::uint32_t rate_mbps = 0;
		Scope scope;
	};

	std::optional<LocalTopology> topology;
	netlink::Device settings;
	std::map<unsigned, Plane> planes; // those with carrier
	unsigned mtu = 0;		  // the smallest of the planes'
	std::vector<Element> drains;
	std::map<Address, PeerPaths> peers;

	// Whether the topology tells which links lead there.
	[[nodiscard]] bool is_mapped(const Element &element) const;
	[[nodiscard]] Element way_of(const netlink::Path &path) const;
	// The ways to each link on the way to `target`, nearest first. The last is the target.
	[[nodiscard]] std::vector<Element> stages(const Element &target) const;
	// The spines that are in service between this leaf and that of `far_link`, but for its own.
	[[nodiscard]] std::vector<unsigned> other_spines(const Element &far_link) const;
	// One of the ways to a peer, or to a far leaf, where `target` leaves the spine open.
	[[nodiscard]] std::optional<Element> pick_way(Element target, std::mt19937 &random) const;

	[[nodiscard]] unsigned full_size(const Element &to) const;
	[[nodiscard]] std::optional<std::uint8_t> dscp_of(Form form) const;
	// Nothing if the plane or the path has gone.
	[[nodiscard]] std::optional<netlink::Probe> probe(const Track &track,
							  std::mt19937 &random) const;
	// How long so many bytes take on the plane.
	[[nodiscard]] Time wire_time(unsigned plane, std::size_t bytes) const;

private:
	[[nodiscard]] const netlink::Path *pick_path(const Element &to, std::mt19937 &random) const;
};

} // namespace mrc::daemon
