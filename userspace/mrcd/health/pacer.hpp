// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Limits the rate of probes and their processor time, and derives their timeout from the round
// trip. A slow or stalling host therefore probes less and waits longer.

#pragma once

#include "mrcd/config/config.hpp"

namespace mrc::daemon {

// Of max_rate, for sweeps and for exams; and of the limits on processor time. Each has a share of
// its own, so that none can starve another.
struct Shares {
	double sweep;
	double exam;
	double cpu;
};

constexpr Shares scheduler_shares{1.0 / 4, 1.0 / 2, 3.0 / 4};
constexpr Shares inspector_shares{1.0 / 16, 3.0 / 16, 1.0 / 4};

class Pacer {
public:
	explicit Pacer(const Shares &shares) : shares_{shares} {}

	void configure(const ProbeSettings &settings) { settings_ = settings; }

	// The least time between a batch of this many probes and the next.
	[[nodiscard]] Time sweep_time(std::size_t probes) const;
	[[nodiscard]] Time exam_time(std::size_t probes) const;
	[[nodiscard]] Time timeout() const;
	// The processor time that this many probes take to send.
	[[nodiscard]] Time cost(std::size_t probes) const;

	void add_cost(Time spent, std::size_t probes);
	void add_round_trip(Time rtt);

private:
	[[nodiscard]] Time time_for(std::size_t probes, double rate_share, double cpu) const;

	Shares shares_;
	ProbeSettings settings_;
	Time probe_cost_{};
	Time round_trip_{};
};

} // namespace mrc::daemon
