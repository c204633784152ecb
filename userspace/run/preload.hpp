// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What mrc-run shares with the libraries that it preloads.

#pragma once

#include <dlfcn.h>
#include <linux/mrc.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>

namespace mrc::run {

constexpr const char *sockets_library = "libmrc-sockets.so";

// Set to anything, it forbids falling back to TCP.
constexpr const char *strict_variable = "MRC_RUN_STRICT";
// The absolute path of the report, or empty for standard error.
constexpr const char *report_variable = "MRC_RUN_REPORT";

// Returns the new socket `fd`, or -1 having closed it. An `fd` of -1 passes through.
inline int make_strict(int fd)
{
	const std::uint32_t on = 1;

	if (fd < 0 || setsockopt(fd, SOL_MRC, MRC_SO_STRICT, &on, sizeof(on)) == 0)
		return fd;

	const int error = errno;
	close(fd);
	errno = error;
	return -1;
}

// The definition that ours hides. It is looked up on first use, which may precede constructors.
template <typename Function>
class Next {
public:
	explicit constexpr Next(const char *name) : name_{name} {}

	auto operator()(auto... arguments)
	{
		if (function_ == nullptr)
			function_ = reinterpret_cast<Function *>(dlsym(RTLD_NEXT, name_));
		return function_.load()(arguments...);
	}

private:
	const char *name_;
	std::atomic<Function *> function_{};
};

} // namespace mrc::run
