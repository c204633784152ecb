// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The contract for addresses, ports, options, connect and accept.

#include "rig.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <array>
#include <set>
#include <thread>
#include <vector>

namespace mrc::contract {
namespace {

// No case listens here.
constexpr std::uint16_t closed_port = 9;

void unconnected(Rig &rig)
{
	const auto fd = open_socket(rig.client);
	Name name;

	rig.note_poll("poll", fd);
	rig.note("send", send_text(fd, "x"));
	rig.note_receive(fd, 1);
	rig.note("getpeername", getpeername(fd.get(), name.get(), &name.size));
	rig.note("port", local_name(fd).port());
	rig.note("accept", accept(fd.get(), nullptr, nullptr));
	rig.note("FIONREAD", get_count(fd, FIONREAD));
	rig.note("SO_TYPE", get_option(fd, SOL_SOCKET, SO_TYPE));
	rig.note("short address", bind(fd.get(), rig.server_name(0).get(), 4));
	rig.note("bad shutdown", shutdown(fd.get(), 7));
	rig.note("shutdown", shutdown(fd.get(), SHUT_RDWR));
}

void names(Rig &rig)
{
	const auto listener = rig.listener();
	const auto client = rig.connected(listener);
	Name from;
	Name to;
	const Fd server{check(accept(listener.get(), from.get(), &from.size), "accept")};

	check(getpeername(client.get(), to.get(), &to.size), "getpeername");
	rig.note("accepted from", from.address().text());
	rig.note("connected from", local_name(client).address().text());
	rig.note("connected to", to.address().text());
	rig.note("accepted at", local_name(server).address().text());
	require(from.port() == local_name(client).port(), "the client's port");
	require(to.port() == local_name(server).port(), "the server's port");
	rig.note("connect again", rig.connect(client, to.port()));
	rig.note("listen when connected", listen(client.get(), 1));
	rig.note("bind when connected", bind_to(server, rig.server, 0));
}

void nonblocking_connect(Rig &rig)
{
	const auto listener = rig.listener();
	const auto port = local_name(listener).port();
	const auto fd = open_socket(rig.client, SOCK_NONBLOCK);

	rig.note("connect", rig.connect(fd, port));
	rig.note_poll("poll", fd, POLLOUT);
	rig.note_error(fd);
	rig.note("connect again", rig.connect(fd, port));
	rig.note("and again", rig.connect(fd, port));
	rig.note_receive(fd, 1);
}

void refused(Rig &rig)
{
	const auto listener = rig.listener();
	const auto fd = open_socket(rig.client);

	rig.note("connect", rig.connect(fd, closed_port));
	rig.note_error(fd);
	rig.note("connect elsewhere", rig.connect(fd, local_name(listener).port()));
	send_all(fd, "hello");
	rig.note_receive(accept_from(listener), 5, MSG_WAITALL);
}

void nonblocking_refused(Rig &rig)
{
	const auto fd = open_socket(rig.client, SOCK_NONBLOCK);
	const auto other = open_socket(rig.client, SOCK_NONBLOCK);

	rig.note("connect", rig.connect(fd, closed_port));
	rig.note_poll("poll", fd, POLLERR);
	rig.note_error(fd);
	rig.note_error(fd);
	rig.note_poll("poll", fd);
	rig.note("send", send_text(fd, "x"));

	rig.note("connect", rig.connect(other, closed_port));
	rig.note_poll("poll", other, POLLERR);
	rig.note("connect again", rig.connect(other, closed_port));
	rig.note_error(other);
}

void send_while_connecting(Rig &rig)
{
	const auto listener = rig.listener();
	const auto fd = open_socket(rig.client, SOCK_NONBLOCK);

	rig.note("connect", rig.connect(fd, local_name(listener).port()));
	check(fcntl(fd.get(), F_SETFL, 0), "fcntl");
	rig.note("send", send_text(fd, "early"));
	rig.note_receive(accept_from(listener), 5, MSG_WAITALL);
}

void listening(Rig &rig)
{
	const auto listener = rig.listener();

	rig.note("SO_ACCEPTCONN", get_option(listener, SOL_SOCKET, SO_ACCEPTCONN));
	rig.note("listen again", listen(listener.get(), 8));
	rig.note_poll("idle", listener);
	rig.note_receive(listener, 1);
	rig.note("FIONREAD", get_count(listener, FIONREAD));

	set_option(listener, SOL_SOCKET, SO_RCVTIMEO, timeval{0, 20'000});
	rig.note("accept with a timeout", accept(listener.get(), nullptr, nullptr));
	check(fcntl(listener.get(), F_SETFL, O_NONBLOCK), "fcntl");
	rig.note("accept without waiting", accept(listener.get(), nullptr, nullptr));

	const auto client = rig.connected(listener);
	rig.note_poll("with a client", listener, POLLIN);
	const auto server = accept_from(listener);
	rig.note("O_NONBLOCK inherited", fcntl(server.get(), F_GETFL) & O_NONBLOCK);
	rig.note_receive(server, 1);
	rig.note_poll("idle again", listener);
}

void shutdown_wakes_accept(Rig &rig)
{
	const auto listener = rig.listener();
	const auto port = local_name(listener).port();
	const std::jthread other{[&] {
		pause();
		shutdown(listener.get(), SHUT_RD);
	}};

	rig.note("accept", accept(listener.get(), nullptr, nullptr));
	pause();
	rig.note("connect", rig.connect(open_socket(rig.client), port));
}

void full_backlog(Rig &rig)
{
	const auto listener = rig.listener(1);
	const std::array waiting{rig.connected(listener), rig.connected(listener)};
	const auto late = open_socket(rig.client);
	const auto port = local_name(listener).port();

	pause();
	set_option(late, SOL_SOCKET, SO_SNDTIMEO, timeval{0, 200'000});
	rig.note("connect", rig.connect(late, port));
	rig.note("connect again", rig.connect(late, port));

	const auto first = accept_from(listener);
	rig.note_poll("once there is room", late, POLLOUT);
	rig.note_error(late);
}

void ephemeral_ports(Rig &rig)
{
	std::set<std::uint16_t> ports;
	std::vector<Fd> held;

	for (int i = 0; i < 32; i++) {
		held.push_back(open_socket(rig.server));
		check(i % 2 == 0 ? bind_to(held.back(), rig.server, 0)
				 : listen(held.back().get(), 1),
		      "take a port");
		ports.insert(local_name(held.back()).port());
	}
	require(*ports.begin() >= 32768 && *ports.rbegin() <= 60999, "ports in the local range");
	require(ports.size() >= 31, "different ports");
	rig.note("bind twice", bind_to(held.front(), rig.server, 0));
}

void privileged_ports(Rig &rig)
{
	const auto fd = open_socket(rig.server);
	const auto other = open_socket(rig.server);

	check(seteuid(65534), "seteuid");
	rig.note("port 1023 as nobody", bind_to(fd, rig.server, 1023));
	rig.note("port 1024 as nobody", bind_to(other, rig.server, 1024));
	check(seteuid(0), "seteuid");
	rig.note("port 1023 as root", bind_to(fd, rig.server, 1023));
}

void foreign_address(Rig &rig)
{
	const auto foreign =
		Address::parse(rig.server.address.is_ipv4() ? "192.0.2.1" : "2001:db8::1");
	auto local = name_on(rig.server, foreign, 0);
	auto remote = name_on(rig.client, foreign, closed_port);

	rig.note("bind", bind(open_socket(rig.server).get(), local.get(), local.size));
	rig.note("connect", connect(open_socket(rig.client).get(), remote.get(), remote.size));
}

Fd socket_with(const Rig &rig, int option)
{
	auto fd = open_socket(rig.server);
	set_option(fd, SOL_SOCKET, option, 1);
	return fd;
}

void reuse_address(Rig &rig)
{
	auto first = socket_with(rig, SO_REUSEADDR);
	const auto second = socket_with(rig, SO_REUSEADDR);

	check(bind_to(first, rig.server, 0), "bind");
	const auto port = local_name(first).port();
	auto any = name_on(rig.server, Address{}, port);

	rig.note("without the option", bind_to(open_socket(rig.server), rig.server, port));
	rig.note("a wildcard", bind(open_socket(rig.server).get(), any.get(), any.size));
	rig.note("with it", bind_to(second, rig.server, port));
	rig.note("listen", listen(first.get(), 1));
	rig.note("listen too", listen(second.get(), 1));
	rig.note("beside a listener", bind_to(socket_with(rig, SO_REUSEADDR), rig.server, port));

	const auto client = rig.connected(first);
	const auto server = accept_from(first);
	first.reset();
	rig.note("listen after a restart", listen(second.get(), 1));
}

void reuse_port(Rig &rig)
{
	const std::array listeners{socket_with(rig, SO_REUSEPORT), socket_with(rig, SO_REUSEPORT)};
	std::vector<Fd> clients;

	check(bind_to(listeners[0], rig.server, 0), "bind");
	rig.note("bind", bind_to(listeners[1], rig.server, local_name(listeners[0]).port()));
	for (const auto &listener : listeners)
		rig.note("listen", listen(listener.get(), 64));

	clients.reserve(32);
	while (clients.size() < 32)
		clients.push_back(rig.connected(listeners[0]));
	for (const auto &listener : listeners)
		rig.note_poll("has clients", listener, POLLIN);
}

void wildcard_listener(Rig &rig)
{
	const auto listener = open_socket(rig.server);

	rig.note("listen", listen(listener.get(), 1));
	const auto client = rig.connected(listener);
	rig.note("accepted at", local_name(accept_from(listener)).address().text());
}

void inherited_options(Rig &rig)
{
	struct Option {
		const char *name;
		int level;
		int number;
		int value;
	};
	constexpr std::array<Option, 9> options{{
		{"SO_KEEPALIVE", SOL_SOCKET, SO_KEEPALIVE, 1},
		{"SO_SNDBUF", SOL_SOCKET, SO_SNDBUF, 50'000},
		{"SO_RCVBUF", SOL_SOCKET, SO_RCVBUF, 60'000},
		{"SO_RCVLOWAT", SOL_SOCKET, SO_RCVLOWAT, 3},
		{"TCP_NODELAY", SOL_TCP, TCP_NODELAY, 1},
		{"TCP_KEEPIDLE", SOL_TCP, TCP_KEEPIDLE, 11},
		{"TCP_KEEPINTVL", SOL_TCP, TCP_KEEPINTVL, 12},
		{"TCP_KEEPCNT", SOL_TCP, TCP_KEEPCNT, 13},
		{"TCP_USER_TIMEOUT", SOL_TCP, TCP_USER_TIMEOUT, 14'000},
	}};
	const auto listener = rig.listener();
	const int zero = 0;

	for (const auto &option : options)
		set_option(listener, option.level, option.number, option.value);
	const auto client = rig.connected(listener);
	const auto server = accept_from(listener);
	for (const auto &option : options)
		rig.note(option.name, get_option(server, option.level, option.number));

	rig.note("TCP_KEEPIDLE 0", setsockopt(client.get(), SOL_TCP, TCP_KEEPIDLE, &zero, 4));
	rig.note("a short value", setsockopt(client.get(), SOL_TCP, TCP_NODELAY, &zero, 1));
	rig.note("no such option", setsockopt(client.get(), SOL_TCP, 999, &zero, 4));
	require(get_option(client, SOL_TCP, TCP_MAXSEG) >= 256, "a segment size");
	rig.note("state", get_option(client, SOL_TCP, TCP_INFO) & 0xff);
}

constexpr std::array cases{
	Case{"an unconnected socket refuses to move data", unconnected},
	Case{"both ends agree on their names", names},
	Case{"a non-blocking connect reports through poll", nonblocking_connect},
	Case{"a refused socket can connect again", refused},
	Case{"a refusal shows once in SO_ERROR", nonblocking_refused},
	Case{"send waits for the connection", send_while_connecting},
	Case{"accept polls, times out and does not block", listening},
	Case{"shutdown wakes accept", shutdown_wakes_accept},
	Case{"a full backlog makes a client wait", full_backlog},
	Case{"ephemeral ports come from the local range", ephemeral_ports},
	Case{"low ports need privilege", privileged_ports},
	Case{"a foreign address is refused", foreign_address},
	Case{"SO_REUSEADDR shares a port until one listens", reuse_address},
	Case{"SO_REUSEPORT spreads clients over listeners", reuse_port},
	Case{"a wildcard listener takes the fabric address", wildcard_listener},
	Case{"an accepted socket inherits options", inherited_options},
};

} // namespace

std::span<const Case> connecting_cases()
{
	return cases;
}

} // namespace mrc::contract
