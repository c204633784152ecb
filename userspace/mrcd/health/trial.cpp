// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/health/trial.hpp"

#include <algorithm>
#include <cmath>

namespace mrc::daemon {
namespace {

using Kind = Verdict::Kind;
using Route = Track::Route;

constexpr unsigned least_delay_rounds = 8;
constexpr unsigned delay_rounds = 64;
// With no sibling that does better, only this much total loss tells a fault from an overload.
constexpr unsigned silent_rounds = 64;
constexpr unsigned max_burst_rounds = 32;

const Sample none;

// In order, what `sample` took longer than `baseline` in each round that both survived.
class Differences {
public:
	Differences(const Sample &sample, const Sample &baseline)
	{
		for (std::size_t i = 0; i < sample.rounds.size(); i++) {
			const auto &rtt = sample.rounds[i];
			const auto base = baseline.rounds.empty() ? Time{} : baseline.rounds[i];

			if (rtt && base)
				sorted_.push_back(*rtt - *base);
		}
		std::ranges::sort(sorted_);
	}

	[[nodiscard]] std::size_t size() const { return sorted_.size(); }
	[[nodiscard]] Time percentile(std::size_t percent) const
	{
		return sorted_.empty() ? Time{} : sorted_[(sorted_.size() - 1) * percent / 100];
	}
	[[nodiscard]] Time median() const { return percentile(50); }

private:
	std::vector<Time> sorted_;
};

} // namespace

Trial::Trial(Plan plan) : plan_{std::move(plan)}
{
	for (const Element &stage : plan_.stages) {
		samples_[{stage, plan_.form}] = {};
		if (plan_.sibling)
			samples_[beside(stage)] = {};
	}
	samples_[{plan_.stages.back(), Form::plain}] = {};
	if (plan_.detour)
		samples_[around(true)] = samples_[around(false)] = {};
	if (plan_.has_other_spines)
		samples_[aside(Route::by_other_spines)] =
			samples_[aside(Route::to_other_spines)] = {};
	for (const auto &entry : samples_)
		tracks_.push_back(entry.first);
}

const Sample &Trial::sample(const Track &track) const
{
	const auto found = samples_.find(track);

	return found == samples_.end() ? none : found->second;
}

Track Trial::beside(const Element &stage) const
{
	return {{plan_.sibling.value_or(MRC_PLANES_MAX), stage.spine, stage.leaf, stage.host},
		plan_.form};
}

// The detour to the suspected spine; or the same without it, as a control.
Track Trial::around(bool to_suspect) const
{
	Loop loop = plan_.detour.value_or(Loop{});

	if (!to_suspect)
		loop.spine = loop.via;
	return {plan_.stages.back(), plan_.form, Route::direct, loop};
}

Track Trial::aside(Route route) const
{
	const Element &last = plan_.stages.back();

	return {{last.plane, last.spine, last.leaf}, plan_.form, route};
}

Trial::Comparison Trial::compare(std::size_t stage) const
{
	const Element &here = plan_.stages[stage];

	if (stage == 0)
		return {sample({here, plan_.form}), none, sample(beside(here)), none};

	const Element &before = plan_.stages[stage - 1];
	return {sample({here, plan_.form}), sample({before, plan_.form}), sample(beside(here)),
		sample(beside(before))};
}

Verdict Trial::judge_loss(std::size_t stage) const
{
	const auto [here, before, sibling, before_sibling] = compare(stage);
	const double loss = here.loss();
	const bool silent = here.lost == rounds_;
	const bool by_form = contrast * sample({plan_.stages.back(), Form::plain}).lost < here.lost;
	const bool alone = plan_.sibling && is_worse(here.lost, sibling.lost);
	// Without a sibling, a peer that has gone would look like a link that has.
	const bool convincing = alone || (!plan_.sibling && !plan_.stages[stage].host) ||
				(silent && by_form && rounds_ >= silent_rounds);

	if (convincing && is_worse(here.lost, before.lost) && loss >= plan_.loss_limit) {
		const Differences added{here, before};
		const Time usual = plan_.sibling ? Differences{sibling, before_sibling}.median()
						 : added.percentile(0);

		if (is_burst(plan_.form))
			return judge_bursts(here);
		// A cut that began or ended during the trial has no rate of loss.
		if (!silent && here.gaps == 1)
			return {Kind::unknown};
		// A queue that the sibling lacks is congestion, from traffic that is not sprayed.
		if (added.median() > usual + usual / 2 + plan_.queue_limit)
			return {Kind::unknown};

		Symptom symptom = silent ? Symptom::silent : Symptom::lossy;
		if (by_form)
			symptom = plan_.form == Form::large ? Symptom::length
							    : Symptom::traffic_class;
		return {Kind::faulty, {.symptom = symptom, .loss = loss, .avoid = alone}};
	}

	if (here.lost == 0 && rounds_ >= plan_.clean_rounds)
		return {Kind::healthy};
	if (sibling.lost >= convincing_losses && here.lost < 2 * sibling.lost &&
	    !(silent && by_form))
		return {Kind::unknown};
	if (rounds_ < (is_burst(plan_.form) ? max_burst_rounds : last_round(plan_.loss_limit)))
		return {};
	return {loss < plan_.loss_limit / 2 ? Kind::healthy : Kind::unknown};
}

// A fault of length loses the head of a burst as often as its tail. The skew then has a variance
// of at most 2 * (burst_length / 4) * rounds / 4, and is held against three standard deviations.
Verdict Trial::judge_bursts(const Sample &bursts) const
{
	if (bursts.skew < 3 * std::sqrt(burst_length * rounds_ / 8.0))
		return {Kind::unknown};
	return {Kind::faulty, {.symptom = Symptom::load, .avoid = false}};
}

// A queue delays by varying amounts. A fault adds the same to every probe, give or take the one
// packet that a probe may have to wait for.
Verdict Trial::judge_delay(std::size_t stage) const
{
	if (rounds_ != least_delay_rounds && rounds_ != delay_rounds)
		return {};

	const auto [here, before, sibling, before_sibling] = compare(stage);
	const Differences added{here, before};
	const Differences usual{sibling, before_sibling};
	const Time excess = added.percentile(10) - usual.median();
	const Time limit = std::max(plan_.delay_limit, Differences{sibling, none}.median() / 2);

	if (2 * std::min(added.size(), usual.size()) < rounds_)
		return {Kind::unknown};
	if (excess < limit / 2)
		return {Kind::healthy};
	if (rounds_ < delay_rounds)
		return {};
	if (excess < limit || added.percentile(90) - added.percentile(10) >
				      std::max(excess / steadiness, plan_.packet_time * 5 / 4))
		return {Kind::unknown};
	return {Kind::faulty,
		{.symptom = Symptom::delay, .loss = 0, .delay = excess, .avoid = false}};
}

// Returns nothing if the fault may lie on the way back, which a peer chooses.
std::optional<Blame> Trial::blame_for(const Diagnosis &diagnosis) const
{
	const Element &stage = plan_.stages.back();
	const auto suffers = [&](const Track &track, const Track &baseline) {
		if (diagnosis.symptom == Symptom::delay)
			return Differences{sample(track), sample(baseline)}.percentile(90) >
			       diagnosis.delay / 2;
		return contrast * sample(track).lost >= sample({stage, plan_.form}).lost;
	};
	const bool others_suffer =
		plan_.has_other_spines && suffers(aside(Route::by_other_spines),
						  beside({stage.plane, stage.spine, stage.leaf}));

	// What a peer loses on every plane may be down to its own MTU or DSCPs.
	if (stage.host && (plan_.stages.size() == 1 || (!diagnosis.is_mild() && !diagnosis.avoid)))
		return Blame::path;
	if (stage.host)
		return others_suffer ? std::nullopt : std::optional{Blame::link};
	if (others_suffer &&
	    suffers(aside(Route::to_other_spines), beside({stage.plane, stage.spine})))
		return Blame::either;
	if (plan_.has_other_spines)
		return others_suffer ? Blame::far_switch : Blame::link;
	if (!plan_.detour || contrast * sample(around(false)).lost >= rounds_ ||
	    suffers(around(false), around(true)))
		return Blame::either;
	return suffers(around(true), around(false)) ? Blame::far_switch : Blame::link;
}

bool Trial::drags_on() const
{
	return !plan_.confirms && rounds_ > plan_.clean_rounds &&
	       sample({plan_.stages.back(), plan_.form}).lost < 2 * plan_.loss_limit * rounds_;
}

Trial::Result Trial::add_round(std::span<const Reading> readings)
{
	Verdict overall{Kind::healthy};

	rounds_++;
	for (std::size_t i = 0; i < tracks_.size(); i++) {
		Sample &sample = samples_[tracks_[i]];

		if (readings[i].rtt)
			sample.add_answer(false);
		else
			sample.add_loss();
		sample.rounds.push_back(readings[i].rtt);
		sample.skew += readings[i].skew;
	}

	for (std::size_t stage = plan_.confirms ? plan_.stages.size() - 1 : 0;
	     stage < plan_.stages.size(); stage++) {
		Verdict verdict = is_for_delay(plan_.form) ? judge_delay(stage) : judge_loss(stage);

		if (verdict.kind == Kind::faulty && plan_.confirms) {
			const auto blame = blame_for(verdict.diagnosis);

			verdict.kind = blame ? Kind::faulty : Kind::unknown;
			verdict.diagnosis.blame = blame.value_or(Blame::either);
		}
		if (verdict.kind == Kind::faulty)
			return {verdict, plan_.stages[stage]};
		// The last stage crosses all the others, so its verdict ends a search for loss.
		if (!is_for_delay(plan_.form) || overall.kind != Kind::pending)
			overall = verdict;
	}
	return {overall, plan_.stages.back()};
}

} // namespace mrc::daemon
