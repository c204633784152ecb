// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "checks.hpp"

#include "model/paths.hpp"
#include "proto/wire.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace mrc::ip {
namespace {

using enum Severity;
using netlink::Plane;

void check_device(const DeviceSurvey &survey, Findings &out)
{
	const auto &name = survey.device.ifname;

	if (!survey.up)
		out.push_back({error, "device", "the device is down",
			       "run \"ip link set " + name + " up\""});
	if (survey.device.addresses.empty())
		out.push_back({error, "device", "the device has no address",
			       "run \"ip mrc dev set " + name + " address ADDRESS\""});
	if (survey.planes.empty())
		out.push_back({error, "device", "the device has no plane",
			       "run \"ip mrc plane add LINK dev " + name + "\""});
}

void check_routes(const DeviceSurvey &survey, Findings &out)
{
	const auto &name = survey.device.ifname;

	for (const auto &[to, link, mrc_route, filtered] : survey.detours) {
		const auto route =
			link.empty()
				? fmt::format("there is no IP route to {}", to.text())
				: fmt::format("the IP route to {} leaves by {}", to.text(), link);
		const auto effect = mrc_route ? "TCP and other IP do not use " + name
					      : std::string{"connections do not use MRC"};
		const auto filter = fmt::format(
			", and rp_filter drops the IP that {} receives from there", name);

		out.push_back({mrc_route && !filtered ? warning : error, "route",
			       fmt::format("{}, so {}{}", route, effect, filtered ? filter : ""),
			       fmt::format("{}run \"ip route replace {} dev {}\"",
					   link.empty() ? ""
							: "remove that subnet's address from " +
								  link + ", or ",
					   to.text(), name)});
	}
}

void check_seg6(const DeviceSurvey &survey, Findings &out)
{
	const bool wanted = std::ranges::any_of(survey.profiles, [](const auto &profile) {
		return profile.encap == netlink::Encap::seg6;
	});

	if (!survey.device.seg6)
		out.push_back(
			{wanted ? error : warning, "seg6",
			 "this kernel lacks seg6, so the encapsulation \"seg6\" cannot be used",
			 "use \"encap seg6-reduced\", or a kernel with CONFIG_IPV6_SEG6_LWTUNNEL"});
}

void check_carrier(const DeviceSurvey &survey, Findings &out)
{
	for (const auto &plane : survey.planes)
		if (const bool drained = survey.drained_planes.contains(index_of(plane));
		    !plane.carrier)
			out.push_back({drained ? skipped : error, "carrier",
				       name_of(plane) + (drained ? " is drained, and" : "") +
					       " has no carrier",
				       "check that " + plane.link_name +
					       " is up, and its cable and switch port"});
}

void check_host_mtu(const DeviceSurvey &survey, Findings &out)
{
	const auto &addresses = survey.device.addresses;
	const bool ipv4 = !addresses.empty() && std::ranges::all_of(addresses, &Address::is_ipv4);
	unsigned headers = 0;
	unsigned largest = 0;

	for (const auto &profile : survey.profiles)
		headers = std::max(headers, model::write_overhead(profile, ipv4));
	for (const auto &plane : survey.planes)
		largest = std::max(largest, plane.mtu);

	for (const auto &plane : survey.planes)
		if (plane.mtu < largest)
			out.push_back({plane.mtu < MRC_PMTU_MAX + headers ? error : warning,
				       "host-mtu",
				       fmt::format("{} has an MTU of {}, which limits the "
						   "planes that have {}",
						   name_of(plane), plane.mtu, largest),
				       fmt::format("run \"ip link set {} mtu {}\"", plane.link_name,
						   largest)});
	if (largest && largest < MRC_PMTU_MAX + headers)
		out.push_back(
			{largest < MRC_PMTU_MIN + headers ? error : warning, "host-mtu",
			 fmt::format("an MTU of {} is too small for packets with {} bytes of data",
				     largest, MRC_PMTU_MAX),
			 fmt::format("raise the MTU of the planes and their switches to {} or more",
				     MRC_PMTU_MAX + headers)});
}

void check_cabling(const DeviceSurvey &survey, Findings &out)
{
	const auto name = [&](unsigned index) {
		const auto plane = std::ranges::find(survey.planes, index, index_of);
		return plane == survey.planes.end() ? "plane " + std::to_string(index)
						    : name_of(*plane);
	};

	for (const auto &[from, to] : survey.cabled_to) {
		const auto back = survey.cabled_to.find(to);
		if (back == survey.cabled_to.end() || back->second != from)
			out.push_back(
				{error, "cabling",
				 fmt::format("the cable of {} leads into plane {}", name(from), to),
				 fmt::format("plug it into the leaf of plane {}", from)});
		else if (from < to)
			out.push_back({error, "cabling",
				       fmt::format("the cables of {} and {} are swapped",
						   name(from), name(to)),
				       "swap them back, or swap the two interfaces in the "
				       "configuration"});
	}
}

std::string too_large(unsigned limit)
{
	if (limit == Stretch::unmeasured)
		return "large packets";
	return fmt::format("packets of more than about {} bytes", limit);
}

void check_fabric_mtu(const DeviceSurvey &survey, Findings &out)
{
	std::set<std::string> named;

	for (const auto &stretch : survey.stretches)
		if (stretch.limit &&
		    (stretch.kind != Stretch::Kind::path ||
		     stretch.excuse == Stretch::Excuse::none) &&
		    named.insert(stretch.name).second)
			out.push_back(
				{stretch.excuse == Stretch::Excuse::none ? error : skipped,
				 "fabric-mtu", stretch.name + " drops " + too_large(*stretch.limit),
				 fmt::format("raise the MTU at both ends of {} to {}",
					     stretch.kind == Stretch::Kind::path ? "each link on it"
										 : "it",
					     survey.smallest_mtu())});
}

struct Check {
	std::string_view name;
	void (*run)(const DeviceSurvey &, Findings &);
	const char *sound; // what is said if it finds nothing
	bool needs_probes = false;
	bool needs_peer = false;
};

constexpr auto checks = std::to_array<Check>({
	{"device", check_device, "the device is up, with an address and planes"},
	{"route", check_routes, "no IP route leads round the device"},
	{"seg6", check_seg6, "the kernel has seg6"},
	{"carrier", check_carrier, "every plane has carrier"},
	{"host-mtu", check_host_mtu, "the planes' MTU is large enough"},
	{"cabling", check_cabling, "no cable leads into another plane", true},
	{"denial", check_denials, "no denial is in the way"},
	{"neighbours", check_neighbour_table, "the neighbour tables have room"},
	{"firewall", check_firewall, "no firewall is in the way"},
	{"next-hop", check_next_hops, "every gateway resolves"},
	{"locator", check_locator, "the locator fits the profiles"},
	{"fabric-mtu", check_fabric_mtu, "every link that answered carries full-size packets",
	 true},
	{"peer", check_peer, "the peer's settings fit this host's", true, true},
	{"links", check_links, "no other link is silent", true},
	{"connection", check_connection, "the peer answers a connection", false, true},
});

} // namespace

std::string name_of(const Plane &plane)
{
	return fmt::format("plane {} ({})", index_of(plane), plane.link_name);
}

Findings judge(const DeviceSurvey &survey)
{
	Findings findings;
	const bool connects =
		survey.peer && (survey.peer->error == 0 || survey.peer->error == ECONNREFUSED);

	for (const auto &check : checks) {
		const auto before = findings.size();
		check.run(survey, findings);
		if (findings.size() == before &&
		    !(check.needs_probes && survey.stretches.empty()) &&
		    (connects || !check.needs_peer))
			findings.push_back({ok, check.name, check.sound});
	}
	return findings;
}

} // namespace mrc::ip
