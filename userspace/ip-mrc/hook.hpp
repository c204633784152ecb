// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The BPF program that switches cgroups to MRC. It is pinned, so no process has to stay.

#pragma once

#include "common/fd.hpp"

#include <cstdint>
#include <set>

namespace mrc::ip {

// Holds a lock, since many services may start at once.
class Hook {
public:
	Hook();

	// The ids of the switched cgroups, some of which may have been removed.
	[[nodiscard]] std::set<std::uint64_t> cgroups() const;
	// Loads the program for the first cgroup, and unloads it after the last.
	void set_cgroups(const std::set<std::uint64_t> &wanted);

private:
	Fd lock_;
	Fd map_;
};

} // namespace mrc::ip
