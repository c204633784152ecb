// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Batches of probes, from their sending until their results are used.

#pragma once

#include "mrcd/config/config.hpp"

#include <algorithm>
#include <deque>

namespace mrc::daemon {

enum class Outcome { answered, delayed, lost, no_carrier };

struct Answer {
	Outcome outcome = Outcome::lost; // never `delayed`, which the scheduler decides
	Time rtt{};
};

struct Batch {
	std::uint64_t id = 0;
	Time timeout{};
	std::vector<netlink::Probe> probes;
};

// A batch with a loss is reported only at its timeout, after later ones that had none. Runs of
// losses, and the lack of any, mean something only in the order of sending, so that is restored.
// A `Purpose` is what the sender has to remember of a batch.
template <typename Purpose>
class InFlight {
public:
	InFlight(std::uint64_t first_id, std::size_t max_probes)
		: next_id_{first_id}, max_probes_{max_probes}
	{
	}

	[[nodiscard]] bool is_full() const { return probes_ >= max_probes_; }
	[[nodiscard]] Time due() const
	{
		return batches_.empty() ? never : batches_.front().give_up_at;
	}

	// Returns the batch's id.
	std::uint64_t add(Purpose purpose, std::size_t probes, Time timeout_at)
	{
		probes_ += probes;
		batches_.push_back(
			{next_id_, probes, std::move(purpose), timeout_at + report_grace, {}});
		return next_id_++;
	}

	// With no answers, the batch is abandoned.
	void finish(std::uint64_t id, std::vector<Answer> answers)
	{
		if (const auto found = std::ranges::find(batches_, id, &Entry::id);
		    found != batches_.end())
			found->answers = std::move(answers);
	}

	// Calls use(purpose, answers) for each batch whose turn has come.
	void deliver(Time now, auto use)
	{
		while (!batches_.empty() && (batches_.front().answers || now >= due())) {
			const Entry oldest = std::move(batches_.front());

			batches_.pop_front();
			probes_ -= oldest.probes;
			if (oldest.answers && oldest.answers->size() == oldest.probes)
				use(oldest.purpose, *oldest.answers);
		}
	}

private:
	// A report can be dropped from a full socket, and later batches must not wait for ever.
	static constexpr Time report_grace = std::chrono::seconds{2};

	struct Entry {
		std::uint64_t id;
		std::size_t probes;
		Purpose purpose;
		Time give_up_at;
		std::optional<std::vector<Answer>> answers;
	};

	std::deque<Entry> batches_;
	std::uint64_t next_id_;
	std::size_t probes_ = 0;
	std::size_t max_probes_;
};

} // namespace mrc::daemon
