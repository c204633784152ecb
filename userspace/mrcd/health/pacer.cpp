// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/health/pacer.hpp"

#include <algorithm>

namespace mrc::daemon {
namespace {

using namespace std::chrono_literals;

// The timeout scales with the round trip, because a slow host is also likely to stall.
constexpr int timeout_round_trips = 500;
constexpr Time first_timeout = 200ms;
constexpr Time max_timeout = 1s;

// A moving average that caps each sample, so that one stall of the host hardly moves it.
Time smooth(Time average, Time sample)
{
	sample = std::max(sample, 1ns);
	if (average == Time{} || sample < average / 2)
		return average == Time{} ? sample : (average + sample) / 2;
	return average + (std::min(sample, 4 * average + 1us) - average) / 8;
}

} // namespace

Time Pacer::cost(std::size_t probes) const
{
	return probe_cost_ * static_cast<Time::rep>(probes);
}

Time Pacer::time_for(std::size_t probes, double rate_share, double cpu) const
{
	const auto by_rate = 1s * static_cast<double>(probes) / (settings_.max_rate * rate_share);

	return std::max(std::chrono::ceil<Time>(by_rate),
			std::chrono::ceil<Time>(cost(probes) / cpu));
}

Time Pacer::sweep_time(std::size_t probes) const
{
	return time_for(probes, shares_.sweep, shares_.cpu * settings_.cpu);
}

Time Pacer::exam_time(std::size_t probes) const
{
	return time_for(probes, shares_.exam, shares_.cpu * settings_.fast_cpu);
}

Time Pacer::timeout() const
{
	const Time measured =
		round_trip_ == Time{} ? first_timeout : timeout_round_trips * round_trip_;

	return std::max(settings_.timeout, std::min(measured, max_timeout));
}

void Pacer::add_cost(Time spent, std::size_t probes)
{
	probe_cost_ = smooth(probe_cost_, spent / static_cast<Time::rep>(probes));
}

void Pacer::add_round_trip(Time rtt)
{
	round_trip_ = smooth(round_trip_, rtt);
}

} // namespace mrc::daemon
