// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// libmrc-sockets.so: gives a program that asks for TCP a socket in AF_MRC's fallback mode.

#include "preload.hpp"

#include <linux/mrc.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>

namespace {

constinit mrc::run::Next<int(int, int, int)> next_socket{"socket"};
constinit mrc::run::Next<int(int, int, int, const void *, socklen_t)> next_setsockopt{"setsockopt"};

// Some programs clear their environment, so it is also read as the library loads.
const bool started_strict = std::getenv(mrc::run::strict_variable) != nullptr;

bool is_tcp(int family, int type, int protocol)
{
	return (family == AF_INET || family == AF_INET6) &&
	       (type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC)) == SOCK_STREAM &&
	       (protocol == 0 || protocol == IPPROTO_TCP);
}

bool is_mrc(int fd)
{
	int family = AF_UNSPEC;
	socklen_t size = sizeof(family);

	return getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &family, &size) == 0 && family == AF_MRC;
}

int make_strict(int fd)
{
	const std::uint32_t on = 1;

	if (setsockopt(fd, SOL_MRC, MRC_SO_STRICT, &on, sizeof(on)) == 0)
		return fd;

	const int error = errno;
	close(fd);
	errno = error;
	return -1;
}

} // namespace

extern "C" [[gnu::visibility("default")]] int socket(int domain, int type, int protocol) noexcept
{
	if (!is_tcp(domain, type, protocol))
		return next_socket(domain, type, protocol);

	const int fd =
		next_socket(AF_MRC, type, domain == AF_INET ? MRC_PROTO_INET : MRC_PROTO_INET6);

	if (started_strict || std::getenv(mrc::run::strict_variable) != nullptr)
		return fd < 0 ? fd : make_strict(fd);
	// The module may be missing, or a sandbox may forbid the family.
	return fd < 0 ? next_socket(domain, type, protocol) : fd;
}

// Linux 6.1 refuses SO_REUSEPORT to AF_MRC without asking the module.
extern "C" [[gnu::visibility("default")]] int
setsockopt(int fd, int level, int optname, const void *optval, socklen_t optlen) noexcept
{
	const int result = next_setsockopt(fd, level, optname, optval, optlen);

	if (result < 0 && errno == EOPNOTSUPP && level == SOL_SOCKET && optname == SO_REUSEPORT &&
	    is_mrc(fd))
		return next_setsockopt(fd, SOL_MRC, MRC_SO_REUSEPORT, optval, optlen);
	return result;
}
