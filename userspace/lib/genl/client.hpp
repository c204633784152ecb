// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Reads and changes the configuration of mrc devices, and reads the transport's state.

#pragma once

#include "genl/objects.hpp"
#include "genl/socket.hpp"

namespace mrc::netlink {

enum class IfExists { replace, fail };

// A refusal throws Error. The constructor throws ModuleMissing. In lists, the ifindex 0 stands
// for every device of the namespace.
class Client {
public:
	Client();

	[[nodiscard]] std::vector<Device> devices();
	[[nodiscard]] std::vector<Plane> planes(Ifindex ifindex = 0);
	[[nodiscard]] std::vector<Route> routes(Ifindex ifindex = 0);
	[[nodiscard]] std::vector<EvProfile> ev_profiles(Ifindex ifindex = 0);
	[[nodiscard]] std::vector<CcProfile> cc_profiles(Ifindex ifindex = 0);
	[[nodiscard]] std::vector<Denial> denials(Ifindex ifindex = 0);
	[[nodiscard]] std::vector<Connection> connections(Ifindex ifindex = 0);
	// None if the loaded module is too old to list them.
	[[nodiscard]] std::vector<Connection> listeners(Ifindex ifindex = 0);
	[[nodiscard]] std::vector<Stats> stats(Ifindex ifindex = 0);
	// The paths of the peers that the transport now knows, with their state.
	[[nodiscard]] std::vector<Path> paths(Ifindex ifindex = 0,
					      std::optional<Address> peer = {});
	// The paths that a peer would get.
	[[nodiscard]] std::vector<Path> resolve(Ifindex ifindex, const Address &peer,
						std::optional<std::uint32_t> ev_profile = {});

	[[nodiscard]] Device device(Ifindex ifindex);
	[[nodiscard]] Route route_to(Ifindex ifindex, const Address &peer);
	[[nodiscard]] EvProfile ev_profile(Ifindex ifindex, std::uint32_t id);
	[[nodiscard]] CcProfile cc_profile(Ifindex ifindex, std::uint32_t id);

	// These two change only the members that are set.
	void set(const Device &device);
	void set(const Plane &plane, IfExists exists = IfExists::replace);
	// These replace the whole object. A denial's id is ignored.
	void set(const Route &route, IfExists exists = IfExists::replace);
	void set(const EvProfile &profile, IfExists exists = IfExists::replace);
	void set(const CcProfile &profile, IfExists exists = IfExists::replace);
	void set(const Denial &denial, IfExists exists = IfExists::replace);

	// These look only at the object's key, so they take what a list returned.
	void remove(const Plane &plane);
	void remove(const Route &route);
	void remove(const EvProfile &profile);
	void remove(const CcProfile &profile);
	void remove(const Denial &denial);

private:
	class Command;

	void put(std::uint8_t command, const auto &object, int exclusive, IfExists exists,
		 const std::string &name);

	Socket socket_;
	std::uint16_t family_;
};

} // namespace mrc::netlink
