// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The faults that the inspector has found, and what those and the exams' diagnoses explain.

#pragma once

#include "mrcd/health/peers.hpp"
#include "mrcd/health/trial.hpp"

namespace mrc::daemon {

// So many losses in a row are no chance.
constexpr unsigned convincing_complaints = 3;

struct Suspicion {
	Element way;
	Form form = Form::plain;

	// Whether the way has left the terrain.
	[[nodiscard]] bool has_gone(const Terrain &terrain) const;

	auto operator<=>(const Suspicion &) const = default;
};

struct Finding {
	Diagnosis diagnosis;
	Suspicion evidence;
	Time review_at{};
	unsigned probation = 0;	   // the reviews that it has to pass before it is reported
	unsigned open_reviews = 0; // that have not confirmed it, in a row
};

class Findings {
public:
	// What the exams have diagnosed. Nothing behind those is tried.
	void set_diagnosed(std::set<Element> sites);
	// Drops what can no longer be probed.
	void prune(const Terrain &terrain);
	void add_complaint(const TrafficLoss &loss, Time now);

	void record(const Suspicion &evidence, Diagnosis diagnosis, const Terrain &terrain,
		    Time now);
	// Traffic is lost again and again where no probe is. Only the counters can then tell where.
	void blame_the_way(unsigned plane, const Terrain &terrain, Time now);
	// A trial has not confirmed the evidence. Only a clear one ends a finding past probation.
	void withdraw(const Suspicion &evidence, bool is_clear);

	[[nodiscard]] Time review_due() const;
	// The finding whose review is due first, unless it needs no trial or has lapsed.
	[[nodiscard]] std::optional<Finding> start_review(const Terrain &terrain, Time now);
	void postpone_review(const Suspicion &evidence, Time now);

	[[nodiscard]] bool rest_on(const Suspicion &evidence) const;
	[[nodiscard]] bool is_diagnosed(const Element &way) const;
	[[nodiscard]] bool is_explained(const Suspicion &suspicion) const;
	[[nodiscard]] bool has_trouble(const Element &within) const;
	[[nodiscard]] bool may_be_overloaded(const Element &way) const;
	[[nodiscard]] std::map<Element, Diagnosis> diagnoses() const;

private:
	// The latest loss of traffic on a plane, and how many stark ones have come in a row.
	struct Complaint {
		TrafficLoss loss;
		Time at{};
		unsigned count = 0;
	};

	[[nodiscard]] bool is_any_faulty(const auto &matches) const;
	[[nodiscard]] bool may_return_by_fault(const Element &way, double loss,
					       const Terrain &terrain) const;
	[[nodiscard]] bool has_complaint(unsigned plane, Time now) const;
	void dismiss_explained_complaints();

	std::set<Element> diagnosed_;
	std::map<Element, Finding> findings_;
	std::map<unsigned, Complaint> complaints_;
};

} // namespace mrc::daemon
