// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Chooses which peers to probe, and reads from the kernel's counters where their traffic is lost.

#pragma once

#include "mrcd/health/terrain.hpp"

#include <span>

namespace mrc::daemon {

// One plane loses more of the writes to a peer than the other planes do.
struct TrafficLoss {
	Element way;	       // over the spine that loses most, if there are spines
	bool by_spine = false; // the other spines lose little
	double loss = 0;
	bool stark = false; // the other planes lose next to nothing
};

// The host's peers may be thousands, so a few of them take turns.
class Peers {
public:
	// The `chosen` peers are watched for good, and so are the next in the list of names.
	void configure(const DeviceConfig &device, std::span<const Address> chosen);
	// These are not given up, since something is wrong on the way to them.
	void keep(std::set<Address> peers) { kept_ = std::move(peers); }

	// The kernel has had trouble with this peer.
	void add(const Address &peer, Time now);
	// Returns the watched peers to which packets have been resent since the last call.
	std::vector<Address> add_connections(std::span<const netlink::Connection> connections,
					     Time now);
	// Takes all of one peer's paths, with their counters.
	std::vector<TrafficLoss> add_counters(std::span<const netlink::Path> paths,
					      const Terrain &terrain, double loss_limit, Time now);

	// Each with the payload of its packets, or 0.
	[[nodiscard]] std::map<Address, unsigned> watched() const;

private:
	struct Count {
		std::uint64_t sent = 0;
		std::uint64_t lost = 0;

		[[nodiscard]] double loss() const
		{
			return sent ? std::min(1.0, static_cast<double>(lost) /
							    static_cast<double>(sent))
				    : 0;
		}
		bool operator==(const Count &) const = default;
	};

	struct Watched {
		bool standing = false;
		Time added_at{};
		Time used_at{};
		unsigned payload = 0;
		std::map<Element, Count> counted{}; // by way, at `counted_at`
		Time counted_at{};
	};

	static std::optional<TrafficLoss>
	judge_plane(unsigned plane, const std::map<Element, Count> &ways, double loss_limit);

	std::set<Address> own_;
	std::set<Address> kept_;
	std::map<Address, Watched> watched_;
	std::map<Address, Count> totals_; // of every peer's connections: bytes, and packets resent
};

} // namespace mrc::daemon
