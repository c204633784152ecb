// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The part of rtnetlink that mrc devices need: links, addresses, routes and neighbours.

#pragma once

#include "genl/objects.hpp"
#include "genl/socket.hpp"

namespace mrc::netlink {

struct Link {
	Ifindex ifindex = 0;
	std::string name{};
	std::vector<std::string> alternative_names{};
	std::string kind{}; // "mrc", "veth"; empty for hardware
	std::string alias{};
	std::string bus{};    // of its hardware, such as "pci"
	std::string bus_id{}; // such as "0000:3b:00.0"
	Ifindex master = 0;
	Ifindex lower = 0; // what it is stacked on, if that is in this namespace
	std::uint32_t mtu = 0;
	bool up = false;
	bool carrier = false;

	[[nodiscard]] bool is_called(const std::string &wanted) const
	{
		return name == wanted || std::ranges::count(alternative_names, wanted) != 0;
	}
};

// The kernel has one for each IP version, which all namespaces share.
struct NeighbourTable {
	std::string family{}; // as in its sysctls: "ipv4" or "ipv6"
	std::uint32_t entries = 0;
	std::uint32_t limit = 0;
	std::uint64_t overflows = 0;
};

// A refusal throws Error.
class Links {
public:
	// See Socket for `place`.
	explicit Links(const std::string &place = {});

	[[nodiscard]] std::vector<Link> list();
	[[nodiscard]] std::optional<Link> find(const std::string &name);

	// The new device is down.
	Link add_device(const std::string &name, const std::string &kind = MRC_FAMILY_NAME);
	void remove(Ifindex ifindex);
	void set_up(Ifindex ifindex, bool up);
	void set_master(Ifindex ifindex, Ifindex master);
	void set_alias(Ifindex ifindex, const std::string &alias);

	// Each with the length of its network. Link-local addresses are left out.
	[[nodiscard]] std::vector<Prefix> addresses(Ifindex ifindex);
	// The address is usable at once. Adding one that is there already is no error.
	void add_address(Ifindex ifindex, const Prefix &address);
	void remove_address(Ifindex ifindex, const Prefix &address);

	// Adds a route with no gateway. Adding one that is there already is no error.
	void add_route(Ifindex ifindex, const Prefix &to);
	// The link by which a socket would send to `to`, if it were bound to `vrf` or else to none.
	[[nodiscard]] std::optional<Ifindex> route_to(const Address &to, Ifindex vrf = 0);

	// Whether the neighbour's link-layer address is known.
	[[nodiscard]] bool is_resolved(Ifindex ifindex, const Address &neighbour);
	// Starts to resolve a neighbour afresh. It replaces even a permanent entry.
	void solicit(Ifindex ifindex, const Address &neighbour);
	void forget(Ifindex ifindex, const Address &neighbour);
	[[nodiscard]] std::vector<NeighbourTable> neighbour_tables();

protected:
	[[nodiscard]] Socket &socket() { return socket_; }

private:
	Socket socket_;
};

} // namespace mrc::netlink
