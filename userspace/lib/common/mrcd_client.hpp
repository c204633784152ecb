// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Talks to the mrcd of the caller's network namespace.

#pragma once

#include "common/fd.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <string>
#include <string_view>

namespace mrc::daemon {

// The name is abstract, so each network namespace has its own and no file is left behind.
constexpr sockaddr_un control_address{AF_UNIX, "\0mrcd"};
constexpr socklen_t control_address_size = sizeof(sa_family_t) + sizeof("\0mrcd") - 1;

// The owners of the kernel's objects that come from the daemon's file and drains, and of the
// denials that come from its diagnoses.
constexpr const char *config_owner = "mrcd";
constexpr const char *health_owner = "mrcd-health";

// Whether the other end of a local socket is root, or our own user.
[[nodiscard]] bool is_trusted(const Fd &socket);

// Throws if no daemon listens, or if another user has taken the name.
[[nodiscard]] Fd connect_to_daemon();

// Sends a request, such as "health", and returns the JSON object that answers it.
[[nodiscard]] std::string ask(std::string_view request);

} // namespace mrc::daemon
