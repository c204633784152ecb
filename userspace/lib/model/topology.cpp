// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "model/topology.hpp"

#include "model/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace mrc::model {
namespace {

unsigned switched_planes(const Topology &topology)
{
	if (topology.wiring == Wiring::direct)
		return 0;
	return topology.wiring == Wiring::bridge_shared ? 1 : topology.planes;
}

Port host_port(const Topology &topology, unsigned host, unsigned plane)
{
	if (topology.wiring == Wiring::direct)
		return {Node::host(host), Node::host(1 - host), plane};
	const unsigned leaf_plane = topology.wiring == Wiring::bridge_shared ? 0 : plane;
	return {Node::host(host), {Role::leaf, leaf_plane, topology.leaf_of(host)}, plane};
}

std::vector<Port> leaf_ports(const Topology &topology, const Node &leaf)
{
	const unsigned planes = topology.wiring == Wiring::bridge_shared ? topology.planes : 1;
	std::vector<Port> ports;

	for (unsigned host = leaf.index; host < topology.hosts; host += topology.leaves)
		for (unsigned plane = leaf.plane; plane < leaf.plane + planes; plane++)
			ports.push_back({leaf, Node::host(host), plane});
	for (unsigned spine = 0; spine < topology.spines; spine++)
		ports.push_back({leaf, {Role::spine, leaf.plane, spine}, leaf.plane});
	return ports;
}

} // namespace

std::string Node::name() const
{
	if (is_host())
		return fmt::format("h{}", index);
	return fmt::format("p{}{}{}", plane, role == Role::leaf ? "leaf" : "spine", index);
}

void Topology::validate() const
{
	if (planes < 1 || planes > MRC_PLANES_MAX)
		throw std::invalid_argument{
			fmt::format("a fabric has 1 to {} planes, not {}", MRC_PLANES_MAX, planes)};
	if (hosts < 1 || leaves < 1)
		throw std::invalid_argument{"a fabric needs at least one host and one leaf"};
	if (leaves > 1 && spines < 1)
		throw std::invalid_argument{
			fmt::format("{} leaves need at least one spine to join them", leaves)};
	if (wiring == Wiring::direct && hosts != 2)
		throw std::invalid_argument{
			fmt::format("direct cables join two hosts, not {}", hosts)};
	if (wiring != Wiring::clos && (leaves != 1 || spines != 0))
		throw std::invalid_argument{"only an SRv6 fabric has leaves and spines"};
}

unsigned Topology::leaf_of(unsigned host) const
{
	return site ? site->hosts.at(host).leaf : host % leaves;
}

unsigned Topology::downlink_of(unsigned host) const
{
	return site ? site->hosts.at(host).downlink : host / leaves;
}

unsigned Topology::downlinks() const
{
	return 1 + (site ? std::ranges::max(site->hosts, {}, &Site::Place::downlink).downlink
			 : downlink_of(hosts - 1));
}

std::string Topology::name(const Node &node) const
{
	return site ? site->names.at(node) : node.name();
}

std::vector<Node> Topology::nodes() const
{
	std::vector<Node> nodes;

	nodes.reserve(hosts);
	if (site) {
		for (const auto &entry : site->names)
			nodes.push_back(entry.first);
		return nodes;
	}
	for (unsigned host = 0; host < hosts; host++)
		nodes.push_back(Node::host(host));
	for (unsigned plane = 0; plane < switched_planes(*this); plane++) {
		for (unsigned leaf = 0; leaf < leaves; leaf++)
			nodes.push_back({Role::leaf, plane, leaf});
		for (unsigned spine = 0; spine < spines; spine++)
			nodes.push_back({Role::spine, plane, spine});
	}
	return nodes;
}

Node Topology::find(const std::string &wanted) const
{
	const auto all = nodes();
	for (const auto &node : all)
		if (site ? folded(name(node)) == folded(wanted) : node.name() == wanted)
			return node;
	if (site)
		throw std::invalid_argument{fmt::format("the cabling list has no \"{}\"", wanted)};

	auto known = fmt::format("the hosts are h0 to h{}", hosts - 1);
	if (all.size() > hosts)
		known += fmt::format(", the switches {} to {}", all[hosts].name(),
				     all.back().name());
	throw std::invalid_argument{fmt::format("there is no \"{}\": {}", wanted, known)};
}

std::vector<Port> Topology::ports(const Node &node) const
{
	std::vector<Port> ports;

	if (site) {
		for (auto entry = site->ports.lower_bound({node, {}});
		     entry != site->ports.end() && entry->first.node == node; ++entry)
			ports.push_back(entry->first);
		return ports;
	}
	if (node.role == Role::leaf)
		return leaf_ports(*this, node);
	if (node.is_host())
		for (unsigned plane = 0; plane < planes; plane++)
			ports.push_back(host_port(*this, node.index, plane));
	else
		for (unsigned leaf = 0; leaf < leaves; leaf++)
			ports.push_back({node, {Role::leaf, node.plane, leaf}, node.plane});
	return ports;
}

std::vector<Port> Topology::cables() const
{
	std::vector<Port> cables;

	for (const auto &node : nodes())
		for (const auto &port : ports(node))
			if (port.node < port.peer)
				cables.push_back(port);
	return cables;
}

std::string Topology::interface(const Port &port) const
{
	if (site)
		return site->ports.at(port);
	if (port.node.is_host())
		return fmt::format("plane{}", port.plane);
	if (port.peer.role == Role::leaf)
		return fmt::format("leaf{}", port.peer.index);
	if (port.peer.role == Role::spine)
		return fmt::format("spine{}", port.peer.index);
	if (wiring == Wiring::bridge_shared)
		return fmt::format("host{}p{}", port.peer.index, port.plane);
	return fmt::format("host{}", downlink_of(port.peer.index));
}

} // namespace mrc::model
