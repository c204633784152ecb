// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// An exam probes a leaf and a few suspected spines in rapid, identical rounds, until each of them
// has a verdict.

#pragma once

#include "mrcd/health/batches.hpp"
#include "mrcd/health/diagnosis.hpp"

#include <map>
#include <span>

namespace mrc::daemon {

// A spine's index, or nullopt for this host's leaf.
using Subject = std::optional<unsigned>;
using Diagnoses = std::map<Subject, Diagnosis>;

class Exam {
public:
	static constexpr std::size_t max_spines = 8;

	// Detours avoid the subjects and the spines that are `known` to be faulty. `turn` rotates
	// the choice of their leaves and spines from one exam to the next.
	Exam(std::set<Subject> subjects, const Scope &scope, const Diagnoses &known, unsigned turn);

	[[nodiscard]] const std::vector<Loop> &loops() const { return loops_; }
	// The subjects that have no verdict yet.
	[[nodiscard]] const std::set<Subject> &subjects() const { return subjects_; }

	// Takes an outcome for each loop, and returns the verdicts that they bring about.
	std::map<Subject, Verdict> add_round(std::span<const Outcome> outcomes,
					     const Diagnoses &known, double loss_limit);

private:
	void add_detours(const Scope &scope, const Diagnoses &known, unsigned turn);
	[[nodiscard]] std::vector<CrossCheck> cross_checks(unsigned spine) const;

	std::set<Subject> subjects_;
	std::vector<Loop> loops_;
	std::map<Loop, Tally> tallies_;
};

} // namespace mrc::daemon
