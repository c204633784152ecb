// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Deals out the writes of a run whose bytes nobody looks at, and counts those that arrive.

#pragma once

#include "perf/meter.hpp"

#include <cstddef>
#include <functional>

namespace mrc::perf {

// A buffer is filled once, or all its pages could be the kernel's one page of zeros.
constexpr std::byte flood_byte{0x5a};

// Reading the clock can cost a system call, so this does it about once in a millisecond.
class Load {
public:
	Load(const Schedule &schedule, std::size_t write_size, std::optional<std::uint64_t> bytes,
	     std::function<Time()> clock);

	[[nodiscard]] std::size_t write_size() const { return write_size_; }
	// As of the last reading.
	[[nodiscard]] Time now() const { return now_; }

	// The size of the next write; 0 at the end.
	[[nodiscard]] std::size_t next();
	void moved(std::uint64_t bytes);
	[[nodiscard]] const Delivery &finish();

private:
	void record();

	Meter meter_;
	Time end_;
	std::size_t write_size_;
	std::uint64_t left_;
	std::function<Time()> clock_;
	Time now_{};
	std::uint64_t unrecorded_ = 0;
	std::uint64_t stride_ = 0; // bytes between two readings
};

} // namespace mrc::perf
