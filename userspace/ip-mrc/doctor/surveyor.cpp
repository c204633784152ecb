// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "surveyor.hpp"

#include "model/paths.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <thread>

namespace mrc::ip {
namespace {

using model::Element;
using netlink::Plane;
using netlink::Probe;
using Excuse = Stretch::Excuse;
using Kind = Stretch::Kind;

constexpr std::size_t far_links_max = 4096;
constexpr std::size_t measured_max = 256;
// Any probe fits in least_size bytes, and a probe's size is a multiple of size_step.
constexpr unsigned least_size = 256;
constexpr unsigned size_step = 4;

} // namespace

// Whether the denials cover every path through the element. One path stands for each far link.
bool Surveyor::is_drained(const Element &element) const
{
	const auto is_denied = [&](const netlink::EvProfile &profile,
				   const model::TemplateInput &input) {
		netlink::Path path{.peer = input.peer,
				   .plane = static_cast<std::uint8_t>(input.plane)};

		if (profile.sid)
			path.sid = model::expand(profile, input);
		return std::ranges::any_of(survey_.denials, [&](const auto &denial) {
			return model::denies(denial, profile, path);
		});
	};

	if (!topology_)
		return is_denied({}, {.plane = element.plane});
	if (!element.spine && !is_denied(topology_->leaf_profile,
					 {.plane = element.plane, .peer = topology_->address}))
		return false;
	if (!topology_->spine_profile)
		return true;

	const auto &profile = *topology_->spine_profile;
	for (unsigned spine = 0; spine < topology_->spines(); spine++) {
		const auto is_open = [&](const netlink::Route &route) {
			return route.ev_profile == profile.id &&
			       element.contains({element.plane, spine, route.leaf}) &&
			       !is_denied(profile,
					  {element.plane, spine, route.leaf, route.prefix.address});
		};

		if (element.spine.value_or(spine) == spine &&
		    (topology_->far_leaves.empty() || std::ranges::any_of(routes_, is_open)))
			return false;
	}
	return true;
}

void Surveyor::find_drained_planes()
{
	for (const Plane &plane : survey_.planes)
		if (plane.enabled == false || is_drained({index_of(plane)}))
			survey_.drained_planes.insert(index_of(plane));
}

std::vector<bool> Surveyor::answered(std::span<const Probe> probes)
{
	std::vector<bool> answers;

	for (const auto &result :
	     probe_with_retries(prober_, survey_.device.ifindex, probes, default_probe_timeout))
		answers.push_back(!result.error);
	return answers;
}

// Bisects the MTU of all the links at once, since each step that fails costs a timeout.
void Surveyor::measure(std::vector<Trial *> narrow)
{
	for (std::size_t i = 0; i < narrow.size(); i++)
		narrow[i]->stretch.limit = i < measured_max ? least_size : Stretch::unmeasured;
	narrow.resize(std::min(narrow.size(), measured_max));

	const unsigned mtu = survey_.smallest_mtu();
	for (unsigned step = std::bit_floor(mtu); step >= size_step && !narrow.empty(); step /= 2) {
		std::vector<Probe> probes;
		for (const auto *trial : narrow)
			probes.emplace_back(trial->probe).size =
				std::min(mtu, trial->stretch.limit.value_or(0) + step);

		const auto answers = answered(probes);
		for (std::size_t i = 0; i < narrow.size(); i++)
			if (answers[i])
				narrow[i]->stretch.limit = probes[i].size;
	}
}

// Records how each trial went, and returns those that carry packets of every size.
std::vector<Trial> Surveyor::examine(std::vector<Trial> trials)
{
	std::vector<Probe> probes;
	std::vector<Trial *> narrow;

	for (const auto &trial : trials) {
		probes.push_back(trial.probe);
		probes.emplace_back(trial.probe).size = survey_.smallest_mtu();
	}

	const auto answers = answered(probes);
	for (std::size_t i = 0; i < trials.size(); i++) {
		const bool small = answers[2 * i];
		const bool large = answers[2 * i + 1];
		trials[i].stretch.answers = small || large;
		if (small && !large)
			narrow.push_back(&trials[i]);
	}
	measure(narrow);

	for (auto &trial : trials) {
		if (survey_.drained_planes.contains(trial.stretch.plane) ||
		    (!trial.sound() && trial.stretch.kind == Kind::inner_link &&
		     is_drained(trial.element)))
			trial.stretch.excuse = Excuse::drained;
		survey_.stretches.push_back(trial.stretch);
	}
	std::erase_if(trials, [](const Trial &trial) { return !trial.sound(); });
	return trials;
}

// The routes may be ready for leaves that are still to come. The last stretches are `far_links`.
void Surveyor::excuse_unbuilt_leaves(std::span<const Trial> far_links)
{
	const auto stretches = std::span{survey_.stretches}.last(far_links.size());
	std::set<std::optional<unsigned>> built;

	for (std::size_t i = 0; i < far_links.size(); i++)
		if (stretches[i].answers)
			built.insert(far_links[i].element.leaf);
	for (std::size_t i = 0; i < far_links.size(); i++) {
		if (const auto leaf = far_links[i].element.leaf;
		    topology_ && leaf && !built.contains(leaf)) {
			stretches[i].excuse = Excuse::unbuilt;
			stretches[i].name = fmt::format("leaf {} ({} and so on)", *leaf,
							topology_->name_leaf(0, *leaf));
		}
	}
}

void Surveyor::probe_fabric()
{
	if (!topology_)
		return;

	const auto &fabric = *topology_;
	const auto link = [&](const Element &element) {
		return Trial{{Kind::inner_link, element.plane, fabric.name_link(element)},
			     fabric.probe(element.plane, model::loop_to(element)),
			     element};
	};
	std::vector<Trial> cables;
	std::vector<Trial> uplinks;
	std::vector<Trial> far_links;

	for (const auto &plane : survey_.planes) {
		const auto index = index_of(plane);
		const auto name = fmt::format("the link from {} to {}", plane.link_name,
					      fabric.name_leaf(index, fabric.leaf));
		if (plane.carrier)
			cables.push_back({{Kind::host_link, index, name}, fabric.probe(index, {})});
	}
	for (const auto &cable : examine(cables))
		for (unsigned spine = 0; spine < fabric.spines(); spine++)
			uplinks.push_back(link({cable.stretch.plane, spine}));

	uplinks = examine(uplinks);
	if (uplinks.size() * fabric.far_leaves.size() > far_links_max) {
		survey_.unprobed = "the other leaves have too many links to probe from here";
		return;
	}
	for (const auto &uplink : uplinks)
		for (const auto leaf : fabric.far_leaves)
			far_links.push_back(
				link({uplink.element.plane, uplink.element.spine, leaf}));
	examine(far_links);
	excuse_unbuilt_leaves(far_links);
}

// One sound path of each plane is enough to show a setting that the two hosts do not share.
void Surveyor::probe_classes(std::span<const Trial> sound, PeerSurvey &peer)
{
	const auto &device = survey_.device;
	std::map<unsigned, Probe> by_plane;
	std::vector<Probe> probes;

	for (const Trial &trial : sound)
		if (trial.stretch.excuse == Excuse::none)
			by_plane.try_emplace(trial.stretch.plane, trial.probe);
	for (const auto &entry : by_plane)
		for (const auto dscp : {device.dscp_data, device.dscp_retx, device.dscp_no_trim})
			probes.emplace_back(entry.second).dscp = dscp;

	const auto answers = answered(probes);
	for (std::size_t i = 0; i < probes.size(); i++)
		if (!answers[i])
			peer.lost_classes[probes[i].dscp.value_or(0)].insert(probes[i].plane);
}

// A path adds nothing on a plane where a link is already known to be bad.
void Surveyor::probe_paths(std::span<const netlink::Path> paths, PeerSurvey &peer)
{
	std::vector<Trial> trials;

	for (const auto &path : paths) {
		const auto is_bad_here = [&](const Stretch &stretch) {
			return stretch.plane == path.plane && stretch.excuse == Excuse::none &&
			       (!stretch.answers || stretch.limit);
		};
		const auto name =
			fmt::format("the way to {} on plane {}", path.peer.text(), path.plane);
		if (path.state != netlink::EvState::denied &&
		    std::ranges::none_of(survey_.stretches, is_bad_here))
			trials.push_back(
				{{Kind::path, path.plane, name}, model::probe_along(path)});
	}
	probe_classes(examine(trials), peer);
}

bool Surveyor::is_unreachable(const Plane &plane) const
{
	const auto is_silent_cable = [&](const Stretch &stretch) {
		return stretch.kind == Kind::host_link && stretch.plane == index_of(plane) &&
		       !stretch.answers;
	};
	return plane.carrier && plane.gateway &&
	       (!plane.resolved || std::ranges::any_of(survey_.stretches, is_silent_cable));
}

// If all leaves have the same address, a cable leads into the plane whose uSIDs work on it.
void Surveyor::follow_by_probe(const model::LocalTopology &topology, std::span<const Plane> lost)
{
	std::vector<Probe> probes;
	std::vector<unsigned> owners;

	for (const auto &cable : lost) {
		for (const auto &other : survey_.planes) {
			if (other.index == cable.index)
				continue;
			probes.emplace_back(topology.probe(index_of(other), {})).plane =
				index_of(cable);
			owners.push_back(index_of(other));
		}
	}

	const auto answers = answered(probes);
	for (std::size_t i = 0; i < probes.size(); i++)
		if (answers[i])
			survey_.cabled_to[probes[i].plane] = owners[i];
}

// Otherwise, a cable leads into the plane whose gateway resolves on it.
void Surveyor::follow_by_gateway(netlink::Links &links, std::span<const Plane> lost)
{
	struct Guess {
		netlink::Ifindex link;
		Address gateway;
		unsigned cable;
		unsigned other;
		bool known;
	};
	std::vector<Guess> guesses;

	for (const auto &cable : lost) {
		for (const auto &other : lost) {
			if (!cable.link || !other.gateway || other.gateway == cable.gateway)
				continue;
			const bool known = links.is_resolved(*cable.link, *other.gateway);
			guesses.push_back({*cable.link, *other.gateway, index_of(cable),
					   index_of(other), known});
			if (!known)
				netlink::unless({ENOBUFS}, [&] {
					links.solicit(*cable.link, *other.gateway);
				});
		}
	}
	if (!guesses.empty())
		std::this_thread::sleep_for(default_probe_timeout);
	for (const auto &guess : guesses)
		if (links.is_resolved(guess.link, guess.gateway))
			survey_.cabled_to[guess.cable] = guess.other;
	for (const auto &guess : guesses)
		if (!guess.known)
			links.forget(guess.link, guess.gateway);
}

void Surveyor::follow_cables(netlink::Links &links)
{
	auto lost = survey_.planes;

	std::erase_if(lost, [&](const Plane &plane) { return !is_unreachable(plane); });
	if (topology_)
		follow_by_probe(*topology_, lost);
	follow_by_gateway(links, lost);
}

} // namespace mrc::ip
