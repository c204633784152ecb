// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Runs the daemon's policy against a fabric that forwards each probe by its uSIDs.

#pragma once

#include "mrcd/health/health.hpp"

#include <functional>
#include <random>

namespace mrc::daemon {

class Simulation {
public:
	struct Shape {
		unsigned planes = 4;
		unsigned leaves = 3;
		unsigned spines = 2;
		std::string drains{};
		bool has_peer = false; // h1, under leaf 1
	};

	explicit Simulation(const Shape &shape, unsigned seed = 1);

	void run(Time span);
	// Returns whether the condition came true in time.
	bool run_until(Time limit, const std::function<bool()> &condition);
	// Starts the daemon afresh, with the denials that it has left in the kernel.
	void restart();

	void set_link(const std::string &one, const std::string &other, double share);
	// The suspects of each fault, joined by " or ".
	[[nodiscard]] const std::set<std::string> &suspected() const { return suspected_; }
	[[nodiscard]] DeviceReport report() const { return health_.report(now_); }
	[[nodiscard]] Time now() const { return now_; }
	[[nodiscard]] Health &health() { return health_; }

	// The share that is lost, by the name of a switch or of a direction, "p0leaf0>p0spine1".
	std::map<std::string, double> loss;
	// For a place named likewise: the share of a probe's kind that is lost there, and a delay.
	std::map<std::string, std::function<double(const netlink::Probe &)>> filters;
	std::map<std::string, std::function<Time()>> delays;
	std::set<unsigned> without_carrier;
	Time hop_delay = std::chrono::microseconds{1};
	Time probe_cost = std::chrono::nanoseconds{100};
	bool switches_read_srh = true;

	std::set<std::string> ever_suspected;
	std::vector<std::string> log;
	unsigned probes = 0;

private:
	bool crosses(const std::string &place, const netlink::Probe &probe, Time &rtt);
	[[nodiscard]] std::vector<netlink::Path> paths_to(const Address &peer) const;
	Answer forward(const netlink::Probe &probe);
	void send(const Batch &batch);
	void step(Time end);
	void settle();

	Config config_;
	Health health_;
	std::set<std::string> suspected_;
	Time now_ = std::chrono::hours{1};
	std::multimap<Time, std::pair<std::uint64_t, std::vector<Answer>>> reports_;
	std::mt19937 random_;
};

} // namespace mrc::daemon
