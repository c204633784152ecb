// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Tells our objects from those of real devices, whose calls go on to libibverbs.

#pragma once

#include "verbs/device.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

// These are macros that choose between an inline path and the functions that we define.
#undef ibv_query_port
#undef ibv_reg_mr
#undef ibv_reg_mr_iova

namespace mrc::verbs {

inline const Device *device_of(const ibv_context *context)
{
	return Device::from(context->device);
}

inline bool is_ours(const auto *object)
{
	return device_of(object->context);
}

// By name, not RTLD_NEXT, which misses a library that a plug-in loaded for itself.
inline void *real_symbol(const char *name)
{
	static void *const library = dlopen("libibverbs.so.1", RTLD_LAZY);

	void *const symbol = library ? dlsym(library, name) : nullptr;
	if (!symbol) {
		std::fprintf(stderr, "libmrc-verbs: libibverbs.so.1 does not provide %s\n", name);
		std::abort();
	}
	return symbol;
}

template <auto Function>
auto real(const char *name)
{
	static void *const symbol = real_symbol(name);
	return reinterpret_cast<decltype(Function)>(symbol);
}

} // namespace mrc::verbs

#define REAL(function) (mrc::verbs::real<&(function)>(#function))
