// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/health/exam.hpp"

#include <algorithm>

namespace mrc::daemon {
namespace {

// With two, one more broken link elsewhere does not make a spine look dead.
constexpr std::size_t max_cross_checks = 2;

Loop control_for(Loop detour)
{
	detour.spine = detour.via;
	return detour;
}

std::optional<Symptom> symptom_in(const Diagnoses &known, Subject subject)
{
	const auto found = known.find(subject);

	return found == known.end() ? std::nullopt : std::optional{found->second.symptom};
}

} // namespace

Exam::Exam(std::set<Subject> subjects, const Scope &scope, const Diagnoses &known, unsigned turn)
	: subjects_{std::move(subjects)}
{
	tallies_[Loop{}] = {};
	for (const auto &spine : subjects_)
		if (spine)
			tallies_[{Loop::Kind::spine, *spine}] = {};
	add_detours(scope, known, turn);
	for (const auto &entry : tallies_)
		loops_.push_back(entry.first);
}

void Exam::add_detours(const Scope &scope, const Diagnoses &known, unsigned turn)
{
	std::vector<unsigned> vias = scope.spines;

	std::erase_if(vias, [&](unsigned via) {
		return subjects_.contains(via) || known.contains(via) ||
		       scope.drained_spines.contains(via);
	});
	if (vias.empty())
		return;

	for (std::size_t i = 0; i < std::min(max_cross_checks, scope.far_leaves.size()); i++) {
		const std::size_t place = turn * max_cross_checks + i;
		const unsigned far_leaf = scope.far_leaves[place % scope.far_leaves.size()];
		const unsigned via = vias[place % vias.size()];

		if (scope.drained_links.contains({far_leaf, via}))
			continue;
		for (const auto &spine : subjects_) {
			if (!spine || scope.drained_links.contains({far_leaf, *spine}))
				continue;

			const Loop detour{Loop::Kind::detour, *spine, via, far_leaf};
			tallies_[detour] = {};
			tallies_[control_for(detour)] = {};
		}
	}
}

std::vector<CrossCheck> Exam::cross_checks(unsigned spine) const
{
	std::vector<CrossCheck> found;

	for (const auto &[loop, tally] : tallies_)
		if (loop.kind == Loop::Kind::detour && loop.spine == spine)
			found.push_back({tally, tallies_.at(control_for(loop))});
	return found;
}

std::map<Subject, Verdict> Exam::add_round(std::span<const Outcome> outcomes,
					   const Diagnoses &known, double loss_limit)
{
	for (std::size_t i = 0; i < loops_.size(); i++) {
		Tally &tally = tallies_[loops_[i]];

		if (outcomes[i] == Outcome::answered || outcomes[i] == Outcome::delayed)
			tally.add_answer(outcomes[i] == Outcome::delayed);
		else
			tally.add_loss();
	}

	const Tally &leaf = tallies_[Loop{}];
	const bool is_last = leaf.sent >= last_round(loss_limit);
	std::map<Subject, Verdict> verdicts;

	for (const Subject &spine : subjects_) {
		const Circumstances circumstances{symptom_in(known, spine), loss_limit, is_last};
		const Verdict verdict =
			spine ? judge_spine(tallies_[{Loop::Kind::spine, *spine}], leaf,
					    cross_checks(*spine), circumstances)
			      : judge_leaf(leaf, circumstances);

		if (verdict.kind != Verdict::Kind::pending)
			verdicts[spine] = verdict;
	}
	// The leaf is probed in every exam, and may be the reason why a spine was suspected.
	if (const Verdict verdict = judge_leaf(leaf, {std::nullopt, loss_limit, false});
	    verdict.kind == Verdict::Kind::faulty && !known.contains(std::nullopt))
		verdicts[std::nullopt] = verdict;

	std::erase_if(subjects_, [&](const Subject &spine) { return verdicts.contains(spine); });
	return verdicts;
}

} // namespace mrc::daemon
