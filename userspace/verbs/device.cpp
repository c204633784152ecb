// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "verbs/device.hpp"

#include "genl/adapter.hpp"
#include "genl/links.hpp"
#include "proto/overhead.h"

#include <linux/mrc_rdm.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <list>
#include <mutex>

namespace mrc::verbs {
namespace {

constexpr int max_objects = 1 << 20;

// The address of this function marks a device as ours.
void marker(ibv_context * /*context*/) {}

// The device's own MTU already allows for its encapsulation.
ibv_mtu fitting_mtu(std::uint32_t link_mtu)
{
	const std::uint32_t overhead = MRC_WRITE_OVERHEAD + mrc_lower_len(false, 0);
	int mtu = IBV_MTU_4096;
	while (mtu > IBV_MTU_256 && (128U << mtu) + overhead > link_mtu)
		--mtu;
	return static_cast<ibv_mtu>(mtu);
}

// Verbs knows a rate only as lanes times a lane's speed, so takes the nearest.
void set_rate(ibv_port_attr &port, std::int64_t mbps)
{
	constexpr std::array<std::pair<std::uint8_t, std::int64_t>, 5> widths{
		{{1, 1}, {16, 2}, {2, 4}, {4, 8}, {8, 12}}};
	constexpr std::array<std::pair<std::uint8_t, std::int64_t>, 6> speeds{
		{{1, 2500}, {2, 5000}, {4, 10000}, {32, 25000}, {64, 50000}, {128, 100000}}};

	auto least = INT64_MAX;
	for (const auto &[width, lanes] : widths) {
		for (const auto &[speed, lane_mbps] : speeds) {
			const auto distance = std::abs(lanes * lane_mbps - mbps);
			if (distance >= least)
				continue;
			least = distance;
			port.active_width = width;
			port.active_speed = speed;
		}
	}
}

} // namespace

Device::Device(std::uint32_t ifindex, const std::string &ifname) : ibv_device{}, ifindex_{ifindex}
{
	_ops._dummy2 = marker;
	node_type = IBV_NODE_CA;
	transport_type = IBV_TRANSPORT_IB;
	ifname.copy(name, sizeof(name) - 1);
	ifname.copy(dev_name, sizeof(dev_name) - 1);
	("/sys/class/net/" + ifname).copy(ibdev_path, sizeof(ibdev_path) - 1);
}

std::vector<Device *> Device::list()
{
	static std::mutex mutex;
	// Never destroyed: a program may close its devices from its own exit handlers.
	static auto &known = *new std::list<Device>;

	std::vector<netlink::Device> present;
	try {
		present = netlink::Client{}.devices();
	} catch (const netlink::ModuleMissing &) {
		return {};
	}

	const std::lock_guard lock{mutex};
	std::vector<Device *> devices;
	for (const auto &device : present) {
		const auto found = std::find_if(known.begin(), known.end(), [&](const auto &other) {
			return other.ifindex_ == device.ifindex && other.name == device.ifname;
		});
		devices.push_back(found != known.end()
					  ? &*found
					  : &known.emplace_back(device.ifindex, device.ifname));
	}
	return devices;
}

const Device *Device::from(const ibv_device *device)
{
	return device->_ops._dummy2 == marker ? static_cast<const Device *>(device) : nullptr;
}

std::vector<ibv_gid_entry> Device::gids() const
{
	const auto device = netlink::Client{}.device(ifindex_);

	std::vector<ibv_gid_entry> entries;
	for (const auto &address : device.addresses) {
		if (entries.size() == max_gids)
			break;
		ibv_gid_entry entry{};
		std::memcpy(entry.gid.raw, address.bytes().data(), sizeof(entry.gid.raw));
		entry.gid_index = entries.size();
		entry.port_num = port;
		entry.gid_type = IBV_GID_TYPE_ROCE_V2;
		entry.ndev_ifindex = ifindex_;
		entries.push_back(entry);
	}
	return entries;
}

std::uint64_t Device::rate_mbps() const
{
	netlink::Client client;

	return netlink::usable_rate_mbps(client.device(ifindex_), client.planes(ifindex_));
}

std::string Device::sysfs_path() const
{
	auto path = netlink::pci_path(netlink::Client{}.planes(ifindex_));

	return path.empty() ? "/sys/devices/virtual/net" : path;
}

__be64 Device::guid() const
{
	const auto entries = gids();
	if (entries.empty())
		return 0;
	return entries[0].gid.global.subnet_prefix ^
	       __builtin_bswap64(entries[0].gid.global.interface_id);
}

__be16 Device::pkey() const
{
	const auto device = netlink::Client{}.device(ifindex_);
	return htobe16(device.pkey.value_or(netlink::Device::default_pkey));
}

ibv_device_attr Device::attributes() const
{
	ibv_device_attr attr{};
	std::strcpy(attr.fw_ver, MRC_VERSION);
	attr.node_guid = attr.sys_image_guid = guid();
	attr.max_mr_size = MRC_RDM_MAX_REGION_LEN;
	attr.page_size_cap = ~static_cast<std::uint64_t>(getpagesize() - 1);
	attr.max_qp = attr.max_cq = attr.max_pd = max_objects;
	attr.max_qp_wr = MRC_RDM_MAX_RING;
	attr.max_sge = MRC_RDM_MAX_SGE;
	attr.max_cqe = MRC_RDM_MAX_CQ;
	attr.max_mr = MRC_RDM_MAX_REGIONS;
	attr.atomic_cap = IBV_ATOMIC_NONE;
	attr.max_pkeys = 1;
	attr.phys_port_cnt = 1;
	return attr;
}

ibv_port_attr Device::port_attributes() const
{
	constexpr std::uint8_t disabled = 3;
	constexpr std::uint8_t link_up = 5;

	const auto device = netlink::Client{}.device(ifindex_);
	const auto link = netlink::Links{}.find(device.ifname);

	ibv_port_attr attr{};
	attr.state = device.usable_planes ? IBV_PORT_ACTIVE : IBV_PORT_DOWN;
	attr.phys_state = device.usable_planes ? link_up : disabled;
	attr.max_mtu = IBV_MTU_4096;
	attr.active_mtu = fitting_mtu(link ? link->mtu : 0);
	attr.gid_tbl_len = max_gids;
	attr.max_msg_sz = MRC_RDM_MAX_MESSAGE;
	attr.pkey_tbl_len = 1;
	attr.max_vl_num = 1;
	attr.link_layer = IBV_LINK_LAYER_ETHERNET;
	attr.flags = IBV_QPF_GRH_REQUIRED;
	set_rate(attr, static_cast<std::int64_t>(rate_mbps()));
	return attr;
}

} // namespace mrc::verbs
