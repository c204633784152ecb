// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// mrc-cni: a plug-in of the Container Network Interface, which gives a pod an mrc device.

#pragma once

#include "common/address.hpp"

#include <nlohmann/json.hpp>

#include <optional>
#include <stdexcept>
#include <vector>

namespace mrc::cni {

using Json = nlohmann::json;

// The specification's error codes. Those from 100 are a plug-in's own.
enum class Code { version = 1, environment = 4, decoding = 6, config = 7, other = 100 };

struct Failure : std::runtime_error {
	Failure(Code why, const std::string &message) : runtime_error{message}, code{why} {}

	Code code;
};

struct Plane {
	std::string link;
	std::optional<Address> gateway;
};

// config.cpp

[[nodiscard]] std::string variable(const char *name);
[[nodiscard]] std::vector<Plane> planes_of(const Json &config);

// ipam.cpp

// Runs the IPAM plug-in that `config` names, and returns what that prints.
Json run_ipam(const char *command, const Json &config);

// pod.cpp. These act on the namespace of the calling thread.

// `result` has the addresses and routes.
void add_device(const std::string &name, const std::vector<Plane> &planes, const Json &result);
void check_device(const std::string &name, const std::vector<Plane> &planes, const Json &result);
// Does nothing if there is no mrc device of that name.
void remove_device(const std::string &name);

} // namespace mrc::cni
