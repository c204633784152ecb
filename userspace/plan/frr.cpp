// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A switch's addresses, static routes and static SIDs, for FRR.

#include "plan/output.hpp"

#include <fmt/core.h>

namespace mrc::plan {

std::string frr_config(const model::Fabric &fabric, const model::Node &node)
{
	using Action = model::Route::Action;
	const auto &topology = fabric.topology;
	const Locator locator = locator_of(fabric, node);
	std::string text = fmt::format("hostname {}\nipv6 forwarding\n!\n", topology.name(node));
	std::string sids;

	for (const auto &port : topology.ports(node))
		text += fmt::format(
			"interface {}\n description to {} {}\n ipv6 address {}\nexit\n!\n",
			topology.interface(port), topology.name(port.peer),
			topology.interface(port.opposite()), fabric.port_address(port).text());

	for (const auto &[to, action, port] : fabric.routes(node)) {
		const auto neighbour = port ? fabric.neighbour(*port).text() : "";
		const auto interface = port ? topology.interface(*port) : "";

		if (action == Action::discard)
			text += fmt::format("ipv6 route {} blackhole\n", to.text());
		else if (action == Action::forward)
			text += fmt::format("ipv6 route {} {} {}\n", to.text(), neighbour,
					    interface);
		else
			sids += fmt::format("   sid {} locator {} behavior {}\n", to.text(),
					    Locator::name,
					    port ? fmt::format("uA interface {} nexthop {}",
							       interface, neighbour)
						 : "uN");
	}

	return text +
	       fmt::format(
		       "!\nsegment-routing\n srv6\n  locators\n   locator {}\n"
		       "    prefix {} block-len {} node-len {} func-bits {}\n"
		       "    behavior usid\n   exit\n  exit\n  static-sids\n{}  exit\n exit\nexit\n",
		       Locator::name, locator.prefix.text(), model::default_block_bits,
		       model::usid_bits, locator.function_bits, sids);
}

Locator locator_of(const model::Fabric &fabric, const model::Node &node)
{
	if (const auto own = fabric.sids.own_sid(node))
		return {*own, 0};

	// A uA switch has no uSID of its own. Its locator has one that no path uses.
	Prefix any = fabric.sids.port_sid(fabric.topology, fabric.topology.ports(node).front());
	any.address = any.address.with(model::usid_field(0), 1);
	return {any, model::usid_bits};
}

} // namespace mrc::plan
