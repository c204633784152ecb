// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Connects the health of one device to the kernel: sends its probes and applies its denials.

#pragma once

#include "genl/prober.hpp"
#include "mrcd/daemon/event_loop.hpp"
#include "mrcd/daemon/kernel.hpp"
#include "mrcd/health/health.hpp"

namespace mrc::daemon {

class Supervisor {
public:
	Supervisor(EventLoop &loop, Kernel &kernel, netlink::Ifindex ifindex);

	void configure(const DeviceConfig &device, const Config &config);
	// For when the planes, denials, routes or profiles have changed.
	void refresh();
	void add_path_event(const netlink::Path &path);
	// For when the daemon stops, since nobody would then notice a repair.
	void lift_denials();

	[[nodiscard]] DeviceReport report() const { return health_.report(monotonic_now()); }

private:
	void watch_traffic();
	void resolve_peers();
	void send_probes();
	void receive_reports();
	void settle();
	void set_denials(std::vector<netlink::Denial> denials);

	Kernel &kernel_;
	netlink::Ifindex ifindex_;
	Health health_;
	bool configured_ = false;
	bool denials_stale_ = false;
	bool paths_stale_ = true;
	netlink::Prober prober_;
	RecurringWarning probe_warning_;
	RecurringWarning denial_warning_;
	RecurringWarning traffic_warning_;
	EventLoop::Watch reports_;
	EventLoop::Watch timer_;
	EventLoop::Watch traffic_timer_;
};

} // namespace mrc::daemon
