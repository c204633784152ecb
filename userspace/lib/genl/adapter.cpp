// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "genl/adapter.hpp"

#include "genl/links.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

namespace mrc::netlink {
namespace {

namespace fs = std::filesystem;

// A VLAN or macvlan has no hardware of its own. The two ends of a veth name each other.
const Link *hardware_under(const std::vector<Link> &links, Ifindex ifindex)
{
	for (std::set<Ifindex> seen; seen.insert(ifindex).second;) {
		const auto link = std::ranges::find(links, ifindex, &Link::ifindex);

		if (link == links.end())
			break;
		if (!link->bus.empty())
			return &*link;
		ifindex = link->lower;
	}
	return nullptr;
}

// A virtio or USB device lies below its PCI device.
fs::path pci_folder(const Link &link)
{
	std::error_code absent;
	auto folder = fs::canonical("/sys/bus/" + link.bus + "/devices/" + link.bus_id, absent);

	for (; folder.has_relative_path(); folder = folder.parent_path())
		if (fs::read_symlink(folder / "subsystem", absent).filename() == "pci")
			return folder;
	return {};
}

} // namespace

std::uint64_t usable_rate_mbps(const Device &device, std::span<const Plane> planes)
{
	std::uint64_t sum = 0;

	for (const auto &plane : planes)
		if ((device.usable_planes >> plane.index.value_or(0) & 1) != 0)
			sum += plane.effective_rate_mbps;
	return sum;
}

std::string pci_path(std::span<const Plane> planes)
{
	const auto links = Links{}.list();
	std::vector<fs::path> folders;
	std::vector<int> nodes;

	for (const auto &plane : planes) {
		const auto *link = hardware_under(links, plane.link.value_or(0));

		if (auto folder = link != nullptr ? pci_folder(*link) : ""; !folder.empty()) {
			std::ifstream{folder / "numa_node"} >> nodes.emplace_back();
			folders.push_back(std::move(folder));
		}
	}

	const auto most = std::ranges::max_element(
		nodes, {}, [&](int node) { return std::ranges::count(nodes, node); });
	return folders.empty() ? "" : folders[most - nodes.begin()];
}

} // namespace mrc::netlink
