// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The jobs that the command line can ask for, and their results.

#pragma once

#include "perf/message.hpp"

namespace mrc::perf {

// bw and copy
struct TransferJob {
	Address server;
	Request request;
	std::optional<std::string> file;
	std::optional<std::uint64_t> bytes;
	std::size_t write_size = 256 << 10;
	std::uint64_t rate = 0;
	Time progress{};
	bool verify = true;
};

struct TransferResult {
	bool verified = true;
	Outcome outcome;
	Counters counters;
	Time interval{};
	std::vector<std::vector<std::uint64_t>> plane_series;
};

// lat, allreduce and connect
struct RoundsJob {
	std::vector<Address> peers; // the server, or every rank
	unsigned rank = 0;
	std::size_t size = 0;
	std::uint64_t count = 0;
	std::uint64_t warmup_count = 0;
	Time start_at{};
};

struct RoundsResult {
	std::size_t size = 0;
	Time start{}; // of the first measured round, on CLOCK_MONOTONIC
	std::vector<Time> rounds;
	Counters counters;
};

struct ChurnResult {
	std::uint64_t count = 0;
	Time start{}; // on CLOCK_MONOTONIC
	Time duration{};

	[[nodiscard]] double per_second() const
	{
		return static_cast<double>(count) / std::chrono::duration<double>{duration}.count();
	}
};

struct ServerJob {
	Address address;
	std::optional<std::string> output;
};

[[nodiscard]] TransferResult run_transfer(const Settings &settings, const TransferJob &job);
[[nodiscard]] TransferResult run_flood(const Settings &settings, const TransferJob &job);
[[nodiscard]] ChurnResult run_churn(const Settings &settings, const RoundsJob &job);
[[nodiscard]] RoundsResult run_latency(const Settings &settings, const RoundsJob &job);
[[nodiscard]] RoundsResult run_allreduce(const Settings &settings, const RoundsJob &job);

struct Served {
	std::string test;
	Outcome outcome;
};

// Serves one run.
[[nodiscard]] Served serve(const Listener &listener, const Settings &settings,
			   const ServerJob &job);
// The server's side of lat.
void echo(Waiter &waiter, Channel &channel, const Request &request, Outcome &outcome);
// Of bw --no-verify.
[[nodiscard]] Delivery absorb(Waiter &waiter, Channel &channel, const Settings &settings,
			      const Request &request);
// Of connect.
void accept_churn(const Listener &listener, const Channel &control, const Settings &settings,
		  const Request &request);

} // namespace mrc::perf
