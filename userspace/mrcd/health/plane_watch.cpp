// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/health/plane_watch.hpp"

#include <algorithm>

namespace mrc::daemon {
namespace {

using namespace std::chrono_literals;

// Diagnoses are examined afresh this long after the last exam.
constexpr Time review_after = 1s;
// On a path that is known to be lossy, it takes this many consecutive losses to start an exam.
constexpr unsigned surprising_losses = 4;

constexpr Subject leaf = std::nullopt;

} // namespace

bool PlaneWatch::is_leaf(Symptom symptom) const
{
	const auto found = diagnoses_.find(leaf);

	return found != diagnoses_.end() && found->second.symptom == symptom;
}

bool PlaneWatch::is_cut_off() const
{
	return is_leaf(Symptom::no_carrier) || is_leaf(Symptom::silent);
}

bool PlaneWatch::is_in_scope(Subject subject) const
{
	return scope_ && (!subject || std::ranges::binary_search(scope_->spines, *subject));
}

void PlaneWatch::set_scope(std::optional<Scope> scope)
{
	if (scope == scope_)
		return;

	const auto is_gone = [this](Subject subject) { return !is_in_scope(subject); };

	cancel_exam();
	scope_ = std::move(scope);
	std::erase_if(diagnoses_, [&](const auto &entry) { return is_gone(entry.first); });
	std::erase_if(inherited_, is_gone);
	std::erase_if(suspects_, is_gone);
}

void PlaneWatch::set_carrier(bool carrier)
{
	if (carrier == has_carrier())
		return;
	cancel_exam();
	if (carrier)
		diagnoses_.erase(leaf);
	else
		diagnoses_[leaf] = {Symptom::no_carrier, Blame::link};
}

void PlaneWatch::inherit(Subject subject)
{
	if (!is_in_scope(subject))
		return;
	inherited_.insert(subject);
	suspect(subject);
}

std::size_t PlaneWatch::sweep_size() const
{
	if (!scope_)
		return 0;
	// A probe to a spine tests the leaf too, if it can come back at all.
	return is_cut_off() || scope_->spines.empty() ? 1 : scope_->spines.size();
}

Loop PlaneWatch::sweep_loop(std::size_t index) const
{
	if (!scope_ || is_cut_off() || scope_->spines.empty())
		return {};

	const unsigned spine = scope_->spines[index];
	const auto found = diagnoses_.find(spine);
	const bool all_faulty =
		found != diagnoses_.end() && diagnoses_.size() >= scope_->spines.size();

	// If every spine is faulty, periodic exams cover them, and the sweep probes the leaf.
	return all_faulty && index == 0 ? Loop{} : Loop{Loop::Kind::spine, spine};
}

void PlaneWatch::add_sweep_outcome(const Loop &loop, Outcome outcome)
{
	const Subject subject = loop.kind == Loop::Kind::leaf ? leaf : Subject{loop.spine};

	if (!is_in_scope(subject))
		return;
	set_carrier(outcome != Outcome::no_carrier);
	if (!has_carrier() || (subject && is_cut_off()))
		return;

	const bool lost = outcome == Outcome::lost;
	const auto found = diagnoses_.find(subject);
	unsigned &in_a_row = lost_in_a_row_[subject];

	in_a_row = lost ? in_a_row + 1 : 0;
	if (found != diagnoses_.end() && found->second.symptom == Symptom::silent) {
		if (!lost)
			suspect(subject);
	} else if (found != diagnoses_.end() || is_leaf(Symptom::lossy)) {
		if (in_a_row >= surprising_losses)
			suspect(subject);
	} else if (lost) {
		suspect(subject);
	}
}

void PlaneWatch::suspect(Subject subject)
{
	if ((exam_ && exam_->subjects().contains(subject)) ||
	    std::ranges::find(suspects_, subject) != suspects_.end())
		return;

	// Restarting the exam with the new suspect is quicker than running a second one after it.
	const bool has_room = exam_ && exam_->subjects().size() < Exam::max_spines;
	if (has_room && suspects_.empty())
		cancel_exam();
	suspects_.push_back(subject);
}

void PlaneWatch::cancel_exam()
{
	if (exam_)
		suspects_.insert(suspects_.begin(), exam_->subjects().begin(),
				 exam_->subjects().end());
	exam_.reset();
}

Time PlaneWatch::exam_due() const
{
	if (!scope_ || !has_carrier())
		return never;
	if (exam_)
		return Time{};
	// Nothing behind a silent leaf can be examined, and the sweep will notice its return.
	if (is_cut_off())
		return std::ranges::find(suspects_, leaf) != suspects_.end() ? Time{} : never;
	if (!suspects_.empty())
		return Time{};
	return diagnoses_.empty() ? never : review_at_;
}

const std::vector<Loop> &PlaneWatch::start_round(Time now)
{
	if (exam_)
		return exam_->loops();

	if (suspects_.empty() && now >= review_at_)
		for (const auto &entry : diagnoses_)
			suspects_.push_back(entry.first);

	std::set<Subject> subjects;
	if (diagnoses_.contains(leaf))
		subjects.insert(leaf);
	for (const Subject &subject : suspects_)
		if (subjects.size() < Exam::max_spines && !is_cut_off())
			subjects.insert(subject);
	std::erase_if(suspects_, [&](Subject subject) { return subjects.contains(subject); });
	return exam_.emplace(subjects, scope_.value_or(Scope{}), diagnoses_, ++exam_id_).loops();
}

void PlaneWatch::record(Subject subject, Verdict verdict)
{
	inherited_.erase(subject);
	lost_in_a_row_.erase(subject);
	if (const auto known = diagnoses_.find(subject); known != diagnoses_.end())
		verdict.diagnosis.keep_blame_of(known->second);
	if (verdict.kind == Verdict::Kind::faulty)
		diagnoses_[subject] = verdict.diagnosis;
	else if (verdict.kind == Verdict::Kind::healthy)
		diagnoses_.erase(subject);
}

void PlaneWatch::add_round(unsigned exam_id, std::span<const Outcome> outcomes, double loss_limit,
			   Time now)
{
	if (!exam_ || exam_id != exam_id_)
		return;
	if (std::ranges::find(outcomes, Outcome::no_carrier) != outcomes.end()) {
		set_carrier(false);
		return;
	}

	for (const auto &[subject, verdict] : exam_->add_round(outcomes, diagnoses_, loss_limit))
		record(subject, verdict);
	if (exam_->subjects().empty()) {
		exam_.reset();
		review_at_ = now + review_after;
	}
}

} // namespace mrc::daemon
