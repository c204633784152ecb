// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The part of the doctor's survey that sends probes.

#pragma once

#include "doctor.hpp"
#include "probing.hpp"

namespace mrc::ip {

struct Trial {
	Stretch stretch;
	netlink::Probe probe;
	model::Element element{};

	[[nodiscard]] bool sound() const { return stretch.answers && !stretch.limit; }
};

class Surveyor {
public:
	Surveyor(DeviceSurvey &survey, std::span<const netlink::Route> routes,
		 std::optional<model::LocalTopology> topology)
		: survey_{survey}, routes_{routes}, topology_{std::move(topology)}
	{
	}

	void find_drained_planes();
	void probe_fabric();
	void probe_paths(std::span<const netlink::Path> paths, PeerSurvey &peer);
	void follow_cables(netlink::Links &links);

private:
	[[nodiscard]] bool is_drained(const model::Element &element) const;
	void excuse_unbuilt_leaves(std::span<const Trial> far_links);
	void probe_classes(std::span<const Trial> sound, PeerSurvey &peer);
	std::vector<bool> answered(std::span<const netlink::Probe> probes);
	std::vector<Trial> examine(std::vector<Trial> trials);
	void measure(std::vector<Trial *> narrow);
	[[nodiscard]] bool is_unreachable(const netlink::Plane &plane) const;
	void follow_by_probe(const model::LocalTopology &topology,
			     std::span<const netlink::Plane> lost);
	void follow_by_gateway(netlink::Links &links, std::span<const netlink::Plane> lost);

	DeviceSurvey &survey_;
	std::span<const netlink::Route> routes_;
	std::optional<model::LocalTopology> topology_;
	netlink::Prober prober_;
};

} // namespace mrc::ip
