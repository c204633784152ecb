// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The network namespaces that `ip netns` names.

#pragma once

#include "common/fd.hpp"

#include <string>

namespace mrc {

void create_netns(const std::string &name);
// Does nothing if there is none of that name.
void remove_netns(const std::string &name);
[[nodiscard]] bool netns_exists(const std::string &name);
[[nodiscard]] bool netns_holds(const std::string &name, pid_t process);
[[nodiscard]] Fd open_netns(const std::string &name);

// Moves the calling thread. Its sockets stay where they were made, and /sys does not change.
void enter_netns(const std::string &name);

// Keeps the calling thread in a namespace for as long as it lives.
class NetnsVisit {
public:
	explicit NetnsVisit(const std::string &name);
	explicit NetnsVisit(const Fd &netns);
	NetnsVisit(const NetnsVisit &) = delete;
	NetnsVisit &operator=(const NetnsVisit &) = delete;
	~NetnsVisit();

private:
	Fd home_;
};

} // namespace mrc
