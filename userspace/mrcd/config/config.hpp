// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The configuration file, as values that have been checked.

#pragma once

#include "mrcd/config/drain.hpp"

#include <chrono>
#include <stdexcept>

namespace mrc::daemon {

// Its text is "FILE:LINE: KEY: problem; remedy".
class ConfigError : public std::runtime_error {
public:
	using std::runtime_error::runtime_error;
};

// A duration, or an instant on the monotonic clock.
using Time = std::chrono::nanoseconds;

constexpr Time never = Time::max();

// How the fabric is probed. Here and below, the initial values are the defaults.
struct ProbeSettings {
	bool enabled = true;
	Time interval = std::chrono::milliseconds{10};
	Time fast_interval = std::chrono::milliseconds{1};
	Time timeout = std::chrono::milliseconds{20};
	unsigned max_rate = 20000;
	// Shares of one processor.
	double cpu = 0.01;
	double fast_cpu = 0.1;
	double loss_limit = 0.02;
	Time delay_limit = std::chrono::microseconds{10};
};

struct HoldDownSettings {
	unsigned flaps = 3;
	Time time = std::chrono::seconds{2};
	Time max_time = std::chrono::minutes{5};
};

struct PlaneConfig {
	std::string interface;
	std::optional<Address> gateway;
	std::uint32_t rate_mbps = 0;
};

// The kernel's objects in here have no ifindex or owner yet.
struct DeviceConfig {
	std::string name;
	std::vector<Prefix> addresses;
	netlink::Device settings;
	std::vector<PlaneConfig> planes;
	std::vector<netlink::EvProfile> ev_profiles;
	std::vector<netlink::CcProfile> cc_profiles;
	std::vector<netlink::Route> routes;
	std::optional<LocalTopology> topology;
	std::vector<Drain> drains;
	std::vector<Address> peers; // to be probed even when there is no traffic

	// What is wrong with a file that loads. With a mistake, no packet gets through.
	std::vector<std::string> mistakes;
	std::vector<std::string> warnings;
	std::vector<std::string> lapsed_drains; // why a saved drain does not fit this file
};

struct Config {
	std::optional<Endpoint> metrics;
	ProbeSettings probes;
	HoldDownSettings hold_down;
	std::vector<DeviceConfig> devices;
};

constexpr std::size_t max_config_size = 32 << 20;
constexpr std::size_t max_drains = 1024;

// Whether the drains leave some plane in service.
[[nodiscard]] bool has_plane_left(const DeviceConfig &device);
// Why no link can be what the drain names, or else nothing.
[[nodiscard]] std::optional<std::string> doubt_about(const Drain &drain,
						     const DeviceConfig &device);

// These throw ConfigError.
[[nodiscard]] Config parse_config(std::string_view text, const std::string &file);
[[nodiscard]] Config load_config(const std::string &file);

} // namespace mrc::daemon
