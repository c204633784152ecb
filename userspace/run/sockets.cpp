// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// libmrc-sockets.so: gives a program that asks for TCP a socket of IPPROTO_MRC.

#include "preload.hpp"

#include <cstdlib>

namespace {

constinit mrc::run::Next<int(int, int, int)> next_socket{"socket"};

// Some programs clear their environment, so it is also read as the library loads.
const bool started_strict = std::getenv(mrc::run::strict_variable) != nullptr;

} // namespace

extern "C" [[gnu::visibility("default")]] int socket(int domain, int type, int protocol) noexcept
{
	const bool strict = started_strict || std::getenv(mrc::run::strict_variable) != nullptr;
	const bool moved =
		protocol == 0 || protocol == IPPROTO_TCP || (protocol == IPPROTO_MPTCP && strict);

	if (!moved || (domain != AF_INET && domain != AF_INET6) ||
	    (type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC)) != SOCK_STREAM)
		return next_socket(domain, type, protocol);

	const int fd = next_socket(domain, type, IPPROTO_MRC);

	if (strict)
		return mrc::run::make_strict(fd);
	// The module may be missing, or a sandbox may forbid the protocol.
	return fd < 0 ? next_socket(domain, type, protocol) : fd;
}
