// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What the kernel said when it refused a request.

#pragma once

#include <cstring>
#include <stdexcept>
#include <string>

namespace mrc::netlink {

// what() reads "cannot set the plane: " and then the kernel's own text, or else that of errno.
class Error : public std::runtime_error {
public:
	Error(const std::string &action, int number, const std::string &extack = {})
		: std::runtime_error{"cannot " + action + ": " +
				     (extack.empty() ? std::strerror(number) : extack)},
		  number_{number}, extack_{extack}
	{
	}

	// A positive errno.
	[[nodiscard]] int number() const noexcept { return number_; }
	// The kernel's text, if it gave any.
	[[nodiscard]] const std::string &extack() const noexcept { return extack_; }

private:
	int number_;
	std::string extack_;
};

class ModuleMissing : public Error {
public:
	ModuleMissing() : Error{"reach MRC in the kernel", ENOENT, "the mrc module is not loaded"}
	{
	}
};

} // namespace mrc::netlink
