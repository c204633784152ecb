// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The syntax of batch files. What is not a line of text throws UsageError.

#pragma once

#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace mrc::ip {

// Joins lines that end in a backslash, and counts them. Returns false at the end of the file.
bool read_line(std::istream &in, std::string &line, unsigned &number);
// Quotes keep a word together, and # starts a comment.
[[nodiscard]] std::vector<std::string> split_line(std::string_view line);

} // namespace mrc::ip
