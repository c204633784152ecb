// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "probing.hpp"

#include "model/paths.hpp"

#include <algorithm>
#include <numeric>

namespace mrc::ip {
namespace {

using netlink::EvProfile;
using netlink::Route;

constexpr int fruitless_rounds_max = 3;

const EvProfile *profile_of(const Route &route, std::span<const EvProfile> profiles,
			    void (*validate)(const EvProfile &))
{
	const auto profile = std::ranges::find(profiles, route.ev_profile, &EvProfile::id);

	if (profile == profiles.end())
		return nullptr;
	try {
		validate(*profile);
	} catch (const std::invalid_argument &) {
		return nullptr;
	}
	return &*profile;
}

void add_spines(model::LocalTopology &topology, std::span<const Route> routes,
		std::span<const EvProfile> profiles)
{
	for (const auto &route : routes) {
		if (!topology.spine_profile)
			if (const auto *profile =
				    profile_of(route, profiles, model::validate_spine_profile))
				topology.spine_profile = *profile;
		if (topology.spine_profile && route.ev_profile == topology.spine_profile->id)
			topology.far_leaves.insert(route.leaf);
	}
	// If our leaf's number is also a far leaf's, our own route has no leaf set, and no probe
	// could be steered back from a spine.
	if (topology.far_leaves.contains(topology.leaf)) {
		topology.spine_profile.reset();
		topology.far_leaves.clear();
	}
}

} // namespace

std::vector<netlink::ProbeResult> probe_with_retries(netlink::Prober &prober,
						     netlink::Ifindex ifindex,
						     std::span<const netlink::Probe> probes,
						     std::chrono::microseconds timeout)
{
	std::vector<netlink::ProbeResult> results(probes.size());
	std::vector<std::size_t> open(probes.size());

	std::iota(open.begin(), open.end(), 0);
	for (int fruitless = 0; !open.empty() && fruitless < fruitless_rounds_max;) {
		std::vector<netlink::Probe> round(open.size());
		std::ranges::transform(open, round.begin(),
				       [&](auto index) { return probes[index]; });

		const auto answers = prober.run(ifindex, round, timeout);
		for (std::size_t i = 0; i < open.size(); i++)
			results[open[i]] = answers[i];

		const auto settled = std::erase_if(open, [&](auto index) {
			return results[index].error != ETIMEDOUT && results[index].error != ENOBUFS;
		});
		fruitless += settled ? 0 : 1;
	}
	return results;
}

std::optional<model::LocalTopology> infer_topology(const netlink::Device &device,
						   std::span<const Route> routes,
						   std::span<const EvProfile> profiles)
{
	for (const auto &address : device.addresses) {
		const auto *home = model::longest_match(routes, address);
		const auto *profile =
			home ? profile_of(*home, profiles, model::validate_leaf_profile) : nullptr;
		if (!profile)
			continue;

		model::LocalTopology topology;
		topology.address = address;
		topology.leaf = home->leaf;
		topology.leaf_profile = *profile;
		add_spines(topology, routes, profiles);
		return topology;
	}
	return std::nullopt;
}

} // namespace mrc::ip
