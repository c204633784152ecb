// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Stands in for /sys/class/infiniband/NAME/device, which the kernel has only for an ib_device.
// NCCL and its plug-ins resolve that link with realpath(3), to find the adapter's PCI device.

// The fortified header would define realpath() itself.
#undef _FORTIFY_SOURCE

#include "verbs/boundary.hpp"
#include "verbs/device.hpp"

#include <dlfcn.h>

#include <climits>
#include <cstdlib>
#include <string_view>

namespace mrc::verbs {
namespace {

constexpr std::string_view folder = "/sys/class/infiniband/";

// What `path` stands for, or nothing if it is not at or below the link of one of our devices.
std::string translate(std::string_view path)
{
	for (const auto *device : Device::list()) {
		const auto link = std::string{folder} + device->name + "/device";

		if (path == link || path.starts_with(link + "/"))
			return device->sysfs_path().append(path.substr(link.size()));
	}
	return {};
}

char *resolve(const char *path, char *resolved)
{
	static auto *const real =
		reinterpret_cast<decltype(realpath) *>(dlsym(RTLD_NEXT, "realpath"));
	char *result = real(path, resolved);

	if (result != nullptr || errno != ENOENT || !std::string_view{path}.starts_with(folder))
		return result;

	error_of([&] { result = real(translate(path).c_str(), resolved); });
	errno = ENOENT;
	return result;
}

} // namespace
} // namespace mrc::verbs

extern "C" {

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
char *realpath(const char *path, char *resolved) noexcept
{
	return mrc::verbs::resolve(path, resolved);
}

// What a fortified program calls for a buffer of known size.
// NOLINTNEXTLINE(readability-identifier-naming,bugprone-reserved-identifier)
char *__realpath_chk(const char *path, char *resolved, std::size_t size) noexcept
{
	if (size < PATH_MAX)
		std::abort();
	return mrc::verbs::resolve(path, resolved);
}
}
