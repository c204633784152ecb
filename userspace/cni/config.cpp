// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What the runtime asks for.

#include "cni.hpp"

#include <fmt/core.h>
#include <linux/mrc_netlink.h>

namespace mrc::cni {
namespace {

Plane plane_of(const Json &entry)
{
	if (entry.is_string())
		return {entry, std::nullopt};
	if (!entry.is_object() || !entry.contains("link"))
		throw std::invalid_argument{
			R"(give an interface's name, or an object with "link")"};

	for (const auto &member : entry.items())
		if (member.key() != "link" && member.key() != "gateway")
			throw std::invalid_argument{fmt::format(
				R"("{}" is neither "link" nor "gateway")", member.key())};
	if (!entry.contains("gateway"))
		return {entry["link"], std::nullopt};
	return {entry["link"], Address::parse(entry["gateway"].get<std::string>())};
}

} // namespace

std::string variable(const char *name)
{
	const char *value = std::getenv(name);

	if (value == nullptr || *value == '\0')
		throw Failure{Code::environment, fmt::format("{} is not set", name)};
	return value;
}

std::vector<Plane> planes_of(const Json &config)
{
	const auto entries = config.value("planes", Json{});
	std::vector<Plane> planes;

	if (!entries.is_array() || entries.empty() || entries.size() > MRC_PLANES_MAX)
		throw Failure{Code::config,
			      fmt::format(R"("planes" must list 1 to {} of the pod's interfaces)",
					  MRC_PLANES_MAX)};
	try {
		for (const auto &entry : entries)
			planes.push_back(plane_of(entry));
	} catch (const std::exception &error) {
		throw Failure{Code::config,
			      fmt::format("plane {}: {}", planes.size(), error.what())};
	}
	return planes;
}

} // namespace mrc::cni
