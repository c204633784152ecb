// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Both sides of bw --no-verify, which sends one buffer again and again into one other.
//
// Its calls block, so that a write costs no more system calls than it must. The target of a
// zero-copy write hears nothing of it, so there the client counts completions and tells the server.

#include "perf/buffer.hpp"
#include "perf/job.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mrc::perf {

namespace {

void drain(const Socket &socket, Load &load, Time patience)
{
	const Buffer buffer{load.write_size()};
	const auto room = buffer.bytes();

	set_receive_timeout(socket, patience);
	for (;;) {
		const ssize_t size = TEMP_FAILURE_RETRY(
			recv(socket.fd(), room.data(), room.size(), MSG_WAITALL));

		if (size == 0)
			return;
		if (size < 0)
			throw_errno("receive", errno == EAGAIN ? ETIMEDOUT : errno);
		load.moved(size);
	}
}

} // namespace

TransferResult run_flood(const Settings &settings, const TransferJob &job)
{
	const auto channel = connect(settings, job.server,
				     {.to_server = std::max(job.write_size, Rings::least)});
	Request request = job.request;
	TransferResult result;
	Outcome sent;
	Waiter waiter;
	Load load{request.schedule, job.write_size, job.bytes, [&] { return waiter.now(); }};

	request.test = "flood";
	request.size = job.write_size;
	send_message(waiter, *channel, request);
	await_start(waiter, *channel);

	const Counters first = channel->counters();
	channel->flood(load);
	result.verified = false;
	result.counters = channel->counters() - first;
	sent.delivery = load.finish();
	if (settings.transport == Transport::rdm)
		send_message(waiter, *channel, sent);
	else
		channel->finish();

	result.outcome = receive_message<Outcome>(waiter, *channel);
	result.outcome.check();
	if (result.outcome.delivery.bytes != sent.delivery.bytes)
		throw WrongData{fmt::format("{} bytes were sent, but {} arrived",
					    sent.delivery.bytes, result.outcome.delivery.bytes)};
	return result;
}

Delivery absorb(Waiter &waiter, Channel &channel, const Settings &settings, const Request &request)
{
	if (settings.transport == Transport::rdm)
		return receive_message<Outcome>(waiter, channel).delivery;

	Load load{request.schedule, request.size, std::nullopt, [&] { return waiter.now(); }};
	drain(channel.socket(), load, settings.patience());
	return load.finish();
}

} // namespace mrc::perf
