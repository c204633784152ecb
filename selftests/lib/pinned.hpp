// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#pragma once

#include "common/file.hpp"

#include <cstddef>
#include <string>

namespace mrc {

// This process's VmPin. Throws if it has none.
inline std::size_t pinned_bytes()
{
	const std::string key = "VmPin:";
	const auto status = read_file("/proc/self/status");
	return std::stoul(status.substr(status.find(key)).substr(key.size())) * 1024;
}

} // namespace mrc
