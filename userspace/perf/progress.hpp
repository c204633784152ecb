// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Lines on standard error that follow a transfer as the sender sees it.

#pragma once

#include "perf/channel.hpp"
#include "perf/meter.hpp"

namespace mrc::perf {

class Progress {
public:
	// An interval of 0 shows nothing.
	explicit Progress(Time interval) : interval_{interval} {}

	[[nodiscard]] Time due() const;
	void show(Time now, std::uint64_t sent, std::optional<std::uint64_t> size,
		  const Counters &counters);

private:
	Time interval_;
	Time shown_{};
	std::uint64_t sent_ = 0;
	Counters counters_;
};

} // namespace mrc::perf
