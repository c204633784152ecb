// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "perf/compare.hpp"

namespace mrc::perf {

namespace {

void measure(Standing &standing, const Settings &common, const CompareJob &job)
{
	const Address server =
		is_mrc(standing.transport) ? job.server : job.tcp_server.value_or(job.server);
	const RoundsJob rounds{
		.peers = {server}, .size = 2, .count = job.count, .warmup_count = job.count / 10};
	Settings settings = settings_for(common, standing.transport);
	TransferJob transfer;

	settings.zerocopy = standing.zerocopy;
	transfer.server = server;
	transfer.write_size = job.write_size;
	transfer.request.schedule = {.warmup = job.length / 3, .length = job.length};
	standing.transfer = run_flood(settings, transfer);
	if (standing.zerocopy)
		return;
	standing.latency = summarise(run_latency(settings, rounds).rounds);
	if (standing.transport != Transport::rdm)
		standing.churn = run_churn(settings, rounds);
}

} // namespace

Settings settings_for(Settings settings, Transport transport)
{
	settings.transport = transport;
	settings.port += static_cast<std::uint16_t>(transport);
	return settings;
}

std::vector<Standing> run_comparison(const Settings &settings, const CompareJob &job)
{
	std::vector<Standing> standings{{"MRC zero-copy writes", Transport::rdm},
					{"MRC stream", Transport::stream},
					{"MRC stream, MSG_ZEROCOPY", Transport::stream, true},
					{"TCP", Transport::tcp},
					{"TCP, MSG_ZEROCOPY", Transport::tcp, true},
					{"MPTCP", Transport::mptcp}};

	for (Standing &standing : standings) {
		try {
			measure(standing, settings, job);
		} catch (const WrongData &) {
			throw;
		} catch (const std::runtime_error &error) {
			standing.error = error.what();
		}
	}
	return standings;
}

} // namespace mrc::perf
