// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "sock/socket.hpp"

#include "common/module.hpp"

#include <netinet/in.h>

#include <cstring>

namespace mrc {
namespace {

// Calls bind() or connect(). A sockaddr_mrc has the layout of a sockaddr_in6.
void give_name(int fd, sa_family_t family, decltype(::connect) call, const std::string &verb,
	       const Endpoint &endpoint)
{
	const auto action =
		verb + " to " + endpoint.address.text() + " port " + std::to_string(endpoint.port);
	sockaddr_mrc name{};

	name.smrc_family = family;
	name.smrc_port = htons(endpoint.port);
	std::memcpy(&name.smrc_addr, endpoint.address.bytes().data(), sizeof(name.smrc_addr));
	check(TEMP_FAILURE_RETRY(call(fd, reinterpret_cast<sockaddr *>(&name), sizeof(name))),
	      action);
}

Endpoint read_name(int fd, decltype(getsockname) get)
{
	sockaddr_mrc name{};
	socklen_t size = sizeof(name);
	check(get(fd, reinterpret_cast<sockaddr *>(&name), &size), "read a socket's address");

	Address::Bytes bytes;
	std::memcpy(bytes.data(), &name.smrc_addr, bytes.size());
	return {Address{bytes}, ntohs(name.smrc_port)};
}

} // namespace

Socket::Socket(int type) : fd_{socket(AF_MRC, type | SOCK_CLOEXEC, 0)}
{
	if (const int error = errno; !fd_)
		throw_errno(explain_no_af_mrc(error), error);
}

void Socket::bind(const Endpoint &local) const
{
	give_name(fd(), family_, ::bind, "bind", local);
}

void Socket::listen(int backlog) const
{
	check(::listen(fd(), backlog), "listen");
}

void Socket::connect(const Endpoint &remote) const
{
	give_name(fd(), family_, ::connect, "connect", remote);
}

Fd Socket::accept_fd() const
{
	const auto result = TEMP_FAILURE_RETRY(accept4(fd(), nullptr, nullptr, SOCK_CLOEXEC));
	return Fd{static_cast<int>(check(result, "accept a connection"))};
}

void Socket::shutdown(int how) const
{
	check(::shutdown(fd(), how), "shut a connection down");
}

Endpoint Socket::local_endpoint() const
{
	return read_name(fd(), getsockname);
}

Endpoint Socket::remote_endpoint() const
{
	return read_name(fd(), getpeername);
}

int Socket::take_error() const
{
	return option(SO_ERROR, SOL_SOCKET);
}

void Stream::send(std::span<const std::byte> data) const
{
	while (!data.empty()) {
		const auto sent =
			TEMP_FAILURE_RETRY(::send(fd(), data.data(), data.size(), MSG_NOSIGNAL));
		data = data.subspan(check(sent, "send"));
	}
}

} // namespace mrc
