// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/health/survey.hpp"

#include <algorithm>

namespace mrc::daemon {
namespace {

// Faults of length tend to be slight, and those of class total, so large probes come twice.
constexpr std::array laps{Form::plain, Form::large, Form::data,
			  Form::retx,  Form::large, Form::no_trim};

// The spine of a peer's probe varies, and so is no part of the target.
Element target_of(Element way)
{
	if (way.host)
		way.spine.reset();
	return way;
}

} // namespace

// Each target comes on all planes together, so that their round trips can be compared.
void Survey::set_targets(const Terrain &terrain)
{
	std::vector<Element> everywhere;

	if (terrain.topology && terrain.topology->spines() == 0)
		everywhere.emplace_back();
	for (unsigned spine = 0; terrain.topology && spine < terrain.topology->spines(); spine++)
		everywhere.push_back({.spine = spine});
	for (const auto &entry : terrain.peers)
		everywhere.push_back({.host = entry.first});

	targets_.clear();
	for (const Element &target : everywhere)
		for (const auto &entry : terrain.planes)
			targets_.push_back({entry.first, target.spine, {}, target.host});
	for (const Element &drain : terrain.drains)
		if (drain.leaf && !drain.host && terrain.planes.contains(drain.plane))
			targets_.push_back(drain);

	std::erase_if(round_trips_, [&](const auto &entry) {
		const auto &[plane, spine, leaf, host] = entry.first;
		return !terrain.planes.contains(plane) || (host && !terrain.peers.contains(*host));
	});
}

std::vector<Track> Survey::next(std::size_t count, const Terrain &terrain, std::mt19937 &random)
{
	std::vector<Track> tracks;

	for (std::size_t i = 0; i < std::min(count, targets_.size()); i++, place_++) {
		if (place_ >= targets_.size()) {
			place_ = 0;
			lap_++;
		}
		if (const auto way = terrain.pick_way(targets_[place_], random))
			tracks.push_back({*way, laps.at(lap_ % laps.size())});
	}
	return tracks;
}

// A pause of this host loses a batch on every plane. A fault also loses the next of that form.
bool Survey::may_be_a_pause(std::span<const Track> tracks, std::span<const Answer> answers)
{
	const auto is_elsewhere = [&](const Track &track) {
		return track.to.plane != tracks.front().to.plane;
	};

	if (std::ranges::any_of(tracks, is_elsewhere) &&
	    std::ranges::count(answers, Outcome::answered, &Answer::outcome) == 0)
		return blacked_out_.insert(tracks.front().form).second;
	blacked_out_.erase(tracks.front().form);
	return false;
}

bool Survey::is_slow(const Element &target, Time rtt, Time delay_limit) const
{
	for (Element other{0, target.spine, target.leaf, target.host}; other.plane < MRC_PLANES_MAX;
	     other.plane++)
		if (const auto usual = round_trips_.find(other);
		    usual != round_trips_.end() &&
		    rtt > usual->second + std::max(delay_limit, usual->second / 2))
			return true;
	return false;
}

std::vector<Track> Survey::add_answers(std::span<const Track> tracks,
				       std::span<const Answer> answers, Time delay_limit)
{
	std::vector<Track> suspicious;

	unanswered_batches_ = std::ranges::count(answers, Outcome::answered, &Answer::outcome) == 0
				      ? unanswered_batches_ + 1
				      : 0;
	if (may_be_a_pause(tracks, answers))
		return {};
	for (std::size_t i = 0; i < tracks.size(); i++) {
		if (tracks[i].form == Form::plain && answers[i].outcome == Outcome::answered)
			round_trips_[target_of(tracks[i].to)] = answers[i].rtt;
		else if (tracks[i].form == Form::plain)
			round_trips_.erase(target_of(tracks[i].to));
	}

	for (std::size_t i = 0; i < tracks.size(); i++) {
		const Element &to = tracks[i].to;
		const bool is_plain = tracks[i].form == Form::plain;
		const bool lost = answers[i].outcome != Outcome::answered;

		// A trial of large probes also finds the loss that has nothing to do with length.
		if (lost && (!to.host || is_alive(*to.host)))
			suspicious.push_back({to, is_plain ? Form::large : tracks[i].form});
		else if (!lost && is_plain && is_slow(target_of(to), answers[i].rtt, delay_limit))
			suspicious.push_back(tracks[i]);
	}
	return suspicious;
}

bool Survey::has_answered(const Element &element) const
{
	return std::ranges::any_of(
		round_trips_, [&](const auto &entry) { return element.contains(entry.first); });
}

bool Survey::is_unanswered() const
{
	return !targets_.empty() && unanswered_batches_ > 2 * laps.size();
}

bool Survey::is_alive(const Address &peer) const
{
	return std::ranges::any_of(round_trips_,
				   [&](const auto &entry) { return entry.first.host == peer; });
}

} // namespace mrc::daemon
