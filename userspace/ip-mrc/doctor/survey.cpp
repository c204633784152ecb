// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "surveyor.hpp"

#include "common/mrcd_client.hpp"
#include "model/paths.hpp"
#include "names.hpp"

#include <algorithm>
#include <fstream>
#include <thread>

namespace mrc::ip {
namespace {

using netlink::Plane;

// Resolves the gateways that have had no traffic yet.
void await_gateways(netlink::Links &links, std::span<const Plane> planes)
{
	bool asked = false;

	for (const auto &plane : planes) {
		if (plane.carrier && plane.link && plane.gateway &&
		    !links.is_resolved(*plane.link, *plane.gateway)) {
			netlink::unless({ENOBUFS},
					[&] { links.solicit(*plane.link, *plane.gateway); });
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

// The denials that leave no path, if they and the drained planes do so.
std::optional<std::vector<netlink::Denial>> find_blockers(const DeviceSurvey &survey,
							  std::span<const netlink::Path> paths)
{
	std::vector<netlink::Denial> blockers = survey.denials;
	const auto is_open = [&](const netlink::Path &path) {
		const auto plane = std::ranges::find(survey.planes, path.plane, index_of);
		return path.state != netlink::EvState::denied && plane != survey.planes.end() &&
		       plane->enabled != false;
	};

	if (paths.empty() || std::ranges::any_of(paths, is_open))
		return std::nullopt;

	const auto profile = std::ranges::find(survey.profiles, paths.front().ev_profile,
					       &netlink::EvProfile::id);
	std::erase_if(blockers, [&](const netlink::Denial &denial) {
		return profile == survey.profiles.end() ||
		       std::ranges::none_of(paths, [&](const auto &path) {
			       return model::denies(denial, *profile, path);
		       });
	});
	return blockers;
}

void probe(DeviceSurvey &survey, netlink::Client &kernel, netlink::Links &links,
	   std::span<const netlink::Route> routes)
{
	const auto topology = find_topology(kernel, survey.device.ifindex);
	Surveyor surveyor{survey, routes, topology};
	std::vector<netlink::Path> paths;

	surveyor.find_drained_planes();
	if (survey.peer) {
		netlink::unless({ENETUNREACH}, [&] {
			paths = kernel.resolve(survey.device.ifindex, survey.peer->address);
		});
		survey.peer->denied_by = find_blockers(survey, paths);
	}

	await_gateways(links, survey.planes);
	surveyor.probe_fabric();
	if (survey.peer)
		surveyor.probe_paths(paths, *survey.peer);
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

	const auto tables = links.neighbour_tables();
	survey.detours = find_detours(links, *link, routes, peer);
	survey.firewall = netlink::firewall_chains();
	survey.denials = kernel.denials(device.ifindex);
	std::erase_if(survey.denials,
		      [](const auto &denial) { return denial.owner == daemon::health_owner; });
	// First, as the probes would use up the peer's allowance of ICMP errors.
	if (peer)
		survey.peer = knock(device.ifindex, *peer);
	try {
		probe(survey, kernel, links, routes);
	} catch (const netlink::Error &error) {
		survey.unprobed =
			error.number() == EPERM ? "probes need CAP_NET_ADMIN" : error.what();
	}

	for (const auto &table : links.neighbour_tables())
		if (const auto before = std::ranges::find(tables, table.family,
							  &netlink::NeighbourTable::family);
		    before != tables.end() && table.overflows > before->overflows)
			survey.full_tables.push_back(table);
	return survey;
}

} // namespace mrc::ip
