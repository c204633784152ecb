// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The JSON that the control socket answers with.

#pragma once

#include "mrcd/health/report.hpp"

namespace mrc::daemon {

[[nodiscard]] std::string health_reply(const std::vector<DeviceReport> &devices);
// The names of each device's switches; and the address of the host so called, if one is given.
[[nodiscard]] std::string names_reply(const Config &config, const std::string &host);
// An empty object, or one with the error.
[[nodiscard]] std::string status_reply(const std::optional<std::string> &error);
[[nodiscard]] std::optional<std::string> error_in(const std::string &reply);

} // namespace mrc::daemon
