// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "doctor.hpp"

#include "common/units.hpp"
#include "model/path_template.hpp"
#include "proto/overhead.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace mrc::ip {
namespace {

using enum Severity;
using netlink::EvProfile;
using netlink::Plane;
using Findings = std::vector<Finding>;

constexpr std::uint64_t ample_locked_memory = 1 << 30;

constexpr const char *rebuild = "build the module for this kernel: \"dkms autoinstall\"";
constexpr const char *sign = "sign the module, and enrol the key with \"mokutil --import\"";

// What the kernel logs when it refuses a module.
struct Refusal {
	std::string_view words;
	const char *remedy;
};

constexpr auto refusals = std::to_array<Refusal>({
	{"mrc: version magic", rebuild},
	{"mrc: disagrees about version", rebuild},
	{"mrc: Unknown symbol",
	 "load it with \"modprobe mrc\", which loads what it needs, or rebuild it"},
	{"mrc: another module holds address family", "unload the module that holds the family"},
	{"Loading of unsigned module is rejected", sign},
	{"Loading of module with unavailable key is rejected", sign},
	{"unsigned module loading is restricted", sign},
});

std::optional<Finding> last_refusal(std::string_view log)
{
	std::optional<Finding> finding;
	std::size_t latest = 0;

	for (const auto &[words, remedy] : refusals) {
		const auto at = log.rfind(words);
		if (at == log.npos || at < latest)
			continue;
		latest = at;
		finding = {error, "module",
			   fmt::format("the kernel refused the module: {}",
				       log.substr(at, log.find('\n', at) - at)),
			   remedy};
	}
	return finding;
}

Finding judge_module(const HostSurvey &host)
{
	if (host.module_loaded)
		return {ok, "module", "the mrc module is loaded"};
	if (host.modules_disabled)
		return {error, "module",
			"the kernel refuses all modules: kernel.modules_disabled is set",
			"name mrc in /etc/modules-load.d and reboot"};
	if (auto refusal = last_refusal(host.kernel_log))
		return *refusal;
	if (!host.module_installed)
		return {error, "module",
			"the mrc module is not installed for kernel " + host.kernel_release,
			rebuild};
	return {error, "module", "the mrc module is installed but not loaded",
		"run \"modprobe mrc\", and look in /etc/modprobe.d for a line that forbids it"};
}

Finding judge_locked_memory(const HostSurvey &host)
{
	if (host.locked_memory.value_or(ample_locked_memory) >= ample_locked_memory)
		return {ok, "memlock", "the locked-memory limit is ample"};
	return {warning, "memlock",
		fmt::format(
			"the locked-memory limit is {}, and a user can register no more than that",
			format_size(host.locked_memory.value_or(0))),
		"raise memlock in /etc/security/limits.conf, or LimitMEMLOCK in the service's "
		"unit"};
}

std::string name_of(const Plane &plane)
{
	return fmt::format("plane {} ({})", index_of(plane), plane.link_name);
}

// The bytes of a write's packet that are not payload.
unsigned headers_of(const EvProfile &profile, bool ipv4)
{
	const auto encap = profile.type == netlink::EvType::srv6
				   ? profile.encap.value_or(netlink::Encap::seg6)
				   : netlink::Encap::none;

	return MRC_WRITE_OVERHEAD +
	       mrc_lower_len(ipv4, mrc_encap_len(static_cast<u8>(encap), profile.has_segment()));
}

// The block in which a profile's packets arrive, as far as it is the same on every plane.
std::optional<Prefix> block_of(const EvProfile &profile)
{
	const auto sid = profile.entries.empty() ? profile.sid : profile.entries.front().sid;
	unsigned length = profile.block_len.value_or(model::default_block_bits);

	if (!sid)
		return std::nullopt;
	for (const auto &field : profile.fields)
		length = std::min<unsigned>(length, field.offset);
	return Prefix{sid->masked(length), length};
}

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
		if (!plane.carrier)
			out.push_back({error, "carrier", name_of(plane) + " has no carrier",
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
		headers = std::max(headers, headers_of(profile, ipv4));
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

void check_next_hops(const DeviceSurvey &survey, Findings &out)
{
	for (const auto &plane : survey.planes)
		if (plane.carrier && plane.gateway && !plane.resolved &&
		    !survey.cabled_to.contains(index_of(plane)))
			out.push_back({error, "next-hop",
				       fmt::format("the gateway {} of {} does not resolve",
						   plane.gateway->text(), name_of(plane)),
				       "compare it with the address of the switch port, and check "
				       "the cable"});
}

// Whether silence on a plane already has a cause.
bool is_explained(const DeviceSurvey &survey, unsigned index)
{
	const auto plane = std::ranges::find(survey.planes, index, index_of);

	return survey.cabled_to.contains(index) || plane == survey.planes.end() ||
	       !plane->carrier || (plane->gateway && !plane->resolved);
}

void check_locator(const DeviceSurvey &survey, Findings &out)
{
	const auto locator = survey.device.locator.value_or(Prefix{Address{}, 0});
	std::optional<Prefix> block;
	unsigned asked = 0;
	unsigned silent = 0;

	for (const auto &profile : survey.profiles) {
		const auto own = block_of(profile);
		block = own ? own : block;
		if (own && !own->overlaps(locator)) {
			out.push_back(
				{error, "locator",
				 fmt::format("the locator {} refuses packets in {}, the block of "
					     "profile {}",
					     locator.text(), own->text(), profile.id),
				 fmt::format("set the locator to {}, or correct the profile's sid",
					     own->text())});
			return;
		}
	}
	for (const auto &stretch : survey.stretches) {
		if (stretch.kind == Stretch::Kind::host_link &&
		    !is_explained(survey, stretch.plane)) {
			asked++;
			silent += stretch.answers ? 0 : 1;
		}
	}
	// If every leaf is silent, one wrong setting is likelier than several broken cables.
	if (block && asked > 1 && silent == asked)
		out.push_back(
			{error, "locator",
			 fmt::format("every gateway resolves, but no leaf returns a probe in {}",
				     block->text()),
			 "compare the locator, the profiles' block and this host's address with "
			 "the switches' routes"});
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
		if (stretch.limit && named.insert(stretch.name).second)
			out.push_back(
				{error, "fabric-mtu",
				 stretch.name + " drops " + too_large(*stretch.limit),
				 fmt::format("raise the MTU at both ends of {} to {}",
					     stretch.kind == Stretch::Kind::path ? "each link on it"
										 : "it",
					     survey.smallest_mtu())});
}

void check_links(const DeviceSurvey &survey, Findings &out)
{
	const bool wrong_locator = std::ranges::any_of(out, [](const Finding &finding) {
		return finding.check == "locator" && finding.severity == error;
	});
	std::set<std::string> named;

	for (const auto &stretch : survey.stretches)
		if (!stretch.answers && !wrong_locator && !is_explained(survey, stretch.plane) &&
		    named.insert(stretch.name).second)
			out.push_back({error, "links", stretch.name + " loses every probe",
				       stretch.kind == Stretch::Kind::path
					       ? "run \"ip mrc ping\" to see which paths, and the "
						 "doctor on the peer"
					       : "check the cable, and the routes of the switch at "
						 "its far end"});
	if (!survey.unprobed.empty())
		out.push_back({skipped, "links", survey.unprobed,
			       "run \"ip mrc doctor ADDRESS\" as root, with a peer's address"});
}

struct Check {
	std::string_view name;
	void (*run)(const DeviceSurvey &, Findings &);
	const char *sound; // what is said if it finds nothing
	bool needs_probes = false;
};

constexpr auto checks = std::to_array<Check>({
	{"device", check_device, "the device is up, with an address and planes"},
	{"route", check_routes, "no IP route leads round the device"},
	{"seg6", check_seg6, "the kernel has seg6"},
	{"carrier", check_carrier, "every plane has carrier"},
	{"host-mtu", check_host_mtu, "the planes' MTU is large enough"},
	{"cabling", check_cabling, "no cable leads into another plane", true},
	{"next-hop", check_next_hops, "every gateway resolves"},
	{"locator", check_locator, "the locator fits the profiles"},
	{"fabric-mtu", check_fabric_mtu, "every link that answered carries full-size packets",
	 true},
	{"links", check_links, "no other link is silent", true},
});

} // namespace

Findings judge(const HostSurvey &host)
{
	return {judge_module(host), judge_locked_memory(host)};
}

Findings judge(const DeviceSurvey &survey)
{
	Findings findings;

	for (const auto &check : checks) {
		const auto before = findings.size();
		check.run(survey, findings);
		if (findings.size() == before && !(check.needs_probes && survey.stretches.empty()))
			findings.push_back({ok, check.name, check.sound});
	}
	return findings;
}

} // namespace mrc::ip
