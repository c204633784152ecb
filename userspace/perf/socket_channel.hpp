// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A channel over a stream socket of any family.

#pragma once

#include "perf/channel.hpp"

namespace mrc::perf {

[[nodiscard]] std::unique_ptr<Channel> make_socket_channel(Socket connected, Transport transport);

} // namespace mrc::perf
