// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The program: its options, batch files, and the choice of a command.

#pragma once

#include "args.hpp"

#include <iosfwd>

namespace mrc::ip {

// As ip(8) documents them.
enum Status { success = 0, failure = 1, refused = 2 };

// Takes the words after the program's name.
Status run(Words words, std::istream &in, std::ostream &out, std::ostream &err);

} // namespace mrc::ip
