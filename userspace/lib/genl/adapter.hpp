// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// An mrc device as one adapter, for the programs that choose between NICs by speed and place.

#pragma once

#include "genl/client.hpp"

#include <span>

namespace mrc::netlink {

[[nodiscard]] std::uint64_t usable_rate_mbps(const Device &device, std::span<const Plane> planes);

// The folder in /sys of a plane's PCI device, on the NUMA node that has most of the planes. Empty
// if no plane leads to a PCI device in this network namespace.
[[nodiscard]] std::string pci_path(std::span<const Plane> planes);

} // namespace mrc::netlink
