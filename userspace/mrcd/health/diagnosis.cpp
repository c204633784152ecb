// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/health/diagnosis.hpp"

#include <algorithm>

namespace mrc::daemon {
namespace {

bool is_worse(const Tally &path, const Tally &baseline)
{
	return daemon::is_worse(path.lost, baseline.lost);
}

// A queue drops only when full, so under congestion most answered probes are delayed.
bool is_congested(const Tally &path)
{
	return 2 * path.delayed > path.sent - path.lost;
}

std::optional<Symptom> symptom_of(const Tally &path, const Tally &baseline, double loss_limit)
{
	if (!is_worse(path, baseline))
		return std::nullopt;
	if (path.lost_in_a_row >= convincing_losses)
		return Symptom::silent;
	// A brief outage, or a pause of this host, loses many probes but leaves only one gap.
	if (2 * path.gaps >= convincing_losses && path.loss() >= loss_limit && !is_congested(path))
		return Symptom::lossy;
	return std::nullopt;
}

unsigned answers_needed(std::optional<Symptom> known)
{
	if (!known)
		return answers_to_clear;
	return known == Symptom::lossy ? answers_to_restore : convincing_losses;
}

Verdict judge_without_symptom(const Tally &path, const Circumstances &circumstances)
{
	if (path.answered_in_a_row >= answers_needed(circumstances.known))
		return {Verdict::Kind::healthy};
	if (!circumstances.last_round)
		return {};

	// Hysteresis: with half the limit, a loss rate near the threshold does not flap.
	const bool repaired = circumstances.known == Symptom::lossy
				      ? path.loss() < circumstances.loss_limit / 2
				      : path.answered_in_a_row > 0;
	return {repaired ? Verdict::Kind::healthy : Verdict::Kind::unknown};
}

// Returns nothing while a cross-check needs more probes.
std::optional<Blame> blame_for(const Tally &spine, const std::vector<CrossCheck> &cross_checks)
{
	bool against_switch = false;
	bool undecided = false;

	for (const auto &[detour, control] : cross_checks) {
		if (is_worse(spine, detour))
			return Blame::link;
		if (is_worse(detour, control))
			against_switch = true;
		else if (control.lost < convincing_losses)
			undecided = true;
	}
	if (undecided)
		return std::nullopt;
	return against_switch ? Blame::far_switch : Blame::either;
}

Verdict faulty(Symptom symptom, Blame blame, const Tally &path)
{
	return {Verdict::Kind::faulty,
		{symptom, blame, symptom == Symptom::lossy ? path.loss() : 1}};
}

} // namespace

void Tally::add_answer(bool was_delayed)
{
	sent++;
	delayed += was_delayed;
	answered_in_a_row++;
	lost_in_a_row = 0;
}

void Tally::add_loss()
{
	sent++;
	lost++;
	gaps += lost_in_a_row == 0;
	lost_in_a_row++;
	answered_in_a_row = 0;
}

Verdict judge_leaf(const Tally &leaf, const Circumstances &circumstances)
{
	// There is only one path to the leaf, so no detour can tell the link from the switch.
	if (const auto symptom = symptom_of(leaf, {}, circumstances.loss_limit))
		return faulty(*symptom, Blame::either, leaf);
	return judge_without_symptom(leaf, circumstances);
}

Verdict judge_spine(const Tally &spine, const Tally &leaf,
		    const std::vector<CrossCheck> &cross_checks, const Circumstances &circumstances)
{
	if (const auto symptom = symptom_of(spine, leaf, circumstances.loss_limit)) {
		const auto blame = blame_for(spine, cross_checks);

		if (!blame && !circumstances.last_round)
			return {};
		return faulty(*symptom, blame.value_or(Blame::either), spine);
	}
	if (leaf.lost >= convincing_losses)
		return {Verdict::Kind::unknown};
	return judge_without_symptom(spine, circumstances);
}

double tolerated_loss(double configured, std::vector<double> other_planes)
{
	if (other_planes.size() < 2)
		return configured;
	std::ranges::sort(other_planes);
	return std::max(configured, contrast * other_planes[(other_planes.size() - 1) / 2]);
}

} // namespace mrc::daemon
