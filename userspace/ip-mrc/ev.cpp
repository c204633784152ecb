// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// ip mrc ev: the paths to peers.

#include "objects.hpp"

namespace mrc::ip {
namespace {

constexpr std::string_view usage =
	R"(Usage: ip mrc ev [ show [ dev DEV ] [ peer ADDRESS ] [ plane INDEX ] [ state STATE ] ]
       ip mrc ev get ADDRESS [ dev DEV ] [ plane INDEX ] [ profile ID ]
STATE := { good | skip | assumed-bad | denied }
)";

void show(Session &session, Args &args)
{
	DeviceName dev;
	std::optional<Address> peer;
	std::optional<std::uint8_t> plane;
	std::optional<netlink::EvState> state;

	args.options({option("dev", dev), option("peer", peer), plane_option(plane),
		      option("state", state)});
	session.print_each(session.kernel().paths(session.devices(dev), peer),
			   [&](const auto &path) {
				   return session.style().wants(path.peer) &&
					  passes(plane, path.plane) && passes(state, path.state);
			   });
}

void get(Session &session, Args &args)
{
	const auto peer = args.address("ADDRESS");
	DeviceName dev;
	std::optional<std::uint8_t> plane;
	std::optional<std::uint32_t> profile;

	args.options({option("dev", dev), plane_option(plane), option("profile", profile)});
	session.print_each(session.kernel().resolve(session.device(dev), peer, profile),
			   [&](const auto &path) { return passes(plane, path.plane); });
}

constexpr auto verbs = std::to_array<Verb>({{"get", get}});

} // namespace

constexpr Object ev_object{"ev", usage, show, verbs};

Record describe(const netlink::Path &path, const std::string &dev, const Style &style)
{
	const bool full = !style.brief;

	return Record{}
		.name("peer", path.peer, full ? 0 : 24)
		.shown(full)
		.pair("dev", dev)
		.shown(true)
		.pair("plane", path.plane)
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
