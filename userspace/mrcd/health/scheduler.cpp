// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/health/scheduler.hpp"

#include <algorithm>

namespace mrc::daemon {
namespace {

// These keep a batch within MRC_PROBE_BATCH_MAX, even with the largest exam on every plane.
constexpr std::size_t max_sweep_probes = 24;
constexpr std::size_t max_hurried_probes = 8;

constexpr std::uint64_t recent_probes = 256;

} // namespace

void ProbeScheduler::configure(const ProbeSettings &settings)
{
	settings_ = settings;
	pacer_.configure(settings);
	sweep_at_ = std::min(sweep_at_, sweep_began_ + settings.interval);
}

const PlaneWatch &ProbeScheduler::plane(unsigned index) const
{
	return planes_.at(index).watch;
}

const PlaneCounters &ProbeScheduler::counters(unsigned index) const
{
	return planes_.at(index).counters;
}

void ProbeScheduler::hurry(const Element &site)
{
	if (plane(site.plane).is_in_scope(site.spine))
		hurried_.insert(site);
}

Time ProbeScheduler::sweep_due() const
{
	const auto is_swept = [](const Plane &plane) { return plane.watch.sweep_size() > 0; };

	return std::ranges::any_of(planes_, is_swept) ? sweep_at_ : never;
}

Time ProbeScheduler::exam_due() const
{
	Time wanted = hurried_.empty() ? never : Time{};

	for (const Plane &plane : planes_)
		wanted = std::min(wanted, plane.watch.exam_due());
	return std::max(wanted, exam_at_);
}

Time ProbeScheduler::due() const
{
	if (in_flight_.is_full())
		return in_flight_.due();
	return std::min({sweep_due(), exam_due(), in_flight_.due()});
}

// Interleaves the planes, so that each is probed early in a long sweep.
void ProbeScheduler::add_sweep(Pending &pending, Time now)
{
	std::size_t longest = 0;
	std::size_t count = 0;

	for (const Plane &plane : planes_)
		longest = std::max(longest, plane.watch.sweep_size());
	if (sweep_place_ == 0)
		sweep_began_ = now;

	for (; sweep_place_ < longest * MRC_PLANES_MAX && count < max_sweep_probes;
	     sweep_place_++) {
		const unsigned index = sweep_place_ % MRC_PLANES_MAX;
		const std::size_t place = sweep_place_ / MRC_PLANES_MAX;

		if (place >= plane(index).sweep_size())
			continue;
		pending.batch.probes.push_back({index, plane(index).sweep_loop(place)});
		pending.parts.emplace_back();
		count++;
	}

	sweep_at_ = now + pacer_.sweep_time(count);
	if (sweep_place_ >= longest * MRC_PLANES_MAX) {
		sweep_place_ = 0;
		sweep_at_ = std::max(sweep_at_, sweep_began_ + settings_.interval);
	}
}

void ProbeScheduler::add_exams(Pending &pending, Time now)
{
	auto &probes = pending.batch.probes;
	const std::size_t before = probes.size();

	while (!hurried_.empty() && probes.size() - before < max_hurried_probes) {
		const Element site = hurried_.extract(hurried_.begin()).value();

		if (!plane(site.plane).is_in_scope(site.spine))
			continue;
		probes.push_back({site.plane, loop_to(site)});
		pending.parts.emplace_back();
	}
	for (unsigned index = 0; index < MRC_PLANES_MAX; index++) {
		if (plane(index).exam_due() > now)
			continue;

		const auto &loops = plane(index).start_round(now);
		for (const Loop &loop : loops)
			probes.push_back({index, loop});
		pending.parts.push_back({loops.size(), plane(index).exam_id()});
	}
	exam_at_ =
		now + std::max(settings_.fast_interval, pacer_.exam_time(probes.size() - before));
}

std::optional<LoopBatch> ProbeScheduler::next_batch(Time now)
{
	Pending pending;

	deliver(now);
	if (in_flight_.is_full())
		return std::nullopt;
	if (sweep_due() <= now)
		add_sweep(pending, now);
	if (exam_due() <= now)
		add_exams(pending, now);
	if (pending.batch.probes.empty())
		return std::nullopt;

	LoopBatch batch = pending.batch;
	batch.timeout = pacer_.timeout();
	batch.id = in_flight_.add(std::move(pending), batch.probes.size(), now + batch.timeout);
	return batch;
}

void ProbeScheduler::finish(std::uint64_t id, std::vector<Answer> answers, Time now)
{
	in_flight_.finish(id, std::move(answers));
	deliver(now);
}

void ProbeScheduler::deliver(Time now)
{
	in_flight_.deliver(now, [&](const Pending &pending, std::span<const Answer> answers) {
		deliver(pending, answers, now);
	});
}

void ProbeScheduler::deliver(const Pending &pending, std::span<const Answer> answers, Time now)
{
	const auto &probes = pending.batch.probes;
	const Time own_delay = pacer_.cost(probes.size());
	std::vector<Outcome> outcomes;
	std::size_t first = 0;

	outcomes.reserve(probes.size());
	for (std::size_t i = 0; i < probes.size(); i++)
		outcomes.push_back(account(probes[i], answers[i], own_delay));

	for (const Part &part : pending.parts) {
		const auto &[index, loop] = probes[first];
		const auto own = std::span{outcomes}.subspan(first, part.size);

		if (part.exam_id) {
			const std::size_t diagnoses = plane(index).diagnoses().size();

			plane(index).add_round(*part.exam_id, own, loss_limit(index), now);
			// The losses so far were due to the fault that was just found or cleared.
			if (plane(index).diagnoses().size() != diagnoses)
				planes_[index].counters.recent_loss = 0;
		} else {
			plane(index).add_sweep_outcome(loop, own.front());
			if (answers[first].outcome == Outcome::answered)
				planes_[index].counters.rtt = answers[first].rtt;
		}
		first += part.size;
	}
}

Outcome ProbeScheduler::account(const LoopBatch::Probe &probe, const Answer &answer, Time own_delay)
{
	Plane &plane = planes_[probe.plane];
	const bool lost = answer.outcome == Outcome::lost;

	if (answer.outcome == Outcome::no_carrier) {
		plane.least_rtt.clear();
		return answer.outcome;
	}

	plane.counters.sent++;
	plane.counters.lost += lost;
	if (probe.loop.kind == Loop::Kind::leaf ||
	    (probe.loop.kind == Loop::Kind::spine &&
	     !plane.watch.diagnoses().contains(probe.loop.spine))) {
		plane.recent = std::min(plane.recent + 1, recent_probes);
		plane.counters.recent_loss += ((lost ? 1 : 0) - plane.counters.recent_loss) /
					      static_cast<double>(plane.recent);
	}
	if (lost)
		return answer.outcome;

	Time &least = plane.least_rtt.try_emplace(probe.loop.kind, answer.rtt).first->second;
	least = std::min(least, answer.rtt);
	pacer_.add_round_trip(answer.rtt);
	return answer.rtt > 2 * least + own_delay ? Outcome::delayed : Outcome::answered;
}

double ProbeScheduler::loss_limit(unsigned plane) const
{
	std::vector<double> others;

	for (unsigned index = 0; index < MRC_PLANES_MAX; index++) {
		const Plane &other = planes_[index];

		if (index != plane && other.watch.scope() && other.watch.diagnoses().empty())
			others.push_back(other.counters.recent_loss);
	}
	return tolerated_loss(settings_.loss_limit, std::move(others));
}

} // namespace mrc::daemon
