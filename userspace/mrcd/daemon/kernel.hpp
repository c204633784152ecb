// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Reads the kernel's configuration, and applies the steps that reconcile it with the file.

#pragma once

#include "genl/client.hpp"
#include "genl/links.hpp"
#include "mrcd/config/reconcile.hpp"
#include "mrcd/log.hpp"

namespace mrc::daemon {

class Kernel {
public:
	// Whether to bring up what an administrator may have taken down on purpose.
	enum class BringUp { everything, only_new };

	// Returns the ifindex of each device. A plane that is missing or refused is only logged, as
	// the others can do without it; any other refusal throws.
	Interfaces converge(const Config &config, BringUp bring_up);
	// Whether an interface has come, gone or changed since the last converge().
	[[nodiscard]] bool links_differ();
	[[nodiscard]] bool is_up(const std::string &name);

	void execute(netlink::Ifindex ifindex, const Steps &steps);
	[[nodiscard]] netlink::Client &client() { return client_; }

private:
	// Of each link: its ifindex, names and master, and for a device its state and addresses.
	using Outline = std::set<std::tuple<netlink::Ifindex, std::string, std::vector<std::string>,
					    netlink::Ifindex, bool, std::vector<Prefix>>>;

	[[nodiscard]] Outline outline_of(const std::vector<netlink::Link> &links);
	[[nodiscard]] Observed observe(netlink::Ifindex ifindex);
	void retire(const netlink::Link &device);
	netlink::Link create(const std::string &name);
	netlink::Ifindex converge(const DeviceConfig &config,
				  const std::vector<netlink::Link> &links, BringUp bring_up);
	void set_plane(const netlink::Plane &plane);

	netlink::Links links_;
	netlink::Client client_;
	Outline outline_;
	std::map<std::string, RecurringWarning> plane_warnings_;
};

} // namespace mrc::daemon
