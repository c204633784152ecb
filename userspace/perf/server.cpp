// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The server's side of a run.

#include "common/check.hpp"
#include "perf/job.hpp"
#include "perf/payload.hpp"

#include <algorithm>

namespace mrc::perf {

namespace {

using Sinks = std::vector<std::unique_ptr<Sink>>;

Sinks open_sinks(const Request &request, const ServerJob &job)
{
	Sinks sinks;

	if (request.test == "lat" || request.test == "connect")
		return sinks;
	if (request.test == "flood") {
		if (request.size < 1 || request.size > max_write)
			throw std::runtime_error{"the size of a write is out of range"};
	} else if (request.test == "bw") {
		for (unsigned i = 0; i < request.connections; i++)
			sinks.push_back(pattern_sink(request.seed, i));
	} else if (request.test != "copy" || request.connections != 1) {
		throw std::runtime_error{"the server does not run that test"};
	} else if (job.output) {
		sinks.push_back(file_sink(*job.output));
	} else {
		throw std::runtime_error{"the server has no --output for a copy"};
	}
	return sinks;
}

// Receives the data of bw and copy.
void receive(Waiter &waiter, const Channels &channels, const Sinks &sinks, const Request &request,
	     Outcome &outcome)
{
	Meter meter{request.schedule, request.connections};
	Pacer pacer{request.read_rate, request.read_after};
	std::vector<Interest> interests(channels.size());
	Time now{};

	for (std::size_t lap = 0; !std::ranges::all_of(channels, &Channel::ended); lap++) {
		const bool held = now < pacer.due();

		for (std::size_t i = 0; i < channels.size(); i++)
			interests[i] = {
				channels[i].get(),
				static_cast<short>(held || channels[i]->ended() ? 0 : POLLIN)};
		waiter.wait(interests, held ? pacer.due() : never);
		now = waiter.now();
		for (std::size_t n = 0; n < channels.size() && now >= pacer.due(); n++) {
			const std::size_t i = (n + lap) % channels.size();
			auto data = channels[i]->peek();

			if (data.empty())
				continue;
			data = data.first(pacer.portion(data.size()));
			outcome.attempt([&] { sinks[i]->write(data); });
			channels[i]->consume(data.size());
			meter.record(i, now, data.size());
			pacer.spend(now, data.size());
		}
	}
	outcome.attempt([&] { sinks[0]->close(); });
	outcome.checksum = sinks[0]->checksum();
	outcome.delivery = meter.delivery();
}

// Accepts the rest of a run's connections, and puts each in its place.
void gather(const Listener &listener, Waiter &waiter, const Request &first, Channels &channels)
{
	constexpr int timeout_ms = 60'000;

	if (first.rank != 0 || first.connections < 1 || first.connections > max_connections)
		throw std::runtime_error{"the request is not the start of a run"};
	channels.resize(first.connections);
	for (unsigned missing = first.connections - 1; missing > 0; missing--) {
		pollfd entry{listener.fd(), POLLIN, 0};

		if (check(poll(&entry, 1, timeout_ms), "poll") == 0)
			throw_errno("wait for the client's next connection", ETIMEDOUT);
		auto channel = listener.accept();
		const auto request = receive_message<Request>(waiter, *channel);

		if (request.seed != first.seed || request.rank >= channels.size() ||
		    channels[request.rank])
			throw std::runtime_error{
				"two clients came at once; give each its own --port"};
		channels[request.rank] = std::move(channel);
	}
}

} // namespace

Served serve(const Listener &listener, const Settings &settings, const ServerJob &job)
{
	Channels channels;

	channels.push_back(listener.accept());
	Channel &control = *channels[0];
	Waiter waiter{settings.patience()};
	const auto request = receive_message<Request>(waiter, control);
	Sinks sinks;
	Outcome outcome;

	try {
		gather(listener, waiter, request, channels);
		sinks = open_sinks(request, job);
	} catch (const std::runtime_error &error) {
		send_message(waiter, control, Reply{error.what()});
		waiter.finish(control);
		throw;
	}

	const Interest departure{&control, POLLIN};
	waiter.wait_until({&departure, 1}, request.start_at);
	outcome.start = waiter.restart();
	send_message(waiter, control, Reply{});
	if (request.test == "lat")
		echo(waiter, control, request, outcome);
	else if (request.test == "flood")
		outcome.delivery = absorb(waiter, control, settings, request);
	else if (request.test == "connect")
		accept_churn(listener, control, settings, request);
	else
		receive(waiter, channels, sinks, request, outcome);

	send_message(waiter, control, outcome);
	waiter.finish(control);
	outcome.check();
	return {request.test == "flood" ? "bw" : request.test, outcome};
}

} // namespace mrc::perf
