// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Both sides of connect, which opens and closes connections, one at a time.
//
// The server closes first and the client waits for that. So no backlog can overflow, and TCP's
// TIME_WAIT does not use up the client's ports.

#include "perf/job.hpp"

namespace mrc::perf {

namespace {

using namespace std::chrono_literals;

// How soon the server notices that its client has left.
constexpr Time glance = 100ms;

void open_and_close(const Settings &settings, const Endpoint &server)
{
	const Socket socket = open_socket(settings);
	char byte = 0;

	socket.connect(server);
	if (check(TEMP_FAILURE_RETRY(recv(socket.fd(), &byte, 1, 0)), "await the server's close"))
		throw WrongData{"a byte arrived that was not sent"};
}

// Returns 0, or why it gave up.
int accept_and_close(const Socket &listener, const Socket &control, Time patience)
{
	for (Time waited{}; waited < patience; waited += glance) {
		pollfd departure{control.fd(), POLLIN, 0};

		if (Fd{accept4(listener.fd(), nullptr, nullptr, SOCK_CLOEXEC)})
			return 0;
		if (errno != EAGAIN && errno != EINTR)
			return errno;
		if (poll(&departure, 1, 0) > 0)
			return ECONNRESET;
	}
	return ETIMEDOUT;
}

} // namespace

ChurnResult run_churn(const Settings &settings, const RoundsJob &job)
{
	const Endpoint server{job.peers.at(0), settings.port};
	const auto control = connect(settings, server.address, {});
	ChurnResult result{.count = job.count};
	Request request;
	Waiter waiter;

	request.test = "connect";
	request.count = job.warmup_count + job.count;
	request.start_at = job.start_at;
	send_message(waiter, *control, request);
	await_start(waiter, *control);

	for (std::uint64_t i = 0; i < request.count; i++) {
		if (i == job.warmup_count)
			result.start = waiter.restart();
		open_and_close(settings, server);
	}
	result.duration = waiter.now();
	receive_message<Outcome>(waiter, *control).check();
	return result;
}

void accept_churn(const Listener &listener, const Channel &control, const Settings &settings,
		  const Request &request)
{
	int error = 0;

	set_receive_timeout(listener.socket(), glance);
	for (std::uint64_t i = 0; i < request.count && error == 0; i++)
		error = accept_and_close(listener.socket(), control.socket(), settings.patience());
	set_receive_timeout(listener.socket(), {});
	if (error != 0)
		throw_errno("wait for the client's next connection", error);
}

} // namespace mrc::perf
