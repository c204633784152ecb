// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "model/host_files.hpp"

#include "common/units.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace mrc::model {
namespace {

constexpr const char *host_device = "mrc0";
constexpr unsigned leaf_profile = 1;
constexpr unsigned spine_profile = 2;

const char *encapsulation(const Fabric &fabric)
{
	return fabric.reduced_encapsulation ? "seg6-reduced" : "seg6";
}

std::string toml_planes(const Fabric &fabric, unsigned host)
{
	std::string text = "\nplanes = [\n";

	for (const auto &port : fabric.topology.ports(Node::host(host))) {
		text += fmt::format("  {{ interface = \"{}\"", fabric.topology.interface(port));
		if (fabric.is_srv6())
			text += fmt::format(", gateway = \"{}\"", fabric.neighbour(port).text());
		if (fabric.rate)
			text += fmt::format(", rate = \"{}\"", format_rate(fabric.rate));
		text += " },\n";
	}
	return text + "]\n";
}

std::string toml_routes(const HostRouting &routing)
{
	std::string text = "\nroutes = [\n";

	for (const auto &route : routing.routes)
		text += fmt::format("  {{ prefix = \"{}\", ev_profile = {}, leaf = {} }},\n",
				    route.prefix.text(), route.ev_profile, route.leaf);
	return text + "]\n";
}

// The names on every plane of the switches with those indexes. Only a site has any to give.
std::string toml_switches(const Topology &topology, const std::string &table, Role role,
			  unsigned first, unsigned end)
{
	std::string text;

	for (unsigned index = first; topology.site && index < end; index++) {
		std::vector<std::string> names;

		for (unsigned plane = 0; plane < topology.planes; plane++)
			if (topology.site->names.contains({role, plane, index}))
				names.push_back(topology.name({role, plane, index}));
		if (!names.empty())
			text += fmt::format("{} = [\"{}\"]\n", index, fmt::join(names, "\", \""));
	}
	return text.empty() ? text : "\n[" + table + "]\n" + text;
}

// Those of the host's cables, and of its leaves' uplinks.
std::string toml_ports(const Topology &topology, unsigned host)
{
	std::string text = "\n[device.topology.ports]\n";
	const auto add = [&](const Port &port) {
		text += fmt::format("\"{} {}\" = [\"{}\", \"{}\"]\n", topology.name(port.node),
				    topology.name(port.peer), topology.interface(port),
				    topology.interface(port.opposite()));
	};

	for (const Port &cable : topology.ports(Node::host(host))) {
		add(cable);
		for (const Port &port : topology.ports(cable.peer))
			if (!port.peer.is_host())
				add(port);
	}
	return text;
}

// Without switches to probe, a host learns of its planes from the next hosts.
std::string toml_peers(const Fabric &fabric, unsigned host)
{
	std::vector<std::string> peers;

	for (unsigned next = 1; next < std::min(3U, fabric.topology.hosts); next++)
		peers.push_back(
			fabric.host_address((host + next) % fabric.topology.hosts).address.text());
	return peers.empty() ? "" : fmt::format("peers = [\"{}\"]\n", fmt::join(peers, "\", \""));
}

std::string toml_topology(const Topology &topology, unsigned host)
{
	const unsigned leaf = topology.leaf_of(host);
	auto text =
		fmt::format("\n[device.topology]\nhost = \"{}\"\nleaf = {}\nleaf_profile = {}\n",
			    topology.name(Node::host(host)), leaf, leaf_profile);
	if (topology.spines)
		text += fmt::format("spine_profile = {}\n", spine_profile);
	text += fmt::format("names_file = \"{}\"\n", names_file);
	if (!topology.site)
		return text;
	return text +
	       toml_switches(topology, "device.topology.leaves", Role::leaf, leaf, leaf + 1) +
	       toml_switches(topology, "device.topology.spines", Role::spine, 0, topology.spines) +
	       toml_ports(topology, host);
}

std::string toml_profile(const Fabric &fabric, const netlink::EvProfile &profile)
{
	auto text = fmt::format("\n[[device.ev_profile]]\nid = {}\ntype = \"srv6\"\n"
				"encap = \"{}\"\nsid = \"{}\"\nfields = [\n",
				profile.id, encapsulation(fabric), profile.sid->text());

	for (const auto &field : profile.fields) {
		text += fmt::format("  {{ source = \"{}\", offset = {}, width = {}",
				    name_of(field.source), field.offset, field.width);
		if (field.count)
			text += fmt::format(", count = {}", *field.count);
		if (field.peer_offset)
			text += fmt::format(", peer_offset = {}", *field.peer_offset);
		text += " },\n";
	}
	return text + "]\n";
}

std::string batch_plane(const Fabric &fabric, const Port &port)
{
	auto text = fmt::format("plane replace {} dev {} index {}", fabric.topology.interface(port),
				host_device, port.plane);
	if (fabric.is_srv6())
		text += " via " + fabric.neighbour(port).text();
	if (fabric.rate)
		text += " rate " + format_rate(fabric.rate);
	return text + "\n";
}

std::string batch_profile(const Fabric &fabric, const netlink::EvProfile &profile)
{
	auto text = fmt::format("profile replace {} dev {} type srv6 encap {} sid {}", profile.id,
				host_device, encapsulation(fabric), profile.sid->text());

	for (const auto &field : profile.fields) {
		text += fmt::format(" field {} offset {} width {}", name_of(field.source),
				    field.offset, field.width);
		if (field.count)
			text += fmt::format(" count {}", *field.count);
		if (field.peer_offset)
			text += fmt::format(" peer-offset {}", *field.peer_offset);
	}
	return text + "\n";
}

} // namespace

HostRouting host_routing(const Fabric &fabric, unsigned host)
{
	const auto &topology = fabric.topology;
	const unsigned own_leaf = topology.leaf_of(host);
	HostRouting routing;

	if (!fabric.is_srv6())
		return routing;

	routing.profiles.emplace_back(fabric.sids.within_leaf(own_leaf)).id = leaf_profile;
	if (topology.spines)
		routing.profiles.emplace_back(fabric.sids.across_spines(own_leaf, topology.spines))
			.id = spine_profile;
	for (unsigned leaf = 0; leaf < topology.leaves; leaf++)
		routing.routes.push_back(
			{.prefix = fabric.leaf_hosts(leaf),
			 .ev_profile = leaf == own_leaf ? leaf_profile : spine_profile,
			 .leaf = leaf});
	return routing;
}

std::string fabric_names(const Fabric &fabric)
{
	const auto &topology = fabric.topology;
	auto text = "version = 1\n" +
		    toml_switches(topology, "leaves", Role::leaf, 0, topology.leaves) +
		    toml_switches(topology, "spines", Role::spine, 0, topology.spines) +
		    "\n[hosts]\n";

	for (unsigned host = 0; host < topology.hosts; host++)
		text += fmt::format("\"{}\" = \"{}\"\n", fabric.host_address(host).address.text(),
				    topology.name(Node::host(host)));
	return text;
}

std::string host_toml(const Fabric &fabric, unsigned host)
{
	const auto routing = host_routing(fabric, host);
	auto text = fmt::format("version = 1\n\n[[device]]\nname = \"{}\"\naddress = \"{}\"\n",
				host_device, fabric.host_address(host).text());

	if (!fabric.is_srv6())
		return text + toml_peers(fabric, host) + toml_planes(fabric, host);

	text += fmt::format("locator = \"{}\"\n", fabric.sids.locator().text());
	text += toml_planes(fabric, host) + toml_routes(routing) +
		toml_topology(fabric.topology, host);
	for (const auto &profile : routing.profiles)
		text += toml_profile(fabric, profile);
	return text;
}

std::string host_batch(const Fabric &fabric, unsigned host)
{
	const auto routing = host_routing(fabric, host);
	auto text = fmt::format("dev replace {} address {}", host_device,
				fabric.host_address(host).text());

	text += fabric.is_srv6() ? " locator " + fabric.sids.locator().text() + "\n" : "\n";
	for (const auto &port : fabric.topology.ports(Node::host(host)))
		text += batch_plane(fabric, port);
	for (const auto &profile : routing.profiles)
		text += batch_profile(fabric, profile);
	for (const auto &route : routing.routes)
		text += fmt::format("route replace {} dev {} profile {} leaf {}\n",
				    route.prefix.text(), host_device, route.ev_profile, route.leaf);
	return text;
}

} // namespace mrc::model
