// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Why probes go unanswered. Each check blames only what the checks before it have not explained, so
// that a cable is the last thing to be accused.

#include "checks.hpp"

#include "common/mrcd_client.hpp"
#include "model/paths.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace mrc::ip {
namespace {

using enum Severity;
using netlink::Chain;
using netlink::Plane;

bool has_error(const Findings &findings, std::initializer_list<std::string_view> checks)
{
	return std::ranges::any_of(findings, [&](const Finding &finding) {
		return finding.severity == error && std::ranges::count(checks, finding.check) != 0;
	});
}

bool is_in_use(const DeviceSurvey &survey, const Plane &plane)
{
	return plane.carrier && !survey.drained_planes.contains(index_of(plane)) &&
	       !survey.cabled_to.contains(index_of(plane));
}

bool is_unresolved(const Plane &plane)
{
	return plane.gateway && !plane.resolved;
}

// Whether silence on a plane already has a cause.
bool is_explained(const DeviceSurvey &survey, unsigned index)
{
	const auto plane = std::ranges::find(survey.planes, index, index_of);

	return plane == survey.planes.end() || !is_in_use(survey, *plane) || is_unresolved(*plane);
}

// Of the stretches of that kind whose silence would have no cause yet.
struct Silence {
	std::set<unsigned> planes;
	std::set<unsigned> answering;

	Silence(const DeviceSurvey &survey, Stretch::Kind kind)
	{
		for (const auto &stretch : survey.stretches) {
			if (stretch.kind != kind || stretch.excuse != Stretch::Excuse::none ||
			    is_explained(survey, stretch.plane))
				continue;
			planes.insert(stretch.plane);
			if (stretch.answers)
				answering.insert(stretch.plane);
		}
	}

	[[nodiscard]] bool is_total() const { return !planes.empty() && answering.empty(); }
	[[nodiscard]] bool is_on(unsigned plane) const
	{
		return planes.contains(plane) && !answering.contains(plane);
	}
};

std::string name_of(const netlink::Denial &denial)
{
	return fmt::format("denial {}{}", denial.id.value_or(0),
			   denial.reason.empty() ? "" : " (" + denial.reason + ")");
}

std::string way_to_lift(const netlink::Denial &denial)
{
	if (denial.owner == daemon::config_owner)
		return R"(see "ip mrc drain", and undrain it)";
	return fmt::format("run \"ip mrc denial delete id {}\"", denial.id.value_or(0));
}

// MRC's own packets are taken from a port before the IP firewall sees them, but the discovery of a
// gateway is not.
bool may_cause_silence(const DeviceSurvey &survey, const Chain &chain)
{
	const Silence leaves{survey, Stretch::Kind::host_link};
	const Silence paths{survey, Stretch::Kind::path};
	unsigned planes = 0;
	unsigned affected = 0;

	for (const Plane &plane : survey.planes) {
		if (!is_in_use(survey, plane) ||
		    (!chain.port.empty() && chain.port != plane.link_name))
			continue;
		planes++;
		affected += is_unresolved(plane) || leaves.is_on(index_of(plane)) ||
			    (chain.sees_mrc && paths.is_on(index_of(plane)));
	}
	// The cables are unlikely to have failed all at once.
	return affected != 0 && ((chain.sees_mrc && chain.drops) ||
				 (affected == planes && (planes > 1 || chain.drops)));
}

} // namespace

void check_denials(const DeviceSurvey &survey, Findings &out)
{
	if (survey.peer && survey.peer->denied_by) {
		std::vector<std::string> names;
		const auto &denials = *survey.peer->denied_by;

		std::ranges::transform(denials, std::back_inserter(names),
				       [](const auto &denial) { return name_of(denial); });
		out.push_back({error, "denial",
			       fmt::format("every path to {} is {}{}", survey.peer->address.text(),
					   names.empty() ? "on a drained plane" : "denied, by ",
					   fmt::join(names, ", ")),
			       denials.empty() ? R"(run "ip mrc plane undrain PLANE")"
					       : way_to_lift(denials.front())});
		return;
	}
	if (!survey.planes.empty() && survey.drained_planes.size() == survey.planes.size())
		out.push_back({error, "denial", "every plane is drained or denied",
			       R"(see "ip mrc plane", "ip mrc drain" and "ip mrc denial")"});
	for (const auto &denial : survey.denials)
		if (denial.owner != daemon::config_owner)
			out.push_back({warning, "denial", name_of(denial) + " sets paths aside",
				       "if that is no longer wanted, " + way_to_lift(denial)});
}

void check_neighbour_table(const DeviceSurvey &survey, Findings &out)
{
	const bool in_need = Silence{survey, Stretch::Kind::path}.planes !=
				     Silence{survey, Stretch::Kind::path}.answering ||
			     std::ranges::any_of(survey.planes, [&](const Plane &plane) {
				     return is_in_use(survey, plane) && is_unresolved(plane);
			     });

	for (const auto &table : survey.full_tables)
		out.push_back(
			{in_need ? error : warning, "neighbours",
			 fmt::format("the {} neighbour table is full, at {} entries, so no new "
				     "gateway or peer can be resolved",
				     table.family, table.limit),
			 fmt::format("raise the sysctls net.{0}.neigh.default.gc_thresh3 and "
				     "gc_thresh2, in the first network namespace",
				     table.family)});
}

void check_firewall(const DeviceSurvey &survey, Findings &out)
{
	auto chains = survey.firewall;

	std::erase_if(chains,
		      [&](const Chain &chain) { return !may_cause_silence(survey, chain); });
	if (chains.empty() || has_error(out, {"neighbours"}))
		return;

	const Chain &chain = *std::ranges::max_element(chains, {}, &Chain::drops);
	out.push_back({error, "firewall",
		       fmt::format("nothing comes back through this host's firewall, whose {} {}",
				   chain.name, chain.drops ? "drops by default" : "may drop it"),
		       "have the firewall accept ICMPv6 neighbour discovery on the planes" +
			       (chain.sees_mrc ? fmt::format(", with UDP port {} and SRv6",
							     survey.device.udp_port.value_or(0))
					       : std::string{})});
}

void check_next_hops(const DeviceSurvey &survey, Findings &out)
{
	if (has_error(out, {"neighbours", "firewall"}))
		return;
	for (const auto &plane : survey.planes)
		if (is_in_use(survey, plane) && is_unresolved(plane))
			out.push_back({error, "next-hop",
				       fmt::format("the gateway {} of {} does not resolve",
						   plane.gateway.value_or(Address{}).text(),
						   name_of(plane)),
				       "compare it with the address of the switch port, and check "
				       "the cable"});
}

void check_locator(const DeviceSurvey &survey, Findings &out)
{
	const auto locator = survey.device.locator.value_or(Prefix{Address{}, 0});
	const Silence leaves{survey, Stretch::Kind::host_link};
	std::optional<Prefix> block;

	for (const auto &profile : survey.profiles) {
		const auto own = model::block_of(profile);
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
	// If every leaf is silent, one wrong setting is likelier than several broken cables.
	if (block && leaves.planes.size() > 1 && leaves.is_total())
		out.push_back(
			{error, "locator",
			 fmt::format("every gateway resolves, but no leaf returns a probe in {}",
				     block->text()),
			 "compare the locator, the profiles' block and this host's address with "
			 "the switches' routes"});
}

void check_peer(const DeviceSurvey &survey, Findings &out)
{
	if (!survey.peer || has_error(out, {"denial", "neighbours", "firewall", "locator"}))
		return;

	const PeerSurvey &peer = *survey.peer;
	const Silence paths{survey, Stretch::Kind::path};
	const auto name = peer.address.text();
	const auto &device = survey.device;

	if (paths.is_total() && peer.error == ECONNREFUSED)
		out.push_back(
			{error, "peer",
			 fmt::format("{} refuses UDP port {}", name, device.udp_port.value_or(0)),
			 R"(give both hosts the same port; "ip mrc dev" shows it)"});
	else if (peer.error == ETIMEDOUT && (peer.answers_tcp || !paths.answering.empty()))
		out.push_back(
			{error, "peer",
			 fmt::format(
				 "{} can be reached, but ignores a connection with partition key "
				 "{:#x}, UDP port {} and control DSCP {}",
				 name, device.pkey.value_or(0), device.udp_port.value_or(0),
				 device.dscp_control.value_or(0)),
			 R"(give both hosts the same pkey, port and DSCPs; "ip -d mrc dev" shows them)"});
	else if (paths.is_total() && paths.planes.size() > 1)
		out.push_back(
			{error, "peer", name + " is silent on every plane",
			 "see that it is up and has this address, and run the doctor there: its "
			 "locator, a denial or its firewall may be the cause"});

	for (const auto &[dscp, planes] : peer.lost_classes)
		out.push_back(
			{error, "peer",
			 fmt::format("packets with DSCP {} do not reach {} on plane {}, though "
				     "control packets do",
				     dscp, name, fmt::join(planes, ", ")),
			 planes == paths.answering
				 ? "give both hosts the same DSCPs, and check the switches' QoS "
				   "maps"
				 : R"(check the QoS maps on the way; "ip mrc health" names the link)"});
}

void check_links(const DeviceSurvey &survey, Findings &out)
{
	using enum Stretch::Excuse;
	const bool all_explained = has_error(out, {"locator", "neighbours", "firewall"});
	const bool paths_explained = has_error(out, {"peer", "denial"}) &&
				     Silence{survey, Stretch::Kind::path}.is_total();
	std::set<std::string> named;

	for (const auto &stretch : survey.stretches) {
		const bool is_path = stretch.kind == Stretch::Kind::path;

		if (stretch.answers || all_explained || (is_path && paths_explained) ||
		    (is_path && stretch.excuse != none) || !named.insert(stretch.name).second)
			continue;
		if (stretch.excuse == drained)
			out.push_back({skipped, "links",
				       stretch.name + " is drained, and loses every probe",
				       "mend it before it goes back into service"});
		else if (stretch.excuse == unbuilt)
			out.push_back({skipped, "links", stretch.name + " is silent on every plane",
				       "nothing, if it is still to be built"});
		else if (!is_explained(survey, stretch.plane))
			out.push_back({error, "links", stretch.name + " loses every probe",
				       is_path ? "run \"ip mrc ping\" to see which paths, and the "
						 "doctor on the peer"
					       : "check the cable, and the routes of the switch at "
						 "its far end"});
	}
	if (!survey.unprobed.empty())
		out.push_back({skipped, "links", survey.unprobed,
			       "run \"ip mrc doctor ADDRESS\" as root, with a peer's address"});
}

// The net beneath all the other checks.
void check_connection(const DeviceSurvey &survey, Findings &out)
{
	if (!survey.peer || survey.peer->error == 0 ||
	    std::ranges::count(out, error, &Finding::severity) != 0)
		return;
	if (survey.peer->error == ECONNREFUSED) {
		// So does a host without MRC, or with another UDP port. Only probes tell them
		// apart.
		if (Silence{survey, Stretch::Kind::path}.planes.empty())
			out.push_back({warning, "connection",
				       survey.peer->address.text() +
					       " refuses a connection, and may or "
					       "may not run MRC on this UDP port",
				       "run the doctor as root"});
		return;
	}
	out.push_back(
		{error, "connection",
		 fmt::format("a connection to {} fails: {}", survey.peer->address.text(),
			     std::strerror(survey.peer->error)),
		 R"(see "ip mrc ev get ADDRESS" and "ip mrc stats", and run the doctor on the peer)"});
}

} // namespace mrc::ip
