// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The mrc device in the pod.

#include "cni.hpp"

#include "genl/client.hpp"
#include "genl/links.hpp"

#include <fmt/core.h>

namespace mrc::cni {
namespace {

netlink::Link find_link(netlink::Links &links, const std::string &name)
{
	if (auto link = links.find(name))
		return *link;
	throw Failure{Code::config,
		      fmt::format("the pod has no interface \"{}\"; attach the planes' networks "
				  "before this one",
				  name)};
}

// The prefixes under `key` in one of a result's lists.
std::vector<Prefix> prefixes_of(const Json &result, const char *list, const char *key)
{
	std::vector<Prefix> prefixes;

	for (const auto &entry : result.value(list, Json::array()))
		prefixes.push_back(Prefix::parse_interface(entry.at(key).get<std::string>()));
	return prefixes;
}

void configure(netlink::Links &links, netlink::Ifindex device, const std::vector<Plane> &planes,
	       const Json &result)
{
	netlink::Client kernel;
	std::uint8_t index = 0;

	for (const auto &[name, gateway] : planes) {
		const auto link = find_link(links, name).ifindex;
		kernel.set(netlink::Plane{
			.ifindex = device, .index = index++, .link = link, .gateway = gateway});
		links.set_up(link, true);
	}
	links.set_up(device, true);
	for (const auto &address : prefixes_of(result, "ips", "address"))
		links.add_address(device, address);

	// Each plane has its own next hop, so a route needs no gateway.
	for (const auto &[address, length] : prefixes_of(result, "routes", "dst"))
		links.add_route(device, {address.masked(length), length});
}

} // namespace

void add_device(const std::string &name, const std::vector<Plane> &planes, const Json &result)
{
	const netlink::Client loads_the_module;
	netlink::Links links;
	const auto device = links.add_device(name).ifindex;

	try {
		configure(links, device, planes, result);
	} catch (const std::exception &) {
		links.remove(device);
		throw;
	}
}

void check_device(const std::string &name, const std::vector<Plane> &planes, const Json &result)
{
	netlink::Links links;
	const auto device = links.find(name);

	if (!device || device->kind != MRC_FAMILY_NAME || !device->up)
		throw Failure{Code::other, fmt::format("{} is not an mrc device that is up", name)};
	for (const auto &plane : planes)
		if (find_link(links, plane.link).master != device->ifindex)
			throw Failure{Code::other,
				      fmt::format("{} is not a plane of {}", plane.link, name)};

	const auto present = links.addresses(device->ifindex);
	for (const auto &address : prefixes_of(result, "ips", "address"))
		if (std::ranges::find(present, address) == present.end())
			throw Failure{Code::other, fmt::format("{} has lost the address {}", name,
							       address.text())};
}

void remove_device(const std::string &name)
{
	netlink::Links links;

	if (const auto device = links.find(name); device && device->kind == MRC_FAMILY_NAME)
		links.remove(device->ifindex);
}

} // namespace mrc::cni
