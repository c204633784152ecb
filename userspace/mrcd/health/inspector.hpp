// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Looks for the faults that plain probes to the spines do not show: those of length, class, delay
// and load, those that congestion hides from an exam, and those beyond the spines.
//
// It paces a survey and one trial at a time. It is given the time and the results, and does no I/O.

#pragma once

#include "mrcd/health/agenda.hpp"
#include "mrcd/health/pacer.hpp"
#include "mrcd/health/survey.hpp"

namespace mrc::daemon {

class Inspector {
public:
	// The scheduler's batches have ids below this.
	static constexpr std::uint64_t first_id = 1ULL << 63;

	void configure(const ProbeSettings &settings);
	[[nodiscard]] const Terrain &terrain() const { return terrain_; }
	// Calls change(terrain), and adapts to the result.
	void change_terrain(auto change)
	{
		change(terrain_);
		survey_.set_targets(terrain_);
		agenda_.prune(terrain_);
	}

	void add_traffic_loss(const TrafficLoss &loss, Time now)
	{
		agenda_.add_traffic_loss(loss, terrain_, now);
	}
	[[nodiscard]] Findings &findings() { return agenda_.findings(); }
	[[nodiscard]] const Findings &findings() const { return agenda_.findings(); }
	[[nodiscard]] const Survey &survey() const { return survey_; }

	[[nodiscard]] Time due() const;
	// The probes that are due, if any. Call finish() for each batch.
	[[nodiscard]] std::optional<Batch> next_batch(Time now);
	void add_cost(Time spent, std::size_t probes) { pacer_.add_cost(spent, probes); }
	void finish(std::uint64_t id, std::vector<Answer> answers, Time now);

private:
	struct Purpose {
		std::optional<unsigned> trial; // or else a part of the survey
		std::vector<Track> tracks;     // in the order of sending
	};

	[[nodiscard]] Time survey_due() const;
	[[nodiscard]] Time trial_due() const;
	void start_trial(Time now);
	[[nodiscard]] std::optional<Batch> make_batch(Purpose purpose, Time now);
	[[nodiscard]] Time wire_time(const Batch &batch) const;
	void deliver(Time now);
	void add_survey(const Purpose &purpose, std::span<const Answer> answers);
	void add_round(const Purpose &purpose, std::span<const Answer> answers, Time now);

	ProbeSettings settings_;
	Pacer pacer_{inspector_shares};
	Terrain terrain_;
	Survey survey_;
	Agenda agenda_;
	std::optional<Trial> trial_;
	unsigned trial_id_ = 0;
	InFlight<Purpose> in_flight_{first_id, 1024};
	Time survey_at_{};
	Time round_at_{};
	// NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
	std::mt19937 random_; // only spreads the probes, so a run may as well repeat
};

} // namespace mrc::daemon
