// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/health/findings.hpp"

#include <algorithm>
#include <utility>

namespace mrc::daemon {
namespace {

using namespace std::chrono_literals;

constexpr Time review_after = 1s;
// Loss under load is held to go on for this long after traffic last showed it.
constexpr Time complaint_life = 10s;
// A far fault is forgotten after so many reviews without a verdict, as when its peer has gone.
constexpr unsigned max_open_reviews = 10;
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

bool Suspicion::has_gone(const Terrain &terrain) const
{
	const auto &[plane, spine, leaf, host] = way;

	if (host ? !terrain.peers.contains(*host) || terrain.peers.at(*host).paths.empty()
		 : !terrain.topology)
		return true;
	return (spine && (!terrain.topology || *spine >= terrain.topology->spines())) ||
	       (leaf && (!terrain.topology || !terrain.topology->far_leaves.contains(*leaf)));
}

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
	std::erase_if(findings_,
		      [&](const auto &entry) { return entry.second.evidence.has_gone(terrain); });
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

bool Findings::rest_on(const Suspicion &evidence) const
{
	return std::ranges::any_of(
		findings_, [&](const auto &entry) { return entry.second.evidence == evidence; });
}

bool Findings::is_diagnosed(const Element &way) const
{
	return std::ranges::any_of(diagnosed_,
				   [&](const Element &site) { return site.contains(way); });
}

bool Findings::is_explained(const Suspicion &suspicion) const
{
	const auto explains = [&](const auto &entry) {
		return entry.first.contains(suspicion.way) &&
		       (!entry.second.diagnosis.is_mild() || is_for_delay(suspicion.form));
	};

	if (suspicion.form == Form::burst)
		return may_be_overloaded(suspicion.way);
	return std::ranges::any_of(findings_, explains) || is_diagnosed(suspicion.way);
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

bool Findings::has_complaint(unsigned plane, Time now) const
{
	const auto found = complaints_.find(plane);

	return found != complaints_.end() && now - found->second.at < complaint_life;
}

void Findings::add_complaint(const TrafficLoss &loss, Time now)
{
	const unsigned plane = loss.way.plane;
	const unsigned earlier = has_complaint(plane, now) ? complaints_[plane].count : 0;

	complaints_[plane] = {loss, now, loss.stark ? earlier + 1 : 0};
	dismiss_explained_complaints();
}

void Findings::record(const Suspicion &evidence, Diagnosis diagnosis, const Terrain &terrain,
		      Time now)
{
	const Element site = site_of(evidence.way, diagnosis.blame);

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

void Findings::withdraw(const Suspicion &evidence, bool is_clear)
{
	std::erase_if(findings_, [&](const auto &entry) {
		return entry.second.evidence == evidence &&
		       (is_clear || entry.second.probation != 0);
	});
}

Time Findings::review_due() const
{
	Time due = never;

	for (const auto &entry : findings_)
		due = std::min(due, entry.second.review_at);
	return due;
}

std::optional<Finding> Findings::start_review(const Terrain &terrain, Time now)
{
	const auto oldest = std::ranges::min_element(
		findings_, {}, [](const auto &entry) { return entry.second.review_at; });

	if (oldest == findings_.end())
		return std::nullopt;

	auto &[site, finding] = *oldest;
	finding.review_at = now + review_after;
	if (finding.diagnosis.symptom == Symptom::load && has_complaint(site.plane, now))
		return std::nullopt;
	if (finding.diagnosis.blame == Blame::way) {
		findings_.erase(oldest);
		return std::nullopt;
	}
	if (!terrain.planes.contains(site.plane))
		return std::nullopt;
	if (site.is_far() && ++finding.open_reviews > max_open_reviews) {
		findings_.erase(oldest);
		return std::nullopt;
	}
	return finding;
}

void Findings::postpone_review(const Suspicion &evidence, Time now)
{
	for (auto &entry : findings_)
		if (entry.second.evidence == evidence)
			entry.second.review_at = now + review_after;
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
