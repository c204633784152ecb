// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// An mrc device, as verbs programs see it: one Ethernet port whose GIDs are its addresses.

#pragma once

#include "verbs/provider.hpp"

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace mrc::verbs {

class Device : public ibv_device, ProviderDevice, ProviderRoom<> {
public:
	static constexpr std::uint8_t port = 1;
	static constexpr std::size_t max_gids = 16;

	Device(std::uint32_t ifindex, const std::string &ifname);

	// Those of this network namespace. They stay valid for as long as the process lives.
	[[nodiscard]] static std::vector<Device *> list();
	// Null for a real RDMA device.
	[[nodiscard]] static const Device *from(const ibv_device *device);

	[[nodiscard]] std::uint32_t ifindex() const { return ifindex_; }
	[[nodiscard]] std::uint64_t rate_mbps() const;
	// The folder of its planes' PCI device, or else of all virtual devices.
	[[nodiscard]] std::string sysfs_path() const;
	[[nodiscard]] __be64 guid() const;
	[[nodiscard]] __be16 pkey() const;
	[[nodiscard]] ibv_device_attr attributes() const;
	[[nodiscard]] ibv_port_attr port_attributes() const;
	[[nodiscard]] std::vector<ibv_gid_entry> gids() const;

private:
	std::uint32_t ifindex_;
};

} // namespace mrc::verbs
