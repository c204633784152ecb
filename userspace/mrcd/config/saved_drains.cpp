// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/config/saved_drains.hpp"

#include "common/file.hpp"
#include "mrcd/config/document.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <sstream>

namespace mrc::daemon {
namespace {

constexpr int format_version = 1;

Drain parse_for(const DeviceConfig &device, const std::string &element)
{
	return parse_drain(element, device.planes.size(), device.topology);
}

bool has(const DeviceConfig &device, const Drain &drain)
{
	return std::ranges::count(device.drains, drain.canonical, &Drain::canonical) != 0;
}

// Leaves the device as it was, if this throws.
void add_to(DeviceConfig &device, const Drain &drain)
{
	if (const auto doubt = doubt_about(drain, device))
		throw std::invalid_argument{*doubt};
	if (has(device, drain))
		return;
	if (device.drains.size() >= max_drains)
		throw std::invalid_argument{
			fmt::format("a device has at most {} drains; undrain another", max_drains)};

	device.drains.push_back(drain);
	if (!has_plane_left(device)) {
		device.drains.pop_back();
		throw std::invalid_argument{"that would leave this host no plane; undrain another"};
	}
}

} // namespace

SavedDrains::SavedDrains(std::string file) : file_{std::move(file)}
{
	const auto document = load_document(file_);

	if (!document)
		return;

	const Value top{*document, ""};
	if (const Value version = top.get("version", "1"); !version.equals(format_version))
		version.fail("this mrcd reads only version 1; upgrade mrcd");
	top.expect_keys({"version", "drain"});
	for (const auto &[device, list] : top.entries("drain"))
		for (const Value &item : list.items(max_drains))
			by_device_[device].push_back(item.string("plane 3"));
}

void SavedDrains::save() const
{
	toml::table drains;
	std::ostringstream text;

	for (const auto &[device, elements] : by_device_) {
		toml::array list;

		list.insert(list.end(), elements.begin(), elements.end());
		if (!list.empty())
			drains.insert(device, std::move(list));
	}
	text << toml::table{{"version", format_version}, {"drain", std::move(drains)}} << '\n';
	std::filesystem::create_directories(std::filesystem::path{file_}.parent_path());
	replace_file(file_, text.str());
}

void SavedDrains::apply(DeviceConfig &device) const
{
	if (!by_device_.contains(device.name))
		return;
	for (const std::string &element : by_device_.at(device.name)) {
		try {
			add_to(device, parse_for(device, element));
		} catch (const std::invalid_argument &error) {
			device.lapsed_drains.push_back(fmt::format(
				"{0}: {1} is not drained: {2}; \"ip mrc undrain {1}\" forgets it",
				file_, element, error.what()));
		}
	}
}

Config SavedDrains::applied_to(Config config) const
{
	for (DeviceConfig &device : config.devices)
		apply(device);
	return config;
}

void SavedDrains::add(const DeviceConfig &device, const std::string &element)
{
	const Drain drain = parse_for(device, element);
	DeviceConfig drained = device;

	apply(drained);
	add_to(drained, drain);

	auto &saved = by_device_[device.name];
	if (std::ranges::count(saved, drain.canonical) == 0)
		saved.push_back(drain.canonical);
}

void SavedDrains::remove(const DeviceConfig &device, const std::string &element)
{
	auto &saved = by_device_[device.name];
	const auto canonical = [&](const std::string &text) {
		try {
			return parse_for(device, text).canonical;
		} catch (const std::invalid_argument &) {
			return text;
		}
	};

	const std::string name = canonical(element);

	if (std::ranges::count(device.drains, name, &Drain::canonical) != 0)
		throw std::invalid_argument{name + " is drained by the configuration file; remove "
						   "it there first, and reload mrcd"};
	if (std::erase_if(saved,
			  [&](const std::string &text) { return canonical(text) == name; }) == 0)
		throw std::invalid_argument{
			parse_for(device, element).canonical +
			R"( is not drained by mrcd; see "ip mrc plane" and "ip mrc denial")"};
}

} // namespace mrc::daemon
