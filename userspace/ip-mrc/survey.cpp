// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "doctor.hpp"

#include "probing.hpp"

#include <fmt/core.h>
#include <sys/klog.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include <algorithm>
#include <bit>
#include <fstream>
#include <thread>

namespace mrc::ip {
namespace {

using model::Loop;
using netlink::Plane;
using netlink::Probe;
using Kind = Stretch::Kind;

constexpr std::size_t far_links_max = 4096;
constexpr std::size_t measured_max = 256;
// Any probe fits in least_size bytes, and a probe's size is a multiple of size_step.
constexpr unsigned least_size = 256;
constexpr unsigned size_step = 4;

bool has_line(const std::string &path, auto matches)
{
	std::ifstream file{path};

	for (std::string line; std::getline(file, line);)
		if (matches(line))
			return true;
	return false;
}

std::string kernel_log()
{
	constexpr int read_all = 3;
	std::string log(256 << 10, '\0');

	log.resize(std::max(0, klogctl(read_all, log.data(), static_cast<int>(log.size()))));
	return log;
}

bool module_loaded()
{
	try {
		const netlink::Client client;
	} catch (const netlink::ModuleMissing &) {
		return false;
	}
	return true;
}

struct Trial {
	Stretch stretch;
	Probe probe;
	unsigned spine = 0;

	[[nodiscard]] bool sound() const { return stretch.answers && !stretch.limit; }
};

class Surveyor {
public:
	Surveyor(DeviceSurvey &survey, std::optional<model::LocalTopology> topology)
		: survey_{survey}, topology_{std::move(topology)}
	{
	}

	void probe_fabric();
	void probe_paths(std::span<const netlink::Path> paths);
	void follow_cables(netlink::Links &links);

private:
	std::vector<bool> answered(std::span<const Probe> probes);
	std::vector<Trial> examine(std::vector<Trial> trials);
	void measure(std::vector<Trial *> narrow);
	[[nodiscard]] bool is_unreachable(const Plane &plane) const;
	void follow_by_probe(const model::LocalTopology &topology, std::span<const Plane> lost);
	void follow_by_gateway(netlink::Links &links, std::span<const Plane> lost);

	DeviceSurvey &survey_;
	std::optional<model::LocalTopology> topology_;
	netlink::Prober prober_;
};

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

	for (const auto &trial : trials)
		survey_.stretches.push_back(trial.stretch);
	std::erase_if(trials, [](const Trial &trial) { return !trial.sound(); });
	return trials;
}

void Surveyor::probe_fabric()
{
	if (!topology_)
		return;

	const auto &fabric = *topology_;
	const auto link = [&](unsigned plane, unsigned leaf, unsigned spine, const Loop &loop) {
		const auto name = fmt::format("link {} {}", fabric.name_leaf(plane, leaf),
					      fabric.name_spine(plane, spine));
		return Trial{{Kind::inner_link, plane, name}, fabric.probe(plane, loop), spine};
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
			uplinks.push_back(link(cable.stretch.plane, fabric.leaf, spine,
					       {.kind = Loop::Kind::spine, .spine = spine}));

	uplinks = examine(uplinks);
	if (uplinks.size() * fabric.far_leaves.size() > far_links_max) {
		survey_.unprobed = "the other leaves have too many links to probe from here";
		return;
	}
	for (const auto &uplink : uplinks)
		for (const auto leaf : fabric.far_leaves)
			far_links.push_back(link(uplink.stretch.plane, leaf, uplink.spine,
						 loop_to_leaf(uplink.spine, leaf)));
	examine(far_links);
}

// A path adds nothing on a plane where a link is already known to be bad.
void Surveyor::probe_paths(std::span<const netlink::Path> paths)
{
	std::vector<Trial> trials;

	for (const auto &path : paths) {
		const auto is_bad_here = [&](const Stretch &stretch) {
			return stretch.plane == path.plane && (!stretch.answers || stretch.limit);
		};
		const auto name =
			fmt::format("the way to {} on plane {}", path.peer.text(), path.plane);
		if (std::ranges::none_of(survey_.stretches, is_bad_here))
			trials.push_back({{Kind::path, path.plane, name}, probe_along(path)});
	}
	examine(trials);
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
				links.solicit(*cable.link, *other.gateway);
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

// Resolves the gateways that have had no traffic yet.
void await_gateways(netlink::Links &links, std::span<const Plane> planes)
{
	bool asked = false;

	for (const auto &plane : planes) {
		if (plane.carrier && plane.link && plane.gateway &&
		    !links.is_resolved(*plane.link, *plane.gateway)) {
			links.solicit(*plane.link, *plane.gateway);
			asked = true;
		}
	}
	if (asked)
		std::this_thread::sleep_for(default_probe_timeout);
}

// rp_filter: 0 for none, 1 for strict and 2 for loose.
int reverse_path_filter(const std::string &device)
{
	const auto read = [](const std::string &name) {
		int value = 0;
		std::ifstream{"/proc/sys/net/ipv4/conf/" + name + "/rp_filter"} >> value;
		return value;
	};
	return std::max(read("all"), read(device));
}

// Some address in the subnet of `own` that is not one of this host's.
std::optional<Address> neighbour_of(const Prefix &own, netlink::Links &links, netlink::Ifindex vrf)
{
	constexpr unsigned most_bits = 8;
	const unsigned bits = std::min(Prefix::max_length - own.length, most_bits);
	const auto loopback = links.find("lo");

	for (unsigned host = 1; host + 1 < 1U << bits; host++) {
		const auto other = own.address.with({Prefix::max_length - bits, bits}, host);
		const auto link = links.route_to(other, vrf);
		if (other != own.address && !(loopback && link == loopback->ifindex) && link != vrf)
			return other;
	}
	return std::nullopt;
}

// Asks the routing table for the peer, or else for each of the device's subnets.
std::vector<Detour> find_detours(netlink::Links &links, const netlink::Link &device,
				 std::span<const netlink::Route> routes,
				 const std::optional<Address> &peer)
{
	const auto all = links.list();
	const auto own = links.addresses(device.ifindex);
	const int filter = reverse_path_filter(device.name);
	std::vector<Detour> detours;
	const auto look_up = [&](const Prefix &to, const Address &address) {
		const auto ifindex = links.route_to(address, device.master);
		const auto link = std::ranges::find(all, ifindex, &netlink::Link::ifindex);
		const auto covers = [&](const auto &route) {
			return route.prefix.contains(address);
		};

		if (ifindex != device.ifindex)
			detours.push_back(
				{to, link == all.end() ? "" : link->name,
				 std::ranges::any_of(routes, covers),
				 address.is_ipv4() && (filter == 1 || (filter && !ifindex))});
	};

	if (peer && std::ranges::find(own, *peer, &Prefix::address) == own.end())
		look_up({*peer}, *peer);
	for (const auto &address : peer ? std::vector<Prefix>{} : own)
		if (const auto other = neighbour_of(address, links, device.master))
			look_up({address.address.masked(address.length), address.length}, *other);
	return detours;
}

void probe(DeviceSurvey &survey, netlink::Client &kernel, netlink::Links &links,
	   const std::optional<model::LocalTopology> &topology, const std::optional<Address> &peer)
{
	Surveyor surveyor{survey, topology};

	await_gateways(links, survey.planes);
	surveyor.probe_fabric();
	if (peer)
		surveyor.probe_paths(kernel.resolve(survey.device.ifindex, *peer));
	else if (!topology)
		survey.unprobed =
			"the routes describe no two-tier SRv6 fabric, so only a peer can be probed";
	survey.planes = kernel.planes(survey.device.ifindex);
	surveyor.follow_cables(links);
}

} // namespace

unsigned DeviceSurvey::smallest_mtu() const
{
	const auto smallest = std::ranges::min_element(planes, {}, &Plane::mtu);

	return smallest == planes.end() ? 0 : std::min<unsigned>(smallest->mtu, UINT16_MAX);
}

HostSurvey survey_host()
{
	HostSurvey survey{.module_loaded = module_loaded()};
	utsname system{};
	rlimit limit{};

	if (getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
		survey.locked_memory = limit.rlim_cur;
	if (survey.module_loaded)
		return survey;

	uname(&system);
	survey.kernel_release = system.release;
	survey.kernel_log = kernel_log();
	survey.module_installed =
		has_line("/lib/modules/" + survey.kernel_release + "/modules.dep",
			 [](const auto &line) { return line.find("/mrc.ko") < line.find(':'); });
	survey.modules_disabled = has_line("/proc/sys/kernel/modules_disabled",
					   [](const auto &line) { return line == "1"; });
	return survey;
}

DeviceSurvey survey_device(netlink::Client &kernel, netlink::Links &links,
			   const netlink::Device &device, const std::optional<Address> &peer)
{
	const auto routes = kernel.routes(device.ifindex);
	const auto link = links.find(device.ifname);
	DeviceSurvey survey{.device = device,
			    .up = link && link->up,
			    .planes = kernel.planes(device.ifindex),
			    .profiles = kernel.ev_profiles(device.ifindex)};

	std::erase_if(survey.profiles, [&](const auto &profile) {
		return profile.id && std::ranges::find(routes, profile.id,
						       &netlink::Route::ev_profile) == routes.end();
	});
	if (!link || !survey.up || device.addresses.empty() || survey.planes.empty())
		return survey;

	survey.detours = find_detours(links, *link, routes, peer);
	try {
		probe(survey, kernel, links, infer_topology(device, routes, survey.profiles), peer);
	} catch (const netlink::Error &error) {
		survey.unprobed =
			error.number() == EPERM ? "probes need CAP_NET_ADMIN" : error.what();
	}
	return survey;
}

} // namespace mrc::ip
