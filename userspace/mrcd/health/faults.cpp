// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/health/faults.hpp"

#include <algorithm>
#include <climits>

namespace mrc::daemon {
namespace {

using namespace std::chrono_literals;

// Faults within this time count as one flap, since a contact can bounce.
constexpr Time bounce = 100ms;
// Stands for the far leaves that no drain names.
constexpr unsigned unnamed_leaf = UINT_MAX;

bool differs(const Diagnosis &diagnosis, const Diagnosis &before)
{
	return diagnosis.symptom != before.symptom || diagnosis.blame != before.blame;
}

bool has_path(const Peer &peer, const std::map<unsigned, Scope> &planes,
	      const std::set<Element> &closed)
{
	return std::ranges::any_of(planes, [&](const auto &entry) {
		const Scope &scope = entry.second;
		const auto is_open = [&](unsigned spine) {
			return !closed.contains({entry.first, spine}) &&
			       !scope.drained_links.contains({*peer.leaf, spine});
		};

		return !closed.contains({entry.first, std::nullopt}) &&
		       !scope.cut_off.contains(peer) &&
		       !scope.cut_off.contains({.leaf = peer.leaf}) &&
		       (!peer.leaf || std::ranges::any_of(scope.spines, is_open));
	});
}

// One peer for each group that the drains treat alike, except groups that they cut off entirely.
std::set<Peer> peers_in_service(const std::map<unsigned, Scope> &planes)
{
	std::set<Peer> peers{Peer{}, Peer{.leaf = unnamed_leaf}};

	for (const auto &[plane, scope] : planes) {
		peers.insert(scope.cut_off.begin(), scope.cut_off.end());
		for (const auto &[leaf, spine] : scope.drained_links)
			peers.insert({.leaf = leaf});
	}
	std::erase_if(peers, [&](const Peer &peer) { return !has_path(peer, planes, {}); });
	return peers;
}

} // namespace

unsigned FaultTracker::count_flap(const Element &site, Time now)
{
	History &history = history_[site];

	if (!faults_.contains(site) && now - history.restored_at > settings_.max_time)
		history.flaps = 0;
	if (history.flaps == 0 || now - history.counted_at >= bounce) {
		history.flaps++;
		history.counted_at = now;
	}
	return history.flaps;
}

Time FaultTracker::hold_time(const Fault &fault) const
{
	if (fault.flaps < settings_.flaps || !fault.diagnosis.avoid)
		return {};

	Time time = settings_.time;
	for (unsigned flaps = settings_.flaps; flaps < fault.flaps && time < settings_.max_time;
	     flaps++)
		time *= 2;
	return std::min(time, settings_.max_time);
}

std::vector<Change> FaultTracker::update(const std::map<Element, Diagnosis> &diagnoses, Time now)
{
	std::vector<Change> changes;

	for (const auto &[site, diagnosis] : diagnoses) {
		const auto known = faults_.find(site);

		if (known == faults_.end() || known->second.held_until) {
			const Fault fault{diagnosis, now, count_flap(site, now), {}};
			changes.push_back({Change::Kind::found, site, faults_[site] = fault});
		} else if (differs(diagnosis, std::exchange(known->second.diagnosis, diagnosis))) {
			changes.push_back({Change::Kind::found, site, known->second});
		}
	}

	for (auto &[site, fault] : faults_) {
		if (diagnoses.contains(site))
			continue;
		if (!fault.held_until && hold_time(fault) > Time{}) {
			fault.held_until = now + hold_time(fault);
			changes.push_back({Change::Kind::held, site, fault});
		} else if (fault.held_until.value_or(now) <= now) {
			history_[site].restored_at = now;
			changes.push_back({Change::Kind::restored, site, fault});
		}
	}
	for (const Change &change : changes)
		if (change.kind == Change::Kind::restored)
			faults_.erase(change.site);
	return changes;
}

void FaultTracker::forget(const std::function<bool(const Element &)> &has_left)
{
	const auto is_gone = [&](const auto &entry) { return has_left(entry.first); };

	std::erase_if(faults_, is_gone);
	std::erase_if(history_, is_gone);
}

Time FaultTracker::due() const
{
	Time due = never;

	for (const auto &entry : faults_)
		due = std::min(due, entry.second.held_until.value_or(never));
	return due;
}

std::set<Element> choose_denials(const FaultTracker &tracker, const std::set<Element> &inherited,
				 const std::map<unsigned, Scope> &planes)
{
	std::multimap<double, Element, std::greater<>> worst_first;
	std::set<Element> closed;
	std::set<Element> denied;
	const std::set<Peer> peers = peers_in_service(planes);
	const auto is_reached = [&](const Peer &peer) { return has_path(peer, planes, closed); };

	for (const auto &[site, fault] : tracker.faults()) {
		const Symptom symptom = fault.diagnosis.symptom;

		if (!fault.diagnosis.avoid)
			continue;
		if (!fault.held_until && fault.diagnosis.loss >= 1)
			closed.insert(site);
		// The kernel reacts to carrier sooner by itself; only a hold-down needs a denial.
		if (symptom != Symptom::no_carrier || tracker.hold_time(fault) > Time{})
			worst_first.emplace(fault.held_until ? 0 : fault.diagnosis.loss, site);
	}
	for (const Element &site : inherited)
		worst_first.emplace(0, site);

	for (const auto &[loss, site] : worst_first) {
		const bool was_open = closed.insert(site).second;

		if (std::ranges::all_of(peers, is_reached))
			denied.insert(site);
		else if (was_open)
			closed.erase(site);
	}
	return denied;
}

} // namespace mrc::daemon
