// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Keeps the diagnoses about one plane up to date.
//
// A slow sweep sends one probe to each spine. An outcome that contradicts the diagnoses makes the
// spine a suspect, and starts an exam. Only an exam can change a diagnosis.

#pragma once

#include "mrcd/health/exam.hpp"

namespace mrc::daemon {

class PlaneWatch {
public:
	// With no scope, the plane is not probed and has no diagnoses but its carrier.
	void set_scope(std::optional<Scope> scope);
	void set_carrier(bool carrier);

	// Examines something that an earlier run of the daemon had denied.
	void inherit(Subject subject);

	[[nodiscard]] std::size_t sweep_size() const;
	[[nodiscard]] Loop sweep_loop(std::size_t index) const;
	void add_sweep_outcome(const Loop &loop, Outcome outcome);

	// When the next exam is due. The time is in the past while one runs.
	[[nodiscard]] Time exam_due() const;
	// Returns the probes of the next round. This may start an exam, and so change exam_id().
	[[nodiscard]] const std::vector<Loop> &start_round(Time now);
	[[nodiscard]] unsigned exam_id() const { return exam_id_; }
	void add_round(unsigned exam_id, std::span<const Outcome> outcomes, double loss_limit,
		       Time now);

	[[nodiscard]] const std::optional<Scope> &scope() const { return scope_; }
	[[nodiscard]] bool is_in_scope(Subject subject) const;
	[[nodiscard]] bool has_carrier() const { return !is_leaf(Symptom::no_carrier); }
	[[nodiscard]] const Diagnoses &diagnoses() const { return diagnoses_; }
	[[nodiscard]] const std::set<Subject> &inherited() const { return inherited_; }

private:
	[[nodiscard]] bool is_leaf(Symptom symptom) const;
	[[nodiscard]] bool is_cut_off() const;
	void suspect(Subject subject);
	void cancel_exam();
	void record(Subject subject, Verdict verdict);

	std::optional<Scope> scope_;
	Diagnoses diagnoses_;
	std::set<Subject> inherited_;
	std::vector<Subject> suspects_; // oldest first
	std::map<Subject, unsigned> lost_in_a_row_;
	std::optional<Exam> exam_;
	unsigned exam_id_ = 0;
	Time review_at_{};
};

} // namespace mrc::daemon
