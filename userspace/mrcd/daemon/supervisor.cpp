// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/daemon/supervisor.hpp"

#include <algorithm>
#include <cerrno>

namespace mrc::daemon {
namespace {

// Listing the connections takes at most 1 / this of the time, however many there are.
constexpr int traffic_cpu_divisor = 200;
constexpr std::chrono::milliseconds traffic_interval{500};

Answer answer_for(const netlink::ProbeResult &result)
{
	if (result.error == 0)
		return {Outcome::answered, Time{result.rtt_ns}};
	return {result.error == ENETDOWN ? Outcome::no_carrier : Outcome::lost};
}

} // namespace

Supervisor::Supervisor(EventLoop &loop, Kernel &kernel, netlink::Ifindex ifindex)
	: kernel_{kernel}, ifindex_{ifindex}
{
	reports_ = loop.on_readable(prober_.fd(), [this] {
		receive_reports();
		settle();
	});
	timer_ = loop.on_time([this] {
		send_probes();
		settle();
	});
	traffic_timer_ = loop.on_time([this] {
		watch_traffic();
		settle();
	});
}

void Supervisor::configure(const DeviceConfig &device, const Config &config)
{
	health_.configure(device, config.probes, config.hold_down);
	health_.set_planes(kernel_.client().planes(ifindex_), kernel_.is_up(health_.name()));
	if (!std::exchange(configured_, true))
		health_.inherit(kernel_.client().denials(ifindex_));
	refresh();
	resolve_peers();
	traffic_timer_->set_time(health_.is_probing() ? monotonic_now() : never);
	settle();
}

void Supervisor::refresh()
{
	health_.set_planes(kernel_.client().planes(ifindex_), kernel_.is_up(health_.name()));
	health_.set_denials(kernel_.client().denials(ifindex_));
	paths_stale_ = true;
	settle();
}

void Supervisor::resolve_peers()
{
	const auto resolve = [this](const Address &peer) {
		std::vector<netlink::Path> paths;

		netlink::unless({ENETUNREACH},
				[&] { paths = kernel_.client().resolve(ifindex_, peer); });
		std::erase_if(paths, [](const netlink::Path &path) {
			return path.local.is_unspecified();
		});
		return paths;
	};

	health_.resolve_peers(resolve, paths_stale_);
	paths_stale_ = false;
}

void Supervisor::watch_traffic()
{
	const Time start = monotonic_now();
	const auto counted = [this](const Address &peer) {
		return kernel_.client().paths(ifindex_, peer);
	};

	try {
		health_.add_traffic(kernel_.client().connections(ifindex_), counted, start);
		resolve_peers();
		traffic_warning_.clear();
	} catch (const netlink::Error &error) {
		traffic_warning_.report(health_.name() + ": " + error.what());
	}
	traffic_timer_->set_time(
		start +
		std::max<Time>(traffic_interval, traffic_cpu_divisor * (monotonic_now() - start)));
}

void Supervisor::add_path_event(const netlink::Path &path)
{
	health_.add_path_event(path, monotonic_now());
	timer_->set_time(health_.due());
}

void Supervisor::send_probes()
{
	using std::chrono::microseconds;

	const Time start = monotonic_now();
	const std::optional<Batch> batch = health_.next_batch(start);

	if (!batch)
		return;
	try {
		prober_.send({.ifindex = ifindex_,
			      .cookie = batch->id,
			      .timeout_us = std::chrono::ceil<microseconds>(batch->timeout).count(),
			      .probes = batch->probes});
		probe_warning_.clear();
	} catch (const netlink::Error &error) {
		health_.finish(batch->id, {}, start);
		probe_warning_.report(health_.name() + ": " + error.what());
	}
	receive_reports();
	health_.add_cost(monotonic_now() - start, *batch);
}

void Supervisor::receive_reports()
{
	for (const netlink::ProbeReport &report : prober_.receive()) {
		std::vector<Answer> answers;

		answers.reserve(report.results.size());
		for (const netlink::ProbeResult &result : report.results)
			answers.push_back(answer_for(result));
		// A device that was set down also gives ENETDOWN, perhaps before its link event.
		if (std::ranges::count(answers, Outcome::no_carrier, &Answer::outcome) &&
		    !kernel_.is_up(health_.name()))
			answers.clear();
		health_.finish(report.cookie, std::move(answers), monotonic_now());
	}
}

void Supervisor::settle()
{
	if (health_.settle(monotonic_now()) || denials_stale_)
		set_denials(health_.denials());
	for (const auto &[level, text] : health_.take_log())
		log(level, text);
	timer_->set_time(health_.due());
}

void Supervisor::lift_denials()
{
	set_denials({});
}

void Supervisor::set_denials(std::vector<netlink::Denial> denials)
{
	try {
		kernel_.execute(ifindex_,
				reconcile_denials(ifindex_, health_owner, std::move(denials),
						  kernel_.client().denials(ifindex_)));
		denials_stale_ = false;
		denial_warning_.clear();
	} catch (const netlink::Error &error) {
		denials_stale_ = true;
		denial_warning_.report(health_.name() + ": " + error.what());
	}
}

} // namespace mrc::daemon
