// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/health/report.hpp"

#include "common/units.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace mrc::daemon {
namespace {

std::string share_of(double loss, const std::string &probes)
{
	return loss < 1 ? fmt::format("{:.1f}% of the {}", 100 * loss, probes) : "all " + probes;
}

std::string symptom_of(const Diagnosis &diagnosis)
{
	switch (diagnosis.symptom) {
	case Symptom::no_carrier:
		return "has no carrier";
	case Symptom::silent:
		return "drops every probe";
	case Symptom::lossy:
		return "drops " + share_of(diagnosis.loss, "probes that go there and back");
	case Symptom::length:
		return fmt::format(
			"drops {}, but passes short ones, as with {}",
			share_of(diagnosis.loss, fmt::format("probes of {} bytes", diagnosis.size)),
			diagnosis.loss < 1 ? "a dirty optic" : "too small an MTU");
	case Symptom::traffic_class:
		return fmt::format(
			"drops {}, but passes the control class, as with a wrong QoS map",
			share_of(diagnosis.loss,
				 fmt::format("probes with DSCP {}", diagnosis.dscp)));
	case Symptom::delay:
		return fmt::format("delays the round trip by {} more than another plane does",
				   format_time(std::chrono::round<std::chrono::microseconds>(
					   diagnosis.delay)));
	case Symptom::load:
		return "drops " +
		       (diagnosis.loss > 0 ? share_of(diagnosis.loss, "packets") : "packets") +
		       " under load";
	}
	return {};
}

std::string describe(const FaultReport &fault)
{
	const bool in_doubt = fault.suspects.size() > 1;
	std::string text = fault.subject();

	if (fault.held > Time{})
		return text + " works again, but flaps and is held down for " +
		       format_time(std::chrono::ceil<std::chrono::seconds>(fault.held));

	text += " " + symptom_of(fault.diagnosis) +
		(in_doubt ? " (this host cannot tell which)" : "");
	if (!fault.ports.empty())
		text += fmt::format("; the link's ports are {}", fmt::join(fault.ports, " and "));
	if (fault.site.host && !fault.site.spine &&
	    text.find(fault.site.host->text()) == std::string::npos)
		text += "; the peer is " + fault.site.host->text();
	return text;
}

} // namespace

std::string FaultReport::subject() const
{
	return fmt::format("{}", fmt::join(suspects, " or "));
}

bool DeviceReport::is_healthy() const
{
	const auto is_up = [](const PlaneReport &plane) { return plane.state == PlaneState::up; };

	return faults.empty() && drains.empty() && problems.empty() &&
	       std::ranges::all_of(planes, is_up);
}

std::vector<std::string> suspects(const std::optional<LocalTopology> &topology,
				  const std::string &port, const Element &site, Blame blame)
{
	if (site.host && (blame == Blame::path || !topology))
		return {fmt::format("path from {} to {}", port, site.host->text())};
	if (!topology)
		return {"port " + port};
	if (blame == Blame::way && site.spine)
		return {topology->name_link({site.plane, site.spine}),
			topology->name_link({site.plane, site.spine, site.leaf})};
	if (blame == Blame::way)
		return {topology->name_link({site.plane}), topology->name_link(site)};
	if (blame == Blame::either)
		return {topology->name_link(site), topology->name_switch(site)};
	return {blame == Blame::link ? topology->name_link(site) : topology->name_switch(site)};
}

FaultReport report_fault(const std::optional<LocalTopology> &topology, const std::string &port,
			 const Element &site, const Fault &fault, Time now)
{
	FaultReport report{site, fault.diagnosis,
			   suspects(topology, port, site, fault.diagnosis.blame)};
	const std::string &first = report.suspects.front();

	if (topology && fault.diagnosis.blame != Blame::way)
		if (const auto ports =
			    topology->names.ports.find(first.substr(first.find(' ') + 1));
		    ports != topology->names.ports.end())
			report.ports = ports->second;
	report.age = now - fault.since;
	report.held = fault.held_until ? std::max(*fault.held_until - now, Time{1}) : Time{};
	report.text = describe(report);
	return report;
}

std::string describe_denial(const netlink::Denial &denial)
{
	return fmt::format("denial {}{} sets paths aside; see \"ip mrc denial\"",
			   denial.id.value_or(0),
			   denial.reason.empty() ? "" : " (" + denial.reason + ")");
}

} // namespace mrc::daemon
