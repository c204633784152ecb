// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Keeps exceptions from crossing a C interface, in each of the ways that verbs calls fail.
//
// Programs end a thread that waits for events with pthread_cancel(), which unwinds its stack and
// aborts if it is stopped. So these are not noexcept, and do not catch everything.

#pragma once

#include "common/check.hpp"

#include <new>

namespace mrc::verbs {

// Returns 0, or the errno of what `action` threw, which it also sets.
template <typename Action>
int error_of(Action action)
{
	int error = EIO;
	try {
		action();
		return 0;
	} catch (const std::system_error &failure) {
		error = failure.code().value();
	} catch (const std::bad_alloc &) {
		error = ENOMEM;
	} catch (const std::exception &) {
		error = EIO;
	}
	return errno = error;
}

// Returns 0, or -1 with errno set.
template <typename Action>
int status_of(Action action)
{
	return error_of(action) ? -1 : 0;
}

// Returns the pointer that `action` does, or null with errno set.
template <typename Action>
auto pointer_of(Action action)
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
