// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The checks that explain silence. Each adds to the findings, and may look at those before it.

#pragma once

#include "doctor.hpp"

namespace mrc::ip {

using Findings = std::vector<Finding>;

// "plane 1 (eth1)"
[[nodiscard]] std::string name_of(const netlink::Plane &plane);

void check_denials(const DeviceSurvey &survey, Findings &out);
void check_neighbour_table(const DeviceSurvey &survey, Findings &out);
void check_firewall(const DeviceSurvey &survey, Findings &out);
void check_next_hops(const DeviceSurvey &survey, Findings &out);
void check_locator(const DeviceSurvey &survey, Findings &out);
void check_peer(const DeviceSurvey &survey, Findings &out);
void check_links(const DeviceSurvey &survey, Findings &out);
void check_connection(const DeviceSurvey &survey, Findings &out);

} // namespace mrc::ip
