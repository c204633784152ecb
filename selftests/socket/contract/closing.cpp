// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The contract for shutdown, close and reset.

#include "rig.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <thread>

namespace mrc::contract {
namespace {

void reset(Fd &fd)
{
	set_option(fd, SOL_SOCKET, SO_LINGER, linger{1, 0});
	fd.reset();
}

void half_close(Rig &rig)
{
	const auto pair = rig.pair();

	send_all(pair.client, "question");
	rig.note("shutdown", shutdown(pair.client.get(), SHUT_WR));
	rig.note("send", send_text(pair.client, "x"));
	rig.note_poll("client", pair.client);
	rig.note_poll("server", pair.server, POLLRDHUP);
	rig.note("text", receive_to_end(pair.server));

	send_all(pair.server, "answer");
	rig.note("shutdown", shutdown(pair.server.get(), SHUT_WR));
	rig.note_poll("client", pair.client, POLLRDHUP);
	rig.note("text", receive_to_end(pair.client));
	rig.note_poll("server", pair.server);
	rig.note_error(pair.client);
}

void shutdown_wakes(Rig &rig)
{
	const auto pair = narrow_pair(rig);
	const auto later = [&](int how) {
		return std::jthread{[&pair, how] {
			pause();
			shutdown(pair.client.get(), how);
		}};
	};

	fill(pair.client);
	auto other = later(SHUT_RD);
	rig.note_receive(pair.client, 1);
	other = later(SHUT_WR);
	rig.note("send", send_text(pair.client, pattern(1 << 16)));
}

void close_delivers(Rig &rig)
{
	auto pair = narrow_pair(rig);
	const auto sent = fill(pair.client);

	rig.note("close", close(pair.client.release()));
	pause();
	require(receive_to_end(pair.server) == pattern(sent), "all that was accepted");
	rig.note_error(pair.server);
}

void close_before_accept(Rig &rig)
{
	const auto listener = rig.listener();

	send_all(rig.connected(listener), "gone");
	pause();

	Name from;
	const Fd server{check(accept(listener.get(), from.get(), &from.size), "accept")};
	rig.note_poll("poll", server, POLLRDHUP);
	rig.note("text", receive_to_end(server));
}

void send_after_peer_closed(Rig &rig)
{
	auto pair = rig.pair();
	const timespec now{};
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGPIPE);
	sigprocmask(SIG_BLOCK, &set, nullptr);

	pair.server.reset();
	rig.note_poll("closed", pair.client, POLLRDHUP);
	rig.note_receive(pair.client, 1);
	rig.note("first send", send_text(pair.client, "x", 0));
	rig.note_poll("refused", pair.client, POLLERR);
	rig.note("with MSG_NOSIGNAL", send_text(pair.client, "x"));
	rig.note("signal", sigtimedwait(&set, nullptr, &now));
	rig.note("without", send_text(pair.client, "x", 0));
	rig.note("signal", sigtimedwait(&set, nullptr, &now));
	rig.note_receive(pair.client, 1);
}

void close_with_unread_data(Rig &rig)
{
	auto pair = rig.pair();
	Name name;

	send_all(pair.client, "unread");
	await_unread(pair.server, 6);
	pair.server.reset();
	rig.note_poll("poll", pair.client, POLLERR);
	rig.note("getpeername", getpeername(pair.client.get(), name.get(), &name.size));
	rig.note_receive(pair.client, 1);
	rig.note_receive(pair.client, 1);
	rig.note_error(pair.client);
	rig.note("send", send_text(pair.client, "x"));
	rig.note("shutdown", shutdown(pair.client.get(), SHUT_RDWR));
}

void linger_zero(Rig &rig)
{
	auto pair = rig.pair();

	send_all(pair.client, "before");
	await_unread(pair.server, 6);
	reset(pair.client);
	rig.note_poll("poll", pair.server, POLLERR);
	rig.note_receive(pair.server, 99);
	rig.note("send", send_text(pair.server, "x"));
	rig.note("send", send_text(pair.server, "x"));
}

void reset_wakes(Rig &rig)
{
	auto pair = narrow_pair(rig);

	fill(pair.client);
	const std::jthread other{[&] {
		pause();
		reset(pair.server);
	}};
	rig.note("send", send_text(pair.client, pattern(1 << 16)));
	rig.note_error(pair.client);
}

void linger_waits(Rig &rig)
{
	auto pair = narrow_pair(rig);
	const auto sent = fill(pair.client);
	std::atomic reading{false};
	std::string received;
	std::jthread reader{[&] {
		pause();
		reading = true;
		received = receive_to_end(pair.server);
	}};

	set_option(pair.client, SOL_SOCKET, SO_LINGER, linger{1, 1000});
	rig.note("close", close(pair.client.release()));
	require(reading, "close to wait for the reader");
	reader.join();
	require(received == pattern(sent), "all that was accepted");
}

void linger_expires(Rig &rig)
{
	auto pair = narrow_pair(rig);
	const auto sent = fill(pair.client);

	set_option(pair.client, SOL_SOCKET, SO_LINGER, linger{1, 1});
	rig.note("close", close(pair.client.release()));
	require(receive_to_end(pair.server) == pattern(sent), "all that was accepted");
}

void listener_closes(Rig &rig)
{
	auto listener = rig.listener();
	const auto served = rig.connected(listener);
	const auto server = accept_from(listener);
	const auto waiting = rig.connected(listener);

	await(listener, POLLIN);
	listener.reset();
	rig.note_receive(waiting, 1);
	send_all(server, "still here");
	rig.note_receive(served, 10, MSG_WAITALL);
}

constexpr std::array cases{
	Case{"a half-closed connection carries the answer", half_close},
	Case{"shutdown wakes a blocked reader and writer", shutdown_wakes},
	Case{"data accepted before close are delivered", close_delivers},
	Case{"a client may send and close before accept", close_before_accept},
	Case{"sending to a closed peer gives EPIPE and SIGPIPE", send_after_peer_closed},
	Case{"closing with unread data resets", close_with_unread_data},
	Case{"a linger of zero resets", linger_zero},
	Case{"a reset wakes a blocked writer", reset_wakes},
	Case{"close lingers until the data are delivered", linger_waits},
	Case{"data outlive the linger time", linger_expires},
	Case{"closing a listener resets only those waiting", listener_closes},
};

} // namespace

std::span<const Case> closing_cases()
{
	return cases;
}

} // namespace mrc::contract
