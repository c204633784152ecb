// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/config/tables.hpp"

#include "common/units.hpp"
#include "mrcd/log.hpp"

#include <unistd.h>

#include <climits>
#include <filesystem>

namespace mrc::daemon {
namespace {

using netlink::EvProfile;
using netlink::FieldSource;

std::string read_name(const Value &value, std::string_view example)
{
	const std::string &name = value.string(example);

	if (!model::is_word(name))
		value.fail(fmt::format("invalid name; use 1 to {} ASCII characters, without "
				       "spaces or colons",
				       model::max_name_length));
	return name;
}

void read_pattern(const Value &table, std::string_view key, std::string &pattern)
{
	const auto value = table.find(key);

	if (!value)
		return;
	pattern = read_name(*value, pattern);
	if (pattern.find("{plane}") == std::string::npos ||
	    pattern.find("{index}") == std::string::npos)
		value->fail("switches would share names; use both {plane} and {index}");
}

std::string host_name()
{
	std::array<char, HOST_NAME_MAX + 1> name{};

	return gethostname(name.data(), HOST_NAME_MAX) == 0 ? name.data() : "localhost";
}

// Probes return by the path that peers use to reach this host.
EvProfile read_probe_profile(const Value &id, const DeviceConfig &device,
			     const LocalTopology &topology, void (*validate)(const EvProfile &))
{
	const EvProfile &profile = find_profile(id, device.ev_profiles);

	id.blame([&] { validate(profile); });
	expect_room(id, profile, FieldSource::leaf, topology.leaf);
	return profile;
}

// A name in the device's own table prevails over one from the file of names.
void read_switches(const Value &table, std::string_view key, model::SwitchNames &names)
{
	for (const auto &entry : table.entries(key)) {
		const auto index = entry.second.blame(
			[&] { return parse_number(entry.first, 0, UINT32_MAX); });
		std::vector<std::string> by_plane;

		for (const Value &item : entry.second.items(MRC_PLANES_MAX))
			by_plane.push_back(read_name(item, "leaf-a"));
		names.listed.try_emplace(index, std::move(by_plane));
	}
}

void read_names(const Value &table, model::Names &names)
{
	read_switches(table, "leaves", names.leaves);
	read_switches(table, "spines", names.spines);
	for (const auto &entry : table.entries("hosts"))
		names.hosts.try_emplace(
			entry.second.blame([&] { return Address::parse(entry.first); }),
			read_name(entry.second, "h0"));
	for (const auto &[link, ends] : table.entries("ports")) {
		std::vector<std::string> ports;

		for (const Value &item : ends.items(2))
			ports.push_back(printable(item.string("eth0")));
		if (ports.size() != 2)
			ends.fail(R"(a link has two ports; write ["eth0", "Ethernet4"])");
		names.ports.try_emplace(link, std::move(ports));
	}
}

void read_names_file(const Value &value, model::Names &names, std::vector<std::string> &warnings)
{
	const std::string file =
		std::filesystem::path{value.file()}.parent_path() / value.string("fabric.names");
	const auto document = load_document(file);

	if (!document) {
		warnings.push_back(
			value.remark(fmt::format("there is no {}; until it is copied there, other "
						 "hosts and leaves go by their "
						 "addresses and numbers",
						 file)));
		return;
	}

	const Value top{*document, ""};
	if (const Value version = top.get("version", "1"); !version.equals(1))
		version.fail("this mrcd reads only version 1; upgrade mrcd");
	top.expect_keys({"version", "leaves", "spines", "hosts", "ports"});
	read_names(top, names);
}

} // namespace

LocalTopology read_topology(const Value &table, DeviceConfig &device)
{
	const auto is_ipv6 = [](const Prefix &prefix) { return !prefix.address.is_ipv4(); };
	const auto own = std::ranges::find_if(device.addresses, is_ipv6);
	LocalTopology topology;

	table.expect_keys({"host", "leaf", "leaf_profile", "spine_profile", "leaf_name",
			   "spine_name", "names_file", "leaves", "spines", "hosts", "ports"});
	if (own == device.addresses.end())
		table.fail("probes need IPv6; give the device such an address");
	topology.address = own->address;

	const auto host = table.find("host");
	topology.host = host ? read_name(*host, "h0") : host_name();
	topology.leaf = table.get("leaf", "0").number<std::uint32_t>();
	read_pattern(table, "leaf_name", topology.names.leaves.pattern);
	read_pattern(table, "spine_name", topology.names.spines.pattern);
	if (topology.names.leaves.pattern == topology.names.spines.pattern)
		table.fail("leaves and spines would share names; change leaf_name or spine_name");
	read_names(table, topology.names);
	if (const auto file = table.find("names_file"))
		read_names_file(*file, topology.names, device.warnings);

	topology.leaf_profile = read_probe_profile(table.get("leaf_profile", "1"), device, topology,
						   model::validate_leaf_profile);
	if (const auto id = table.find("spine_profile")) {
		const EvProfile &profile = topology.spine_profile.emplace(
			read_probe_profile(*id, device, topology, model::validate_spine_profile));

		for (const netlink::Route &route : device.routes)
			if (route.ev_profile == profile.id && route.leaf != topology.leaf)
				topology.far_leaves.insert(route.leaf);
	}
	table.blame([&] {
		for (const auto kind : {Loop::Kind::leaf, Loop::Kind::spine})
			std::ignore = topology.probe(0, {kind});
	});
	return topology;
}

} // namespace mrc::daemon
