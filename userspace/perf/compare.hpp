// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Measures every transport in turn, against one server that listens on them all.

#pragma once

#include "perf/job.hpp"

namespace mrc::perf {

inline constexpr std::array<Transport, 4> all_transports{Transport::rdm, Transport::stream,
							 Transport::tcp, Transport::mptcp};

// Each transport has a port of its own, counting up from the one in the settings.
[[nodiscard]] Settings settings_for(Settings settings, Transport transport);

struct CompareJob {
	Address server;
	std::optional<Address> tcp_server;
	Time length = std::chrono::seconds{3};
	std::size_t write_size = 1 << 20;
	std::uint64_t count = 5000; // of messages, and of connections
};

// A figure is absent if it does not apply, or after an error.
struct Standing {
	std::string title;
	Transport transport;
	bool zerocopy = false;
	std::optional<TransferResult> transfer = std::nullopt;
	std::optional<Summary> latency = std::nullopt;
	std::optional<ChurnResult> churn = std::nullopt;
	std::optional<std::string> error = std::nullopt;
};

[[nodiscard]] std::vector<Standing> run_comparison(const Settings &settings, const CompareJob &job);

} // namespace mrc::perf
