// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Finds the ways in which a command would get round the preloaded library.

#pragma once

#include "common/address.hpp"

#include <string>
#include <vector>

namespace mrc::run {

struct Program {
	enum class Kind {
		dynamic,   // or a script, or a file that cannot be read
		raw_calls, // makes its sockets without the C library's shared object
		out_of_reach,
	};

	Kind kind = Kind::dynamic;
	const char *description = ""; // such as "is static"
};

// The program that execvp() would run.
[[nodiscard]] Program inspect_program(const std::string &name);

// The plain TCP listeners among this process's descriptors, except on loopback addresses.
[[nodiscard]] std::vector<Endpoint> inherited_listeners();

} // namespace mrc::run
