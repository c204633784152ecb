// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What the inspector suspects and has found, and from that, which trial comes next.
//
// A suspicion leads to a trial that locates the fault, and then to a second that has to confirm it.
// The second is repeated until the fault has gone. A link that loses under load also loses some
// large probes while a job runs, so such a loss is first tried again with bursts.

#pragma once

#include "mrcd/health/peers.hpp"
#include "mrcd/health/trial.hpp"

namespace mrc::daemon {

class Findings {
public:
	// What the exams have diagnosed. Nothing behind those is tried.
	void set_diagnosed(std::set<Element> sites);
	// Drops what can no longer be probed.
	void prune(const Terrain &terrain);

	void suspect(const Element &way, Form form);
	void add_traffic_loss(const TrafficLoss &loss, const Terrain &terrain, Time now);

	// When next_trial() has work. The time may be in the past.
	[[nodiscard]] Time due() const;
	// The plan lacks its limits.
	[[nodiscard]] std::optional<Trial::Plan> next_trial(const Terrain &terrain,
							    std::mt19937 &random, Time now);
	// Whether a running trial has been overtaken by a diagnosis.
	[[nodiscard]] bool is_moot(const Trial::Plan &plan) const;
	// Whether some way other than the plan's has lost probes repeatedly.
	[[nodiscard]] bool has_stronger_lead(const Trial::Plan &plan) const;
	void add_result(const Trial::Plan &plan, const Trial::Result &result,
			const Terrain &terrain, Time now);

	[[nodiscard]] std::map<Element, Diagnosis> diagnoses() const;

private:
	struct Suspicion {
		Element way;
		Form form = Form::plain;

		auto operator<=>(const Suspicion &) const = default;
	};

	struct Finding {
		Diagnosis diagnosis;
		Suspicion evidence;
		Time review_at{};
		unsigned probation = 0;	   // the reviews that it has to pass before it is reported
		unsigned open_reviews = 0; // that have not confirmed it, in a row
	};

	// The latest loss of traffic on a plane, and how many stark ones have come in a row.
	struct Complaint {
		TrafficLoss loss;
		Time at{};
		unsigned count = 0;
	};

	[[nodiscard]] bool is_explained(const Suspicion &suspicion) const;
	[[nodiscard]] bool is_any_faulty(const auto &matches) const;
	[[nodiscard]] bool has_trouble(const Element &within) const;
	[[nodiscard]] bool may_return_by_fault(const Element &way, double loss,
					       const Terrain &terrain) const;
	[[nodiscard]] bool may_be_overloaded(const Element &way) const;
	[[nodiscard]] bool has_complaint(unsigned plane, Time now) const;
	[[nodiscard]] Trial::Plan plan_for(const Suspicion &suspicion, bool confirms,
					   const Terrain &terrain, std::mt19937 &random) const;
	[[nodiscard]] std::optional<Loop> detour_to(const Element &spine, const Terrain &terrain,
						    std::mt19937 &random) const;
	void record(const Suspicion &evidence, Diagnosis diagnosis, const Terrain &terrain,
		    Time now);
	void dismiss_explained_complaints();
	void blame_the_way(unsigned plane, const Terrain &terrain, Time now);

	std::set<Element> diagnosed_;
	std::map<Suspicion, unsigned> suspicions_; // with how often each has come up
	std::optional<Suspicion> located_;
	std::optional<Finding> awaits_bursts_;
	std::map<Element, Finding> findings_;
	std::map<unsigned, Complaint> complaints_;
	Form last_form_ = Form::plain;
	bool reviewed_last_ = false;
};

} // namespace mrc::daemon
