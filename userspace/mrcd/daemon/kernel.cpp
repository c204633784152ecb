// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/daemon/kernel.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mrc::daemon {
namespace {

using namespace netlink;

// Marks the devices that the daemon made, which are the only ones that it deletes.
constexpr const char *own_alias = "made by mrcd";

} // namespace

Kernel::Outline Kernel::outline_of(const std::vector<Link> &links)
{
	Outline outline;

	for (const Link &link : links) {
		const bool is_device = link.kind == MRC_FAMILY_NAME;

		// A device loses its IPv6 addresses if it goes down, however briefly.
		outline.emplace(link.ifindex, link.name, link.alternative_names, link.master,
				is_device && link.up,
				is_device ? links_.addresses(link.ifindex) : std::vector<Prefix>{});
	}
	return outline;
}

bool Kernel::is_up(const std::string &name)
{
	const std::optional<Link> link = links_.find(name);

	return link && link->up;
}

bool Kernel::links_differ()
{
	return outline_of(links_.list()) != outline_;
}

Observed Kernel::observe(Ifindex ifindex)
{
	return {client_.device(ifindex),      links_.addresses(ifindex),    client_.planes(ifindex),
		client_.ev_profiles(ifindex), client_.cc_profiles(ifindex), client_.routes(ifindex),
		client_.denials(ifindex)};
}

void Kernel::set_plane(const Plane &plane)
{
	RecurringWarning &warning = plane_warnings_[plane.link_name];

	try {
		client_.set(plane);
		links_.set_up(plane.link.value_or(0), true);
		warning.clear();
	} catch (const Error &error) {
		warning.report(fmt::format("{}: {}", plane.link_name, error.what()));
	}
}

void Kernel::execute(Ifindex ifindex, const Steps &steps)
{
	for (const Step &step : steps) {
		const auto set = [&]<typename Object>(const Object &object) {
			if constexpr (std::is_same_v<Object, Prefix>)
				links_.add_address(ifindex, object);
			else if constexpr (std::is_same_v<Object, Plane>)
				set_plane(object);
			else
				client_.set(object);
		};
		const auto remove = [&]<typename Object>(const Object &object) {
			if constexpr (std::is_same_v<Object, Prefix>)
				links_.remove_address(ifindex, object);
			else if constexpr (!std::is_same_v<Object, Device>)
				client_.remove(object);
		};

		if (step.remove)
			std::visit(remove, step.object);
		else
			std::visit(set, step.object);
	}
}

void Kernel::retire(const Link &device)
{
	if (device.alias == own_alias) {
		links_.remove(device.ifindex);
		log(Level::notice, device.name + ": deleted, as it is no longer in the file");
	} else if (const Steps steps = withdraw_device(observe(device.ifindex)); !steps.empty()) {
		execute(device.ifindex, steps);
		log(Level::notice, device.name + ": released, as it is no longer in the file");
	}
}

Link Kernel::create(const std::string &name)
{
	Link link = links_.add_device(name);

	links_.set_alias(link.ifindex, own_alias);
	log(Level::info, name + ": created");
	return link;
}

Ifindex Kernel::converge(const DeviceConfig &config, const std::vector<Link> &links,
			 BringUp bring_up)
{
	const auto found = std::ranges::find(links, config.name, &Link::name);
	const Link device = found == links.end() ? create(config.name) : *found;
	Interfaces interfaces;

	for (const PlaneConfig &plane : config.planes) {
		const auto link = std::ranges::find_if(
			links, [&](const Link &each) { return each.is_called(plane.interface); });

		if (link == links.end()) {
			plane_warnings_[plane.interface].report(fmt::format(
				"{}: no interface is called {}; it will be used once it appears",
				config.name, plane.interface));
			continue;
		}
		interfaces[plane.interface] = link->ifindex;
	}

	execute(device.ifindex, reconcile_device(config, observe(device.ifindex), interfaces));
	if (!device.up && (found == links.end() || bring_up == BringUp::everything))
		links_.set_up(device.ifindex, true);
	return device.ifindex;
}

Interfaces Kernel::converge(const Config &config, BringUp bring_up)
{
	const std::vector<Link> links = links_.list();
	const auto is_wanted = [&](const Link &link) {
		return std::ranges::count(config.devices, link.name, &DeviceConfig::name) > 0;
	};
	Interfaces devices;

	for (const Link &link : links)
		if (is_wanted(link) && link.kind != MRC_FAMILY_NAME)
			throw std::runtime_error{
				fmt::format("{} is not an mrc device; give the device another name",
					    link.name)};

	// Any later change, including our own, makes links_differ() true once more.
	outline_ = outline_of(links);
	for (const Link &link : links)
		if (link.kind == MRC_FAMILY_NAME && !is_wanted(link))
			retire(link);
	for (const DeviceConfig &device : config.devices)
		devices[device.name] = converge(device, links, bring_up);
	return devices;
}

} // namespace mrc::daemon
