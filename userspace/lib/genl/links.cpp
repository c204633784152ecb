// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "genl/links.hpp"

#include "genl/attributes.hpp"

#include <linux/if.h>
#include <linux/rtnetlink.h>

namespace mrc::netlink {
namespace {

template <typename Header>
const Header &header_of(nlmsghdr &message)
{
	return *static_cast<Header *>(nlmsg_data(&message));
}

std::uint8_t family_of(const Address &address)
{
	return address.is_ipv4() ? AF_INET : AF_INET6;
}

void put_native(Request &request, int type, const Address &address)
{
	const auto raw = address.bytes();
	const std::size_t start = address.is_ipv4() ? Prefix::ipv4_offset / 8 : 0;

	request.bytes(type, &raw[start], raw.size() - start);
}

Prefix read_native(const Reader &reader, int type, int family, unsigned length)
{
	Prefix prefix{Address{}, length};

	if (family == AF_INET)
		prefix = {Address::parse("0.0.0.0"), Prefix::ipv4_offset + length};
	reader(type, prefix.address);
	return prefix;
}

Request link_request(int type, Ifindex ifindex, int flags = 0)
{
	ifinfomsg header{};

	header.ifi_index = static_cast<int>(ifindex);
	return {type, flags, header};
}

Request address_request(int type, int flags, Ifindex ifindex, const Prefix &address)
{
	ifaddrmsg header{};

	header.ifa_family = family_of(address.address);
	header.ifa_prefixlen = address.native_length();
	header.ifa_flags = address.address.is_ipv4() ? 0 : IFA_F_NODAD;
	header.ifa_index = ifindex;

	Request request{type, flags, header};
	put_native(request, IFA_LOCAL, address.address);
	put_native(request, IFA_ADDRESS, address.address);
	return request;
}

Request neighbour_request(int type, int flags, Ifindex ifindex, const Address &neighbour)
{
	ndmsg header{};

	header.ndm_family = family_of(neighbour);
	header.ndm_ifindex = static_cast<int>(ifindex);
	header.ndm_flags = type == RTM_NEWNEIGH ? NTF_USE : 0;

	Request request{type, flags, header};
	put_native(request, NDA_DST, neighbour);
	return request;
}

Request route_request(int type, int flags, Ifindex ifindex, const Prefix &to)
{
	rtmsg header{};

	header.rtm_family = family_of(to.address);
	header.rtm_dst_len = to.native_length();
	if (type == RTM_NEWROUTE) {
		header.rtm_table = RT_TABLE_MAIN;
		header.rtm_protocol = RTPROT_BOOT;
		header.rtm_scope = RT_SCOPE_LINK;
		header.rtm_type = RTN_UNICAST;
	}

	Request request{type, flags, header};
	put_native(request, RTA_DST, to.address);
	if (ifindex)
		request(RTA_OIF, ifindex);
	return request;
}

Link read_link(nlmsghdr &message)
{
	const auto &header = header_of<ifinfomsg>(message);
	const Reader reader{message, sizeof(header)};
	Link link{.ifindex = static_cast<Ifindex>(header.ifi_index),
		  .up = (header.ifi_flags & IFF_UP) != 0,
		  .carrier = (header.ifi_flags & IFF_LOWER_UP) != 0};

	reader(IFLA_IFNAME, link.name);
	if (auto *list = reader.find(IFLA_PROP_LIST))
		Reader{list}(IFLA_ALT_IFNAME, link.alternative_names);
	reader(IFLA_IFALIAS, link.alias);
	reader(IFLA_PARENT_DEV_BUS_NAME, link.bus);
	reader(IFLA_PARENT_DEV_NAME, link.bus_id);
	reader(IFLA_MASTER, link.master);
	if (reader.find(IFLA_LINK_NETNSID) == nullptr)
		reader(IFLA_LINK, link.lower);
	reader(IFLA_MTU, link.mtu);
	if (auto *info = reader.find(IFLA_LINKINFO))
		Reader{info}(IFLA_INFO_KIND, link.kind);
	return link;
}

bool is_ip(int family)
{
	return family == AF_INET || family == AF_INET6;
}

} // namespace

Links::Links(const std::string &place) : socket_{NETLINK_ROUTE, place} {}

std::vector<Link> Links::list()
{
	std::vector<Link> links;

	socket_.dump(
		link_request(RTM_GETLINK, 0).get(), "list the links", [&] { links.clear(); },
		[&](nlmsghdr &reply) { links.push_back(read_link(reply)); });
	return links;
}

std::optional<Link> Links::find(const std::string &name)
{
	auto request = link_request(RTM_GETLINK, 0);
	std::optional<Link> link;

	if (name.empty() || name.size() >= ALTIFNAMSIZ)
		return link;
	request(name.size() < IFNAMSIZ ? IFLA_IFNAME : IFLA_ALT_IFNAME, name);
	unless({ENODEV}, [&] {
		socket_.transact(request.get(), "look up " + name,
				 [&](nlmsghdr &reply) { link = read_link(reply); });
	});
	return link;
}

Link Links::add_device(const std::string &name, const std::string &kind)
{
	const auto action = "add the device " + name;
	auto request = link_request(RTM_NEWLINK, 0, NLM_F_CREATE | NLM_F_EXCL);

	if (name.empty() || name.size() >= IFNAMSIZ || name.find_first_of("%/: ") != name.npos)
		throw Error{action, EINVAL,
			    "a name has 1 to 15 characters, none of them %, /, : or space"};
	request(IFLA_IFNAME, name);
	request.nest(IFLA_LINKINFO, [&] { request(IFLA_INFO_KIND, kind); });
	socket_.transact(request.get(), action);

	if (auto link = find(name))
		return *link;
	throw Error{action, ENODEV};
}

void Links::remove(Ifindex ifindex)
{
	socket_.transact(link_request(RTM_DELLINK, ifindex).get(), "delete the link");
}

void Links::set_up(Ifindex ifindex, bool up)
{
	ifinfomsg header{};

	header.ifi_index = static_cast<int>(ifindex);
	header.ifi_flags = up ? IFF_UP : 0;
	header.ifi_change = IFF_UP;
	socket_.transact(Request{RTM_SETLINK, 0, header}.get(),
			 up ? "bring the link up" : "take the link down");
}

void Links::set_master(Ifindex ifindex, Ifindex master)
{
	auto request = link_request(RTM_SETLINK, ifindex);

	request(IFLA_MASTER, master);
	socket_.transact(request.get(), "set the link's master");
}

void Links::set_alias(Ifindex ifindex, const std::string &alias)
{
	auto request = link_request(RTM_SETLINK, ifindex);

	request.bytes(IFLA_IFALIAS, alias.data(), alias.size());
	socket_.transact(request.get(), "set the link's alias");
}

std::vector<Prefix> Links::addresses(Ifindex ifindex)
{
	std::vector<Prefix> found;
	const auto keep = [&](nlmsghdr &reply) {
		const auto &header = header_of<ifaddrmsg>(reply);
		const Reader reader{reply, sizeof(header)};

		if (header.ifa_index == ifindex && is_ip(header.ifa_family) &&
		    header.ifa_scope != RT_SCOPE_LINK)
			found.push_back(read_native(
				reader, reader.find(IFA_LOCAL) ? IFA_LOCAL : IFA_ADDRESS,
				header.ifa_family, header.ifa_prefixlen));
	};

	socket_.dump(
		Request{RTM_GETADDR, 0, ifaddrmsg{}}.get(), "list the addresses",
		[&] { found.clear(); }, keep);
	return found;
}

void Links::add_address(Ifindex ifindex, const Prefix &address)
{
	socket_.transact(
		address_request(RTM_NEWADDR, NLM_F_CREATE | NLM_F_REPLACE, ifindex, address).get(),
		"add the address " + address.text());
}

void Links::remove_address(Ifindex ifindex, const Prefix &address)
{
	socket_.transact(address_request(RTM_DELADDR, 0, ifindex, address).get(),
			 "delete the address " + address.text());
}

void Links::add_route(Ifindex ifindex, const Prefix &to)
{
	unless({EEXIST}, [&] {
		socket_.transact(route_request(RTM_NEWROUTE, NLM_F_CREATE, ifindex, to).get(),
				 "add the route to " + to.text());
	});
}

std::optional<Ifindex> Links::route_to(const Address &to, Ifindex vrf)
{
	std::optional<Ifindex> link;

	// The errors of no route, and of the types unreachable, prohibit and blackhole.
	unless({ENETUNREACH, EHOSTUNREACH, EACCES, EINVAL}, [&] {
		socket_.transact(route_request(RTM_GETROUTE, 0, vrf, {to}).get(),
				 "find the route to " + to.text(), [&](nlmsghdr &reply) {
					 Reader{reply, sizeof(rtmsg)}(RTA_OIF, link);
				 });
	});
	return link;
}

bool Links::is_resolved(Ifindex ifindex, const Address &neighbour)
{
	bool resolved = false;

	unless({ENOENT}, [&] {
		socket_.transact(neighbour_request(RTM_GETNEIGH, 0, ifindex, neighbour).get(),
				 "look up " + neighbour.text(), [&](nlmsghdr &reply) {
					 resolved = Reader{reply, sizeof(ndmsg)}.find(NDA_LLADDR);
				 });
	});
	return resolved;
}

void Links::solicit(Ifindex ifindex, const Address &neighbour)
{
	socket_.transact(neighbour_request(RTM_NEWNEIGH, NLM_F_CREATE, ifindex, neighbour).get(),
			 "resolve " + neighbour.text());
}

void Links::forget(Ifindex ifindex, const Address &neighbour)
{
	unless({ENOENT}, [&] {
		socket_.transact(neighbour_request(RTM_DELNEIGH, 0, ifindex, neighbour).get(),
				 "forget " + neighbour.text());
	});
}

std::vector<NeighbourTable> Links::neighbour_tables()
{
	std::vector<NeighbourTable> tables;
	const auto keep = [&](nlmsghdr &reply) {
		const int family = header_of<ndtmsg>(reply).ndtm_family;
		const Reader reader{reply, sizeof(ndtmsg)};
		ndt_config config{};
		ndt_stats stats{};

		// The other messages have only one device's settings.
		if (!is_ip(family) || !reader.find(NDTA_CONFIG) || !reader.find(NDTA_STATS))
			return;
		nla_memcpy(&config, reader.find(NDTA_CONFIG), sizeof(config));
		nla_memcpy(&stats, reader.find(NDTA_STATS), sizeof(stats));
		tables.push_back({family == AF_INET ? "ipv4" : "ipv6", config.ndtc_entries, 0,
				  stats.ndts_table_fulls});
		reader(NDTA_THRESH3, tables.back().limit);
	};

	socket_.dump(
		Request{RTM_GETNEIGHTBL, 0, ndtmsg{}}.get(), "list the neighbour tables",
		[&] { tables.clear(); }, keep);
	return tables;
}

} // namespace mrc::netlink
