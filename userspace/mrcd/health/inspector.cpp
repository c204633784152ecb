// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/health/inspector.hpp"

#include <algorithm>

namespace mrc::daemon {
namespace {

constexpr std::size_t survey_batch = 24;
// Large probes take at most 1 / this of a plane's rate.
constexpr int survey_rate_divisor = 100;
constexpr int trial_rate_divisor = 10;
// Each loss holds up all later results until its timeout. A pause of this host loses the sibling's
// probes too, so the wait can be shorter than an exam's.
constexpr int timeout_divisor = 4;
// A queue of this many full packets is congestion.
constexpr int queued_packets = 4;

std::size_t probes_in(const Track &track)
{
	return is_burst(track.form) ? burst_length : 1;
}

Reading reading_of(std::span<const Answer> answers)
{
	const auto lost_in = [](std::span<const Answer> some) {
		return static_cast<int>(std::ranges::count(some, Outcome::lost, &Answer::outcome));
	};
	const std::size_t quarter = answers.size() / 4;

	return {lost_in(answers) == 0 ? std::optional{answers.front().rtt} : std::nullopt,
		lost_in(answers.last(quarter)) - lost_in(answers.first(quarter))};
}

} // namespace

void Inspector::configure(const ProbeSettings &settings)
{
	if (settings.interval < settings_.interval)
		survey_at_ = {};
	settings_ = settings;
	pacer_.configure(settings);
}

Time Inspector::survey_due() const
{
	return survey_.is_empty() ? never : survey_at_;
}

Time Inspector::trial_due() const
{
	return std::max(round_at_, trial_ ? Time{} : agenda_.due());
}

Time Inspector::due() const
{
	return in_flight_.is_full() ? in_flight_.due()
				    : std::min({survey_due(), trial_due(), in_flight_.due()});
}

void Inspector::start_trial(Time now)
{
	auto plan = agenda_.next_trial(terrain_, random_, now);

	if (!plan || plan->stages.empty())
		return;

	// Probes wait for each other to be sent.
	const Time own_delay = pacer_.cost(2 * plan->stages.size());
	plan->loss_limit = settings_.loss_limit;
	plan->delay_limit = settings_.delay_limit + own_delay;
	plan->packet_time = terrain_.wire_time(plan->stages.back().plane, terrain_.mtu);
	plan->queue_limit = queued_packets * plan->packet_time + own_delay;
	trial_.emplace(std::move(*plan));
	trial_id_++;
}

std::optional<Batch> Inspector::make_batch(Purpose purpose, Time now)
{
	const bool is_patient =
		std::ranges::count(purpose.tracks, Form::patient, &Track::form) != 0;
	Batch batch{
		0,
		std::max(settings_.timeout, pacer_.timeout() / (is_patient ? 1 : timeout_divisor)),
		{}};

	for (const Track &track : purpose.tracks) {
		const auto probe = terrain_.probe(track, random_);

		if (!probe)
			return std::nullopt;
		batch.probes.insert(batch.probes.end(), probes_in(track), *probe);
	}
	if (batch.probes.empty())
		return std::nullopt;
	batch.id = in_flight_.add(std::move(purpose), batch.probes.size(), now + batch.timeout);
	return batch;
}

// On the plane where that is longest.
Time Inspector::wire_time(const Batch &batch) const
{
	std::array<Time, MRC_PLANES_MAX> times{};

	for (const netlink::Probe &probe : batch.probes)
		times.at(probe.plane) += terrain_.wire_time(probe.plane, probe.size.value_or(0));
	return std::ranges::max(times);
}

std::optional<Batch> Inspector::next_batch(Time now)
{
	deliver(now);
	if (in_flight_.is_full())
		return std::nullopt;

	if (survey_due() <= now) {
		auto batch = make_batch({{}, survey_.next(survey_batch, terrain_, random_)}, now);

		survey_at_ = now + settings_.interval;
		if (batch)
			survey_at_ =
				std::max({survey_at_, now + pacer_.sweep_time(batch->probes.size()),
					  now + survey_rate_divisor * wire_time(*batch)});
		return batch;
	}
	if (trial_due() > now)
		return std::nullopt;

	round_at_ = now + settings_.fast_interval;
	if (!trial_ || agenda_.is_moot(trial_->plan()) ||
	    (trial_->drags_on() && agenda_.has_stronger_lead(trial_->plan()))) {
		trial_.reset();
		start_trial(now);
	}
	if (!trial_)
		return std::nullopt;

	// In a fixed order, the last tracks would bear all that the first ones do to a queue.
	Purpose round{trial_id_, trial_->tracks()};
	std::ranges::shuffle(round.tracks, random_);

	auto batch = make_batch(std::move(round), now);
	if (batch)
		round_at_ = std::max({round_at_, now + pacer_.exam_time(batch->probes.size()),
				      now + trial_rate_divisor * wire_time(*batch)});
	else
		trial_.reset();
	return batch;
}

void Inspector::finish(std::uint64_t id, std::vector<Answer> answers, Time now)
{
	in_flight_.finish(id, std::move(answers));
	deliver(now);
}

void Inspector::deliver(Time now)
{
	in_flight_.deliver(now, [&](const Purpose &purpose, std::span<const Answer> answers) {
		for (const Answer &answer : answers)
			if (answer.outcome == Outcome::answered)
				pacer_.add_round_trip(answer.rtt);
		if (purpose.trial)
			add_round(purpose, answers, now);
		else
			add_survey(purpose, answers);
	});
}

void Inspector::add_survey(const Purpose &purpose, std::span<const Answer> answers)
{
	const Time delay_limit = settings_.delay_limit + pacer_.cost(answers.size());

	for (const Track &track : survey_.add_answers(purpose.tracks, answers, delay_limit))
		agenda_.suspect(track.to, track.form);
}

void Inspector::add_round(const Purpose &purpose, std::span<const Answer> answers, Time now)
{
	if (!trial_ || purpose.trial != trial_id_)
		return;
	if (std::ranges::count(answers, Outcome::no_carrier, &Answer::outcome) != 0) {
		trial_.reset();
		return;
	}

	const std::vector<Track> &tracks = trial_->tracks();
	std::vector<Reading> readings(tracks.size());
	for (const Track &track : purpose.tracks) {
		const auto own = answers.first(probes_in(track));

		readings[std::ranges::find(tracks, track) - tracks.begin()] = reading_of(own);
		answers = answers.subspan(own.size());
	}

	const Trial::Result result = trial_->add_round(readings);
	if (result.verdict.kind != Verdict::Kind::pending) {
		agenda_.add_result(trial_->plan(), result, terrain_, now);
		trial_.reset();
	}
}

} // namespace mrc::daemon
