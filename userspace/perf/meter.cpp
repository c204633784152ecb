// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "perf/meter.hpp"

#include <algorithm>

namespace mrc::perf {

using namespace std::chrono_literals;

Meter::Meter(const Schedule &schedule, std::size_t connections)
	: schedule_{schedule}, latest_(connections, schedule.warmup)
{
	delivery_.duration = schedule.length;
	delivery_.connection_bytes.resize(connections);
}

void Meter::record(std::size_t connection, Time now, std::uint64_t bytes)
{
	delivery_.bytes += bytes;
	if (schedule_.interval > Time{}) {
		const bool late = now >= schedule_.end();
		const std::size_t bin = (late ? schedule_.end() - 1ns : now) / schedule_.interval;
		auto &series = delivery_.series;

		series.resize(std::min(bin + 1, max_series_length));
		if (!late && bin < series.size())
			series[bin] += bytes;
	}
	if (now < schedule_.warmup)
		return;

	// A pause that outlasts the measurement counts in full.
	Time &latest = latest_[connection];
	if (latest < schedule_.end())
		delivery_.longest_pause = std::max(delivery_.longest_pause, now - latest);
	latest = now;

	if (now >= schedule_.end())
		return;
	delivery_.measured_bytes += bytes;
	delivery_.connection_bytes[connection] += bytes;
	delivery_.duration = std::max(delivery_.duration, now - schedule_.warmup);
}

Pacer::Pacer(std::uint64_t bits_per_second, Time first) : rate_{bits_per_second}, due_{first} {}

std::size_t Pacer::portion(std::size_t bytes) const
{
	const std::uint64_t in_10ms = std::max<std::uint64_t>(rate_ / 800, 1);

	return rate_ != 0 ? std::min<std::uint64_t>(bytes, in_10ms) : bytes;
}

void Pacer::spend(Time now, std::uint64_t bytes)
{
	if (rate_ == 0)
		return;
	const auto cost = static_cast<Time::rep>(bytes * 8'000'000'000 / rate_);

	due_ = std::max(due_, now - 10ms) + Time{cost};
}

Summary summarise(std::vector<Time> samples)
{
	std::ranges::sort(samples);
	const auto percentile = [&](std::size_t percent) {
		return samples.at((samples.size() * percent + 99) / 100 - 1);
	};

	return {samples.at(0), percentile(50), percentile(99), samples.back()};
}

double gbps(std::uint64_t bytes, Time time)
{
	return time > Time{} ? static_cast<double>(bytes) * 8 / static_cast<double>(time.count())
			     : 0;
}

} // namespace mrc::perf
