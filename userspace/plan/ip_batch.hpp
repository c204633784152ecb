// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A node's ports and static routes, as commands for "ip -batch".

#pragma once

#include "model/fabric.hpp"

#include <string>

namespace mrc::plan {

[[nodiscard]] std::string ip_batch(const model::Fabric &fabric, const model::Node &node);

} // namespace mrc::plan
