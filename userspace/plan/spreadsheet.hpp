// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A cabling list, as a spreadsheet saves it.

#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace mrc::plan {

struct Cable {
	struct End {
		std::string node;
		std::string port;
	};

	std::size_t row = 0; // as the spreadsheet numbers it
	unsigned plane = 0;
	End near;
	End far;
};

// Its text is "row N: problem".
class RowError : public std::invalid_argument {
public:
	RowError(std::size_t row, const std::string &problem)
		: invalid_argument{"row " + std::to_string(row) + ": " + problem}
	{
	}
};

// Throws std::invalid_argument.
[[nodiscard]] std::vector<Cable> parse_cables(std::string_view text);

} // namespace mrc::plan
