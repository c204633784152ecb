// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Prometheus metrics, and the little HTTP that serves them.
//
// prometheus-cpp writes the text. Its own server is not used, as that would bring threads into a
// daemon that has one event loop and no locks.

#pragma once

#include "mrcd/health/report.hpp"

#include <functional>

namespace mrc::daemon {

struct DeviceMetrics {
	DeviceReport health;
	std::vector<netlink::Plane> planes;
	std::vector<netlink::Counter> counters;
};

[[nodiscard]] std::string format_metrics(const std::vector<DeviceMetrics> &devices,
					 bool last_reload_succeeded);

// Returns nothing until the request's header is complete.
[[nodiscard]] std::optional<std::string> http_reply(std::string_view request,
						    const std::function<std::string()> &metrics);

} // namespace mrc::daemon
