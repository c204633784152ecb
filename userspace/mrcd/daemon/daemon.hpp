// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The running daemon: what it listens to, and what it does about it.

#pragma once

#include "genl/monitor.hpp"
#include "mrcd/config/saved_drains.hpp"
#include "mrcd/daemon/server.hpp"
#include "mrcd/daemon/supervisor.hpp"

#include <linux/rtnetlink.h>

namespace mrc::daemon {

// Logs what is wrong with a file that loads. Returns false if there is a mistake.
bool log_remarks(const Config &config);

class Daemon {
public:
	// Throws if the file is bad or cannot be applied, or if another daemon runs.
	Daemon(std::string file, const std::string &state_folder);

	// Returns after SIGTERM or SIGINT.
	void run();

private:
	void serve_control();
	void apply(const Config &from_file, Kernel::BringUp bring_up);
	void serve_metrics();
	// Returns the error, if there was one; the earlier configuration then stays.
	std::optional<std::string> reload();
	// The same. `words` are an element, and then perhaps "dev NAME".
	std::optional<std::string> drain(std::string_view words, bool on);
	void reconverge();
	void follow_links();
	void follow_events();
	std::optional<std::string> answer(std::string_view request, const Fd &client);
	std::string metrics();

	std::string file_;
	Config config_; // without the saved drains
	SavedDrains saved_drains_;
	std::uint16_t family_;
	bool reload_succeeded_ = true;
	EventLoop loop_;
	std::vector<EventLoop::Watch> watches_;
	netlink::Socket link_events_{NETLINK_ROUTE};
	netlink::Monitor monitor_{{.config = true, .paths = true}};
	Kernel kernel_;
	std::map<netlink::Ifindex, Supervisor> supervisors_;
	std::optional<Server> control_server_;
	std::optional<Server> metrics_server_;
	std::optional<Endpoint> metrics_endpoint_;
	EventLoop::Watch retry_;
	RecurringWarning converge_warning_;
};

} // namespace mrc::daemon
