// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The options that a plan was written with, so that an update need give only what changes.

#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace mrc::plan {

// Each option's value, by its name with the dashes.
using Arguments = std::map<std::string, std::string>;

[[nodiscard]] std::string remembered_text(const Arguments &arguments);
// None if there is no such file.
[[nodiscard]] Arguments load_remembered(const std::filesystem::path &file);

} // namespace mrc::plan
