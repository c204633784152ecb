// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/health/terrain.hpp"

#include "model/paths.hpp"

#include <algorithm>

namespace mrc::daemon {
namespace {

template <typename Item>
std::optional<Item> pick(const std::vector<Item> &items, std::mt19937 &random)
{
	return items.empty() ? std::nullopt : std::optional{items[random() % items.size()]};
}

} // namespace

bool Terrain::is_mapped(const Element &element) const
{
	if (!topology || !element.host)
		return topology.has_value();

	const auto peer = peers.find(*element.host);
	return peer != peers.end() && !peer->second.paths.empty() &&
	       topology->describes(peer->second.paths.front());
}

Element Terrain::way_of(const netlink::Path &path) const
{
	return topology ? topology->way_of(path) : Element{.plane = path.plane, .host = path.peer};
}

std::vector<Element> Terrain::stages(const Element &target) const
{
	std::vector<Element> stages;

	if (is_mapped(target))
		stages.push_back({target.plane});
	if (target.spine)
		stages.push_back({target.plane, target.spine});
	if (target.leaf)
		stages.push_back({target.plane, target.spine, target.leaf});
	if (target.host)
		stages.push_back(target);
	return stages;
}

std::vector<unsigned> Terrain::other_spines(const Element &far_link) const
{
	if (!planes.contains(far_link.plane) || !far_link.leaf)
		return {};

	const Scope &scope = planes.at(far_link.plane).scope;
	std::vector<unsigned> spines = scope.spines;
	std::erase_if(spines, [&](unsigned spine) {
		return spine == far_link.spine || scope.drained_spines.contains(spine) ||
		       scope.drained_links.contains({*far_link.leaf, spine});
	});
	return spines;
}

// Another plane's paths to the same peer may be over other spines, and then any will do.
const netlink::Path *Terrain::pick_path(const Element &to, std::mt19937 &random) const
{
	const auto peer = peers.find(to.host.value_or(Address{}));
	std::vector<const netlink::Path *> on_plane;
	std::vector<const netlink::Path *> on_spine;

	if (peer == peers.end())
		return nullptr;
	for (const netlink::Path &path : peer->second.paths) {
		if (path.plane != to.plane)
			continue;
		on_plane.push_back(&path);
		if (to.spine && way_of(path).spine == to.spine)
			on_spine.push_back(&path);
	}
	return pick(on_spine.empty() ? on_plane : on_spine, random).value_or(nullptr);
}

std::optional<Element> Terrain::pick_way(Element target, std::mt19937 &random) const
{
	if (target.host) {
		const netlink::Path *path = pick_path(target, random);
		return path ? std::optional{way_of(*path)} : std::nullopt;
	}
	if (target.leaf && !target.spine)
		target.spine = pick(other_spines(target), random);
	return target.leaf && !target.spine ? std::nullopt : std::optional{target};
}

// Links may have a smaller MTU than the planes, as long as the longest write fits.
unsigned Terrain::full_size(const Element &to) const
{
	const auto peer = to.host ? peers.find(*to.host) : peers.end();
	unsigned size = model::largest_payload;

	if (peer != peers.end() && !peer->second.paths.empty()) {
		const netlink::Path &path = peer->second.paths.front();

		size = (peer->second.payload ? peer->second.payload : size) +
		       model::write_overhead(path.encap, path.segment.has_value(),
					     path.peer.is_ipv4());
	} else if (topology) {
		size += model::write_overhead(topology->leaf_profile, false);
	}
	return std::min(size, mtu);
}

std::optional<std::uint8_t> Terrain::dscp_of(Form form) const
{
	if (form == Form::data || form == Form::burst)
		return settings.dscp_data;
	if (form == Form::retx)
		return settings.dscp_retx;
	return form == Form::no_trim ? settings.dscp_no_trim : std::nullopt;
}

std::optional<netlink::Probe> Terrain::probe(const Track &track, std::mt19937 &random) const
{
	std::optional<netlink::Probe> probe;
	Element to = track.to;

	if (track.route != Track::Route::direct)
		to.spine = pick(other_spines(to), random);
	if (!planes.contains(to.plane) || (to.leaf && !to.spine))
		return std::nullopt;
	if (track.route == Track::Route::to_other_spines)
		to.leaf.reset();

	if (const netlink::Path *path = pick_path(to, random))
		probe = model::probe_along(*path);
	else if (topology && !to.host)
		probe = topology->probe(to.plane, track.detour.value_or(loop_to(to)));
	else
		return std::nullopt;

	probe->dscp = dscp_of(track.form);
	if (track.form == Form::large || is_burst(track.form))
		probe->size = full_size(to);
	return probe;
}

Time Terrain::wire_time(unsigned plane, std::size_t bytes) const
{
	const auto found = planes.find(plane);

	if (found == planes.end() || found->second.rate_mbps == 0)
		return {};
	return Time{bytes * 8000 / found->second.rate_mbps};
}

} // namespace mrc::daemon
