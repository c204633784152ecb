// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "rig.hpp"

#include "common/netns.hpp"

#include <linux/mrc.h>
#include <sys/ioctl.h>

#include <array>
#include <cstring>

namespace mrc::contract {
namespace {

constexpr int patience_ms = 20'000;

int family_of(const Host &host)
{
	if (host.kind == Kind::native)
		return AF_MRC;
	return host.address.is_ipv4() ? AF_INET : AF_INET6;
}

short poll_for(const Fd &fd, short events, int timeout_ms)
{
	pollfd entry{.fd = fd.get(), .events = events, .revents = 0};
	check(poll(&entry, 1, timeout_ms), "poll");
	return entry.revents;
}

} // namespace

void require(bool condition, std::string_view what)
{
	if (!condition)
		throw std::runtime_error{"expected " + std::string{what}};
}

std::uint16_t Name::port() const
{
	return ntohs(reinterpret_cast<const sockaddr_in *>(&storage)->sin_port);
}

Address Name::address() const
{
	Address::Bytes bytes{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

	if (storage.ss_family == AF_INET)
		std::memcpy(&bytes[12], &reinterpret_cast<const sockaddr_in &>(storage).sin_addr,
			    4);
	else
		std::memcpy(bytes.data(),
			    &reinterpret_cast<const sockaddr_in6 &>(storage).sin6_addr,
			    bytes.size());
	return Address{bytes};
}

Name name_on(const Host &host, const Address &address, std::uint16_t port)
{
	const auto bytes = address.bytes();
	Name name;

	auto *v4 = reinterpret_cast<sockaddr_in *>(&name.storage);
	v4->sin_family = static_cast<sa_family_t>(family_of(host));
	v4->sin_port = htons(port);
	if (v4->sin_family == AF_INET) {
		std::memcpy(&v4->sin_addr, &bytes[12], 4);
		name.size = sizeof(sockaddr_in);
	} else {
		std::memcpy(&reinterpret_cast<sockaddr_in6 &>(name.storage).sin6_addr, bytes.data(),
			    bytes.size());
		name.size = sizeof(sockaddr_in6);
	}
	return name;
}

Fd open_socket(const Host &host, int flags)
{
	const NetnsVisit visit{host.netns};
	const int family = host.kind == Kind::fallback ? AF_MRC : family_of(host);
	int protocol = host.kind == Kind::inet ? IPPROTO_MRC : 0;

	if (host.kind == Kind::fallback)
		protocol = host.address.is_ipv4() ? MRC_PROTO_INET : MRC_PROTO_INET6;
	return Fd{check(socket(family, SOCK_STREAM | flags, protocol), "socket")};
}

int bind_to(const Fd &fd, const Host &host, std::uint16_t port)
{
	auto name = name_on(host, host.address, port);
	return bind(fd.get(), name.get(), name.size);
}

Name local_name(const Fd &fd)
{
	Name name;
	check(getsockname(fd.get(), name.get(), &name.size), "getsockname");
	return name;
}

Fd accept_from(const Fd &listener)
{
	return Fd{check(accept(listener.get(), nullptr, nullptr), "accept")};
}

Fd Rig::listener(int backlog) const
{
	auto fd = open_socket(server);
	check(bind_to(fd, server, 0), "bind");
	check(listen(fd.get(), backlog), "listen");
	return fd;
}

Name Rig::server_name(std::uint16_t port) const
{
	return name_on(client, server.address, port);
}

int Rig::connect(const Fd &fd, std::uint16_t port) const
{
	auto name = server_name(port);
	return ::connect(fd.get(), name.get(), name.size);
}

Fd Rig::connected(const Fd &listener) const
{
	auto fd = open_socket(client);
	check(connect(fd, local_name(listener).port()), "connect");
	return fd;
}

Pair Rig::pair() const
{
	const auto listening = listener();
	auto near = connected(listening);
	return {std::move(near), accept_from(listening)};
}

Pair narrow_pair(const Rig &rig)
{
	const auto listener = rig.listener();
	auto client = open_socket(rig.client);

	set_option(listener, SOL_SOCKET, SO_RCVBUF, 32768);
	set_option(client, SOL_SOCKET, SO_SNDBUF, 32768);
	check(rig.connect(client, local_name(listener).port()), "connect");
	return {std::move(client), accept_from(listener)};
}

void Rig::note(std::string_view what, long result)
{
	const int error = errno;
	note(what, result < 0 ? std::string{strerrorname_np(error)} : std::to_string(result));
}

void Rig::note(std::string_view what, std::string_view text)
{
	transcript.append(what).append(": ").append(text).append("\n");
}

void Rig::note_poll(std::string_view what, const Fd &fd, short awaited)
{
	constexpr std::array<std::pair<short, const char *>, 5> names{{
		{POLLIN, "IN "},
		{POLLOUT, "OUT "},
		{POLLRDHUP, "RDHUP "},
		{POLLHUP, "HUP "},
		{POLLERR, "ERR "},
	}};
	std::string text;

	if (awaited != 0)
		await(fd, awaited);
	// On another processor, the event that woke us may be only half done.
	if ((awaited & (POLLERR | POLLHUP | POLLRDHUP)) != 0)
		pause();

	const short events = poll_for(fd, POLLIN | POLLOUT | POLLRDHUP, 0);
	for (const auto &[bit, name] : names)
		text += (events & bit) != 0 ? name : "";
	note(what, text);
}

void Rig::note_error(const Fd &fd)
{
	errno = get_option(fd, SOL_SOCKET, SO_ERROR);
	note("SO_ERROR", errno != 0 ? -1 : 0);
}

void Rig::note_receive(const Fd &fd, std::size_t size, int flags)
{
	std::string text(size, '.');
	const auto result = recv(fd.get(), text.data(), size, flags);

	if (result <= 0)
		note("recv", result);
	else
		note("recv", '"' + text.substr(0, static_cast<std::size_t>(result)) + '"');
}

int get_option(const Fd &fd, int level, int name)
{
	int value = 0;
	socklen_t size = sizeof(value);
	check(getsockopt(fd.get(), level, name, &value, &size), "getsockopt");
	return value;
}

int get_count(const Fd &fd, unsigned long request)
{
	int count = 0;
	return ioctl(fd.get(), request, &count) < 0 ? -1 : count;
}

void await(const Fd &fd, short events)
{
	require(poll_for(fd, events, patience_ms) != 0, "an event from poll");
}

void await_unread(const Fd &fd, int bytes)
{
	for (int waited_ms = 0; get_count(fd, FIONREAD) < bytes; waited_ms++) {
		require(waited_ms < patience_ms, "data to arrive");
		usleep(1000);
	}
}

void pause()
{
	usleep(100'000);
}

std::string pattern(std::size_t size)
{
	std::string text(size + sizeof(std::uint64_t), 0);

	for (std::size_t offset = 0; offset < size; offset += sizeof(std::uint64_t)) {
		const std::uint64_t word = (offset + 1) * 0x9e3779b97f4a7c15;
		std::memcpy(&text[offset], &word, sizeof(word));
	}
	text.resize(size);
	return text;
}

ssize_t send_text(const Fd &fd, std::string_view text, int flags)
{
	return send(fd.get(), text.data(), text.size(), flags);
}

void send_all(const Fd &fd, std::string_view text)
{
	while (!text.empty())
		text.remove_prefix(static_cast<std::size_t>(check(send_text(fd, text), "send")));
}

std::string receive_exactly(const Fd &fd, std::size_t size)
{
	std::string text(size, 0);
	text.resize(static_cast<std::size_t>(
		check(recv(fd.get(), text.data(), size, MSG_WAITALL), "recv")));
	return text;
}

std::string receive_to_end(const Fd &fd)
{
	std::string text;

	for (std::string part; !(part = receive_exactly(fd, 65536)).empty();)
		text += part;
	return text;
}

std::size_t fill(const Fd &fd)
{
	static const auto data = pattern(2 << 20);
	std::size_t sent = 0;

	// A buffer that is still full after three pauses has stopped draining.
	for (int refusals = 0; refusals < 3;) {
		const auto result =
			send_text(fd, std::string_view{data}.substr(sent), MSG_DONTWAIT);

		if (result > 0) {
			sent += static_cast<std::size_t>(result);
			refusals = 0;
			require(sent < data.size(), "back-pressure");
			continue;
		}
		require(errno == EAGAIN, "EAGAIN from a full buffer");
		refusals++;
		pause();
	}
	return sent;
}

} // namespace mrc::contract
