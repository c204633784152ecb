// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What the two ends say to each other, on the connection that they test.
//
//   client -> server   Request, on each connection
//   server -> client   Reply, at the instant when the run starts
//                      the data
//   server -> client   Outcome

#pragma once

#include "perf/waiter.hpp"

#include <stdexcept>
#include <string>

namespace mrc::perf {

constexpr unsigned max_connections = 10'000;
constexpr std::size_t max_write = 1 << 29;

// The transport delivered something other than what was sent.
class WrongData : public std::runtime_error {
public:
	using std::runtime_error::runtime_error;
};

struct Request {
	std::string test;
	std::uint64_t seed = 0; // of the first connection's pattern
	unsigned connections = 1;
	std::uint64_t size = 0;	 // lat, allreduce, flood
	std::uint64_t count = 0; // lat, allreduce, connect; warm-up included
	unsigned rank = 0;	 // which connection of the run this is, or which rank sends
	unsigned ranks = 0;	 // allreduce
	Time start_at{};	 // since the epoch
	Schedule schedule;
	std::uint64_t read_rate = 0;
	Time read_after{};
};

struct Reply {
	std::string error;
};

struct Outcome {
	std::string error;
	bool wrong_data = false;
	Time start{}; // on the server's CLOCK_MONOTONIC
	std::uint64_t checksum = 0;
	Delivery delivery;

	// Keeps the first error for the client, which hears of it once it has sent everything.
	void attempt(const auto &action)
	{
		try {
			if (error.empty())
				action();
		} catch (const std::runtime_error &failure) {
			error = failure.what();
			wrong_data = dynamic_cast<const WrongData *>(&failure) != nullptr;
		}
	}

	// Throws the error, if there is one.
	void check() const;
};

template <typename Message>
void send_message(Waiter &waiter, Channel &channel, const Message &message);

template <typename Message>
[[nodiscard]] Message receive_message(Waiter &waiter, Channel &channel);

// Waits for the reply and restarts the clock. Throws the server's refusal.
void await_start(Waiter &waiter, Channel &channel);

} // namespace mrc::perf
