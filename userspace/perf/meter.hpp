// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Measurement and pacing. Times count from the start of the run; nothing here reads a clock.

#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

namespace mrc::perf {

using Time = std::chrono::nanoseconds;

constexpr Time never = Time::max();
constexpr std::size_t max_series_length = 100'000;

// Which part of a run counts, and how finely it is recorded.
struct Schedule {
	Time warmup{};
	Time length{};	 // 0: until the last byte
	Time interval{}; // of the series; 0 for none

	[[nodiscard]] Time end() const { return length == Time{} ? never : warmup + length; }
};

struct Delivery {
	std::uint64_t bytes = 0;
	std::uint64_t measured_bytes = 0;
	Time duration{};
	Time longest_pause{};
	std::vector<std::uint64_t> connection_bytes; // the shares of measured_bytes
	std::vector<std::uint64_t> series;	     // bytes in each interval, warm-up included
};

// Follows in-order delivery on the connections of one run.
class Meter {
public:
	Meter(const Schedule &schedule, std::size_t connections);

	void record(std::size_t connection, Time now, std::uint64_t bytes);
	[[nodiscard]] const Delivery &delivery() const { return delivery_; }

private:
	Schedule schedule_;
	std::vector<Time> latest_;
	Delivery delivery_;
};

// Holds a flow to a rate. After a hold-up the flow may catch up by 10 ms at most.
class Pacer {
public:
	// A rate of 0 is no limit.
	explicit Pacer(std::uint64_t bits_per_second, Time first = {});

	[[nodiscard]] Time due() const { return due_; }
	// As much of `bytes` as may go at once without making the flow jerky.
	[[nodiscard]] std::size_t portion(std::size_t bytes) const;
	void spend(Time now, std::uint64_t bytes);

private:
	std::uint64_t rate_;
	Time due_;
};

struct Summary {
	Time min;
	Time median;
	Time p99;
	Time max;
};

// Percentiles are by nearest rank. There must be a sample.
[[nodiscard]] Summary summarise(std::vector<Time> samples);

[[nodiscard]] double gbps(std::uint64_t bytes, Time time);

} // namespace mrc::perf
