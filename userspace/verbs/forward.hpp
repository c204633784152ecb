// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Tells our objects from those of real devices, whose calls go on to libibverbs.

#pragma once

#include "verbs/device.hpp"

#include <dlfcn.h>

#include <cerrno>
#include <type_traits>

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

// The program's own copy, or else the system's. Null if there is neither.
void *libibverbs();

// Whether the code at this address is in a library that would choose our device and then fail.
bool is_hidden_from(const void *caller);

// A program that probes for a function finds ours, though its libibverbs may be too old to have it.
template <typename Result, typename... Arguments>
Result missing(Arguments... /*arguments*/)
{
	errno = EOPNOTSUPP;
	if constexpr (std::is_signed_v<Result>)
		return -1;
	else
		return Result();
}

template <typename Function>
Function *real(const char *name)
{
	void *const symbol = libibverbs() ? dlsym(libibverbs(), name) : nullptr;
	Function *const fallback = missing;

	return symbol ? reinterpret_cast<Function *>(symbol) : fallback;
}

} // namespace mrc::verbs

#define REAL(function)                                                                             \
	([] {                                                                                      \
		static auto *const found = mrc::verbs::real<decltype(function)>(#function);        \
		return found;                                                                      \
	}())
