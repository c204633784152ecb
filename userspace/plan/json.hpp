// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What mrc-plan writes for other programs to read.

#pragma once

#include "model/fabric.hpp"
#include "plan/size.hpp"

#include <string>

namespace mrc::plan {

[[nodiscard]] std::string sizing_json(const Sizing &sizing);
// A switch's ports and static routes, in no vendor's language.
[[nodiscard]] std::string switch_json(const model::Fabric &fabric, const model::Node &node);

} // namespace mrc::plan
