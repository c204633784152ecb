// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What the inspector suspects, and from that and its findings, which trial comes next.
//
// A suspicion leads to a trial that locates the fault, and then to a second that has to confirm it.
// The second is repeated until the fault has gone. A link that loses under load also loses some
// large probes while a job runs, so such a loss is first tried again with bursts.

#pragma once

#include "mrcd/health/findings.hpp"

namespace mrc::daemon {

class Agenda {
public:
	[[nodiscard]] Findings &findings() { return findings_; }
	[[nodiscard]] const Findings &findings() const { return findings_; }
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

private:
	[[nodiscard]] Trial::Plan plan_for(const Suspicion &suspicion, bool confirms,
					   const Terrain &terrain, std::mt19937 &random) const;
	[[nodiscard]] std::optional<Loop> detour_to(const Element &spine, const Terrain &terrain,
						    std::mt19937 &random) const;
	void confirm(const Suspicion &evidence, const Diagnosis &diagnosis, const Terrain &terrain,
		     Time now);

	Findings findings_;
	std::map<Suspicion, unsigned> suspicions_; // with how often each has come up
	std::optional<Suspicion> located_;
	std::optional<Finding> awaits_bursts_;
	Form last_form_ = Form::plain;
	bool reviewed_last_ = false;
};

} // namespace mrc::daemon
