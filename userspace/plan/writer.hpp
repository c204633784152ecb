// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The folder of files that "mrc-plan write" leaves.

#pragma once

#include "model/fabric.hpp"

#include <filesystem>
#include <vector>

namespace mrc::plan {

// Writes the files of the given nodes or, with none, of all and the cabling list. The folder must
// be new or empty, so that nothing is overwritten and no file of an older plan stays.
void write_plan(const model::Fabric &fabric, const std::vector<model::Node> &only,
		const std::filesystem::path &folder);

} // namespace mrc::plan
