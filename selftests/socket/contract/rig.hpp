// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What a case of the socket contract works with: sockets of one transport, and a transcript.

#pragma once

#include "common/address.hpp"
#include "common/check.hpp"
#include "common/fd.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace mrc::contract {

enum class Kind { tcp, native, fallback, inet };

struct Host {
	std::string netns;
	Address address;
	Kind kind;
};

struct Name {
	sockaddr_storage storage{};
	socklen_t size = sizeof(storage);

	[[nodiscard]] sockaddr *get() { return reinterpret_cast<sockaddr *>(&storage); }
	[[nodiscard]] std::uint16_t port() const;
	[[nodiscard]] Address address() const;
};

struct Pair {
	Fd client;
	Fd server;
};

class Rig {
public:
	Rig(Host client_host, Host server_host)
		: client{std::move(client_host)}, server{std::move(server_host)}
	{
	}

	[[nodiscard]] Fd listener(int backlog = 16) const;
	[[nodiscard]] Name server_name(std::uint16_t port) const;
	// connect(2), to the server's address.
	int connect(const Fd &fd, std::uint16_t port) const;
	[[nodiscard]] Fd connected(const Fd &listener) const;
	[[nodiscard]] Pair pair() const;

	// Each adds a line to the transcript. A negative result is written as errno's name.
	void note(std::string_view what, long result);
	void note(std::string_view what, std::string_view text);
	// What poll(2) says, once it has said `awaited`, or at once if that is 0.
	void note_poll(std::string_view what, const Fd &fd, short awaited = 0);
	void note_error(const Fd &fd);
	void note_receive(const Fd &fd, std::size_t size, int flags = 0);

	Host client;
	Host server;
	std::string transcript;
};

struct Case {
	std::string_view name;
	void (*run)(Rig &);
};

std::span<const Case> connecting_cases();
std::span<const Case> moving_cases();
std::span<const Case> closing_cases();
// These run on AF_MRC alone.
std::span<const Case> own_cases();

// Fails the case, whatever TCP does.
void require(bool condition, std::string_view what);

[[nodiscard]] Fd open_socket(const Host &host, int flags = 0);
[[nodiscard]] Name name_on(const Host &host, const Address &address, std::uint16_t port);
int bind_to(const Fd &fd, const Host &host, std::uint16_t port);
[[nodiscard]] Name local_name(const Fd &fd);
[[nodiscard]] Fd accept_from(const Fd &listener);

template <typename Value>
void set_option(const Fd &fd, int level, int name, const Value &value)
{
	check(setsockopt(fd.get(), level, name, &value, sizeof(value)), "setsockopt");
}

[[nodiscard]] int get_option(const Fd &fd, int level, int name);
[[nodiscard]] int get_count(const Fd &fd, unsigned long request);

void await(const Fd &fd, short events);
void await_unread(const Fd &fd, int bytes);
// Long enough for another thread to have blocked, or a packet to have arrived.
void pause();

// Bytes that differ with their offset.
[[nodiscard]] std::string pattern(std::size_t size);
ssize_t send_text(const Fd &fd, std::string_view text, int flags = MSG_NOSIGNAL);
void send_all(const Fd &fd, std::string_view text);
[[nodiscard]] std::string receive_exactly(const Fd &fd, std::size_t size);
[[nodiscard]] std::string receive_to_end(const Fd &fd);
// Sends the start of pattern() until the peer's buffer and ours are full; returns how much.
std::size_t fill(const Fd &fd);
// A connection with small buffers, which fill() soon fills.
[[nodiscard]] Pair narrow_pair(const Rig &rig);

} // namespace mrc::contract
