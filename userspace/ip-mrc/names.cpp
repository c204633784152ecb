// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "names.hpp"

#include "common/check.hpp"
#include "common/mrcd_client.hpp"
#include "genl/links.hpp"
#include "probing.hpp"

#include <netdb.h>

#include <memory>

namespace mrc::ip {
namespace {

// A daemon of an earlier release refuses the request.
Json names_from_daemon(const std::string &host = {})
try {
	return ask_daemon("names " + host);
} catch (const std::runtime_error &) {
	return Json::object();
}

std::vector<Address> resolve(const std::string &name)
{
	addrinfo hints{};
	addrinfo *first = nullptr;
	std::vector<Address> addresses;

	hints.ai_socktype = SOCK_STREAM;
	if (getaddrinfo(name.c_str(), nullptr, &hints, &first) != 0)
		return addresses;

	const std::unique_ptr<addrinfo, Deleter<freeaddrinfo>> list{first};
	for (const addrinfo *each = first; each; each = each->ai_next)
		if (std::array<char, NI_MAXHOST> text{};
		    getnameinfo(each->ai_addr, each->ai_addrlen, text.data(), text.size(), nullptr,
				0, NI_NUMERICHOST) == 0)
			addresses.push_back(Address::parse(text.data()));
	return addresses;
}

// A host's name often stands for its management address too.
Address on_the_fabric(const std::vector<Address> &addresses)
{
	netlink::Links links;

	for (const auto &link : links.list())
		for (const Address &address : addresses)
			if (link.kind == MRC_FAMILY_NAME && links.route_to(address) == link.ifindex)
				return address;
	return addresses.front();
}

void read_names(const Json &json, model::SwitchNames &names)
{
	json.at("pattern").get_to(names.pattern);
	json.at("listed").get_to(names.listed);
}

} // namespace

Json ask_daemon(const std::string &request)
{
	auto answer = Json::parse(daemon::ask(request), nullptr, false);

	if (answer.is_discarded())
		throw std::runtime_error{"mrcd's answer is not JSON"};
	if (answer.contains("error"))
		throw std::runtime_error{"mrcd: " + answer.value("error", "")};
	return answer;
}

Address find_host(const std::string &text)
{
	if (!model::is_word(text, NI_MAXHOST) ||
	    text.find_first_not_of("0123456789./") == text.npos)
		return Address::parse(text);
	if (const auto planned = names_from_daemon(text).value("address", ""); !planned.empty())
		return Address::parse(planned);

	const auto addresses = resolve(text);
	if (addresses.empty())
		refuse_text(text, "is not an IP address, or the name of a host");
	return on_the_fabric(addresses);
}

std::optional<model::LocalTopology> find_topology(netlink::Client &kernel, netlink::Ifindex ifindex)
{
	const auto device = kernel.device(ifindex);
	auto topology = infer_topology(device, kernel.routes(ifindex), kernel.ev_profiles(ifindex));

	if (!topology)
		return topology;
	for (const Json &named : names_from_daemon().value("devices", Json::array())) {
		if (named.at("dev") == device.ifname) {
			read_names(named.at("leaves"), topology->names.leaves);
			read_names(named.at("spines"), topology->names.spines);
		}
	}
	return topology;
}

std::vector<std::string> switches_on(const netlink::Path &path,
				     const std::optional<model::LocalTopology> &topology)
{
	if (!topology || !topology->describes(path))
		return {};

	const auto [plane, spine, leaf, host] = topology->way_of(path);
	if (!spine || !leaf)
		return {topology->name_leaf(plane, topology->leaf)};
	return {topology->name_leaf(plane, topology->leaf), topology->name_spine(plane, *spine),
		topology->name_leaf(plane, *leaf)};
}

bool crosses(const std::optional<std::string> &name, std::span<const std::string> switches)
{
	return !name || std::ranges::count(switches, model::folded(*name), model::folded) != 0;
}

} // namespace mrc::ip
