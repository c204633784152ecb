// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The drains that commands have made. They are kept apart from the configuration file, so that they
// outlive both a restart and a file that is generated anew.

#pragma once

#include "mrcd/config/config.hpp"

#include <map>

namespace mrc::daemon {

class SavedDrains {
public:
	// Reads the file, if there is one. Throws ConfigError.
	explicit SavedDrains(std::string file);

	void save() const;

	// A drain that no longer fits its device stays saved, and becomes one of the warnings.
	[[nodiscard]] Config applied_to(Config config) const;

	// `device` has only the drains of the file. These throw std::invalid_argument.
	void add(const DeviceConfig &device, const std::string &element);
	void remove(const DeviceConfig &device, const std::string &element);

private:
	void apply(DeviceConfig &device) const;

	std::string file_;
	std::map<std::string, std::vector<std::string>> by_device_;
};

} // namespace mrc::daemon
