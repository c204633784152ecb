// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/config/tables.hpp"

#include "common/units.hpp"
#include "model/paths.hpp"

#include <fmt/core.h>

#include <linux/if.h>

#include <algorithm>

namespace mrc::daemon {
namespace {

using model::is_word;
using netlink::EvProfile;
using netlink::FieldSource;

constexpr std::size_t max_addresses = 16;
constexpr std::size_t max_peers = 16;
constexpr std::uint16_t default_udp_port = 4971;
constexpr std::uint64_t megabit = 1'000'000;

using Names = std::set<std::string>;

std::string read_interface(const Value &value, Names &taken, std::size_t max = IFNAMSIZ - 1)
{
	const std::string &name = value.string("eth0");

	if (!is_word(name, max) || name.find_first_of("/%") != std::string::npos || name == "." ||
	    name == "..")
		value.fail(fmt::format(
			"invalid interface name; use 1 to {} letters, digits and dashes", max));
	if (!taken.insert(name).second)
		value.fail(
			fmt::format("{} is named twice; give each device and plane its own", name));
	return name;
}

bool can_be_reached(const Address &address)
{
	constexpr std::array others{"::/127", "fe80::/10", "ff00::/8", "0.0.0.0", "224.0.0.0/4"};

	return std::ranges::none_of(
		others, [&](const char *other) { return Prefix::parse(other).contains(address); });
}

std::vector<Prefix> read_addresses(const Value &table)
{
	constexpr std::string_view example = "fd00::1/32";
	const Value whole = table.get("address", R"("fd00::1/32")");
	std::vector<Prefix> addresses;

	for (const Value &item : table.list("address", max_addresses)) {
		const Prefix address =
			item.blame([&] { return Prefix::parse_interface(item.string(example)); });

		if (!can_be_reached(address.address))
			item.fail(fmt::format("peers cannot reach this; use one such as \"{}\"",
					      example));
		if (std::ranges::count(addresses, address.address, &Prefix::address))
			item.fail("this address is listed twice; remove one");
		addresses.push_back(address);
	}
	if (addresses.empty())
		whole.fail(fmt::format("the list is empty; add one such as \"{}\"", example));
	return addresses;
}

// Every setting gets a value, so that removing a key brings its default back.
netlink::Device read_settings(const Value &table)
{
	const auto dscp = table.find("dscp");
	const auto read_dscp = [&](std::string_view key, std::uint8_t usual) {
		const auto value = dscp ? dscp->find(key) : std::nullopt;
		return value ? value->dscp() : usual;
	};

	if (dscp)
		dscp->expect_keys(
			{"data", "retx", "no_trim", "control", "trimmed", "trimmed_last_hop"});
	netlink::Device device{
		.udp_port = default_udp_port,
		.pkey = netlink::Device::default_pkey,
		.dscp_data = read_dscp("data", netlink::Device::default_dscp_data),
		.dscp_retx = read_dscp("retx", netlink::Device::default_dscp_retx),
		.dscp_no_trim = read_dscp("no_trim", netlink::Device::default_dscp_no_trim),
		.dscp_control = read_dscp("control", netlink::Device::default_dscp_control),
		.dscp_trimmed = read_dscp("trimmed", netlink::Device::default_dscp_trimmed),
		.dscp_trimmed_last_hop = read_dscp("trimmed_last_hop",
						   netlink::Device::default_dscp_trimmed_last_hop),
		.locator = Prefix{Address{}, 0},
	};
	for (const auto &sent :
	     {device.dscp_data, device.dscp_retx, device.dscp_no_trim, device.dscp_control})
		if (dscp && (sent == device.dscp_trimmed || sent == device.dscp_trimmed_last_hop))
			dscp->fail("untrimmed packets would look trimmed; give trimmed and "
				   "trimmed_last_hop values that the others do not have");

	table.read("udp_port", device.udp_port, &Value::number<std::uint16_t>, 1, UINT16_MAX);
	table.read("pkey", device.pkey, &Value::number<std::uint16_t>, netlink::Device::min_pkey,
		   UINT16_MAX);
	if (const auto locator = table.find("locator")) {
		device.locator =
			locator->blame([&] { return Prefix::parse(locator->string("5f00::/32")); });
		if (device.locator->address.is_ipv4())
			locator->fail(R"(SIDs are IPv6; write a prefix such as "5f00::/32")");
	}
	return device;
}

PlaneConfig read_plane(const Value &table, Names &taken)
{
	PlaneConfig plane;

	table.expect_keys({"interface", "gateway", "rate"});
	plane.interface =
		read_interface(table.get("interface", R"("eth0")"), taken, ALTIFNAMSIZ - 1);
	table.read("gateway", plane.gateway, &Value::address);
	if (const auto rate = table.find("rate")) {
		const std::uint64_t mbps =
			rate->blame([&] { return parse_rate(rate->string("100gbit")); }) / megabit;

		if (mbps < 1 || mbps > 10 * megabit)
			rate->fail(R"(out of range; use "1mbit" to "10tbit")");
		plane.rate_mbps = static_cast<std::uint32_t>(mbps);
	}
	return plane;
}

template <typename Profile>
void add_profile(const Value &table, Profile profile, std::vector<Profile> &profiles)
{
	if (std::ranges::count(profiles, profile.id, &Profile::id))
		table.get("id", "1").fail(
			fmt::format("profile {} is defined twice; renumber one", profile.id));
	profiles.push_back(std::move(profile));
}

void read_routes(const Value &table, DeviceConfig &device)
{
	std::set<Prefix> prefixes;

	for (const Value &item : table.list("routes", MRC_ROUTES_MAX)) {
		item.expect_keys({"prefix", "ev_profile", "cc_profile", "leaf"});

		const Value prefix = item.get("prefix", R"("fd00:0:1::/48")");
		netlink::Route &route = device.routes.emplace_back();

		route.prefix =
			prefix.blame([&] { return Prefix::parse(prefix.string("fd00:0:1::/48")); });
		if (!prefixes.insert(route.prefix).second)
			prefix.fail("this prefix has two routes; remove one");
		item.read("leaf", route.leaf, &Value::number<std::uint32_t>, 0, UINT32_MAX);
		route.cc_profile = find_profile(item.find("cc_profile"), device.cc_profiles).id;

		const EvProfile &profile =
			find_profile(item.find("ev_profile"), device.ev_profiles);
		if (profile.type != netlink::EvType::ecmp && route.prefix.address.is_ipv4())
			item.fail(fmt::format(
				"EV profile {} needs IPv6; use an ECMP one for IPv4 peers",
				profile.id));
		expect_room(item, profile, FieldSource::leaf, route.leaf);
		route.ev_profile = profile.id;
	}
}

// This is how ip-mrc learns from the kernel alone which leaf the host is under.
void mark_own_leaf(std::vector<netlink::Route> &routes, const LocalTopology &topology)
{
	for (netlink::Route &route : routes)
		if (route.ev_profile == topology.leaf_profile.id && route.leaf == 0)
			route.leaf = topology.leaf;
}

void read_drains(const Value &table, DeviceConfig &device)
{
	const auto planes = static_cast<unsigned>(device.planes.size());
	const std::vector<Value> items = table.list("drain", max_drains);

	for (const Value &item : items) {
		device.drains.push_back(item.blame([&] {
			return parse_drain(item.string("plane 3"), planes, device.topology);
		}));
		if (const auto doubt = doubt_about(device.drains.back(), device))
			device.warnings.push_back(item.remark(*doubt));
	}
	if (!has_plane_left(device))
		items.back().fail("these drains leave this host no plane; remove one of them");
}

void read_peers(const Value &table, DeviceConfig &device)
{
	for (const Value &item : table.list("peers", max_peers)) {
		const Address peer = item.address();
		const auto is_of_its_version = [&](const Prefix &own) {
			return own.address.is_ipv4() == peer.is_ipv4();
		};

		if (!can_be_reached(peer) ||
		    std::ranges::none_of(device.addresses, is_of_its_version))
			item.fail("the device's addresses cannot reach this; give a peer's fabric "
				  "address");
		device.peers.push_back(peer);
	}
}

void check_locator(const Value &table, DeviceConfig &device)
{
	const auto value = table.find("locator");
	const Prefix locator = device.settings.locator.value_or(Prefix{Address{}, 0});

	for (const EvProfile &profile : device.ev_profiles) {
		const auto block = model::block_of(profile);
		const bool is_used =
			profile.id == 0 ||
			std::ranges::count(device.routes, profile.id, &netlink::Route::ev_profile);

		if (value && is_used && block && !block->overlaps(locator)) {
			device.mistakes.push_back(value->remark(fmt::format(
				"this refuses packets in {0}, the block of EV profile {1}; write "
				"\"{0}\", or correct the profile's sid",
				block->text(), profile.id)));
			return;
		}
	}
}

} // namespace

bool has_plane_left(const DeviceConfig &device)
{
	const bool needs_spine = device.topology && device.topology->spines() > 0;

	for (unsigned plane = 0; plane < device.planes.size(); plane++)
		if (const auto scope = scope_of(plane, device.drains, device.topology);
		    scope && !(needs_spine && scope->spines.empty()))
			return true;
	return false;
}

std::optional<std::string> doubt_about(const Drain &drain, const DeviceConfig &device)
{
	const auto &[plane, spine, leaf, host] = drain.element;

	if (!host || !device.topology)
		return std::nullopt;

	const LocalTopology &topology = *device.topology;
	const auto *route = model::longest_match(device.routes, *host);
	if (!route || (!topology.names.hosts.empty() && !topology.names.hosts.contains(*host)))
		return fmt::format(
			"no host has the address {}; give a host's name or fabric address",
			host->text());
	if (route->leaf != leaf.value_or(topology.leaf))
		return fmt::format("no link joins these two; {} is under {}",
				   topology.names.host(*host),
				   topology.name_leaf(plane, route->leaf));
	return std::nullopt;
}

DeviceConfig read_device(const Value &table, std::span<const DeviceConfig> earlier)
{
	DeviceConfig device;
	Names taken;

	for (const DeviceConfig &other : earlier) {
		taken.insert(other.name);
		for (const PlaneConfig &plane : other.planes)
			taken.insert(plane.interface);
	}

	table.expect_keys({"name", "address", "locator", "udp_port", "pkey", "dscp", "planes",
			   "routes", "drain", "peers", "topology", "ev_profile", "cc_profile"});
	device.name = read_interface(table.get("name", R"("mrc0")"), taken);
	device.addresses = read_addresses(table);
	device.settings = read_settings(table);

	const Value planes = table.get("planes", R"([{ interface = "eth0" }])");
	for (const Value &item : table.list("planes", MRC_PLANES_MAX))
		device.planes.push_back(read_plane(item, taken));
	if (device.planes.empty())
		planes.fail(R"(the list is empty; add one such as { interface = "eth0" })");

	for (const Value &item : table.list("ev_profile", MRC_PROFILES_MAX - 1))
		add_profile(item, read_ev_profile(item, device.planes.size()), device.ev_profiles);
	for (const Value &item : table.list("cc_profile", MRC_PROFILES_MAX - 1))
		add_profile(item, read_cc_profile(item), device.cc_profiles);
	read_routes(table, device);
	if (const auto topology = table.find("topology"))
		mark_own_leaf(device.routes,
			      device.topology.emplace(read_topology(*topology, device)));
	read_drains(table, device);
	read_peers(table, device);
	check_locator(table, device);
	return device;
}

} // namespace mrc::daemon
