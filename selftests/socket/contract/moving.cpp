// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The contract for sending and receiving, by every means.

#include "rig.hpp"

#include <fcntl.h>
#include <liburing.h>
#include <linux/sockios.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <future>
#include <memory>
#include <thread>

namespace mrc::contract {
namespace {

template <typename Function>
auto meanwhile(Function function)
{
	return std::async(std::launch::async, std::move(function));
}

void bulk(Rig &rig)
{
	const auto pair = rig.pair();
	const auto data = pattern(1'500'001);
	auto up = meanwhile([&] { send_all(pair.client, data); });
	auto down = meanwhile([&] { send_all(pair.server, data); });
	auto received = meanwhile([&] { return receive_exactly(pair.client, data.size()); });

	require(receive_exactly(pair.server, data.size()) == data, "the data at the server");
	require(received.get() == data, "the data at the client");
	up.get();
	down.get();
}

void small_writes(Rig &rig)
{
	const auto pair = rig.pair();
	const auto data = pattern(20'100);

	set_option(pair.client, SOL_TCP, TCP_NODELAY, 1);
	for (std::size_t offset = 0, size = 1; offset < data.size(); offset += size++)
		send_all(pair.client, std::string_view{data}.substr(offset, size));
	await_unread(pair.server, static_cast<int>(data.size()));
	require(receive_exactly(pair.server, data.size()) == data, "the data");
}

void receive_flags(Rig &rig)
{
	const auto pair = rig.pair();

	rig.note_receive(pair.client, 8, MSG_DONTWAIT);
	rig.note("send nothing", send_text(pair.server, ""));
	send_all(pair.server, "abc");
	await_unread(pair.client, 3);
	send_all(pair.server, "defgh");
	await_unread(pair.client, 8);

	rig.note_receive(pair.client, 0);
	rig.note_receive(pair.client, 6, MSG_PEEK);
	rig.note("FIONREAD", get_count(pair.client, FIONREAD));
	rig.note_receive(pair.client, 2);
	rig.note_receive(pair.client, 2, MSG_TRUNC);
	rig.note_receive(pair.client, 99, MSG_PEEK);
	rig.note_receive(pair.client, 1, MSG_OOB);
	rig.note_receive(pair.client, 1, MSG_ERRQUEUE);
	rig.note_receive(pair.client, 99, MSG_WAITALL | MSG_DONTWAIT);
	rig.note("FIONREAD", get_count(pair.client, FIONREAD));
}

void wait_all(Rig &rig)
{
	const auto pair = rig.pair();
	const auto sender = meanwhile([&] {
		for (const auto *part : {"one", "two", "six", "!"}) {
			send_all(pair.server, part);
			pause();
		}
		shutdown(pair.server.get(), SHUT_WR);
	});

	rig.note_receive(pair.client, 5, MSG_WAITALL | MSG_PEEK);
	rig.note_receive(pair.client, 8, MSG_WAITALL);
	rig.note_receive(pair.client, 8, MSG_WAITALL);
	rig.note_receive(pair.client, 8, MSG_WAITALL);
}

void low_water(Rig &rig)
{
	const auto pair = rig.pair();

	set_option(pair.client, SOL_SOCKET, SO_RCVLOWAT, 4);
	send_all(pair.server, "ab");
	await_unread(pair.client, 2);
	rig.note_poll("below it", pair.client);
	send_all(pair.server, "cd");
	rig.note_poll("at it", pair.client, POLLIN);
	rig.note_receive(pair.client, 9);
}

void held_back(Rig &rig)
{
	const auto pair = rig.pair();

	rig.note("send", send_text(pair.client, "head ", MSG_MORE));
	rig.note("send", send_text(pair.client, "body"));
	rig.note_receive(pair.server, 9, MSG_WAITALL);
	rig.note("never followed", send_text(pair.client, "alone", MSG_MORE));
	rig.note_receive(pair.server, 5, MSG_WAITALL);

	set_option(pair.client, SOL_TCP, TCP_CORK, 1);
	send_all(pair.client, "corked");
	set_option(pair.client, SOL_TCP, TCP_CORK, 0);
	rig.note_receive(pair.server, 6, MSG_WAITALL);
}

void vectors_and_faults(Rig &rig)
{
	const auto pair = rig.pair();
	std::string first = "ab";
	std::string second = "cde";
	std::array<iovec, 3> parts{{{first.data(), 2}, {nullptr, 0}, {second.data(), 3}}};
	void *const hole = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	rig.note("send from a hole", send(pair.client.get(), hole, 9, 0));
	rig.note("writev", writev(pair.client.get(), parts.data(), parts.size()));
	await_unread(pair.server, 5);
	rig.note("recv into a hole", recv(pair.server.get(), hole, 9, 0));
	std::swap(parts[0], parts[2]);
	rig.note("readv", readv(pair.server.get(), parts.data(), parts.size()));
	rig.note("parts", second + " " + first);
	munmap(hole, 4096);
}

void back_pressure(Rig &rig)
{
	const auto pair = narrow_pair(rig);
	const auto sent = fill(pair.client);

	rig.note_poll("full", pair.client);
	require(get_count(pair.client, SIOCOUTQ) > 0, "data in the send queue");
	require(receive_exactly(pair.server, sent) == pattern(sent), "all that was accepted");
	rig.note_poll("drained", pair.client, POLLOUT);
}

void timeouts(Rig &rig)
{
	const auto pair = narrow_pair(rig);

	set_option(pair.client, SOL_SOCKET, SO_RCVTIMEO, timeval{0, 200'000});
	set_option(pair.client, SOL_SOCKET, SO_SNDTIMEO, timeval{0, 200'000});
	rig.note_receive(pair.client, 4);
	send_all(pair.server, "ab");
	await_unread(pair.client, 2);
	rig.note_receive(pair.client, 4, MSG_WAITALL);

	const auto sent = send_text(pair.client, pattern(1 << 20));
	require(sent > 0 && sent < 1 << 20, "a short count");
	fill(pair.client);
	rig.note("send", send_text(pair.client, pattern(1 << 16)));
}

// Sends this thread SIGUSR1 at intervals for as long as it lives.
std::jthread interrupter(int flags)
{
	struct sigaction action {};

	action.sa_handler = [](int) {};
	action.sa_flags = flags;
	check(sigaction(SIGUSR1, &action, nullptr), "sigaction");
	return std::jthread{[target = pthread_self()](const std::stop_token &stop) {
		while (!stop.stop_requested()) {
			pthread_kill(target, SIGUSR1);
			usleep(20'000);
		}
	}};
}

void signals(Rig &rig)
{
	const auto listener = rig.listener();
	const auto pair = narrow_pair(rig);

	fill(pair.client);
	{
		const auto signaller = interrupter(0);
		rig.note_receive(pair.client, 1);
		rig.note("send", send_text(pair.client, pattern(1 << 16)));
		rig.note("accept", accept(listener.get(), nullptr, nullptr));
	}

	const auto sender = meanwhile([&] {
		pause();
		send_all(pair.server, "r");
	});
	const auto signaller = interrupter(SA_RESTART);
	rig.note_receive(pair.client, 1);
}

Fd watch(const Fd &fd, std::uint32_t events)
{
	Fd epoll{check(epoll_create1(0), "epoll_create1")};
	epoll_event event{.events = events, .data = {}};

	check(epoll_ctl(epoll.get(), EPOLL_CTL_ADD, fd.get(), &event), "epoll_ctl");
	return epoll;
}

long next_events(const Fd &epoll, bool wait)
{
	epoll_event event{};

	check(epoll_wait(epoll.get(), &event, 1, wait ? 20'000 : 0), "epoll_wait");
	return event.events;
}

void epoll_input(Rig &rig)
{
	const auto pair = rig.pair();
	const auto level = watch(pair.client, EPOLLIN);
	const auto edge = watch(pair.client, EPOLLIN | EPOLLRDHUP | EPOLLET);

	rig.note("edge, idle", next_events(edge, false));
	for (int round = 0; round < 2; round++) {
		send_all(pair.server, "x");
		rig.note("edge", next_events(edge, true));
		rig.note("edge again", next_events(edge, false));
		rig.note("level", next_events(level, true));
		rig.note("level again", next_events(level, false));
	}
	rig.note_receive(pair.client, 9);
	rig.note("level, drained", next_events(level, false));
	shutdown(pair.server.get(), SHUT_WR);
	rig.note("edge at the end", next_events(edge, true));
}

void epoll_output(Rig &rig)
{
	const auto listener = rig.listener();
	const auto client = open_socket(rig.client, SOCK_NONBLOCK);
	const auto edge = watch(client, EPOLLOUT | EPOLLET);
	const auto data = pattern(700'000);
	std::string_view rest = data;

	rig.note("before connect", next_events(edge, false));
	set_option(client, SOL_SOCKET, SO_SNDBUF, 16384);
	rig.connect(client, local_name(listener).port());
	rig.note("connected", next_events(edge, true));

	const auto server = accept_from(listener);
	auto received = meanwhile([&] { return receive_exactly(server, data.size()); });
	while (!rest.empty()) {
		const auto sent = send_text(client, rest);

		if (sent > 0)
			rest.remove_prefix(static_cast<std::size_t>(sent));
		else if (errno != EAGAIN || next_events(edge, true) != EPOLLOUT)
			break;
	}
	shutdown(client.get(), SHUT_WR);
	require(received.get() == data, "an edge after each EAGAIN");
}

// No call on the socket comes between the request for the signal and its cause.
template <typename Cause>
void note_sigio(Rig &rig, const Fd &fd, Cause cause)
{
	const timespec patience{20, 0};
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGIO);
	sigprocmask(SIG_BLOCK, &set, nullptr);
	check(fcntl(fd.get(), F_SETOWN, getpid()), "fcntl");
	check(fcntl(fd.get(), F_SETFL, O_ASYNC), "fcntl");
	cause();
	rig.note("signal", sigtimedwait(&set, nullptr, &patience));
	check(fcntl(fd.get(), F_SETFL, 0), "fcntl");
}

void async_signal(Rig &rig)
{
	const auto listener = rig.listener();
	Pair pair;

	note_sigio(rig, listener, [&] { pair.client = rig.connected(listener); });
	pair.server = accept_from(listener);
	note_sigio(rig, pair.client, [&] { send_all(pair.server, "x"); });
}

void send_file(Rig &rig)
{
	const auto pair = rig.pair();
	const auto data = pattern(600'000);
	const Fd file{check(memfd_create("file", 0), "memfd_create")};
	auto received = meanwhile([&] { return receive_to_end(pair.server); });
	off_t offset = 1001;

	check(write(file.get(), data.data(), data.size()), "write");
	while (sendfile(pair.client.get(), file.get(), &offset, data.size()) > 0) {
	}
	shutdown(pair.client.get(), SHUT_WR);
	rig.note("offset", offset);
	require(received.get() == data.substr(1001), "the file");
}

void splice_through(Rig &rig)
{
	const auto pair = rig.pair();
	const auto data = pattern(400'000);
	std::array<int, 2> ends{};

	check(pipe(ends.data()), "pipe");
	const Fd out{ends[0]};
	const Fd in{ends[1]};
	auto echoed = meanwhile([&] { return receive_to_end(pair.server); });
	const auto sender = meanwhile([&] {
		send_all(pair.server, data);
		shutdown(pair.server.get(), SHUT_WR);
	});

	ssize_t held = 0;
	while ((held = splice(pair.client.get(), nullptr, in.get(), nullptr, 50'001, 0)) > 0) {
		while (held > 0)
			held -= check(splice(out.get(), nullptr, pair.client.get(), nullptr,
					     static_cast<std::size_t>(held), 0),
				      "splice");
	}
	rig.note("last splice", held);
	shutdown(pair.client.get(), SHUT_WR);
	require(echoed.get() == data, "the echo");
}

class Ring {
public:
	Ring()
	{
		errno = -io_uring_queue_init(4, &ring_, 0);
		check(errno != 0 ? -1 : 0, "io_uring_queue_init");
	}
	Ring(const Ring &) = delete;
	~Ring() { io_uring_queue_exit(&ring_); }

	io_uring_sqe *entry(std::size_t slot)
	{
		auto *next = io_uring_get_sqe(&ring_);
		next->user_data = slot;
		return next;
	}

	// Submits two entries, and returns their results by slot.
	std::array<int, 2> run()
	{
		std::array<int, 2> results{};
		io_uring_cqe *done = nullptr;

		io_uring_submit(&ring_);
		for (std::size_t i = 0; i < results.size(); i++) {
			require(io_uring_wait_cqe(&ring_, &done) == 0, "a completion");
			results.at(done->user_data) = done->res;
			io_uring_cqe_seen(&ring_, done);
		}
		return results;
	}

private:
	io_uring ring_{};
};

void uring(Rig &rig)
{
	const auto listener = rig.listener();
	const auto client = open_socket(rig.client);
	auto name = rig.server_name(local_name(listener).port());
	std::string text(4, '.');
	Ring ring;

	io_uring_prep_accept(ring.entry(0), listener.get(), nullptr, nullptr, 0);
	io_uring_prep_connect(ring.entry(1), client.get(), name.get(), name.size);
	const auto [accepted, connected] = ring.run();
	const Fd server{accepted};
	require(accepted >= 0 && connected == 0, "a connection");

	io_uring_prep_recv(ring.entry(0), client.get(), text.data(), text.size(), MSG_WAITALL);
	io_uring_prep_send(ring.entry(1), server.get(), "ring", 4, 0);
	for (const int result : ring.run())
		rig.note("result", std::to_string(result));
	rig.note("text", text);
}

// Sends a descriptor to ourselves, and closes the original while it is on its way.
Fd pass(Fd fd)
{
	alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
	std::array<int, 2> ends{};
	msghdr message{};
	int number = fd.get();

	check(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends.data()), "socketpair");
	const std::array owners{Fd{ends[0]}, Fd{ends[1]}};
	message.msg_control = control.data();
	message.msg_controllen = control.size();
	auto *header = reinterpret_cast<cmsghdr *>(control.data());
	header->cmsg_len = CMSG_LEN(sizeof(int));
	header->cmsg_level = SOL_SOCKET;
	header->cmsg_type = SCM_RIGHTS;
	std::memcpy(CMSG_DATA(header), &number, sizeof(number));

	check(sendmsg(ends[0], &message, 0), "sendmsg");
	fd.reset();
	check(recvmsg(ends[1], &message, 0), "recvmsg");
	std::memcpy(&number, CMSG_DATA(header), sizeof(number));
	return Fd{number};
}

void shared_descriptor(Rig &rig)
{
	auto pair = rig.pair();

	pair.client = Fd{check(dup(pair.client.get()), "dup")};
	send_all(pair.client, "dup ");
	pair.client = pass(std::move(pair.client));
	send_all(pair.client, "pass ");

	const pid_t child = check(fork(), "fork");
	if (child == 0) {
		pause();
		_exit(send_text(pair.client, "fork") == 4 ? 0 : 1);
	}
	pair.client.reset();
	rig.note("text", receive_to_end(pair.server));
	waitpid(child, nullptr, 0);
}

void threads(Rig &rig)
{
	const auto pair = rig.pair();
	const auto write = [&](char letter) {
		return meanwhile([&pair, letter] {
			for (int i = 0; i < 100; i++)
				send_all(pair.client, std::string(1999, letter));
		});
	};
	auto first = meanwhile([&] { return receive_to_end(pair.server); });
	auto second = meanwhile([&] { return receive_to_end(pair.server); });

	for (auto &writer : std::array{write('a'), write('b'), write('c')})
		writer.wait();
	shutdown(pair.client.get(), SHUT_WR);

	const auto all = first.get() + second.get();
	for (const char letter : {'a', 'b', 'c'})
		rig.note("count", std::ranges::count(all, letter));
}

constexpr std::array cases{
	Case{"bulk data cross in both directions", bulk},
	Case{"small writes wait for a late reader", small_writes},
	Case{"MSG_PEEK, MSG_TRUNC, MSG_DONTWAIT and FIONREAD", receive_flags},
	Case{"MSG_WAITALL gathers up to the end of the stream", wait_all},
	Case{"SO_RCVLOWAT holds back poll", low_water},
	Case{"MSG_MORE and TCP_CORK lose nothing", held_back},
	Case{"vectors work, and a bad buffer loses nothing", vectors_and_faults},
	Case{"a slow reader gives the writer EAGAIN", back_pressure},
	Case{"timeouts end a send and a receive", timeouts},
	Case{"signals interrupt or restart a call", signals},
	Case{"epoll reports input by edge and by level", epoll_input},
	Case{"edge-triggered epoll drives a writer", epoll_output},
	Case{"O_ASYNC raises SIGIO", async_signal},
	Case{"sendfile sends a file", send_file},
	Case{"splice moves data out and in", splice_through},
	Case{"io_uring connects, accepts, sends and receives", uring},
	Case{"a socket survives dup, passing and fork", shared_descriptor},
	Case{"threads share both ends", threads},
};

} // namespace

std::span<const Case> moving_cases()
{
	return cases;
}

} // namespace mrc::contract
