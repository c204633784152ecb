// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The part of rtnetlink that mrc devices need: links, addresses, IP routes and neighbours.

#pragma once

#include "netlink/error.hpp"
#include "netlink/objects.hpp"
#include "netlink/socket.hpp"

namespace mrc::netlink {

struct Link {
	Ifindex ifindex = 0;
	std::string name{};
	std::string kind{}; // "mrc", "veth"; empty for hardware
	std::string alias{};
	Ifindex master = 0;
	std::uint32_t mtu = 0;
	bool up = false;
	bool carrier = false;
};

// A route of the main table, straight out of a link.
struct IpRoute {
	Ifindex ifindex = 0;
	Prefix prefix{};
	std::uint8_t protocol = 0; // who made it, as in /etc/iproute2/rt_protos

	bool operator==(const IpRoute &) const = default;
};

// A refusal throws Error.
class Links {
public:
	Links();

	[[nodiscard]] std::vector<Link> list();
	[[nodiscard]] std::optional<Link> find(const std::string &name);

	// Makes an mrc device, which starts down.
	Link add_device(const std::string &name);
	void remove(Ifindex ifindex);
	void set_up(Ifindex ifindex, bool up);
	void set_mtu(Ifindex ifindex, std::uint32_t mtu);
	void set_alias(Ifindex ifindex, const std::string &alias);

	// Each with the length of its network. Link-local addresses are left out.
	[[nodiscard]] std::vector<Prefix> addresses(Ifindex ifindex);
	// The address is usable at once. Adding one that is there already is no error.
	void add_address(Ifindex ifindex, const Prefix &address);
	void remove_address(Ifindex ifindex, const Prefix &address);

	[[nodiscard]] std::vector<IpRoute> routes(Ifindex ifindex);
	// Adds or replaces. The link must be up.
	void set(const IpRoute &route);
	void remove(const IpRoute &route);

	// Whether the neighbour's link-layer address is known.
	[[nodiscard]] bool is_resolved(Ifindex ifindex, const Address &neighbour);
	// Starts to resolve a neighbour afresh. It replaces even a permanent entry.
	void solicit(Ifindex ifindex, const Address &neighbour);
	void forget(Ifindex ifindex, const Address &neighbour);

private:
	Socket socket_;
};

// Tells that some link or address has changed.
class LinkMonitor {
public:
	LinkMonitor();

	[[nodiscard]] int fd() const { return socket_.fd(); }
	// Whether there was a change since the last call. Never blocks.
	[[nodiscard]] bool changed();

private:
	Socket socket_;
};

} // namespace mrc::netlink
