// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// ip mrc health: what mrcd has found.

#include "names.hpp"
#include "objects.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

namespace mrc::ip {
namespace {

constexpr std::string_view usage = "Usage: ip mrc health [ show [ dev DEV ] ]\n";

Record describe_plane(const Json &plane, const Style &style)
{
	Record record;

	for (const char *key : {"plane", "link", "state"})
		record.pair(key, plane.at(key));
	record.flag("denied", plane.value("denied", false));
	if (const auto rtt = plane.value("rtt_ns", std::uint64_t{}))
		record.time("rtt", rtt);
	if (const auto loss = plane.value("loss", 0.0); loss > 0)
		record.text(fmt::format("loss {:.1f}%", 100 * loss));
	for (const char *key : {"probes_sent", "probes_lost"})
		record.shown(style.stats).pair(key, plane.value(key, Json{}));
	return record;
}

std::string summary(const Json &device)
{
	std::vector<std::string> parts;
	const auto count = [&](std::size_t number, const char *noun, const char *state = "") {
		if (number != 0)
			parts.push_back(fmt::format("{} {}{}{}", number, noun,
						    number == 1 ? "" : "s", state));
	};
	const auto planes_in = [&](const char *state) {
		return std::ranges::count_if(device.at("planes"), [&](const Json &plane) {
			return plane.at("state") == state;
		});
	};

	count(device.at("faults").size(), "fault");
	count(planes_in("absent"), "plane", " absent");
	count(planes_in("down"), "plane", " down");
	count(device.at("drains").size(), "drain");
	count(planes_in("drained"), "plane", " set aside");
	count(device.value("problems", Json::array()).size(), "problem");
	return parts.empty() ? "healthy" : fmt::format("{}", fmt::join(parts, ", "));
}

std::string describe_fault(const Json &fault)
{
	const auto since = std::chrono::system_clock::now() -
			   std::chrono::nanoseconds{fault.value("age_ns", std::int64_t{})};

	return fmt::format("{}; since {:%F %T}", fault.value("text", ""),
			   fmt::localtime(std::chrono::system_clock::to_time_t(since)));
}

void show(Session &session, Args &args)
{
	DeviceName dev;
	std::vector<Record> records;

	args.options({option("dev", dev)});
	for (const Json &device : health_of(session, dev))
		records.push_back(describe_health(device, session.style()));
	session.print(records);
}

} // namespace

constexpr Object health_object{"health", usage, show};

std::vector<Json> health_of(Session &session, const DeviceName &dev)
{
	std::vector<Json> devices = ask_daemon("health").at("devices");

	if (!dev)
		return devices;

	const auto link = session.links().find(*dev);
	std::erase_if(devices,
		      [&](const Json &device) { return !link || device.at("dev") != link->name; });
	if (devices.empty())
		throw UsageError{fmt::format("Error: mrcd does not manage \"{}\".", *dev)};
	return devices;
}

// The JSON is the daemon's own, so that what a newer one adds comes through.
Record describe_health(const Json &device, const Style &style)
{
	Record record;

	for (const auto &[key, value] : device.items())
		record.json(key, value);

	record.text(device.value("dev", ""));
	if (const auto host = device.value("host", ""); !host.empty())
		record.text("host " + host);
	record.text(summary(device)).shown(!style.brief);
	for (const auto &fault : device.at("faults"))
		record.line().text("fault:").text(describe_fault(fault));
	for (const auto &problem : device.value("problems", Json::array()))
		record.line().text("problem:").text(problem.get<std::string>());

	const auto probed = device.value("drained", Json::array());
	for (std::size_t i = 0; i < device.at("drains").size(); i++) {
		record.line().text("drained:").text(device.at("drains")[i].get<std::string>());
		if (i < probed.size())
			record.text("(" + probed[i].value("text", "") + ")");
	}
	for (const auto &plane : device.at("planes"))
		record.line().text(describe_plane(plane, style).as_text());
	return record;
}

} // namespace mrc::ip
