// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "genl/client.hpp"

#include "genl/codec.hpp"

namespace mrc::netlink {

// A request that carries a device and perhaps a key, rather than a whole object.
class Client::Command {
public:
	Command(Client &client, std::uint8_t command, Ifindex ifindex)
		: socket_{client.socket_}, request_{make_command(client.family_, command)}
	{
		// It is the first attribute of every kind of object.
		if (ifindex)
			with(MRC_A_DEV_IFINDEX, ifindex);
	}

	Command &with(int type, const auto &value)
	{
		request_(type, value);
		return *this;
	}

	void send(const std::string &action) { socket_.transact(request_.get(), action); }

	template <typename Object>
	Object get(const std::string &action)
	{
		Object object;
		socket_.transact(request_.get(), action,
				 [&](nlmsghdr &reply) { object = decode<Object>(reply); });
		return object;
	}

	template <typename Object>
	std::vector<Object> list(const std::string &action)
	{
		std::vector<Object> objects;
		socket_.dump(
			request_.get(), action, [&] { objects.clear(); },
			[&](nlmsghdr &reply) { objects.push_back(decode<Object>(reply)); });
		return objects;
	}

private:
	Socket &socket_;
	Request request_;
};

Client::Client() : socket_{NETLINK_GENERIC}, family_{socket_.mrc_family()} {}

std::vector<Device> Client::devices()
{
	return Command{*this, MRC_CMD_DEV_GET, 0}.list<Device>("list the devices");
}

std::vector<Plane> Client::planes(Ifindex ifindex)
{
	return Command{*this, MRC_CMD_PLANE_GET, ifindex}.list<Plane>("list the planes");
}

std::vector<Route> Client::routes(Ifindex ifindex)
{
	return Command{*this, MRC_CMD_ROUTE_GET, ifindex}.list<Route>("list the routes");
}

std::vector<EvProfile> Client::ev_profiles(Ifindex ifindex)
{
	return Command{*this, MRC_CMD_EV_PROFILE_GET, ifindex}.list<EvProfile>(
		"list the EV profiles");
}

std::vector<CcProfile> Client::cc_profiles(Ifindex ifindex)
{
	return Command{*this, MRC_CMD_CC_PROFILE_GET, ifindex}.list<CcProfile>(
		"list the congestion profiles");
}

std::vector<Denial> Client::denials(Ifindex ifindex)
{
	return Command{*this, MRC_CMD_DENIAL_GET, ifindex}.list<Denial>("list the denials");
}

std::vector<Connection> Client::connections(Ifindex ifindex)
{
	return Command{*this, MRC_CMD_CONN_GET, ifindex}.list<Connection>("list the connections");
}

std::vector<Connection> Client::listeners(Ifindex ifindex)
{
	std::vector<Connection> listeners;

	unless({EOPNOTSUPP}, [&] {
		listeners = Command{*this, MRC_CMD_LISTENER_GET, ifindex}.list<Connection>(
			"list the listeners");
	});
	return listeners;
}

std::vector<Stats> Client::stats(Ifindex ifindex)
{
	return Command{*this, MRC_CMD_STATS_GET, ifindex}.list<Stats>("read the counters");
}

std::vector<Path> Client::paths(Ifindex ifindex, std::optional<Address> peer)
{
	return Command{*this, MRC_CMD_PATH_GET, ifindex}
		.with(MRC_A_PATH_PEER, peer)
		.list<Path>("list the paths");
}

std::vector<Path> Client::resolve(Ifindex ifindex, const Address &peer,
				  std::optional<std::uint32_t> ev_profile)
{
	return Command{*this, MRC_CMD_PATH_RESOLVE, ifindex}
		.with(MRC_A_PATH_PEER, peer)
		.with(MRC_A_PATH_EV_PROFILE, ev_profile)
		.list<Path>("find the paths to " + peer.text());
}

Device Client::device(Ifindex ifindex)
{
	return Command{*this, MRC_CMD_DEV_GET, ifindex}.get<Device>("read the device");
}

Route Client::route_to(Ifindex ifindex, const Address &peer)
{
	return Command{*this, MRC_CMD_ROUTE_GET, ifindex}
		.with(MRC_A_ROUTE_PREFIX, peer)
		.get<Route>("find the route to " + peer.text());
}

EvProfile Client::ev_profile(Ifindex ifindex, std::uint32_t id)
{
	return Command{*this, MRC_CMD_EV_PROFILE_GET, ifindex}
		.with(MRC_A_EV_PROFILE_ID, id)
		.get<EvProfile>("read EV profile " + std::to_string(id));
}

CcProfile Client::cc_profile(Ifindex ifindex, std::uint32_t id)
{
	return Command{*this, MRC_CMD_CC_PROFILE_GET, ifindex}
		.with(MRC_A_CC_PROFILE_ID, id)
		.get<CcProfile>("read congestion profile " + std::to_string(id));
}

// `exclusive` is the attribute that makes the kernel refuse to replace an object.
void Client::put(std::uint8_t command, const auto &object, int exclusive, IfExists exists,
		 const std::string &name)
{
	auto request = encode(family_, command, object);

	request.flag(exclusive, exists == IfExists::fail);
	socket_.transact(request.get(), "set " + name);
}

void Client::set(const Device &device)
{
	socket_.transact(encode(family_, MRC_CMD_DEV_SET, device).get(), "set the device");
}

void Client::set(const Plane &plane, IfExists exists)
{
	put(MRC_CMD_PLANE_SET, plane, MRC_A_PLANE_EXCLUSIVE, exists, "the plane");
}

void Client::set(const Route &route, IfExists exists)
{
	put(MRC_CMD_ROUTE_SET, route, MRC_A_ROUTE_EXCLUSIVE, exists,
	    "the route to " + route.prefix.text());
}

void Client::set(const EvProfile &profile, IfExists exists)
{
	put(MRC_CMD_EV_PROFILE_SET, profile, MRC_A_EV_PROFILE_EXCLUSIVE, exists,
	    "EV profile " + std::to_string(profile.id));
}

void Client::set(const CcProfile &profile, IfExists exists)
{
	put(MRC_CMD_CC_PROFILE_SET, profile, MRC_A_CC_PROFILE_EXCLUSIVE, exists,
	    "congestion profile " + std::to_string(profile.id));
}

void Client::set(const Denial &denial, IfExists exists)
{
	auto unnumbered = denial;

	unnumbered.id.reset();
	put(MRC_CMD_DENIAL_SET, unnumbered, MRC_A_DENIAL_EXCLUSIVE, exists, "the denial");
}

void Client::remove(const Plane &plane)
{
	Command{*this, MRC_CMD_PLANE_DEL, plane.ifindex}
		.with(MRC_A_PLANE_INDEX, plane.index)
		.send("delete the plane");
}

void Client::remove(const Route &route)
{
	Command{*this, MRC_CMD_ROUTE_DEL, route.ifindex}
		.with(MRC_A_ROUTE_PREFIX, route.prefix.address)
		.with(MRC_A_ROUTE_PREFIX_LEN, static_cast<std::uint8_t>(route.prefix.length))
		.send("delete the route to " + route.prefix.text());
}

void Client::remove(const EvProfile &profile)
{
	Command{*this, MRC_CMD_EV_PROFILE_DEL, profile.ifindex}
		.with(MRC_A_EV_PROFILE_ID, profile.id)
		.send("delete EV profile " + std::to_string(profile.id));
}

void Client::remove(const CcProfile &profile)
{
	Command{*this, MRC_CMD_CC_PROFILE_DEL, profile.ifindex}
		.with(MRC_A_CC_PROFILE_ID, profile.id)
		.send("delete congestion profile " + std::to_string(profile.id));
}

void Client::remove(const Denial &denial)
{
	auto key = denial.id ? Denial{.ifindex = denial.ifindex, .id = denial.id} : denial;

	key.reason.clear();
	socket_.transact(encode(family_, MRC_CMD_DENIAL_DEL, key).get(), "delete the denial");
}

} // namespace mrc::netlink
