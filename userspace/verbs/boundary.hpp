// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Keeps exceptions from crossing a C interface, in each of the ways that verbs calls fail.

#pragma once

#include "common/check.hpp"

#include <new>

namespace mrc::verbs {

// Returns 0, or the errno of what `action` threw, which it also sets.
template <typename Action>
int error_of(Action action) noexcept
{
	int error = EIO;
	try {
		action();
		return 0;
	} catch (const std::system_error &failure) {
		error = failure.code().value();
	} catch (const std::bad_alloc &) {
		error = ENOMEM;
	} catch (...) {
		error = EIO;
	}
	return errno = error;
}

// Returns 0, or -1 with errno set.
template <typename Action>
int status_of(Action action) noexcept
{
	return error_of(action) ? -1 : 0;
}

// Returns the pointer that `action` does, or null with errno set.
template <typename Action>
auto pointer_of(Action action) noexcept
{
	decltype(action()) result = nullptr;
	error_of([&] { result = action(); });
	return result;
}

inline void require(bool condition, int error = EINVAL)
{
	if (!condition)
		throw std::system_error{error, std::generic_category()};
}

} // namespace mrc::verbs
