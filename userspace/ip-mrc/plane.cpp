// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// ip mrc plane

#include "common/units.hpp"
#include "objects.hpp"

namespace mrc::ip {
namespace {

constexpr std::string_view usage = R"(Usage: ip mrc plane [ show [ PLANE ] [ dev DEV ] ]
       ip mrc plane { add | replace } [ link ] LINK [ dev DEV ] [ index INDEX ] [ via GATEWAY ]
                    [ rate RATE ]
       ip mrc plane set PLANE [ dev DEV ] [ via GATEWAY | onlink ] [ rate { RATE | auto } ]
       ip mrc plane { drain | undrain | delete } PLANE [ dev DEV ]
PLANE := { [ index ] INDEX | [ link ] LINK }
)";

constexpr std::uint64_t megabit = 1'000'000;
constexpr std::uint64_t mbps_max = 100'000'000;

std::uint32_t parse_mbps(const std::string &text)
{
	if (text == "auto")
		return 0;

	const auto mbps = parse_rate(text) / megabit;
	if (mbps < 1 || mbps > mbps_max)
		throw std::invalid_argument{"\"" + text + "\" is not from 1mbit to 100tbit"};
	return mbps;
}

Option rate_option(netlink::Plane &plane)
{
	return {"rate", [&](Args &args) { plane.rate_mbps = args.value("rate", parse_mbps); }};
}

// Reads the plane or link that a command is about, and the device if that comes first.
std::string parse_subject(Args &args, std::string_view name, DeviceName &dev)
{
	const std::initializer_list<std::string_view> keywords{"dev", "index", "via", "rate",
							       "onlink"};

	if (args.skip("dev", keywords))
		dev = args.text("dev");
	if (!args.skip("link", keywords) && name == "PLANE")
		args.skip("index", keywords);
	return args.word(name);
}

// A link belongs to one device, but each device has a plane 0.
netlink::Plane find(Session &session, const std::string &name, const DeviceName &dev)
{
	auto planes = session.kernel().planes(session.devices(dev));
	const auto link = session.links().find(name);

	std::erase_if(planes, [&](const auto &plane) {
		return std::to_string(plane.index.value_or(0)) != name &&
		       !(link && plane.link == link->ifindex);
	});
	if (planes.empty())
		throw UsageError{"Cannot find plane \"" + name + "\""};
	if (planes.size() > 1)
		throw UsageError{"Error: several planes are called \"" + name +
				 R"("; choose with "dev".)"};
	return planes.front();
}

netlink::Plane parse_and_find(Session &session, Args &args, DeviceName dev = {})
{
	const auto name = parse_subject(args, "PLANE", dev);

	args.options({option("dev", dev)});
	return find(session, name, dev);
}

template <netlink::IfExists Exists>
void add(Session &session, Args &args)
{
	Parsed<netlink::Plane> parsed;
	const auto link = parse_subject(args, "LINK", parsed.dev);
	auto &plane = parsed.object;

	args.options({
		option("dev", parsed.dev),
		option("index", plane.index, 0, MRC_PLANES_MAX - 1),
		option("via", plane.gateway),
		rate_option(plane),
	});
	plane.link = session.link(link).ifindex;
	if (Exists == netlink::IfExists::replace) {
		plane.gateway = plane.gateway.value_or(Address{});
		plane.rate_mbps = plane.rate_mbps.value_or(0);
	}
	session.kernel().set(parsed.in(session), Exists);
}

void set(Session &session, Args &args)
{
	DeviceName dev;
	const auto name = parse_subject(args, "PLANE", dev);
	netlink::Plane change;
	bool on_link = false;

	args.options({option("dev", dev), option("via", change.gateway), option("onlink", on_link),
		      rate_option(change)});
	if (on_link && change.gateway)
		throw UsageError{R"(Error: "via" and "onlink" exclude each other.)"};
	if (on_link)
		change.gateway = Address{};

	const auto plane = find(session, name, dev);
	change.ifindex = plane.ifindex;
	change.index = plane.index;
	session.kernel().set(change);
}

template <bool Enabled>
void enable(Session &session, Args &args)
{
	const auto plane = parse_and_find(session, args);

	session.kernel().set(
		netlink::Plane{.ifindex = plane.ifindex, .index = plane.index, .enabled = Enabled});
}

void remove(Session &session, Args &args)
{
	const auto plane = parse_and_find(session, args);

	session.kernel().remove(plane);
}

void show(Session &session, Args &args)
{
	DeviceName dev;

	if (args.next_is("dev"))
		args.some_options({option("dev", dev)});
	if (args.empty())
		session.print_each(session.kernel().planes(session.devices(dev)));
	else
		session.print_each(std::vector{parse_and_find(session, args, dev)});
}

const char *state_of(const netlink::Plane &plane)
{
	if (!plane.enabled.value_or(true))
		return "drained";
	return plane.carrier ? "up" : "down";
}

constexpr auto verbs = std::to_array<Verb>({{"add", add<netlink::IfExists::fail>},
					    {"set", set},
					    {"delete", remove},
					    {"drain", enable<false>},
					    {"undrain", enable<true>},
					    {"replace", add<netlink::IfExists::replace>}});

} // namespace

constexpr Object plane_object{"plane", usage, show, verbs};

Record &add_traffic(Record &record, const netlink::Plane &plane)
{
	return record.pair("tx_packets", plane.tx_packets)
		.pair("tx_bytes", plane.tx_bytes)
		.pair("tx_dropped", plane.tx_dropped)
		.pair("rx_packets", plane.rx_packets)
		.pair("rx_bytes", plane.rx_bytes);
}

Record describe(const netlink::Plane &plane, const std::string &dev, const Style &style)
{
	const auto rate = format_rate(plane.effective_rate_mbps * megabit);
	Record record;

	if (style.brief)
		record.text(dev, 16)
			.text(std::to_string(plane.index.value_or(0)))
			.text(plane.link_name, 16)
			.text(state_of(plane), 8)
			.text(rate);

	record.shown(!style.brief)
		.name("plane", plane.index)
		.pair("link", plane.link_name)
		.pair("dev", dev)
		.pair("via", plane.gateway)
		.text(plane.gateway ? "" : "onlink")
		.json("resolved", plane.gateway ? std::optional{plane.resolved} : std::nullopt)
		.text(plane.gateway && !plane.resolved ? "unresolved" : "")
		.pair("state", state_of(plane))
		.json("rate_mbps", plane.effective_rate_mbps)
		.text("rate " + rate)
		.pair("mtu", plane.mtu);
	record.shown(style.details && !style.brief)
		.pair("carrier", plane.carrier)
		.pair("rate_source", plane.rate_mbps.value_or(0) ? "configured" : "link");
	return add_traffic(record.shown(style.stats && !style.brief).line(), plane);
}

} // namespace mrc::ip
