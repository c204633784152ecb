// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The inspector's sweep: probes of each form in turn, to every spine, watched peer and drained
// element. A survey proves nothing, and only says where a trial would be worth its probes.

#pragma once

#include "mrcd/health/batches.hpp"
#include "mrcd/health/terrain.hpp"

#include <span>

namespace mrc::daemon {

class Survey {
public:
	void set_targets(const Terrain &terrain);

	[[nodiscard]] bool is_empty() const { return targets_.empty(); }
	// The next tracks: at most `count`, and none twice.
	[[nodiscard]] std::vector<Track> next(std::size_t count, const Terrain &terrain,
					      std::mt19937 &random);
	// Takes an answer for each track of a batch, and returns what is worth a trial.
	[[nodiscard]] std::vector<Track> add_answers(std::span<const Track> tracks,
						     std::span<const Answer> answers,
						     Time delay_limit);

	// Whether the latest plain probe to something within `element` came back.
	[[nodiscard]] bool has_answered(const Element &element) const;
	// The same for a peer, on any plane.
	[[nodiscard]] bool is_alive(const Address &peer) const;
	// Whether nothing at all has come back for some laps.
	[[nodiscard]] bool is_unanswered() const;

private:
	[[nodiscard]] bool may_be_a_pause(std::span<const Track> tracks,
					  std::span<const Answer> answers);
	[[nodiscard]] bool is_slow(const Element &target, Time rtt, Time delay_limit) const;

	std::vector<Element> targets_;
	std::set<Form> blacked_out_;	      // the forms whose latest batch was lost whole
	std::map<Element, Time> round_trips_; // of those whose latest plain probe came back
	unsigned unanswered_batches_ = 0;
	std::size_t place_ = 0;
	std::size_t lap_ = 0;
};

} // namespace mrc::daemon
