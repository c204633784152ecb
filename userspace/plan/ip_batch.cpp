// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A node's ports and static routes, as commands for "ip -batch". They can be run again.

#include "plan/output.hpp"

#include <fmt/core.h>

#include <set>

namespace mrc::plan {
namespace {

using model::Route;

std::string route_command(const model::Fabric &fabric, const Route &route, bool is_first)
{
	const auto to = route.to.text();
	const auto shift = [&](const std::string &action) {
		return fmt::format(
			"route replace local {} table main encap seg6local action {} flavors "
			"next-csid lblen {} nflen {} dev {}\n",
			to, action, model::default_block_bits, model::usid_bits, model::sid_device);
	};

	if (!route.port)
		return route.action == Route::Action::shift
			       ? shift("End")
			       : fmt::format("route replace blackhole {}\n", to);

	const auto neighbour = fabric.neighbour(*route.port).text();
	if (route.action == Route::Action::shift_and_forward)
		return shift("End.X nh6 " + neighbour);
	// One line cannot hold hundreds of next hops, so the first replaces them all.
	return fmt::format("route {} {} via {} dev {}\n", is_first ? "replace" : "append", to,
			   neighbour, fabric.topology.interface(*route.port));
}

} // namespace

std::string ip_batch(const model::Fabric &fabric, const model::Node &node)
{
	std::set<Prefix> routed;
	std::string text;

	if (!node.is_host())
		text = fmt::format("link set up dev {}\n", model::sid_device);
	for (const auto &port : fabric.topology.ports(node))
		text += fmt::format("link set {0} mtu {1} up\naddress replace {2} dev {0} nodad\n",
				    fabric.topology.interface(port), fabric.mtu,
				    fabric.port_address(port).text());
	for (const auto &route : fabric.routes(node))
		text += route_command(fabric, route, routed.insert(route.to).second);
	return text;
}

} // namespace mrc::plan
