// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// ip mrc stats

#include "objects.hpp"

namespace mrc::ip {
namespace {

constexpr std::string_view usage = "Usage: ip mrc stats [ show [ dev DEV ] ]\n";

Record describe(const netlink::Stats &stats, std::span<const netlink::Plane> planes,
		const std::string &dev, const Style &style)
{
	Record record;
	Record counters;
	std::vector<Record> traffic;

	record.name("dev", dev);
	for (const auto &[name, value] : stats.counters) {
		counters.json(name, value);
		record.shown(value || style.details)
			.line()
			.text(name, 24)
			.text(std::to_string(value));
	}
	for (const auto &plane : planes)
		traffic.push_back(add_traffic(
			Record{}.pair("plane", plane.index).pair("link", plane.link_name), plane));
	return record.json("counters", counters).shown(!style.brief).lines("planes", traffic);
}

void show(Session &session, Args &args)
{
	DeviceName dev;
	std::vector<Record> records;

	args.options({option("dev", dev)});
	for (const auto &stats : session.kernel().stats(session.devices(dev)))
		records.push_back(describe(stats, session.kernel().planes(stats.ifindex),
					   session.name_of(stats.ifindex), session.style()));
	session.print(records);
}

} // namespace

constexpr Object stats_object{"stats", usage, show};

} // namespace mrc::ip
