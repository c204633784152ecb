// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "plan/remembered.hpp"

#include "common/file.hpp"

#include <nlohmann/json.hpp>

namespace mrc::plan {

using nlohmann::json;

std::string remembered_text(const Arguments &arguments)
{
	return json{{"version", 1}, {"options", arguments}}.dump(2) + "\n";
}

Arguments load_remembered(const std::filesystem::path &file)
try {
	if (!std::filesystem::exists(file))
		return {};

	const json document = json::parse(read_file(file));
	if (document.at("version") != 1)
		throw std::invalid_argument{file.string() + " is from a later mrc-plan"};
	return document.at("options").get<Arguments>();
} catch (const json::exception &error) {
	throw std::invalid_argument{file.string() + ": " + error.what()};
}

} // namespace mrc::plan
