// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Turns a failed system call, or bad text, into an exception that says what was tried.

#pragma once

#include <cerrno>
#include <concepts>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

namespace mrc {

[[noreturn]] inline void throw_errno(std::string_view action, int error = errno)
{
	throw std::system_error{error, std::generic_category(), std::string{action}};
}

// For text that a person wrote: "TEXT" WHY.
[[noreturn]] inline void refuse_text(std::string_view text, const std::string &why)
{
	throw std::invalid_argument{"\"" + std::string{text} + "\" " + why};
}

template <std::signed_integral Result>
Result check(Result result, std::string_view action)
{
	if (result < 0)
		throw_errno(action);
	return result;
}

// Lets std::unique_ptr own an object of a C library.
template <auto Free>
struct Deleter {
	void operator()(auto *object) const noexcept { Free(object); }
};

} // namespace mrc
