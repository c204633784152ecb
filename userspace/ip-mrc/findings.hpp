// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What "ip mrc doctor" makes of its survey: plain values in, causes and remedies out.

#pragma once

#include "survey.hpp"

namespace mrc::ip {

enum class Severity { ok, skipped, warning, error };

struct Finding {
	Severity severity = Severity::ok;
	std::string_view check; // a permanent name, for scripts
	std::string cause{};
	std::string remedy{};
};

[[nodiscard]] std::vector<Finding> judge(const HostSurvey &host);
[[nodiscard]] std::vector<Finding> judge(const DeviceSurvey &survey);

} // namespace mrc::ip
