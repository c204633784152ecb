// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What ping, trace and doctor share: probes that are retried, to tell a dead path from a lost
// packet, and the fabric's topology.

#pragma once

#include "genl/client.hpp"
#include "genl/prober.hpp"
#include "model/local_topology.hpp"

namespace mrc::ip {

// Far above any fabric's round trip, and above the pauses of a busy host.
constexpr std::chrono::milliseconds default_probe_timeout{200};

// Sends again each probe that timed out, until a few rounds have brought no new answer.
[[nodiscard]] std::vector<netlink::ProbeResult>
probe_with_retries(netlink::Prober &prober, netlink::Ifindex ifindex,
		   std::span<const netlink::Probe> probes, std::chrono::microseconds timeout);

// The two-tier fabric that the routes and templates describe, if they do. The route that covers the
// device's own address tells which leaf is ours.
[[nodiscard]] std::optional<model::LocalTopology>
infer_topology(const netlink::Device &device, std::span<const netlink::Route> routes,
	       std::span<const netlink::EvProfile> profiles);

} // namespace mrc::ip
