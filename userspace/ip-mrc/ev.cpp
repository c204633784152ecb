// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// ip mrc ev: the paths to peers.

#include "names.hpp"
#include "objects.hpp"

namespace mrc::ip {
namespace {

using netlink::Path;

constexpr std::string_view usage =
	R"(Usage: ip mrc ev [ show [ dev DEV ] [ peer ADDRESS ] [ plane INDEX ] [ state STATE ]
                 [ via SWITCH ] ]
       ip mrc ev get ADDRESS [ dev DEV ] [ plane INDEX ] [ profile ID ] [ via SWITCH ]
STATE := { good | skip | assumed-bad | denied }
)";

struct Filter {
	std::optional<std::uint8_t> plane;
	std::optional<netlink::EvState> state;
	std::optional<std::string> via;
};

void print_summary(Session &session, std::span<const Path> paths)
{
	std::map<std::tuple<Ifindex, Address, unsigned>, std::vector<Path>> planes;
	std::vector<Record> records;

	for (const Path &path : paths)
		planes[{path.ifindex, path.peer, path.plane}].push_back(path);
	for (const auto &[key, own] : planes) {
		const auto &[ifindex, peer, plane] = key;
		Record &record = records.emplace_back();
		std::map<netlink::EvState, unsigned> states;
		Path sum;

		for (const Path &path : own) {
			states[path.state]++;
			sum.packets += path.packets;
			sum.losses += path.losses;
		}
		record.name("peer", peer)
			.pair("dev", session.name_of(ifindex))
			.pair("plane", plane)
			.pair("paths", own.size());
		for (const auto &[state, count] : states)
			record.pair(netlink::name_of(state), count);
		record.shown(own.front().rtt_ns != 0).time("rtt", own.front().rtt_ns);
		record.shown(session.style().stats)
			.pair("packets", sum.packets)
			.pair("losses", sum.losses);
	}
	session.print(records);
}

void print(Session &session, std::vector<Path> paths, const Filter &filter)
{
	std::map<Ifindex, std::optional<model::LocalTopology>> topologies;
	std::vector<Record> records;
	const auto switches = [&](const Path &path) {
		if (!topologies.contains(path.ifindex))
			topologies[path.ifindex] = find_topology(session.kernel(), path.ifindex);
		return switches_on(path, topologies[path.ifindex]);
	};

	std::erase_if(paths, [&](const Path &path) {
		return !passes(filter.plane, path.plane) || !passes(filter.state, path.state) ||
		       (filter.via && !crosses(filter.via, switches(path)));
	});
	if (filter.via && paths.empty())
		session.warn("no such path crosses a switch called \"" + *filter.via + "\"");
	if (!filter.plane && !filter.state && !filter.via &&
	    is_summarised(paths.size(), session.style())) {
		print_summary(session, paths);
		return;
	}

	records.reserve(paths.size());
	for (const Path &path : paths)
		records.push_back(describe(path, session.name_of(path.ifindex), session.style(),
					   switches(path)));
	session.print(records);
}

void show(Session &session, Args &args)
{
	DeviceName dev;
	std::optional<Address> peer;
	Filter filter;

	args.options({option("dev", dev), peer_option(peer), plane_option(filter.plane),
		      option("state", filter.state), option("via", filter.via)});

	auto paths = session.kernel().paths(session.devices(dev), peer);
	std::erase_if(paths, [&](const Path &path) { return !session.style().wants(path.peer); });
	print(session, std::move(paths), filter);
}

void get(Session &session, Args &args)
{
	DeviceName dev;
	std::optional<std::uint32_t> profile;
	Filter filter;

	read_leading_device(args, dev);
	const auto peer = args.host("ADDRESS");
	args.options({option("dev", dev), plane_option(filter.plane), option("profile", profile),
		      option("via", filter.via)});
	print(session, session.kernel().resolve(session.device(dev), peer, profile), filter);
}

constexpr auto verbs = std::to_array<Verb>({{"get", get}});

} // namespace

constexpr Object ev_object{"ev", usage, show, verbs};

Record describe(const netlink::Path &path, const std::string &dev, const Style &style,
		std::span<const std::string> switches)
{
	const bool full = !style.brief;

	return Record{}
		.name("peer", path.peer, full ? 0 : 24)
		.shown(full)
		.pair("dev", dev)
		.shown(true)
		.pair("plane", path.plane)
		.pair("via", switches.empty() ? std::nullopt : std::optional{switches})
		.pair("sid", path.sid)
		.pair("segment", path.segment)
		.shown(full || !path.sid)
		.hex("entropy", path.entropy)
		.shown(true)
		.pair("state", path.state)
		.flag("spare", path.spare)
		.shown(full && path.rtt_ns)
		.time("rtt", path.rtt_ns)
		.shown(full && style.details)
		.pair("local", path.local)
		.pair("profile", path.ev_profile)
		.pair("encap", path.encap)
		.pair("variants", path.variants)
		.shown(full && style.stats)
		.pair("packets", path.packets)
		.pair("losses", path.losses);
}

} // namespace mrc::ip
