// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The commands of the Container Network Interface.

#include "cni.hpp"

#include "common/file.hpp"
#include "common/netns.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/statfs.h>

#include <iostream>

namespace mrc::cni {
namespace {

constexpr auto versions = std::to_array<std::string_view>({"0.3.0", "0.3.1", "0.4.0", "1.0.0"});

// The IPAM plug-in runs in the host's namespace.
void in_pod(const auto &action)
{
	const NetnsVisit visit{open_file(variable("CNI_NETNS"), O_RDONLY)};

	action(variable("CNI_IFNAME"));
}

// Adds the device, and what the IPAM plug-in gave it, to the result of the plug-ins before.
Json result_of(const Json &config, const Json &ipam)
{
	auto result = config.value("prevResult", Json::object());
	const auto index = result["interfaces"].size();

	result["cniVersion"] = config["cniVersion"];
	result["interfaces"].push_back(
		{{"name", variable("CNI_IFNAME")}, {"sandbox", variable("CNI_NETNS")}});
	for (auto address : ipam.value("ips", Json::array())) {
		address["interface"] = index;
		result["ips"].push_back(address);
	}
	for (const auto &route : ipam.value("routes", Json::array()))
		result["routes"].push_back({{"dst", route.at("dst")}});
	if (ipam.contains("dns"))
		result.emplace("dns", ipam["dns"]);
	return result;
}

void add(const Json &config)
{
	const auto planes = planes_of(config);
	const auto ipam = run_ipam("ADD", config);

	try {
		if (ipam.value("ips", Json::array()).empty())
			throw Failure{Code::config, "the IPAM plug-in gave no address"};
		in_pod([&](const auto &name) { add_device(name, planes, ipam); });
	} catch (const std::exception &) {
		run_ipam("DEL", config);
		throw;
	}
	std::cout << result_of(config, ipam) << '\n';
}

void check(const Json &config)
{
	auto result = config.value("prevResult", Json::object());
	const auto interfaces = result.value("interfaces", Json::array());
	auto ours = Json::array();

	for (const auto &address : result.value("ips", Json::array()))
		if (address.contains("interface") &&
		    interfaces.at(address["interface"].get<std::size_t>()).at("name") ==
			    variable("CNI_IFNAME"))
			ours.push_back(address);
	run_ipam("CHECK", config);
	in_pod([&](const auto &name) { check_device(name, planes_of(config), {{"ips", ours}}); });
}

// The pod may be gone already, and its address must still be freed.
void remove(const Json &config)
{
	const char *netns = std::getenv("CNI_NETNS");
	struct statfs about {};

	if (netns != nullptr && statfs(netns, &about) == 0 && about.f_type == NSFS_MAGIC)
		in_pod(remove_device);
	run_ipam("DEL", config);
}

void run(const std::string &command, const Json &config)
{
	const auto version = config.value("cniVersion", "");

	if (command == "VERSION")
		std::cout << Json{{"cniVersion", versions.back()}, {"supportedVersions", versions}}
			  << '\n';
	else if (std::ranges::find(versions, version) == versions.end())
		throw Failure{Code::version, fmt::format(R"("cniVersion" must be {} to {})",
							 versions.front(), versions.back())};
	else if (command == "ADD")
		add(config);
	else if (command == "CHECK")
		check(config);
	else if (command == "DEL")
		remove(config);
	else
		throw Failure{Code::environment, "CNI_COMMAND must be ADD, CHECK, DEL or VERSION"};
}

int fail(Code code, const char *message) noexcept
try {
	const Json error{{"cniVersion", versions.back()}, {"code", code}, {"msg", message}};

	std::cout << error.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
	return 1;
} catch (const std::exception &) {
	return 1;
}

} // namespace
} // namespace mrc::cni

int main()
try {
	const auto command = mrc::cni::variable("CNI_COMMAND");

	mrc::cni::run(command, command == "VERSION" ? mrc::cni::Json::object()
						    : mrc::cni::Json::parse(std::cin));
	return 0;
} catch (const mrc::cni::Failure &failure) {
	return mrc::cni::fail(failure.code, failure.what());
} catch (const mrc::cni::Json::exception &error) {
	return mrc::cni::fail(mrc::cni::Code::decoding, error.what());
} catch (const std::exception &error) {
	return mrc::cni::fail(mrc::cni::Code::other, error.what());
}
