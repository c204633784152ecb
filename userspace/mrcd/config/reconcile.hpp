// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Computes the steps that bring the kernel's configuration into line with the file.
//
// The daemon keeps no state of its own: its objects are marked with an owner, and a restart finds
// them again. Correct objects are left alone, and new ones are added before old ones are removed.

#pragma once

#include "common/mrcd_client.hpp"
#include "mrcd/config/config.hpp"

#include <map>
#include <variant>

namespace mrc::daemon {

struct Observed {
	netlink::Device settings;
	std::vector<Prefix> addresses;
	std::vector<netlink::Plane> planes;
	std::vector<netlink::EvProfile> ev_profiles;
	std::vector<netlink::CcProfile> cc_profiles;
	std::vector<netlink::Route> routes;
	std::vector<netlink::Denial> denials;
};

struct Step {
	// A prefix is one of the device's addresses.
	std::variant<Prefix, netlink::Device, netlink::Plane, netlink::EvProfile,
		     netlink::CcProfile, netlink::Route, netlink::Denial>
		object;
	bool remove = false;
};

using Steps = std::vector<Step>;
using Interfaces = std::map<std::string, netlink::Ifindex>;

// A plane whose interface is not among `interfaces` is left out.
[[nodiscard]] Steps reconcile_device(const DeviceConfig &config, const Observed &observed,
				     const Interfaces &interfaces);

// For a device that is no longer in the file: removes what the daemon owns, and nothing else.
[[nodiscard]] Steps withdraw_device(const Observed &observed);

// Makes `wanted` the only denials of this owner.
[[nodiscard]] Steps reconcile_denials(netlink::Ifindex ifindex, const std::string &owner,
				      std::vector<netlink::Denial> wanted,
				      const std::vector<netlink::Denial> &observed);

[[nodiscard]] bool same_conditions(const netlink::Denial &one, const netlink::Denial &other);

} // namespace mrc::daemon
