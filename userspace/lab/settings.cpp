// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "lab/settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace mrc::lab {
namespace {

constexpr unsigned max_nodes = 512;
constexpr unsigned max_cables = 8192;
constexpr std::uint32_t max_queue = 1U << 30;
constexpr std::uint32_t min_queue_packets = 32;
// A sender's own port holds whatever its window allows.
constexpr std::uint32_t host_queue = 64U << 20;
constexpr std::uint8_t dscp_trimmed = 49;
constexpr std::uint8_t dscp_trimmed_last_hop = 50;

std::uint32_t round_trip_bytes(const Settings &settings)
{
	const double links = settings.fabric.is_srv6() ? 8 : 4;
	const double seconds = std::chrono::duration<double>{settings.delay}.count();
	const double on_wire = static_cast<double>(settings.fabric.rate) / 8 * seconds;

	return static_cast<std::uint32_t>(
		std::clamp<double>(links * (on_wire + settings.fabric.mtu),
				   min_queue_packets * settings.fabric.mtu, max_queue));
}

} // namespace

void Settings::validate() const
{
	const auto &topology = fabric.topology;

	fabric.validate();
	if (topology.nodes().size() > max_nodes || topology.cables().size() > max_cables)
		throw std::invalid_argument{
			fmt::format("a lab holds at most {} hosts and switches, and {} cables",
				    max_nodes, max_cables)};
	if (queue > max_queue)
		throw std::invalid_argument{"a queue holds at most 1 GiB"};
}

Queueing Settings::queueing(const model::Port &port) const
{
	if (port.node.is_host())
		return {host_queue, 0, 0, false, dscp_trimmed};

	const auto limit = queue ? static_cast<std::uint32_t>(queue) : round_trip_bytes(*this);
	// No other path avoids the last hop, so a mark there would only mislead load balancing.
	if (port.peer.is_host())
		return {limit, 0, 0, trimming, dscp_trimmed_last_hop};
	if (!ecn)
		return {limit, 0, 0, trimming, dscp_trimmed};
	return {limit, limit / 5, limit / 5 * 4, trimming, dscp_trimmed};
}

} // namespace mrc::lab
