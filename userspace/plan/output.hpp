// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What mrc-plan writes for other programs to read.

#pragma once

#include "model/fabric.hpp"
#include "plan/size.hpp"

#include <filesystem>

namespace mrc::plan {

[[nodiscard]] std::string sizing_json(const Sizing &sizing);
// A switch's ports and static routes, in no vendor's language.
[[nodiscard]] std::string switch_json(const model::Fabric &fabric, const model::Node &node);
// The same for any node, as commands for "ip -batch".
[[nodiscard]] std::string ip_batch(const model::Fabric &fabric, const model::Node &node);
// The same for a switch that runs FRR.
[[nodiscard]] std::string frr_config(const model::Fabric &fabric, const model::Node &node);
// The same, with the traffic classes, ECN and trimming, for one that runs SONiC.
[[nodiscard]] std::string sonic_config(const model::Fabric &fabric, const model::Node &node);

// FRR and SONiC want each SID to belong to one.
struct Locator {
	static constexpr const char *name = "MRC";

	Prefix prefix;
	unsigned function_bits = 0;
};

[[nodiscard]] Locator locator_of(const model::Fabric &fabric, const model::Node &node);

constexpr const char *cabling_file = "cabling.csv";
constexpr const char *options_file = "options.json";
[[nodiscard]] std::filesystem::path names_file_in(const std::filesystem::path &folder);

struct Destination {
	std::filesystem::path folder;
	// With none, all nodes' files are written, and those of the whole fabric.
	std::vector<model::Node> only{};
	// Otherwise the folder must be new or empty, so that nothing is overwritten.
	bool update = false;
	std::filesystem::path source{}; // the cabling list, which is never overwritten
	std::string options{};		// the text of options_file
};

// Each by its path within the folder.
struct Written {
	std::vector<std::filesystem::path> changed;
	std::vector<std::filesystem::path> left_over; // from an earlier plan
};

Written write_plan(const model::Fabric &fabric, const Destination &destination);

} // namespace mrc::plan
