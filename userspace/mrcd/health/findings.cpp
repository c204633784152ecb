// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/health/findings.hpp"

#include <algorithm>
#include <utility>

namespace mrc::daemon {
namespace {

using namespace std::chrono_literals;
using Kind = Verdict::Kind;

constexpr std::size_t max_suspicions = 64;
constexpr Time review_after = 1s;
// Loss under load is held to go on for this long after traffic last showed it.
constexpr Time complaint_life = 10s;
constexpr unsigned convincing_complaints = 3;
// A far fault is forgotten after so many reviews without a verdict, as when its peer has gone.
constexpr unsigned max_open_reviews = 10;
constexpr unsigned clean_bursts = 16;
// A peer answers over any spine, so a few faulty ones among so many make no difference.
constexpr unsigned spines_for_each_fault = 16;

// A job can hold a queue steady for a second or so. And a peer may answer by a faulty spine, until
// either host has noticed. Only time tells those from a fault.
unsigned probation_for(const Element &site, const Diagnosis &diagnosis)
{
	if (diagnosis.symptom == Symptom::delay)
		return 3;
	return site.host && site.leaf && diagnosis.symptom != Symptom::load ? 1 : 0;
}

Element site_of(Element stage, Blame blame)
{
	if (stage.host || (stage.leaf && blame == Blame::far_switch))
		stage.spine.reset();
	return stage;
}

} // namespace

void Findings::set_diagnosed(std::set<Element> sites)
{
	diagnosed_ = std::move(sites);
	std::erase_if(findings_,
		      [&](const auto &entry) { return diagnosed_.contains(entry.first); });
	dismiss_explained_complaints();
}

// Otherwise they would accuse the way once the fault that caused them has been mended.
void Findings::dismiss_explained_complaints()
{
	for (auto &[plane, complaint] : complaints_)
		if (may_be_overloaded(complaint.loss.way))
			complaint.count = 0;
}

// A plane that has lost carrier keeps its findings, as a new cable may not have cured them.
void Findings::prune(const Terrain &terrain)
{
	const auto has_gone = [&](const Finding &finding) {
		const auto &[plane, spine, leaf, host] = finding.evidence.way;

		if (host ? !terrain.peers.contains(*host) || terrain.peers.at(*host).paths.empty()
			 : !terrain.topology)
			return true;
		return (spine && (!terrain.topology || *spine >= terrain.topology->spines())) ||
		       (leaf &&
			(!terrain.topology || !terrain.topology->far_leaves.contains(*leaf)));
	};

	std::erase_if(findings_, [&](const auto &entry) { return has_gone(entry.second); });
	if (awaits_bursts_ && has_gone(*awaits_bursts_))
		awaits_bursts_.reset();
}

bool Findings::is_any_faulty(const auto &matches) const
{
	return std::ranges::any_of(diagnosed_, matches) ||
	       std::ranges::any_of(findings_, matches, &std::pair<const Element, Finding>::first);
}

bool Findings::has_trouble(const Element &within) const
{
	return is_any_faulty([&](const Element &site) { return within.contains(site); });
}

// A faulty link leaves its traffic to the rest of the plane, unless it leads to some other host.
bool Findings::may_be_overloaded(const Element &way) const
{
	return is_any_faulty([&](const Element &site) {
		return site.plane == way.plane && (!site.host || site.host == way.host);
	});
}

bool Findings::is_explained(const Suspicion &suspicion) const
{
	const auto explains = [&](const auto &entry) {
		return entry.first.contains(suspicion.way) &&
		       (!entry.second.diagnosis.is_mild() || is_for_delay(suspicion.form));
	};

	if (suspicion.form == Form::burst)
		return may_be_overloaded(suspicion.way);
	return std::ranges::any_of(findings_, explains) ||
	       std::ranges::any_of(diagnosed_, [&](const Element &site) {
		       return site.contains(suspicion.way);
	       });
}

// The faulty spines lose their share of the answers, and twice that is allowed for chance.
bool Findings::may_return_by_fault(const Element &way, double loss, const Terrain &terrain) const
{
	const unsigned spines = terrain.topology ? terrain.topology->spines() : 0;
	unsigned faulty = 0;

	for (unsigned spine = 0; way.host && way.leaf && spine < spines; spine++)
		faulty += diagnosed_.contains({way.plane, spine}) ||
			  findings_.contains({way.plane, spine}) ||
			  findings_.contains({way.plane, spine, way.leaf});
	return faulty != 0 && faulty * spines_for_each_fault >= spines &&
	       loss < std::min(1.0, 2.0 * faulty / spines);
}

void Findings::suspect(const Element &way, Form form)
{
	const Suspicion suspicion{way, form};

	if (!is_explained(suspicion) &&
	    (suspicions_.size() < max_suspicions || suspicions_.contains(suspicion)))
		suspicions_[suspicion]++;
}

bool Findings::has_complaint(unsigned plane, Time now) const
{
	const auto found = complaints_.find(plane);

	return found != complaints_.end() && now - found->second.at < complaint_life;
}

// Traffic is lost to a fault of length or class too, so those are tried as well as bursts.
void Findings::add_traffic_loss(const TrafficLoss &loss, const Terrain &terrain, Time now)
{
	const unsigned plane = loss.way.plane;
	const unsigned earlier = has_complaint(plane, now) ? complaints_[plane].count : 0;

	complaints_[plane] = {loss, now, loss.stark ? earlier + 1 : 0};
	dismiss_explained_complaints();
	if (may_be_overloaded(loss.way))
		return;
	suspect(loss.way, Form::large);
	suspect(loss.way, Form::data);
	if (std::ranges::count(terrain.drains, plane, &Element::plane) == 0)
		suspect(loss.way, Form::burst);
}

Time Findings::due() const
{
	Time due = located_ || awaits_bursts_ || !suspicions_.empty() ? Time{} : never;

	for (const auto &entry : findings_)
		due = std::min(due, entry.second.review_at);
	return due;
}

std::optional<Loop> Findings::detour_to(const Element &spine, const Terrain &terrain,
					std::mt19937 &random) const
{
	const Scope &scope = terrain.planes.at(spine.plane).scope;

	if (scope.far_leaves.empty() || !spine.spine)
		return std::nullopt;

	const unsigned leaf = scope.far_leaves[random() % scope.far_leaves.size()];
	std::vector<unsigned> vias = terrain.other_spines({spine.plane, spine.spine, leaf});
	std::erase_if(vias, [&](unsigned via) { return has_trouble({spine.plane, via}); });
	if (vias.empty() || scope.drained_links.contains({leaf, *spine.spine}))
		return std::nullopt;
	return Loop{Loop::Kind::detour, *spine.spine, vias[random() % vias.size()], leaf};
}

Trial::Plan Findings::plan_for(const Suspicion &suspicion, bool confirms, const Terrain &terrain,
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
			    !(choosy && is_explained({{plane, way.spine, way.leaf, way.host}})))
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

	// Where a peer's answers cross a known fault, may_return_by_fault() decides instead.
	const std::vector<unsigned> others = terrain.other_spines(way);
	plan.has_other_spines =
		!others.empty() && !(way.host && std::ranges::any_of(others, [&](unsigned spine) {
					     return has_trouble({way.plane, spine});
				     }));
	if (!way.is_far())
		plan.detour = detour_to(way, terrain, random);
	return plan;
}

// Reviews and new suspicions take turns, so that neither can starve the other.
std::optional<Trial::Plan> Findings::next_trial(const Terrain &terrain, std::mt19937 &random,
						Time now)
{
	const auto is_idle = [&](const Suspicion &suspicion) {
		return is_explained(suspicion) || !terrain.planes.contains(suspicion.way.plane);
	};

	if (awaits_bursts_ && is_idle(awaits_bursts_->evidence))
		awaits_bursts_.reset();
	if (awaits_bursts_)
		return plan_for({awaits_bursts_->evidence.way, Form::control_burst}, true, terrain,
				random);
	if (const auto located = std::exchange(located_, {}); located && !is_idle(*located))
		return plan_for(*located, true, terrain, random);
	std::erase_if(suspicions_, [&](const auto &entry) { return is_idle(entry.first); });

	const auto oldest = std::ranges::min_element(
		findings_, {}, [](const auto &entry) { return entry.second.review_at; });
	reviewed_last_ = oldest != findings_.end() && oldest->second.review_at <= now &&
			 (!reviewed_last_ || suspicions_.empty());
	if (reviewed_last_) {
		Finding &finding = oldest->second;
		const unsigned plane = oldest->first.plane;

		finding.review_at = now + review_after;
		if (finding.diagnosis.symptom == Symptom::load && has_complaint(plane, now))
			return std::nullopt;
		if (finding.diagnosis.blame == Blame::way) {
			findings_.erase(oldest);
			return std::nullopt;
		}
		if (!terrain.planes.contains(plane))
			return std::nullopt;
		if (oldest->first.is_far() && ++finding.open_reviews > max_open_reviews) {
			findings_.erase(oldest);
			return std::nullopt;
		}

		Trial::Plan plan = plan_for(finding.evidence, true, terrain, random);
		if (!finding.diagnosis.is_mild() && finding.diagnosis.loss < 1)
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

bool Findings::is_moot(const Trial::Plan &plan) const
{
	return std::ranges::any_of(
		diagnosed_, [&](const Element &site) { return site.contains(plan.stages.back()); });
}

bool Findings::has_stronger_lead(const Trial::Plan &plan) const
{
	return std::ranges::any_of(suspicions_, [&](const auto &entry) {
		return entry.second >= convincing_complaints && !is_for_delay(entry.first.form) &&
		       entry.first.way != plan.stages.back();
	});
}

void Findings::record(const Suspicion &evidence, Diagnosis diagnosis, const Terrain &terrain,
		      Time now)
{
	const Element site = site_of(evidence.way, diagnosis.blame);

	// An exam names that sooner, and with more detours; unless the probes are only late.
	if (diagnosis.symptom == Symptom::silent && !site.is_far()) {
		suspect(evidence.way, Form::patient);
		return;
	}
	if (may_return_by_fault(evidence.way, diagnosis.loss, terrain))
		return;

	// The kernel leaves a far link by itself, and only the peers behind it are affected.
	diagnosis.avoid &= !site.is_far();
	diagnosis.size = terrain.full_size(evidence.way);
	diagnosis.dscp = terrain.dscp_of(evidence.form).value_or(0);
	if (diagnosis.symptom == Symptom::load)
		diagnosis.loss = complaints_[site.plane].loss.loss;

	unsigned probation = probation_for(site, diagnosis);
	if (const auto known = findings_.find(site); known != findings_.end()) {
		const Finding &before = known->second;

		diagnosis.keep_blame_of(before.diagnosis);
		if (before.probation == 0)
			probation = 0;
		else if (std::chrono::abs(diagnosis.delay - before.diagnosis.delay) <=
			 diagnosis.delay / steadiness)
			probation = std::min(probation, before.probation - 1);
	}

	std::erase_if(findings_, [&](const auto &entry) {
		return entry.second.evidence == evidence ||
		       (entry.first.plane == site.plane &&
			entry.second.diagnosis.blame == Blame::way) ||
		       (site.contains(entry.first) &&
			entry.second.diagnosis.symptom == diagnosis.symptom);
	});
	findings_[site] = {diagnosis, evidence, now + review_after, probation};
	dismiss_explained_complaints();
}

// Traffic is lost again and again where no probe is. Only the counters can then tell where.
void Findings::blame_the_way(unsigned plane, const Terrain &terrain, Time now)
{
	if (!has_complaint(plane, now) || complaints_[plane].count < convincing_complaints ||
	    may_be_overloaded(complaints_[plane].loss.way))
		return;

	const TrafficLoss &loss = complaints_[plane].loss;
	Element site = loss.way;
	if (!loss.by_spine)
		site.spine.reset();
	findings_[site] = {{.symptom = Symptom::load,
			    .blame = terrain.is_mapped(site) ? Blame::way : Blame::path,
			    .loss = loss.loss,
			    .avoid = false},
			   {loss.way, Form::burst},
			   now + review_after};
}

void Findings::add_result(const Trial::Plan &plan, const Trial::Result &result,
			  const Terrain &terrain, Time now)
{
	const Suspicion evidence{result.stage, plan.form};
	const Kind kind = result.verdict.kind;

	for (auto &entry : findings_)
		if (entry.second.evidence == evidence)
			entry.second.review_at = now + review_after;

	const Diagnosis &diagnosis = result.verdict.diagnosis;
	const bool is_new = std::ranges::none_of(
		findings_, [&](const auto &entry) { return entry.second.evidence == evidence; });

	if (const auto lone = std::exchange(awaits_bursts_, {}); lone && kind != Kind::faulty)
		record(lone->evidence, lone->diagnosis, terrain, now);
	else if (kind == Kind::faulty && plan.confirms && diagnosis.symptom == Symptom::length &&
		 is_new && diagnosis.loss < 1)
		awaits_bursts_ = {diagnosis, evidence};
	else if (kind == Kind::faulty && plan.confirms)
		record(evidence, diagnosis, terrain, now);
	else if (kind == Kind::faulty)
		located_ = evidence;
	else if (plan.confirms)
		std::erase_if(findings_, [&](const auto &entry) {
			return entry.second.evidence == evidence &&
			       (kind == Kind::healthy || entry.second.probation != 0);
		});

	if (kind != Kind::faulty && plan.form == Form::burst && !plan.confirms)
		blame_the_way(evidence.way.plane, terrain, now);
}

std::map<Element, Diagnosis> Findings::diagnoses() const
{
	std::map<Element, Diagnosis> diagnoses;

	for (const auto &[site, finding] : findings_)
		if (finding.probation == 0)
			diagnoses[site] = finding.diagnosis;
	return diagnoses;
}

} // namespace mrc::daemon
