// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "verbs/forward.hpp"

#include <link.h>

#include <array>
#include <atomic>
#include <climits>
#include <string_view>

namespace mrc::verbs {
namespace {

using Path = std::array<char, PATH_MAX>;

// Python's wheels bring copies with names such as libibverbs-1a2b3c4d.so.1.
bool is_library(std::string_view path, std::string_view stem)
{
	const auto name = path.substr(path.rfind('/') + 1);
	return name.substr(0, name.find_first_of(".-")) == stem;
}

// This library may itself have been loaded through a link of that name.
bool is_own(std::string_view path)
{
	Dl_info own{};

	return dladdr(reinterpret_cast<void *>(is_library), &own) != 0 && path == own.dli_fname;
}

int match_libibverbs(dl_phdr_info *object, std::size_t /*size*/, void *result)
{
	const std::string_view path = object->dlpi_name;

	if (!is_library(path, "libibverbs") || is_own(path))
		return 0;
	path.copy(static_cast<Path *>(result)->data(), PATH_MAX - 1);
	return 1;
}

} // namespace

// Not RTLD_NEXT, which misses a library that a plug-in loaded for itself.
void *libibverbs()
{
	static constinit std::atomic<void *> library{};

	if (!library) {
		Path path{};
		const bool loaded = dl_iterate_phdr(match_libibverbs, &path) != 0;
		library = dlopen(loaded ? path.data() : "libibverbs.so.1", RTLD_LAZY);
	}
	return library;
}

// librdmacm needs a device that the kernel's RDMA core knows, and libfabric needs Send. Yet with
// our device in the list, libfabric would prefer its verbs provider to tcp, and give up on efa.
bool is_hidden_from(const void *caller)
{
	Dl_info object{};

	return dladdr(caller, &object) && object.dli_fname &&
	       (is_library(object.dli_fname, "librdmacm") ||
		is_library(object.dli_fname, "libfabric"));
}

} // namespace mrc::verbs
