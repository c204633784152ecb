// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// ip mrc route

#include "objects.hpp"

namespace mrc::ip {
namespace {

constexpr std::string_view usage =
	R"(Usage: ip mrc route [ { show | flush } [ [ to ] [ exact | root | match ] PREFIX ] [ dev DEV ]
                    [ profile ID ] [ cc ID ] [ owner NAME ] ]
       ip mrc route { add | replace } PREFIX [ dev DEV ] [ profile ID ] [ cc ID ] [ leaf NUMBER ]
                    [ owner NAME ]
       ip mrc route delete PREFIX [ dev DEV ]
       ip mrc route get ADDRESS [ dev DEV ]
)";

bool covers(const Prefix &outer, const Prefix &inner)
{
	return outer.contains(inner.address) && outer.length <= inner.length;
}

std::vector<netlink::Route> select_routes(Session &session, Args &args)
{
	DeviceName dev;
	std::optional<Prefix> root;
	std::optional<Prefix> exact;
	std::optional<Prefix> match;
	std::optional<std::uint32_t> profile;
	std::optional<std::uint32_t> cc;
	std::optional<std::string> owner;
	bool to = false;
	const std::initializer_list<Option> options{
		option("root", root),	    option("dev", dev),
		option("profile", profile), option("cc", cc),
		option("owner", owner),	    option("exact", exact),
		option("match", match),	    {"to", [&](Args &) { to = true; }}};

	args.some_options(options);
	if (args.next_is_prefix())
		exact = args.prefix("PREFIX");
	args.options(options);
	if (to && !root && !exact && !match)
		throw UsageError{R"(Error: "to" needs a prefix.)"};

	auto routes = session.kernel().routes(session.devices(dev));
	std::erase_if(routes, [&](const netlink::Route &route) {
		const auto &prefix = route.prefix;
		const bool inside = (!root || covers(*root, prefix)) &&
				    (!match || covers(prefix, *match)) && passes(exact, prefix);
		return !(inside && session.style().wants(prefix.address) &&
			 passes(profile, route.ev_profile) && passes(cc, route.cc_profile) &&
			 passes(owner, route.owner));
	});
	return routes;
}

void get(Session &session, Args &args)
{
	DeviceName dev;

	read_leading_device(args, dev);
	args.skip("to", {"dev"});
	const auto peer = args.host("ADDRESS");
	args.options({option("dev", dev)});
	session.print_each(std::vector{session.kernel().route_to(session.device(dev), peer)});
}

constexpr auto verbs = std::to_array<Verb>({
	{"add", set_parsed<parse_route, netlink::IfExists::fail>},
	{"replace", set_parsed<parse_route, netlink::IfExists::replace>},
	{"delete", remove_parsed<parse_route>},
	{"get", get},
	{"flush", flush_selected<select_routes>},
});

} // namespace

constexpr Object route_object{"route", usage, show_selected<select_routes>, verbs};

Parsed<netlink::Route> parse_route(Args &args)
{
	Parsed<netlink::Route> parsed;
	auto &route = parsed.object;

	read_leading_device(args, parsed.dev);
	args.skip("to");
	route.prefix = args.prefix("PREFIX");
	args.options({option("dev", parsed.dev), option("profile", route.ev_profile),
		      option("cc", route.cc_profile), option("leaf", route.leaf),
		      owner_option(route.owner)});
	return parsed;
}

Record describe(const netlink::Route &route, const std::string &dev, const Style &style)
{
	return Record{}
		.name("prefix", route.prefix, style.brief ? 24 : 0)
		.pair("dev", dev)
		.pair("profile", route.ev_profile)
		.shown(!style.brief)
		.pair("cc", route.cc_profile)
		.pair("leaf", route.leaf)
		.pair("owner", route.owner);
}

} // namespace mrc::ip
