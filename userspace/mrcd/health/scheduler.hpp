// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The schedule of one device's sweeps and exams.
// It is given the time and the results, and does no I/O.

#pragma once

#include "mrcd/health/pacer.hpp"
#include "mrcd/health/plane_watch.hpp"

#include <array>
#include <cstdint>

namespace mrc::daemon {

struct LoopBatch {
	struct Probe {
		unsigned plane;
		Loop loop;
	};

	std::uint64_t id = 0;
	Time timeout{};
	std::vector<Probe> probes;
};

struct PlaneCounters {
	std::uint64_t sent = 0;
	std::uint64_t lost = 0;
	std::optional<Time> rtt; // of the sweep's last answer
	// Of the last few hundred probes, leaving out those to faulty spines.
	double recent_loss = 0;
};

class ProbeScheduler {
public:
	void configure(const ProbeSettings &settings);

	[[nodiscard]] PlaneWatch &plane(unsigned index) { return planes_.at(index).watch; }
	[[nodiscard]] const PlaneWatch &plane(unsigned index) const;
	[[nodiscard]] const PlaneCounters &counters(unsigned index) const;

	// Probes a site ahead of its turn in the sweep.
	void hurry(const Element &site);

	[[nodiscard]] Time due() const;
	// The probes that are due, if any. Call finish() for each batch.
	[[nodiscard]] std::optional<LoopBatch> next_batch(Time now);
	void add_cost(Time spent, std::size_t probes) { pacer_.add_cost(spent, probes); }
	void finish(std::uint64_t id, std::vector<Answer> answers, Time now);

private:
	struct Plane {
		PlaneWatch watch;
		PlaneCounters counters;
		std::uint64_t recent = 0;
		std::map<Loop::Kind, Time> least_rtt;
	};

	// Consecutive probes of a batch: a round of an exam, or one probe of the sweep.
	struct Part {
		std::size_t size = 1;
		std::optional<unsigned> exam_id;
	};

	struct Pending {
		LoopBatch batch;
		std::vector<Part> parts;
	};

	[[nodiscard]] Time sweep_due() const;
	[[nodiscard]] Time exam_due() const;
	[[nodiscard]] double loss_limit(unsigned plane) const;
	void add_sweep(Pending &pending, Time now);
	void add_exams(Pending &pending, Time now);
	void deliver(Time now);
	void deliver(const Pending &pending, std::span<const Answer> answers, Time now);
	Outcome account(const LoopBatch::Probe &probe, const Answer &answer, Time own_delay);

	ProbeSettings settings_;
	Pacer pacer_{scheduler_shares};
	std::array<Plane, MRC_PLANES_MAX> planes_;
	std::set<Element> hurried_;
	InFlight<Pending> in_flight_{1, 2048};
	std::size_t sweep_place_ = 0;
	Time sweep_began_{};
	Time sweep_at_{};
	Time exam_at_{};
};

} // namespace mrc::daemon
