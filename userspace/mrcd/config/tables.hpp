// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Reads a [[device]] table of the configuration file, and the profiles inside it.

#pragma once

#include "mrcd/config/document.hpp"

#include <fmt/core.h>

namespace mrc::daemon {

// `earlier` are the devices above it, whose names and interfaces are taken.
[[nodiscard]] DeviceConfig read_device(const Value &table, std::span<const DeviceConfig> earlier);
// Needs the device's addresses, profiles and routes, and may add to its warnings.
[[nodiscard]] LocalTopology read_topology(const Value &table, DeviceConfig &device);
[[nodiscard]] netlink::EvProfile read_ev_profile(const Value &table, unsigned planes);
[[nodiscard]] netlink::CcProfile read_cc_profile(const Value &table);

// Fails at `value` unless the number fits each field of the profile that has this source.
void expect_room(const Value &value, const netlink::EvProfile &profile, netlink::FieldSource source,
		 std::uint64_t number);

// With no id it is profile 0, which exists even if the file does not define it.
template <typename Profile>
const Profile &find_profile(const std::optional<Value> &id, const std::vector<Profile> &profiles)
{
	static const Profile builtin;
	const auto number = id ? id->number<std::uint32_t>() : 0;
	const auto found = std::ranges::find(profiles, number, &Profile::id);

	if (id && number != 0 && found == profiles.end())
		id->fail(fmt::format("this device has no such profile; add one with id = {}",
				     number));
	return found == profiles.end() ? builtin : *found;
}

} // namespace mrc::daemon
