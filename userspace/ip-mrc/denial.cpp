// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// ip mrc denial: the rules that forbid some paths.

#include "objects.hpp"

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

Parsed<Denial> parse_new(Args &args)
{
	auto parsed = parse_denial(args);

	if (parsed.object.id)
		throw UsageError{R"(Error: the kernel chooses the "id" of a denial.)"};
	return parsed;
}

constexpr auto verbs = std::to_array<Verb>({
	{"add", set_parsed<parse_new, netlink::IfExists::fail>},
	{"replace", set_parsed<parse_new, netlink::IfExists::replace>},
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
		option("peer", denial.peer),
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
