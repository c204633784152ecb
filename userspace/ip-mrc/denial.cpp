// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// ip mrc denial: the rules that forbid some paths.

#include "model/paths.hpp"
#include "objects.hpp"

#include <fmt/core.h>

namespace mrc::ip {
namespace {

using netlink::Denial;

constexpr std::string_view usage =
	R"(Usage: ip mrc denial [ { show | flush } [ dev DEV ] [ owner NAME ] ]
       ip mrc denial { add | replace } CONDITION... [ dev DEV ] [ owner NAME ] [ reason TEXT ]
       ip mrc denial delete { id ID | CONDITION... [ owner NAME ] } [ dev DEV ]
CONDITION := { plane INDEX | usid USID [ next-usid USID ] | sid ADDRESS [ sid-mask MASK ] |
               entropy EV [ entropy-mask MASK ] | profile ID | peer PREFIX }
)";

std::vector<Denial> select_denials(Session &session, Args &args)
{
	DeviceName dev;
	std::optional<std::string> owner;

	args.options({option("dev", dev), option("owner", owner)});
	auto denials = session.kernel().denials(session.devices(dev));
	std::erase_if(denials, [&](const auto &denial) { return !passes(owner, denial.owner); });
	return denials;
}

bool reaches(Session &session, Ifindex ifindex, std::span<const netlink::Route> routes,
	     const Prefix &peers)
{
	const auto overlaps = [&](const Prefix &prefix) { return prefix.overlaps(peers); };

	return std::ranges::any_of(routes, overlaps, &netlink::Route::prefix) ||
	       std::ranges::any_of(session.links().addresses(ifindex), overlaps) ||
	       session.links().route_to(peers.address) == ifindex;
}

bool matches_a_path(Session &session, const Denial &denial)
{
	const auto routes = session.kernel().routes(denial.ifindex);

	if (denial.peer && !reaches(session, denial.ifindex, routes, *denial.peer))
		return false;
	for (const auto &plane : session.kernel().planes(denial.ifindex))
		for (const auto &profile : session.kernel().ev_profiles(denial.ifindex))
			if (passes(denial.plane, plane.index) &&
			    passes(denial.ev_profile, profile.id) &&
			    model::may_deny(denial, profile, plane.index.value_or(0), routes))
				return true;
	return false;
}

// Paths are shown with their uSIDs in bare hexadecimal, which is then typed as it stands.
std::string hint_for(Session &session, Denial denial)
{
	for (auto *usid : {&denial.usid, &denial.next_usid})
		if (*usid && **usid < 10000)
			*usid = std::stoi(std::to_string(**usid), nullptr, 16);
	if (!denial.usid || !matches_a_path(session, denial))
		return {};
	return fmt::format("; a number without 0x is decimal, so did you mean usid {:#x}?",
			   *denial.usid);
}

// The denial is made all the same, since its paths may be still to come.
template <netlink::IfExists Exists>
void add(Session &session, Args &args)
{
	const auto parsed = parse_denial(args);

	if (parsed.object.id)
		throw UsageError{R"(Error: the kernel chooses the "id" of a denial.)"};

	const auto denial = parsed.in(session);
	session.kernel().set(denial, Exists);
	if (!matches_a_path(session, denial))
		session.warn("the denial matches no path" + hint_for(session, denial));
}

constexpr auto verbs = std::to_array<Verb>({
	{"add", add<netlink::IfExists::fail>},
	{"replace", add<netlink::IfExists::replace>},
	{"delete", remove_parsed<parse_denial>},
	{"flush", flush_selected<select_denials>},
});

} // namespace

constexpr Object denial_object{"denial", usage, show_selected<select_denials>, verbs};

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
		peer_option(denial.peer),
		owner_option(denial.owner),
		label_option("reason", denial.reason, MRC_REASON_LEN),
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

} // namespace mrc::ip
