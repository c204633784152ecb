// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Decides from counts of lost probes whether a link or a switch is faulty.
//
// Every probe crosses the host's link, and a detour crosses several more. So a path is compared
// with a baseline: a shorter path, probed in the same rounds, that lacks only the suspected links.

#pragma once

#include "mrcd/config/config.hpp"

namespace mrc::daemon {

// A path is worse if lost >= convincing_losses + 4 * baseline.lost. With equal loss rates, that
// happens about once in 10,000 exams.
constexpr unsigned convincing_losses = 14;
constexpr unsigned contrast = 4;

[[nodiscard]] constexpr bool is_worse(unsigned lost, unsigned baseline)
{
	return lost >= convincing_losses + contrast * baseline;
}

// Consecutive answers that prove a path healthy: a suspected path, and one that was lossy.
constexpr unsigned answers_to_clear = 100;
constexpr unsigned answers_to_restore = 300;

// After this many rounds, a path at the loss limit has lost convincing_losses probes.
[[nodiscard]] constexpr double last_round(double loss_limit)
{
	return convincing_losses / std::min(loss_limit, 0.05);
}

// The outcomes of the probes along one path, counted in the order of sending.
struct Tally {
	unsigned sent = 0;
	unsigned lost = 0;
	unsigned delayed = 0; // answered, but after queueing
	unsigned gaps = 0;    // runs of losses
	unsigned lost_in_a_row = 0;
	unsigned answered_in_a_row = 0;

	void add_answer(bool was_delayed);
	void add_loss();
	[[nodiscard]] double loss() const { return sent ? static_cast<double>(lost) / sent : 0; }
};

// Reaches a spine from another leaf, to tell a faulty spine from our faulty link to it.
struct CrossCheck {
	Tally detour;
	Tally control; // the same way to the far leaf and back, without the spine
};

enum class Symptom { no_carrier, silent, lossy, length, traffic_class, delay, load };

enum class Blame {
	link,
	far_switch, // at the link's far end
	either,
	way,  // one of two links that all the lossy paths have in common
	path, // something between a port and a peer, where the switches are not known
};

struct Diagnosis {
	Symptom symptom = Symptom::silent;
	Blame blame = Blame::either;
	double loss = 1;
	Time delay{};
	unsigned size = 0; // of a large probe
	unsigned dscp = 0; // of the class that is lost
	bool avoid = true; // whether to deny the paths through the fault

	[[nodiscard]] bool is_total() const
	{
		return symptom == Symptom::no_carrier || symptom == Symptom::silent;
	}

	// These leave the link working well enough to show another fault.
	[[nodiscard]] bool is_mild() const
	{
		return symptom == Symptom::delay || symptom == Symptom::load;
	}

	// A detour that has failed this time does not undo what an earlier one has shown.
	void keep_blame_of(const Diagnosis &earlier)
	{
		if (blame == Blame::either && symptom == earlier.symptom)
			blame = earlier.blame;
	}
};

// The other inputs of a verdict.
struct Circumstances {
	std::optional<Symptom> known; // of the path that is judged
	double loss_limit = 0;
	bool last_round = false;
};

struct Verdict {
	enum class Kind {
		pending, // more rounds are needed
		healthy,
		faulty,
		unknown, // congestion or a nearer fault hides the answer
	};

	Kind kind = Kind::pending;
	Diagnosis diagnosis{};
};

[[nodiscard]] Verdict judge_leaf(const Tally &leaf, const Circumstances &circumstances);
[[nodiscard]] Verdict judge_spine(const Tally &spine, const Tally &leaf,
				  const std::vector<CrossCheck> &cross_checks,
				  const Circumstances &circumstances);

// The loss rate that a path may have: max(configured, 4 * median of the other planes). Loss that
// most planes share is not one element's fault, and avoiding it would only cost bandwidth.
[[nodiscard]] double tolerated_loss(double configured, std::vector<double> other_planes);

} // namespace mrc::daemon
