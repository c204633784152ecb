// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A trial finds the link at which probes of one form begin to be lost or delayed.
//
// Each round probes every stage of the way to a target, and the same stages on a sibling plane. A
// stage is at fault if it does worse than both the stage before it, which crosses the same nearer
// links, and its sibling, which carries the same sprayed load. So a queue at this host's port, or
// an incast, hides no fault and makes none.

#pragma once

#include "mrcd/health/diagnosis.hpp"
#include "mrcd/health/terrain.hpp"

#include <span>

namespace mrc::daemon {

// The delay of a fault varies by less than 1 / this.
constexpr int steadiness = 8;

// What became of a track in one round.
struct Reading {
	std::optional<Time> rtt; // unless a probe was lost
	int skew = 0; // of a burst: the losses in its last quarter, less those in its first
};

// For each round, the round trip; or nothing, if a probe was lost.
struct Sample : Tally {
	std::vector<std::optional<Time>> rounds;
	int skew = 0;
};

class Trial {
public:
	struct Plan {
		Form form = Form::plain;
		std::vector<Element> stages{};
		// Only the last stage is judged, and the result is a whole diagnosis.
		bool confirms = false;
		std::optional<unsigned> sibling{};
		std::optional<Loop> detour{}; // to the last stage, if that is a spine
		bool has_other_spines = false;
		unsigned clean_rounds = 0; // without loss, that acquit
		double loss_limit = 0;
		Time delay_limit{};
		Time packet_time{}; // of a full packet on the plane
		Time queue_limit{}; // what a stage may add to its sibling's delay, without a queue
	};

	struct Result {
		Verdict verdict;
		Element stage{};
	};

	explicit Trial(Plan plan);

	[[nodiscard]] const Plan &plan() const { return plan_; }
	[[nodiscard]] const std::vector<Track> &tracks() const { return tracks_; }

	// Whether it is a search for a loss so slight that a verdict is still far off.
	[[nodiscard]] bool drags_on() const;
	// Takes a reading for each track.
	[[nodiscard]] Result add_round(std::span<const Reading> readings);

private:
	// A stage, and those that it is compared with. A missing one has no rounds.
	struct Comparison {
		const Sample &here;
		const Sample &before;
		const Sample &beside;
		const Sample &before_beside;
	};

	[[nodiscard]] const Sample &sample(const Track &track) const;
	[[nodiscard]] Track beside(const Element &stage) const;
	[[nodiscard]] Track around(bool to_suspect) const;
	[[nodiscard]] Track aside(Track::Route route) const;
	[[nodiscard]] Comparison compare(std::size_t stage) const;
	[[nodiscard]] Verdict judge_loss(std::size_t stage) const;
	[[nodiscard]] Verdict judge_bursts(const Sample &bursts) const;
	[[nodiscard]] Verdict judge_delay(std::size_t stage) const;
	[[nodiscard]] std::optional<Blame> blame_for(const Diagnosis &diagnosis) const;

	Plan plan_;
	std::map<Track, Sample> samples_;
	std::vector<Track> tracks_;
	unsigned rounds_ = 0;
};

} // namespace mrc::daemon
