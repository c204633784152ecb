// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/config/drain.hpp"

#include "common/units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <sstream>
#include <stdexcept>

namespace mrc::daemon {
namespace {

Element find_switch(const std::string &name, unsigned planes, const LocalTopology &topology)
{
	const auto is = [wanted = model::folded(name)](const std::string &known) {
		return model::folded(known) == wanted;
	};

	for (unsigned plane = 0; plane < planes; plane++) {
		if (is(topology.name_leaf(plane, topology.leaf)))
			return {.plane = plane, .leaf = topology.leaf};
		for (const unsigned leaf : topology.far_leaves)
			if (is(topology.name_leaf(plane, leaf)))
				return {.plane = plane, .leaf = leaf};
		for (unsigned spine = 0; spine < topology.spines(); spine++)
			if (is(topology.name_spine(plane, spine)))
				return {.plane = plane, .spine = spine};
	}
	throw std::invalid_argument{fmt::format(
		"no switch is called {}; name one such as {} or {}, and give another host by its "
		"fabric address",
		name, topology.name_leaf(0, topology.leaf), topology.name_spine(0, 0))};
}

Element find_node(const std::string &name, unsigned planes, const LocalTopology &topology)
{
	if (model::folded(name) == model::folded(topology.host))
		return {.host = topology.address};
	if (const auto host = topology.names.find_host(name))
		return {.host = host};
	if (name.find(':') != std::string::npos)
		return {.host = Address::parse(name)};
	return find_switch(name, planes, topology);
}

Element join(Element one, Element other, const LocalTopology &topology)
{
	if (!one.leaf)
		std::swap(one, other);
	if (one.leaf && other.spine && one.plane == other.plane)
		return {.plane = one.plane, .spine = other.spine, .leaf = one.leaf};
	if (one.leaf && other.host && (other.host != topology.address || one.leaf == topology.leaf))
		return {.plane = one.plane, .leaf = one.leaf, .host = other.host};
	throw std::invalid_argument{"no link joins these two; name a host and its leaf, or a leaf "
				    "and a spine of the same plane"};
}

Element parse_element(const std::vector<std::string> &words, unsigned planes,
		      const std::optional<LocalTopology> &topology)
{
	const auto is = [&](const char *kind, std::size_t names) {
		return words.size() == names + 1 && words[0] == kind;
	};

	if (is("plane", 1))
		return {.plane = static_cast<unsigned>(parse_number(words[1], 0, planes - 1))};
	if (!is("switch", 1) && !is("link", 2))
		throw std::invalid_argument{
			R"(write "plane NUMBER", "switch NAME" or "link NAME NAME")"};
	if (!topology)
		throw std::invalid_argument{"switches have no names here; add [device.topology], "
					    "or drain a whole plane"};

	Element element = is("switch", 1) ? find_switch(words[1], planes, *topology)
					  : join(find_node(words[1], planes, *topology),
						 find_node(words[2], planes, *topology), *topology);

	// Every path on the plane starts at this host and its leaf, so those need no match.
	if (element.leaf == topology->leaf)
		element.leaf.reset();
	if (element.host == topology->address)
		element.host.reset();
	return element;
}

} // namespace

Drain parse_drain(const std::string &text, unsigned planes,
		  const std::optional<LocalTopology> &topology)
{
	std::istringstream stream{text};
	const std::vector<std::string> words{std::istream_iterator<std::string>{stream}, {}};
	const Element element = parse_element(words, planes, topology);
	Drain drain{fmt::format("{}", fmt::join(words, " ")), element,
		    fmt::format("plane {}", element.plane)};

	if (topology && words[0] != "plane")
		drain.canonical = words[0] == "link" ? topology->name_link(element)
						     : topology->name_switch(element);
	return drain;
}

Scope watched_scope(unsigned plane, std::vector<Drain> drains,
		    const std::optional<LocalTopology> &topology)
{
	std::erase_if(drains, [&](const Drain &drain) { return drain.element == Element{plane}; });

	Scope scope = scope_of(plane, drains, topology).value_or(Scope{});
	scope.spines.insert(scope.spines.end(), scope.drained_spines.begin(),
			    scope.drained_spines.end());
	std::ranges::sort(scope.spines);
	return scope;
}

std::optional<Scope> scope_of(unsigned plane, std::span<const Drain> drains,
			      const std::optional<LocalTopology> &topology)
{
	Scope scope;

	if (topology) {
		scope.far_leaves.assign(topology->far_leaves.begin(), topology->far_leaves.end());
		for (unsigned spine = 0; spine < topology->spines(); spine++)
			scope.spines.push_back(spine);
	}
	for (const Drain &drain : drains) {
		const auto &[its_plane, spine, leaf, host] = drain.element;

		if (its_plane != plane)
			continue;
		if (host) {
			scope.cut_off.insert({leaf, host});
		} else if (leaf && spine) {
			scope.drained_links.emplace(*leaf, *spine);
		} else if (spine) {
			std::erase(scope.spines, *spine);
			scope.drained_spines.insert(*spine);
		} else if (leaf) {
			std::erase(scope.far_leaves, *leaf);
			scope.cut_off.insert({.leaf = leaf});
		} else {
			return std::nullopt;
		}
	}
	return scope;
}

} // namespace mrc::daemon
