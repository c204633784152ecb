// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// ip mrc dev

#include "common/units.hpp"
#include "objects.hpp"

namespace mrc::ip {
namespace {

constexpr std::string_view usage = R"(Usage: ip mrc dev [ show [ DEV ] ]
       ip mrc dev { add | set | replace } DEV [ address ADDRESS[/LENGTH] ]... [ locator PREFIX ]
                  [ port PORT ] [ pkey KEY ]
                  [ dscp-data DSCP ] [ dscp-retx DSCP ] [ dscp-no-trim DSCP ] [ dscp-control DSCP ]
                  [ dscp-trimmed DSCP ] [ dscp-trimmed-last-hop DSCP ]
       ip mrc dev delete DEV
)";

struct Settings {
	netlink::Device device;
	std::vector<Prefix> addresses;
};

std::string parse_name(Args &args)
{
	if (args.next_is("dev") || args.next_is("name"))
		args.word("dev");
	return args.word("dev");
}

Option dscp_option(std::string_view keyword, std::optional<std::uint8_t> &dscp)
{
	return {keyword, [keyword, &dscp](Args &args) { dscp = args.value(keyword, parse_dscp); }};
}

Settings parse_settings(Args &args)
{
	Settings settings;
	auto &device = settings.device;
	const auto address = [&](Args &) {
		settings.addresses.push_back(args.value("address", Prefix::parse_interface));
	};

	args.options({
		{"address", address, true},
		option("locator", device.locator),
		option("port", device.udp_port, 1, UINT16_MAX),
		dscp_option("dscp-data", device.dscp_data),
		dscp_option("dscp-retx", device.dscp_retx),
		dscp_option("dscp-no-trim", device.dscp_no_trim),
		dscp_option("dscp-control", device.dscp_control),
		dscp_option("dscp-trimmed", device.dscp_trimmed),
		dscp_option("dscp-trimmed-last-hop", device.dscp_trimmed_last_hop),
		option("pkey", device.pkey, netlink::Device::min_pkey, UINT16_MAX),
	});
	return settings;
}

void apply(Session &session, Ifindex ifindex, Settings settings)
{
	settings.device.ifindex = ifindex;
	session.kernel().set(settings.device);
	for (const auto &address : settings.addresses)
		session.links().add_address(ifindex, address);
}

template <netlink::IfExists Exists>
void add(Session &session, Args &args)
{
	const auto name = parse_name(args);
	const auto settings = parse_settings(args);

	// Without the module, rtnetlink would say only that the type is unknown.
	session.kernel();
	if (Exists == netlink::IfExists::replace && session.links().find(name)) {
		session.links().set_up(session.device(name), true);
		apply(session, session.device(name), settings);
		return;
	}

	const auto link = session.links().add_device(name);
	try {
		apply(session, link.ifindex, settings);
		session.links().set_up(link.ifindex, true);
	} catch (const netlink::Error &) {
		session.links().remove(link.ifindex);
		throw;
	}
}

void set(Session &session, Args &args)
{
	const auto name = parse_name(args);
	const auto settings = parse_settings(args);

	apply(session, session.device(name), settings);
}

void remove(Session &session, Args &args)
{
	const auto name = parse_name(args);

	args.finish();
	session.links().remove(session.device(name));
}

void show(Session &session, Args &args)
{
	const auto name = args.empty() ? DeviceName{} : parse_name(args);

	args.finish();
	session.print_each(name ? std::vector{session.kernel().device(session.device(name))}
				: session.kernel().devices());
}

std::vector<unsigned> indexes_in(std::uint32_t mask)
{
	std::vector<unsigned> indexes;

	for (unsigned index = 0; index < MRC_PLANES_MAX; index++)
		if (mask & 1U << index)
			indexes.push_back(index);
	return indexes;
}

constexpr auto verbs = std::to_array<Verb>({{"add", add<netlink::IfExists::fail>},
					    {"set", set},
					    {"delete", remove},
					    {"replace", add<netlink::IfExists::replace>}});

} // namespace

constexpr Object dev_object{"dev", usage, show, verbs};

Record describe(const netlink::Device &device, const std::string &, const Style &style)
{
	Record record;
	const bool has_locator = device.locator && device.locator->length;

	record.name("dev", device.ifname, style.brief ? 16 : 0).json("ifindex", device.ifindex);
	record.name("state", device.usable_planes ? "up" : "down", style.brief ? 8 : 0);
	record.json("addresses", device.addresses);
	for (const auto &address : device.addresses)
		record.text(style.brief ? "" : "address").text(address.text());

	record.shown(!style.brief)
		.pair("planes", indexes_in(device.planes))
		.pair("usable_planes", indexes_in(device.usable_planes))
		.pair("locator", has_locator ? device.locator : std::nullopt)
		.pair("port", device.udp_port);
	return record.shown(style.details && !style.brief)
		.pair("seg6", device.seg6)
		.hex("pkey", device.pkey)
		.line()
		.pair("dscp_data", device.dscp_data)
		.pair("dscp_retx", device.dscp_retx)
		.pair("dscp_no_trim", device.dscp_no_trim)
		.pair("dscp_control", device.dscp_control)
		.pair("dscp_trimmed", device.dscp_trimmed)
		.pair("dscp_trimmed_last_hop", device.dscp_trimmed_last_hop);
}

} // namespace mrc::ip
