// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// ip mrc ev and ip mrc denial: the paths to peers, and the rules that forbid some of them.

#include "objects.hpp"

namespace mrc::ip {
namespace {

using netlink::Denial;

constexpr std::string_view ev_usage =
	R"(Usage: ip mrc ev [ show [ dev DEV ] [ peer ADDRESS ] [ plane INDEX ] [ state STATE ] ]
       ip mrc ev get ADDRESS [ dev DEV ] [ plane INDEX ] [ profile ID ]
STATE := { good | skip | assumed-bad | denied }
)";

constexpr std::string_view denial_usage =
	R"(Usage: ip mrc denial [ { show | flush } [ dev DEV ] [ owner NAME ] ]
       ip mrc denial { add | replace } CONDITION... [ dev DEV ] [ owner NAME ] [ reason TEXT ]
       ip mrc denial delete { id ID | CONDITION... [ owner NAME ] } [ dev DEV ]
CONDITION := { plane INDEX | usid USID [ next-usid USID ] | sid ADDRESS [ sid-mask MASK ] |
               entropy EV [ entropy-mask MASK ] | profile ID | peer PREFIX }
)";

void show_paths(Session &session, Args &args)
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

void get_paths(Session &session, Args &args)
{
	const auto peer = args.address("ADDRESS");
	DeviceName dev;
	std::optional<std::uint8_t> plane;
	std::optional<std::uint32_t> profile;

	args.options({option("dev", dev), plane_option(plane), option("profile", profile)});
	session.print_each(session.kernel().resolve(session.device(dev), peer, profile),
			   [&](const auto &path) { return passes(plane, path.plane); });
}

std::vector<Denial> select_denials(Session &session, Args &args)
{
	DeviceName dev;
	std::optional<std::string> owner;

	args.options({option("dev", dev), option("owner", owner)});
	auto denials = session.kernel().denials(session.devices(dev));
	std::erase_if(denials, [&](const auto &denial) { return !passes(owner, denial.owner); });
	return denials;
}

void show_denials(Session &session, Args &args)
{
	session.print_each(select_denials(session, args));
}

void flush_denials(Session &session, Args &args)
{
	if (args.empty())
		throw UsageError{R"("ip mrc denial flush" needs a selector, such as "dev".)"};
	for (const auto &denial : select_denials(session, args))
		session.kernel().remove(denial);
}

template <netlink::IfExists Exists>
void set_denial(Session &session, Args &args)
{
	const auto parsed = parse_denial(args);

	if (parsed.object.id)
		throw UsageError{R"(Error: the kernel chooses the "id" of a denial.)"};
	session.kernel().set(parsed.in(session), Exists);
}

void remove_denial(Session &session, Args &args)
{
	const auto denial = parse_denial(args).in(session);

	session.kernel().remove(denial);
}

constexpr auto ev_verbs = std::to_array<Verb>({{"get", get_paths}});
constexpr auto denial_verbs =
	std::to_array<Verb>({{"add", set_denial<netlink::IfExists::fail>},
			     {"replace", set_denial<netlink::IfExists::replace>},
			     {"delete", remove_denial},
			     {"flush", flush_denials}});

} // namespace

constexpr Object ev_object{"ev", ev_usage, show_paths, ev_verbs};
constexpr Object denial_object{"denial", denial_usage, show_denials, denial_verbs};

Parsed<Denial> parse_denial(Args &args)
{
	Parsed<Denial> parsed;
	auto &denial = parsed.object;

	args.options({
		option("id", denial.id),
		option("dev", parsed.dev),
		plane_option(denial.plane),
		option("usid", denial.usid, 1, UINT16_MAX),
		option("next-usid", denial.next_usid, 1, UINT16_MAX),
		option("sid", denial.sid),
		option("sid-mask", denial.sid_mask),
		option("entropy", denial.entropy),
		option("entropy-mask", denial.entropy_mask),
		option("profile", denial.ev_profile),
		option("peer", denial.peer),
		option("owner", denial.owner),
		option("reason", denial.reason),
	});
	return parsed;
}

Record describe(const Denial &denial, const std::string &dev, const Style &style)
{
	return Record{}
		.pair("id", denial.id)
		.pair("dev", dev)
		.pair("plane", denial.plane)
		.hex("usid", denial.usid)
		.hex("next_usid", denial.next_usid)
		.pair("sid", denial.sid)
		.pair("sid_mask", denial.sid_mask)
		.hex("entropy", denial.entropy)
		.hex("entropy_mask", denial.entropy_mask)
		.pair("profile", denial.ev_profile)
		.pair("peer", denial.peer)
		.shown(!style.brief)
		.pair("owner", denial.owner)
		.pair("reason", denial.reason);
}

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
