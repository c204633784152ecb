// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The configuration of a host's mrc device, as values and as the input of the two tools that apply
// it.

#pragma once

#include "model/fabric.hpp"

#include <string>

namespace mrc::model {

// At most two profiles, and a route for each leaf, however many hosts and paths there are.
struct HostRouting {
	std::vector<netlink::EvProfile> profiles;
	std::vector<netlink::Route> routes;
};

// Empty without SRv6, where a device needs only its planes and an address.
[[nodiscard]] HostRouting host_routing(const Fabric &fabric, unsigned host);

// The names of all hosts and switches. Every host has the same, beside its own file, so that its
// own file need not change when the fabric grows.
constexpr const char *names_file = "fabric.names";
[[nodiscard]] std::string fabric_names(const Fabric &fabric);

// For mrcd.
[[nodiscard]] std::string host_toml(const Fabric &fabric, unsigned host);
// For "ip-mrc -batch". It can be run again.
[[nodiscard]] std::string host_batch(const Fabric &fabric, unsigned host);

} // namespace mrc::model
