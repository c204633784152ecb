// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Finds the processes that hold a socket.

#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace mrc::ip {

struct Process {
	std::string name;
	std::uint32_t pid = 0;
	std::uint32_t fd = 0;
};

// By the socket's inode number.
using SocketHolders = std::unordered_map<std::uint64_t, std::vector<Process>>;

// Fills in the sockets that `holders` has. Other users' processes are hidden, except from root.
void find_holders(SocketHolders &holders);

} // namespace mrc::ip
