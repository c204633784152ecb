// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A switch's tables for SONiC's config_db.json, to be merged into those of its platform.

#include "plan/output.hpp"

#include <nlohmann/json.hpp>

namespace mrc::plan {
namespace {

using Json = nlohmann::ordered_json;
using model::Route;

// Each traffic class has the queue of the same number, but trimmed packets join the control queue.
constexpr unsigned class_plain = 0;
constexpr unsigned class_data = 1;
constexpr unsigned class_retx = 2;
constexpr unsigned class_control = 4;
constexpr unsigned class_trimmed = 5;
constexpr unsigned classes = 8;
constexpr unsigned dscps = 64;

// Room for the longest headers of a write, with an outer header and an SRH.
constexpr unsigned trimmed_size = 256;
constexpr std::uint64_t usual_rate = 100'000'000'000;
constexpr std::uint64_t round_trips_in_a_second = 100'000;
constexpr std::uint64_t least_queue_packets = 32;

// Every value in config_db.json is a string.
std::string text(std::uint64_t number)
{
	return std::to_string(number);
}

unsigned class_of(unsigned dscp)
{
	using Device = netlink::Device;

	if (dscp == Device::default_dscp_control || dscp == Device::default_dscp_trimmed ||
	    dscp == Device::default_dscp_trimmed_last_hop)
		return class_control;
	if (dscp == Device::default_dscp_retx)
		return class_retx;
	return dscp == Device::default_dscp_data ? class_data : class_plain;
}

void add_classes(const model::Fabric &fabric, Json &db)
{
	const std::uint64_t queue =
		std::max((fabric.rate ? fabric.rate : usual_rate) / 8 / round_trips_in_a_second,
			 least_queue_packets * fabric.mtu);

	for (unsigned dscp = 0; dscp < dscps; dscp++)
		db["DSCP_TO_TC_MAP"]["MRC"][text(dscp)] = text(class_of(dscp));
	for (unsigned each = 0; each < classes; each++)
		db["TC_TO_QUEUE_MAP"]["MRC"][text(each)] =
			text(each == class_trimmed ? class_control : each);
	db["TC_TO_DSCP_MAP"]["MRC_FABRIC"][text(class_trimmed)] =
		text(netlink::Device::default_dscp_trimmed);
	db["TC_TO_DSCP_MAP"]["MRC_LAST_HOP"][text(class_trimmed)] =
		text(netlink::Device::default_dscp_trimmed_last_hop);

	db["SCHEDULER"]["MRC_CONTROL"] = {{"type", "STRICT"}};
	db["SCHEDULER"]["MRC_DATA"] = {{"type", "DWRR"}, {"weight", "10"}};
	db["WRED_PROFILE"]["MRC_ECN"] = {{"ecn", "ecn_all"},
					 {"wred_green_enable", "true"},
					 {"green_min_threshold", text(queue / 5)},
					 {"green_max_threshold", text(queue * 4 / 5)},
					 {"green_drop_probability", "100"}};
	db["BUFFER_PROFILE"]["MRC_TRIM"] = {{"pool", "egress_lossy_pool"},
					    {"size", "0"},
					    {"dynamic_th", "-3"},
					    {"packet_discard_action", "trim"}};
	db["SWITCH_TRIMMING"]["GLOBAL"] = {{"size", text(trimmed_size)},
					   {"dscp_value", "from-tc"},
					   {"tc_value", text(class_trimmed)},
					   {"queue_index", text(class_control)}};
}

void add_port(const model::Fabric &fabric, const model::Port &port, Json &db)
{
	const auto &topology = fabric.topology;
	const std::string name = topology.interface(port);
	const bool is_last_hop = port.peer.is_host();

	db["PORT"][name] = {{"admin_status", "up"},
			    {"mtu", text(fabric.mtu)},
			    {"description", "to " + topology.name(port.peer) + " " +
						    topology.interface(port.opposite())}};
	db["INTERFACE"][name] = Json::object();
	db["INTERFACE"][name + "|" + fabric.port_address(port).text()] = Json::object();
	db["PORT_QOS_MAP"][name] = {
		{"dscp_to_tc_map", "MRC"},
		{"tc_to_queue_map", "MRC"},
		{"tc_to_dscp_map", is_last_hop ? "MRC_LAST_HOP" : "MRC_FABRIC"}};

	db["QUEUE"][name + "|" + text(class_control)]["scheduler"] = "MRC_CONTROL";
	for (const unsigned queue : {class_plain, class_data, class_retx}) {
		const std::string key = name + "|" + text(queue);

		db["QUEUE"][key]["scheduler"] = "MRC_DATA";
		// A mark steers a sender to another path, and the last hop has no other.
		if (!is_last_hop)
			db["QUEUE"][key]["wred_profile"] = "MRC_ECN";
		if (queue != class_plain)
			db["BUFFER_QUEUE"][key]["profile"] = "MRC_TRIM";
	}
}

void add_route(const model::Fabric &fabric, const Route &route, Json &db)
{
	const std::string to = route.to.text();
	const std::string neighbour = route.port ? fabric.neighbour(*route.port).text() : "";
	const std::string port = route.port ? fabric.topology.interface(*route.port) : "";

	if (route.action == Route::Action::discard) {
		db["STATIC_ROUTE"]["default|" + to]["blackhole"] = "true";
	} else if (route.action == Route::Action::forward) {
		Json &entry = db["STATIC_ROUTE"]["default|" + to];

		for (const auto &[key, value] : {std::pair{"nexthop", neighbour}, {"ifname", port}})
			entry[key] = entry.contains(key)
					     ? entry[key].get<std::string>() + "," + value
					     : value;
	} else {
		Json &entry = db["SRV6_MY_SIDS"][std::string{Locator::name} + "|" + to];

		entry = {{"action", route.port ? "uA" : "uN"}, {"decap_dscp_mode", "pipe"}};
		if (route.port)
			entry.update({{"interface", port}, {"adj", neighbour}});
	}
}

} // namespace

std::string sonic_config(const model::Fabric &fabric, const model::Node &node)
{
	const Locator locator = locator_of(fabric, node);
	Json db;

	db["DEVICE_METADATA"]["localhost"]["hostname"] = fabric.topology.name(node);
	for (const auto &port : fabric.topology.ports(node))
		add_port(fabric, port, db);
	db["SRV6_MY_LOCATORS"][Locator::name] = {{"prefix", locator.prefix.address.text()},
						 {"block_len", text(model::default_block_bits)},
						 {"node_len", text(model::usid_bits)},
						 {"func_len", text(locator.function_bits)}};
	for (const Route &route : fabric.routes(node))
		add_route(fabric, route, db);
	add_classes(fabric, db);
	return db.dump(2) + "\n";
}

} // namespace mrc::plan
