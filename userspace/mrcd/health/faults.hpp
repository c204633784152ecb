// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The life of a fault: found, denied, repaired, held down if it flaps, and restored.

#pragma once

#include "mrcd/config/config.hpp"
#include "mrcd/health/diagnosis.hpp"

#include <functional>
#include <map>
#include <utility>

namespace mrc::daemon {

struct Fault {
	Diagnosis diagnosis;
	Time since{};
	// The faults that this site has had in quick succession, this one included.
	unsigned flaps = 0;
	// The end of the hold-down, for a repaired site that has been flapping.
	std::optional<Time> held_until;
};

using Faults = std::map<Element, Fault>;

struct Change {
	enum class Kind { found, held, restored };

	Kind kind;
	Element site;
	Fault fault;
};

class FaultTracker {
public:
	void configure(const HoldDownSettings &settings) { settings_ = settings; }

	// Takes all the current diagnoses, and returns the changes since the last call.
	std::vector<Change> update(const std::map<Element, Diagnosis> &diagnoses, Time now);
	// For sites that have left service: drops their faults and flap counts, and reports no
	// repair.
	void forget(const std::function<bool(const Element &)> &has_left);

	[[nodiscard]] const Faults &faults() const { return faults_; }
	// When the next hold-down ends.
	[[nodiscard]] Time due() const;
	// How long the fault will be held down once it is repaired.
	[[nodiscard]] Time hold_time(const Fault &fault) const;

private:
	struct History {
		unsigned flaps = 0;
		Time counted_at{};
		Time restored_at{};
	};

	unsigned count_flap(const Element &site, Time now);

	HoldDownSettings settings_;
	Faults faults_;
	std::map<Element, History> history_;
};

// Chooses which sites to deny, so that a path to every peer always remains. `planes` are those in
// service, and `inherited` the denials of an earlier run that are yet to be checked.
[[nodiscard]] std::set<Element> choose_denials(const FaultTracker &tracker,
					       const std::set<Element> &inherited,
					       const std::map<unsigned, Scope> &planes);

} // namespace mrc::daemon
