// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Prints results on standard output, as text or as one line of JSON.

#pragma once

#include "perf/compare.hpp"

namespace mrc::perf {

struct Report {
	std::string test;
	std::string transport;
	bool json = false;

	void print(const TransferResult &result) const;
	void print(const RoundsResult &result) const;
	void print(const ChurnResult &result) const;
	void print(const std::vector<Standing> &standings) const;
	void print(const Served &served) const;
	// On standard error, and as JSON too.
	void print_error(std::string_view text) const;
};

} // namespace mrc::perf
