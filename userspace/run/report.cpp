// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// libmrc-report.so: writes a line for each connection, which says whether it moved to MRC.
//
// A non-blocking connect() has no outcome yet when it returns. Its socket is marked, and reported
// when the program asks for that outcome, closes it or exits.

#include "preload.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/mrc.h>
#include <linux/tcp.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

using mrc::run::Next;

constinit Next<int(int, const sockaddr *, socklen_t)> next_connect{"connect"};
constinit Next<int(int, sockaddr *, socklen_t *, int)> next_accept4{"accept4"};
constinit Next<int(int, int, int, void *, socklen_t *)> next_getsockopt{"getsockopt"};
constinit Next<int(int)> next_close{"close"};

// One for each descriptor below the kernel's default limit; untouched pages cost nothing.
std::array<bool, 1 << 20> marked;
constinit std::atomic<int> marked_end{};
constinit std::array<char, PATH_MAX> report_path{};

class KeepErrno {
public:
	~KeepErrno() { errno = saved_; }

private:
	int saved_ = errno;
};

template <typename Value>
bool get_option(int fd, int level, int name, Value &value, socklen_t size = sizeof(Value))
{
	return next_getsockopt(fd, level, name, &value, &size) == 0;
}

bool is_fallback(int fd)
{
	std::uint32_t reason = 0;

	return get_option(fd, SOL_MRC, MRC_SO_FALLBACK, reason);
}

bool is_loopback(const sockaddr_in6 &name)
{
	const auto &address = name.sin6_addr;

	if (name.sin6_family == AF_INET)
		return ntohl(reinterpret_cast<const sockaddr_in &>(name).sin_addr.s_addr) >> 24 ==
		       IN_LOOPBACKNET;
	return IN6_IS_ADDR_LOOPBACK(&address) ||
	       (IN6_IS_ADDR_V4MAPPED(&address) && address.s6_addr[12] == IN_LOOPBACKNET);
}

// What ends the line of a connection: the name of its counter in "ip mrc stats", if it has one.
const char *reason_of(int fd, const sockaddr_in6 &peer)
{
	constexpr std::array texts{"",	       " (loopback)",  " (no-route)",	" (no-listener)",
				   " (icmp)",  " (silent)",    " (remembered)", " (timeout)",
				   " (error)", " (tcp-client)"};
	static_assert(texts.size() == MRC_FALLBACK_TCP_CLIENT + 1);

	// A client that came by TCP was given a plain TCP socket.
	std::uint32_t reason = is_loopback(peer) ? MRC_FALLBACK_LOOPBACK : MRC_FALLBACK_TCP_CLIENT;

	get_option(fd, SOL_MRC, MRC_SO_FALLBACK, reason);
	return reason < texts.size() ? texts[reason] : " (unknown)";
}

// The transport on which a socket is, or was, connected; null if it has not been.
const char *transport_of(int fd, bool accepted)
{
	mrc_info mrc{};
	tcp_info tcp{};

	if (get_option(fd, SOL_MRC, MRC_SO_INFO, mrc) && mrc.state != MRC_INFO_TCP)
		return mrc.remote.qpn != 0 ? "MRC" : nullptr;

	// A client's SYN counts as one byte acknowledged.
	if (accepted || (get_option(fd, IPPROTO_TCP, TCP_INFO, tcp) && tcp.tcpi_bytes_acked != 0))
		return "TCP";
	return nullptr;
}

std::array<char, 64> text_of(const sockaddr_in6 &name)
{
	const bool ipv4 = name.sin6_family == AF_INET;
	const void *address = &name.sin6_addr;
	std::array<char, INET6_ADDRSTRLEN> host{};
	std::array<char, 64> text{};

	if (ipv4)
		address = &reinterpret_cast<const sockaddr_in *>(&name)->sin_addr;
	inet_ntop(name.sin6_family, address, host.data(), host.size());
	std::snprintf(text.data(), text.size(), ipv4 ? "%s:%u" : "[%s]:%u", host.data(),
		      ntohs(name.sin6_port));
	return text;
}

std::array<char, 32> program_name()
{
	std::array<char, 32> name{};

	std::snprintf(name.data(), name.size(), "%s", program_invocation_short_name);
	std::ranges::replace_if(
		name, [](unsigned char letter) { return letter != 0 && std::iscntrl(letter) != 0; },
		'?');
	return name;
}

// The file is opened for each line, since programs close descriptors that they do not know.
void write_line(const char *line)
{
	const int file = open(report_path.data(), O_WRONLY | O_APPEND | O_CLOEXEC);

	if (file < 0 || write(file, line, std::strlen(line)) < 0)
		dprintf(STDERR_FILENO, "%s", line);
	if (file >= 0)
		next_close(file);
}

// Returns false if the socket has not connected.
bool report(int fd, bool accepted)
{
	const char *transport = transport_of(fd, accepted);
	std::array<char, 256> line{};
	socklen_t size = sizeof(sockaddr_in6);
	sockaddr_in6 local{};
	sockaddr_in6 peer{};

	// SO_PEERNAME, unlike getpeername(), still answers once the peer has gone.
	if (transport == nullptr ||
	    getsockname(fd, reinterpret_cast<sockaddr *>(&local), &size) < 0 ||
	    !get_option(fd, SOL_SOCKET, SO_PEERNAME, peer, size))
		return false;

	std::snprintf(line.data(), line.size(), "mrc-run: %s[%d]: %s %s %s %s%s\n",
		      program_name().data(), getpid(), transport, text_of(local).data(),
		      accepted ? "from" : "to", text_of(peer).data(), reason_of(fd, peer));
	write_line(line.data());
	return true;
}

bool can_mark(int fd)
{
	return fd >= 0 && static_cast<std::size_t>(fd) < marked.size();
}

void mark(int fd)
{
	std::atomic_ref{marked[fd]} = true;
	for (int end = marked_end; end <= fd && !marked_end.compare_exchange_weak(end, fd + 1);) {
	}
}

void settle(int fd, bool last_chance)
{
	if (!can_mark(fd) || !std::atomic_ref{marked[fd]}.exchange(false))
		return;

	const KeepErrno keep;
	if (is_fallback(fd) && !report(fd, false) && !last_chance)
		mark(fd);
}

[[gnu::constructor]] void start()
{
	if (const char *path = std::getenv(mrc::run::report_variable))
		std::snprintf(report_path.data(), report_path.size(), "%s", path);

	// The parent reports what it began.
	pthread_atfork(nullptr, nullptr,
		       [] { std::fill_n(marked.begin(), marked_end.load(), false); });
}

[[gnu::destructor]] void finish()
{
	for (int fd = 0; fd < marked_end; fd++)
		settle(fd, true);
}

} // namespace

#pragma GCC visibility push(default)
extern "C" {

int connect(int fd, const sockaddr *addr, socklen_t len)
{
	const bool fresh = can_mark(fd) && is_fallback(fd) && transport_of(fd, false) == nullptr;
	const int result = next_connect(fd, addr, len);

	if (fresh)
		mark(fd);
	settle(fd, false);
	return result;
}

int accept4(int fd, sockaddr *addr, socklen_t *addr_len, int flags)
{
	const int result = next_accept4(fd, addr, addr_len, flags);
	const KeepErrno keep;

	if (result >= 0 && is_fallback(fd))
		report(result, true);
	return result;
}

int accept(int fd, sockaddr *addr, socklen_t *addr_len)
{
	return accept4(fd, addr, addr_len, 0);
}

int getsockopt(int fd, int level, int optname, void *optval, socklen_t *optlen) noexcept
{
	settle(fd, false);
	return next_getsockopt(fd, level, optname, optval, optlen);
}

int close(int fd)
{
	settle(fd, true);
	return next_close(fd);
}

} // extern "C"
#pragma GCC visibility pop
