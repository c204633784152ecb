// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/health/peers.hpp"

#include "mrcd/health/diagnosis.hpp"

#include <algorithm>

namespace mrc::daemon {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_passing = 8;
constexpr Time least_turn = 5s;
constexpr Time forget_after = 10min;
constexpr Time count_window = 5s;
// Each host watches the next ones in the list of names, so that every link to a host is watched.
constexpr std::size_t neighbours = 2;

} // namespace

void Peers::configure(const DeviceConfig &device, std::span<const Address> chosen)
{
	std::set<Address> standing{chosen.begin(), chosen.end()};

	if (device.topology) {
		const auto &hosts = device.topology->names.hosts;
		auto next = hosts.upper_bound(device.topology->address);

		for (std::size_t i = 0; i < std::min(neighbours, hosts.size()); i++, ++next) {
			if (next == hosts.end())
				next = hosts.begin();
			standing.insert(next->first);
		}
	}
	own_.clear();
	for (const Prefix &address : device.addresses)
		own_.insert(address.address);

	std::erase_if(watched_, [&](const auto &entry) {
		return entry.second.standing && !standing.contains(entry.first);
	});
	for (const Address &peer : standing)
		watched_[peer].standing = true;
	std::erase_if(watched_, [&](const auto &entry) { return own_.contains(entry.first); });
}

void Peers::add(const Address &peer, Time now)
{
	const auto is_passing = [](const auto &entry) { return !entry.second.standing; };
	const auto turn_began = [&](const auto &entry) {
		return is_passing(entry) && !kept_.contains(entry.first) ? entry.second.added_at
									 : never;
	};

	if (own_.contains(peer))
		return;
	if (!watched_.contains(peer) &&
	    static_cast<std::size_t>(std::ranges::count_if(watched_, is_passing)) >= max_passing) {
		const auto oldest = std::ranges::min_element(watched_, {}, turn_began);

		if (turn_began(*oldest) > now - least_turn)
			return;
		watched_.erase(oldest);
	}
	watched_.try_emplace(peer, Watched{.added_at = now}).first->second.used_at = now;
}

std::vector<Address> Peers::add_connections(std::span<const netlink::Connection> connections,
					    Time now)
{
	std::map<Address, Count> totals;
	std::map<Address, unsigned> payloads;
	std::multimap<std::uint64_t, Address, std::greater<>> active; // most resent first
	std::vector<Address> troubled;

	for (const netlink::Connection &connection : connections) {
		if (connection.state != netlink::ConnState::ready)
			continue;
		totals[connection.peer].sent += connection.tx_bytes + connection.rx_bytes;
		totals[connection.peer].lost += connection.retransmits;
		payloads[connection.peer] = std::max(payloads[connection.peer], connection.pmtu);
	}
	for (const auto &[peer, total] : totals)
		if (const Count before = totals_[peer]; total != before)
			active.emplace(total.lost - std::min(total.lost, before.lost), peer);
	totals_ = std::move(totals);

	for (const auto &[resent, peer] : active) {
		add(peer, now);
		if (!watched_.contains(peer))
			continue;
		watched_.at(peer).payload = payloads[peer];
		if (resent != 0)
			troubled.push_back(peer);
	}
	std::erase_if(watched_, [&](const auto &entry) {
		return !entry.second.standing && !kept_.contains(entry.first) &&
		       now - entry.second.used_at > forget_after;
	});
	return troubled;
}

std::optional<TrafficLoss> Peers::judge_plane(unsigned plane, const std::map<Element, Count> &ways,
					      double loss_limit)
{
	std::map<unsigned, Count> planes;
	std::pair<Element, Count> worst;
	std::vector<double> others;

	for (const auto &[way, count] : ways) {
		planes[way.plane].sent += count.sent;
		planes[way.plane].lost += count.lost;
		if (way.plane == plane && count.lost > worst.second.lost)
			worst = {way, count};
	}
	for (const auto &[index, count] : planes)
		if (index != plane && count.sent >= convincing_losses)
			others.push_back(count.loss());
	if (planes[plane].lost < convincing_losses || others.empty())
		return std::nullopt;

	std::ranges::sort(others);
	const double usual = others[others.size() / 2];
	const bool by_spine = worst.first.spine && 4 * worst.second.lost >= 3 * planes[plane].lost;
	const double loss = (by_spine ? worst.second : planes[plane]).loss();

	// The limit is for a trip there and back, and a write goes one way.
	if (loss < loss_limit / 2 || loss < contrast * usual)
		return std::nullopt;
	return TrafficLoss{worst.first, by_spine, loss, loss >= contrast * contrast * usual};
}

std::vector<TrafficLoss> Peers::add_counters(std::span<const netlink::Path> paths,
					     const Terrain &terrain, double loss_limit, Time now)
{
	if (paths.empty() || !watched_.contains(paths.front().peer))
		return {};

	Watched &peer = watched_.at(paths.front().peer);
	std::map<Element, Count> totals;
	std::map<Element, Count> recent;
	std::vector<TrafficLoss> found;

	for (const netlink::Path &path : paths) {
		totals[terrain.way_of(path)].sent += path.packets;
		totals[terrain.way_of(path)].lost += path.losses;
	}
	// Counters start again when the kernel forgets a peer.
	for (const auto &[way, before] : peer.counted)
		if (const Count total = totals[way];
		    total.sent >= before.sent && total.lost >= before.lost)
			recent[way] = {total.sent - before.sent, total.lost - before.lost};
	for (const auto &entry : terrain.planes)
		if (const auto loss = judge_plane(entry.first, recent, loss_limit))
			found.push_back(*loss);

	if (!found.empty() || peer.counted.empty() || now - peer.counted_at > count_window) {
		peer.counted = std::move(totals);
		peer.counted_at = now;
	}
	return found;
}

std::map<Address, unsigned> Peers::watched() const
{
	std::map<Address, unsigned> payloads;

	for (const auto &[address, peer] : watched_)
		payloads[address] = peer.payload;
	return payloads;
}

} // namespace mrc::daemon
