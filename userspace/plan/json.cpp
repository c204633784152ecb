// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "plan/output.hpp"

#include <nlohmann/json.hpp>

namespace mrc::plan {
namespace {

using Json = nlohmann::ordered_json;
using model::Route;

constexpr int format_version = 1;
// Indexed by Route::Action.
constexpr std::array action_names{"forward", "uN", "uA", "discard"};

Json design_json(const Design &design)
{
	return {{"planes", design.planes},
		{"radix", design.radix},
		{"tiers", design.tiers},
		{"hosts", design.hosts},
		{"switches", design.switches},
		{"optics", design.optics},
		{"hops", design.hops},
		{"uplink_loss", design.uplink_loss ? Json(*design.uplink_loss) : Json()},
		{"host_link_loss", design.host_link_loss}};
}

Json route_json(const model::Fabric &fabric, const Route &route)
{
	Json json{{"prefix", route.to.text()},
		  {"action", action_names.at(static_cast<std::size_t>(route.action))}};

	if (route.port) {
		json["port"] = fabric.topology.interface(*route.port);
		json["via"] = fabric.neighbour(*route.port).text();
	}
	return json;
}

} // namespace

std::string sizing_json(const Sizing &sizing)
{
	auto json = design_json(sizing.design);
	auto &others = json["single_plane"] = Json::array();

	for (const auto &other : sizing.single_plane) {
		others.push_back(design_json(other.design));
		others.back()["switch_ratio"] = other.switches.value();
		others.back()["optics_ratio"] = other.optics.value();
	}
	return json.dump(2) + "\n";
}

std::string switch_json(const model::Fabric &fabric, const model::Node &node)
{
	auto ports = Json::array();
	auto routes = Json::array();

	for (const auto &port : fabric.topology.ports(node))
		ports.push_back({{"name", fabric.topology.interface(port)},
				 {"address", fabric.port_address(port).text()},
				 {"peer", fabric.topology.name(port.peer)},
				 {"peer_port", fabric.topology.interface(port.opposite())}});
	for (const auto &route : fabric.routes(node))
		routes.push_back(route_json(fabric, route));

	const Json json{{"version", format_version},
			{"name", fabric.topology.name(node)},
			{"mtu", fabric.mtu},
			{"block_bits", model::default_block_bits},
			{"usid_bits", model::usid_bits},
			{"ports", std::move(ports)},
			{"routes", std::move(routes)}};
	return json.dump(2) + "\n";
}

} // namespace mrc::plan
