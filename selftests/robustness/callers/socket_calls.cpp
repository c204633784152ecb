// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The calls that any socket takes, and those that move a stream's data.

#include "world.hpp"

#include <fcntl.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <cerrno>

namespace mrc::callers {
namespace {

int any_socket(Caller &c)
{
	return c.pick(c.one_in(3) ? queue_pairs : streams);
}

// One of ours, a wildcard, or a neighbour that does not exist; in any family.
sockaddr_mrc any_address(Caller &c)
{
	auto address = c.address_of(
		c.below(2),
		static_cast<std::uint16_t>(native_port + c.below(last_port - native_port + 1)));
	if (c.one_in(4))
		address.smrc_addr = c.among({in6addr_any, in6addr_loopback});
	else if (c.one_in(8))
		address.smrc_addr.s6_addr[15] = 9;
	if (c.one_in(8))
		address.smrc_ifindex = c.below(6);
	address.smrc_family = c.among<sa_family_t>({AF_MRC, AF_MRC, AF_INET6, AF_INET, AF_UNSPEC});
	return address;
}

long make_socket(Caller &c)
{
	const bool stream = !c.one_in(3);
	const int type = c.one_in(16) ? static_cast<int>(c.below(8))
			 : stream     ? SOCK_STREAM
				      : SOCK_RDM;
	if (stream && c.one_in(3))
		return c.keep(
			socket(c.among({AF_INET, AF_INET6}), type | SOCK_NONBLOCK, IPPROTO_MRC),
			streams, c.host);
	return c.keep(
		socket(AF_MRC, type | SOCK_NONBLOCK, static_cast<int>(c.below(stream ? 4 : 1))),
		stream ? streams : queue_pairs, c.host);
}

int young_socket(Caller &c)
{
	return c.one_in(2) ? any_socket(c) : static_cast<int>(make_socket(c));
}

template <auto Function>
long with_address(Caller &c, int fd)
{
	auto address = any_address(c);
	socklen_t size = sizeof(address.smrc_family);
	if (!c.one_in(8))
		getsockname(fd, reinterpret_cast<sockaddr *>(&address), &size);
	return Function(fd, reinterpret_cast<const sockaddr *>(&address),
			c.one_in(8) ? c.below(sizeof(address)) : sizeof(address));
}

long connect_streams(Caller &c)
{
	const unsigned target = c.below(2);
	const bool fallback = !c.one_in(3);
	const bool to_inet = c.one_in(2);
	const Host &server = c.world.hosts.at(target);
	auto address = c.address_of(target, !fallback ? native_port
					    : to_inet ? inet_port
						      : fallback_port);
	if (fallback)
		address.smrc_family = AF_INET6;
	const bool by_tcp = fallback && target == c.host && c.one_in(2);
	if (by_tcp)
		address.smrc_addr = in6addr_loopback;

	const int protocol = fallback ? c.among({MRC_PROTO_INET6, IPPROTO_MRC}) : 0;
	const int family = protocol == IPPROTO_MRC ? AF_INET6 : AF_MRC;
	const int fd =
		c.keep(socket(family, SOCK_STREAM | SOCK_NONBLOCK, protocol), streams, c.host);
	if (fd < 0)
		return -1;
	set_mrc_options(c, fd);

	// By TCP the far end is no socket of ours, so the calls leave it alone.
	const long far = c.meet(fd, address,
				!fallback ? server.native
				: to_inet ? server.inet
					  : server.fallback);
	std::uint32_t reason = 0;
	socklen_t size = sizeof(reason);
	if (far >= 0 && fallback &&
	    getsockopt(static_cast<int>(far), SOL_MRC, MRC_SO_FALLBACK, &reason, &size))
		return close(static_cast<int>(far));
	return c.keep(far, streams, target);
}

long listen_and_accept(Caller &c)
{
	const int fd = young_socket(c);
	with_address<bind>(c, fd);
	if (listen(fd, static_cast<int>(c.edgy())))
		return -1;

	sockaddr_storage name{};
	socklen_t size = c.below(sizeof(name));
	const int accepted = accept4(fd, reinterpret_cast<sockaddr *>(&name), &size, SOCK_NONBLOCK);
	c.keep(accepted, fd < queue_pairs.first ? streams : queue_pairs, c.world.slot(fd).host);
	return 0;
}

long close_slot(Caller &c)
{
	const int fd = any_socket(c);
	if (c.one_in(2))
		c.world.unmap(fd);
	// Replaced, since a free number would go to the next new descriptor.
	return dup2(STDIN_FILENO, fd);
}

long get_name(Caller &c)
{
	sockaddr_storage name{};
	socklen_t size = c.below(sizeof(name));
	return (c.one_in(2) ? getsockname : getpeername)(
		any_socket(c), reinterpret_cast<sockaddr *>(&name), &size);
}

std::pair<int, int> any_option(Caller &c)
{
	if (c.one_in(16))
		return {SOL_IP, IP_BIND_ADDRESS_NO_PORT};
	switch (c.below(3)) {
	case 0:
		return {SOL_MRC,
			c.below(MRC_SO_FALLBACK + 1) + (c.one_in(4) ? MRC_RDM_GREETING : 0)};
	case 1:
		return {SOL_TCP, c.among({TCP_NODELAY, TCP_MAXSEG, TCP_CORK, TCP_KEEPIDLE,
					  TCP_KEEPINTVL, TCP_KEEPCNT, TCP_INFO, TCP_CONGESTION,
					  TCP_USER_TIMEOUT, TCP_ULP, TCP_REPAIR})};
	default:
		return {SOL_SOCKET,
			c.among({SO_REUSEADDR, SO_REUSEPORT, SO_ERROR, SO_SNDBUF, SO_RCVBUF,
				 SO_KEEPALIVE, SO_LINGER, SO_RCVLOWAT, SO_RCVTIMEO, SO_SNDTIMEO,
				 SO_PRIORITY, SO_BINDTOIFINDEX, SO_PEERNAME, SO_MEMINFO,
				 SO_PEEK_OFF, SO_ZEROCOPY, SO_RESERVE_MEM, SO_BUF_LOCK,
				 SO_OOBINLINE})};
	}
}

long set_option(Caller &c)
{
	const auto [level, name] = any_option(c);
	std::array<std::uint32_t, 8> value{c.edgy(), c.below(2), c.below(3000)};
	return setsockopt(any_socket(c), level, name, c.spoil(value),
			  c.among<socklen_t>({4, 4, 8, 16, 16, c.below(sizeof(value))}));
}

long get_option(Caller &c)
{
	const auto [level, name] = any_option(c);
	socklen_t size = c.one_in(16) ? -1U : c.length(512);
	return getsockopt(any_socket(c), level, name, c.spoil(c.buffer.data(), 0), &size);
}

int any_flags(Caller &c)
{
	int flags = c.one_in(4) ? 0 : MSG_DONTWAIT;
	while (c.one_in(3))
		flags |= c.among({MSG_MORE, MSG_PEEK, MSG_TRUNC, MSG_WAITALL, MSG_EOR, MSG_OOB,
				  MSG_ERRQUEUE, MSG_ZEROCOPY});
	return flags;
}

long transfer(Caller &c, bool sending)
{
	std::array<iovec, 3> pieces{};
	for (auto &piece : pieces) {
		piece.iov_base = c.one_in(16) ? c.world.unstable : c.spoil(c.buffer.data(), 0);
		piece.iov_len = c.length(area_size);
	}
	msghdr message{};
	message.msg_iov = pieces.data();
	message.msg_iovlen = c.below(pieces.size() + 1);
	if (sending)
		return sendmsg(c.pick(streams), &message, any_flags(c));

	const long count = recvmsg(c.pick(streams), &message, any_flags(c));
	c.world.bytes_received += count > 0 ? static_cast<std::uint64_t>(count) : 0;
	return count;
}

long splice_across(Caller &c)
{
	std::array<int, 2> ends{};
	if (pipe2(ends.data(), O_NONBLOCK))
		return -1;
	const Fd out{ends[0]};
	const Fd in{ends[1]};

	const iovec pages{c.buffer.data(), c.length(window_size)};
	const long count = c.one_in(2) ? vmsplice(in.get(), &pages, 1, 0)
				       : splice(c.pick(streams), nullptr, in.get(), nullptr,
						pages.iov_len, SPLICE_F_NONBLOCK);
	if (count <= 0)
		return count;
	return splice(out.get(), nullptr, c.pick(streams), nullptr, pages.iov_len,
		      c.one_in(2) ? SPLICE_F_MORE : 0);
}

long control(Caller &c)
{
	int value = !c.one_in(3);
	return ioctl(any_socket(c),
		     c.among<unsigned long>(
			     {SIOCINQ, SIOCOUTQ, SIOCOUTQNSD, SIOCATMARK, FIONBIO, FIOASYNC}),
		     c.spoil(value));
}

long wait_briefly(Caller &c)
{
	if (c.one_in(2)) {
		pollfd watched{.fd = c.pick(all_slots), .events = POLLIN, .revents = 0};
		const timespec time{.tv_sec = 0, .tv_nsec = c.below(300000)};
		return ppoll(&watched, 1, &time, nullptr);
	}

	const Fd poller{epoll_create1(0)};
	epoll_event event{.events = EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET, .data = {}};
	for (int count = 0; count < 4; ++count)
		epoll_ctl(poller.get(), EPOLL_CTL_ADD, c.pick(all_slots), &event);
	usleep(c.below(100));
	return epoll_wait(poller.get(), &event, 1, 0);
}

constexpr std::array calls{
	Call{"socket", 1, make_socket},
	Call{"connect-streams", 6, connect_streams},
	Call{"bind", 2, [](Caller &c) { return with_address<bind>(c, young_socket(c)); }},
	Call{"connect", 5,
	     [](Caller &c) {
		     return with_address<connect>(c, young_socket(c)) && errno != EINPROGRESS ? -1L
											      : 0L;
	     }},
	Call{"listen", 3, listen_and_accept},
	Call{"shutdown", 2,
	     [](Caller &c) -> long {
		     return shutdown(any_socket(c), static_cast<int>(c.below(4)));
	     }},
	Call{"close", 1, close_slot},
	Call{"getname", 3, get_name},
	Call{"setsockopt", 12, set_option},
	Call{"getsockopt", 8, get_option},
	Call{"send", 36, [](Caller &c) { return transfer(c, true); }},
	Call{"receive", 36, [](Caller &c) { return transfer(c, false); }},
	Call{"splice", 6, splice_across},
	Call{"ioctl", 5, control},
	Call{"poll", 10, wait_briefly},
};

} // namespace

void set_mrc_options(Caller &c, int fd)
{
	const std::array<std::pair<int, std::uint32_t>, 8> choices{{
		{MRC_SO_TIMEOUT, 1 + c.length(1000)},
		{MRC_SO_PMTU, 256U << c.below(5)},
		{MRC_SO_MPR, c.among({1U, 3U, 255U})},
		{MRC_SO_MAX_WIMM, c.among({0U, 1U, 1024U})},
		{MRC_SO_FEATURES, c.below(8)},
		{MRC_SO_FIRST_PSN, 0xffffff - c.below(64)},
		{MRC_SO_EV_PROFILE, c.one_in(2) ? 0 : c.below(4)},
		{MRC_SO_CC_PROFILE, c.one_in(2) ? 0 : c.below(4)},
	}};
	for (const auto &[name, value] : choices)
		if (c.one_in(6))
			setsockopt(fd, SOL_MRC, name, &value, sizeof(value));
}

std::span<const Call> socket_calls()
{
	return calls;
}

} // namespace mrc::callers
