// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/health/agenda.hpp"

#include <algorithm>
#include <utility>

namespace mrc::daemon {
namespace {

using Kind = Verdict::Kind;

constexpr std::size_t max_suspicions = 64;
constexpr unsigned clean_bursts = 16;

} // namespace

void Agenda::prune(const Terrain &terrain)
{
	findings_.prune(terrain);
	if (awaits_bursts_ && awaits_bursts_->evidence.has_gone(terrain))
		awaits_bursts_.reset();
}

void Agenda::suspect(const Element &way, Form form)
{
	const Suspicion suspicion{way, form};

	if (!findings_.is_explained(suspicion) &&
	    (suspicions_.size() < max_suspicions || suspicions_.contains(suspicion)))
		suspicions_[suspicion]++;
}

// Traffic is lost to a fault of length or class too, so those are tried as well as bursts.
void Agenda::add_traffic_loss(const TrafficLoss &loss, const Terrain &terrain, Time now)
{
	findings_.add_complaint(loss, now);
	if (findings_.may_be_overloaded(loss.way))
		return;
	suspect(loss.way, Form::large);
	suspect(loss.way, Form::data);
	if (std::ranges::count(terrain.drains, loss.way.plane, &Element::plane) == 0)
		suspect(loss.way, Form::burst);
}

Time Agenda::due() const
{
	return located_ || awaits_bursts_ || !suspicions_.empty() ? Time{} : findings_.review_due();
}

std::optional<Loop> Agenda::detour_to(const Element &spine, const Terrain &terrain,
				      std::mt19937 &random) const
{
	const Scope &scope = terrain.planes.at(spine.plane).scope;

	if (scope.far_leaves.empty() || !spine.spine)
		return std::nullopt;

	const unsigned leaf = scope.far_leaves[random() % scope.far_leaves.size()];
	std::vector<unsigned> vias = terrain.other_spines({spine.plane, spine.spine, leaf});
	std::erase_if(vias, [&](unsigned via) {
		return findings_.has_trouble({spine.plane, via});
	});
	if (vias.empty() || scope.drained_links.contains({leaf, *spine.spine}))
		return std::nullopt;
	return Loop{Loop::Kind::detour, *spine.spine, vias[random() % vias.size()], leaf};
}

Trial::Plan Agenda::plan_for(const Suspicion &suspicion, bool confirms, const Terrain &terrain,
			     std::mt19937 &random) const
{
	const Element &way = suspicion.way;
	Trial::Plan plan{suspicion.form, terrain.stages(way), confirms};
	std::vector<unsigned> siblings;

	// A plane with trouble of its own is the last resort.
	for (const bool choosy : {true, false}) {
		for (const auto &[plane, facts] : terrain.planes)
			if (plane != way.plane &&
			    terrain.pick_way({plane, way.spine, way.leaf, way.host}, random) &&
			    !(choosy &&
			      findings_.is_explained({{plane, way.spine, way.leaf, way.host}})))
				siblings.push_back(plane);
		if (!siblings.empty()) {
			plan.sibling = siblings[random() % siblings.size()];
			break;
		}
	}

	plan.clean_rounds = is_burst(suspicion.form) ? clean_bursts : answers_to_clear;
	if (!confirms)
		return plan;
	if (plan.stages.size() > 2)
		plan.stages.erase(plan.stages.begin(), plan.stages.end() - 2);

	// Where a peer's answers cross a known fault, Findings::record() decides instead.
	const std::vector<unsigned> others = terrain.other_spines(way);
	plan.has_other_spines =
		!others.empty() && !(way.host && std::ranges::any_of(others, [&](unsigned spine) {
					     return findings_.has_trouble({way.plane, spine});
				     }));
	if (!way.is_far())
		plan.detour = detour_to(way, terrain, random);
	return plan;
}

// Reviews and new suspicions take turns, so that neither can starve the other.
std::optional<Trial::Plan> Agenda::next_trial(const Terrain &terrain, std::mt19937 &random,
					      Time now)
{
	const auto is_idle = [&](const Suspicion &suspicion) {
		return findings_.is_explained(suspicion) ||
		       !terrain.planes.contains(suspicion.way.plane);
	};

	if (awaits_bursts_ && is_idle(awaits_bursts_->evidence))
		awaits_bursts_.reset();
	if (awaits_bursts_)
		return plan_for({awaits_bursts_->evidence.way, Form::control_burst}, true, terrain,
				random);
	if (const auto located = std::exchange(located_, {}); located && !is_idle(*located))
		return plan_for(*located, true, terrain, random);
	std::erase_if(suspicions_, [&](const auto &entry) { return is_idle(entry.first); });

	reviewed_last_ = findings_.review_due() <= now && (!reviewed_last_ || suspicions_.empty());
	if (reviewed_last_) {
		const auto finding = findings_.start_review(terrain, now);

		if (!finding)
			return std::nullopt;

		Trial::Plan plan = plan_for(finding->evidence, true, terrain, random);
		if (!finding->diagnosis.is_mild() && finding->diagnosis.loss < 1)
			plan.clean_rounds = answers_to_restore;
		return plan;
	}
	if (suspicions_.empty())
		return std::nullopt;

	// The forms take turns, since a job's queues keep up a flood of suspicions of some of them.
	const auto next = std::ranges::min_element(suspicions_, {}, [&](const auto &entry) {
		const Form form = entry.first.form;

		return std::tuple{form <= last_form_, form, ~entry.second};
	});
	last_form_ = next->first.form;
	return plan_for(suspicions_.extract(next).key(), false, terrain, random);
}

bool Agenda::is_moot(const Trial::Plan &plan) const
{
	return findings_.is_diagnosed(plan.stages.back());
}

bool Agenda::has_stronger_lead(const Trial::Plan &plan) const
{
	return std::ranges::any_of(suspicions_, [&](const auto &entry) {
		return entry.second >= convincing_complaints && !is_for_delay(entry.first.form) &&
		       entry.first.way != plan.stages.back();
	});
}

void Agenda::confirm(const Suspicion &evidence, const Diagnosis &diagnosis, const Terrain &terrain,
		     Time now)
{
	// An exam names that sooner, and with more detours; unless the probes are only late.
	if (diagnosis.symptom == Symptom::silent && !evidence.way.is_far())
		suspect(evidence.way, Form::patient);
	else
		findings_.record(evidence, diagnosis, terrain, now);
}

void Agenda::add_result(const Trial::Plan &plan, const Trial::Result &result,
			const Terrain &terrain, Time now)
{
	const Suspicion evidence{result.stage, plan.form};
	const Kind kind = result.verdict.kind;
	const Diagnosis &diagnosis = result.verdict.diagnosis;

	findings_.postpone_review(evidence, now);
	if (const auto lone = std::exchange(awaits_bursts_, {}); lone && kind != Kind::faulty)
		confirm(lone->evidence, lone->diagnosis, terrain, now);
	else if (kind == Kind::faulty && plan.confirms && diagnosis.symptom == Symptom::length &&
		 !findings_.rest_on(evidence) && diagnosis.loss < 1)
		awaits_bursts_ = {diagnosis, evidence};
	else if (kind == Kind::faulty && plan.confirms)
		confirm(evidence, diagnosis, terrain, now);
	else if (kind == Kind::faulty)
		located_ = evidence;
	else if (plan.confirms)
		findings_.withdraw(evidence, kind == Kind::healthy);

	if (kind != Kind::faulty && plan.form == Form::burst && !plan.confirms)
		findings_.blame_the_way(evidence.way.plane, terrain, now);
}

} // namespace mrc::daemon
