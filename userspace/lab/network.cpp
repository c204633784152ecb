// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "lab/network.hpp"

#include "common/file.hpp"
#include "common/netns.hpp"

namespace mrc::lab {
namespace {

using model::Node;
using model::Port;

constexpr const char *bridge_device = "br0";
constexpr int first_ifindex = 100;

Mac mac_of(const Port &port)
{
	const auto byte = [](auto value) { return static_cast<std::uint8_t>(value); };
	return {0x02, byte(port.node.role),	  byte(port.plane),
		0,    byte(port.node.index >> 8), byte(port.node.index)};
}

void set_sysctls(const model::Fabric &fabric, const Node &node)
{
	const NetnsVisit visit{node.name()};
	const auto set = [](const std::string &name, const char *value) {
		write_file("/proc/sys/net/ipv6/" + name, value);
	};

	if (node.is_host()) {
		set("conf/default/accept_dad", "0");
		set("conf/default/accept_ra", "0");
		set("conf/default/keep_addr_on_down", "1");
	} else if (fabric.is_srv6()) {
		set("conf/all/forwarding", "1");
		set("fib_multipath_hash_policy", "1");
		// With no link-local address, a switch sends no redirect for a looped probe.
		set("conf/default/addr_gen_mode", "1");
	} else {
		set("conf/default/disable_ipv6", "1");
	}
}

// A veth loses carrier when its peer goes down. A host must see that, not its own port go down.
Port end_to_lower(const Port &cable)
{
	return cable.node.is_host() ? cable.opposite() : cable;
}

} // namespace

Rtnl &Network::at(const Node &node)
{
	if (const auto found = sockets_.find(node); found != sockets_.end())
		return found->second;

	const NetnsVisit visit{node.name()};
	return sockets_.try_emplace(node, node.name()).first->second;
}

std::string Network::name(const Port &port) const
{
	return settings_.fabric.topology.interface(port);
}

void Network::build()
{
	const auto &topology = settings_.fabric.topology;
	int ifindex = first_ifindex;

	for (const auto &node : topology.nodes())
		set_sysctls(settings_.fabric, node);
	// If its two ends had the same index, linkwatch could delay a veth's carrier by a second.
	for (const auto &cable : topology.cables())
		add_cable(cable, std::exchange(ifindex, ifindex + 2));
	for (const auto &node : topology.nodes())
		build_node(node);
	for (const auto &cable : topology.cables())
		await_carrier(cable);
}

void Network::add_cable(const Port &port, int ifindex)
{
	const auto far = port.opposite();

	at(port.node).add_veth({name(port), mac_of(port), ifindex},
			       {name(far), mac_of(far), ifindex + 1}, far.node.name(),
			       settings_.fabric.mtu, settings_.shaped());
}

void Network::build_node(const Node &node)
{
	const auto &fabric = settings_.fabric;
	const auto ports = fabric.topology.ports(node);
	const bool bridge = !node.is_host() && !fabric.is_srv6();
	auto &rtnl = at(node);
	const netlink::Ifindex own =
		bridge ? rtnl.add_device(bridge_device, "bridge").ifindex : rtnl.index("lo");

	rtnl.set_up(own, true);

	if (settings_.shaped())
		set_lines(ports, settings_.healthy_line());
	for (const auto &port : ports) {
		if (bridge)
			rtnl.set_master(rtnl.index(name(port)), own);
		raise(port);
	}
	for (const auto &route : fabric.routes(node))
		add_route(node, route);
}

void Network::raise(const Port &port)
{
	const auto &fabric = settings_.fabric;
	auto &rtnl = at(port.node);
	const auto ifindex = rtnl.index(name(port));

	rtnl.set_up(ifindex, true);
	if (port.node.is_host() || fabric.is_srv6())
		rtnl.add_address(ifindex, fabric.port_address(port));
	if (fabric.is_srv6())
		rtnl.add_neighbour(name(port), fabric.neighbour(port), mac_of(port.opposite()));
}

void Network::add_route(const Node &node, const model::Route &route)
{
	std::optional<NextHop> next;

	if (route.port)
		next = {name(*route.port), settings_.fabric.neighbour(*route.port)};
	at(node).add_route(route, next);
}

void Network::set_lines(const std::vector<Port> &ports, const Line &line)
{
	for (const auto &port : ports)
		at(port.node).set_trim(name(port), settings_.queueing(port), line);
}

void Network::prepare(const Target &target)
{
	for (const auto &cable : target.cables) {
		at(cable.node);
		at(cable.peer);
	}
	for (const auto &sid : target.sids)
		at(sid.node);
}

void Network::fail(const Target &target, const Fault &fault)
{
	const auto &[rate, delay, loss] = fault.line;

	for (const auto &sid : target.sids)
		at(sid.node).remove_route(sid.route.to);

	if (fault.carrier) {
		for (const auto &cable : target.cables) {
			const auto port = end_to_lower(cable);
			auto &rtnl = at(port.node);

			rtnl.set_up(rtnl.index(name(port)), false);
		}
	} else if (!rate && !delay && !loss) {
		set_lines(target.ports, {{}, {}, 1.0});
	}
	if (rate)
		set_lines(target.ports, {rate, {}, {}});
	if (delay)
		set_lines(target.once, {{}, settings_.delay + *delay, {}});
	if (loss)
		set_lines(target.once, {{}, {}, loss});
}

void Network::await_carrier(const Port &cable)
{
	for (const auto &port : {cable, cable.opposite()})
		at(port.node).await_carrier(name(port));
}

void Network::restore_carrier(const Port &cable)
{
	bool raised = false;

	for (const auto &port : {cable, cable.opposite()}) {
		if (at(port.node).is_up(name(port)))
			continue;
		// The port lost its address, its neighbour and its routes when it went down.
		raise(port);
		for (const auto &route : settings_.fabric.routes(port.node))
			if (route.port == port)
				add_route(port.node, route);
		raised = true;
	}
	if (raised)
		await_carrier(cable);
}

void Network::restore(const Target &target)
{
	for (const auto &port : target.ports)
		at(port.node).change_trim(name(port), settings_.healthy_line());
	for (const auto &cable : target.cables)
		restore_carrier(cable);
	for (const auto &sid : target.sids)
		add_route(sid.node, sid.route);
	for (const auto &node : target.switches)
		for (const auto &route : settings_.fabric.routes(node))
			add_route(node, route);
}

} // namespace mrc::lab
