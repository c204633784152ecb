// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What the kernel makes of routes, profiles and denials, for the programs that have to explain it.

#pragma once

#include "model/path_template.hpp"

#include <span>

namespace mrc::model {

[[nodiscard]] const netlink::Route *longest_match(std::span<const netlink::Route> routes,
						  const Address &address);

[[nodiscard]] netlink::Probe probe_along(const netlink::Path &path);

// The bytes of a write's packet that are not payload.
[[nodiscard]] unsigned write_overhead(netlink::Encap encap, bool has_segment, bool ipv4);
[[nodiscard]] unsigned write_overhead(const netlink::EvProfile &profile, bool ipv4);
constexpr unsigned largest_payload = 4096;

// The block in which a profile's packets arrive, as far as it is the same on every plane.
[[nodiscard]] std::optional<Prefix> block_of(const netlink::EvProfile &profile);

// `profile` is the path's own.
[[nodiscard]] bool denies(const netlink::Denial &denial, const netlink::EvProfile &profile,
			  const netlink::Path &path);

// Whether the denial's conditions on uSIDs hold for some path that the profile can give on the
// plane, to any peer of the routes.
[[nodiscard]] bool may_deny(const netlink::Denial &denial, const netlink::EvProfile &profile,
			    unsigned plane, std::span<const netlink::Route> routes);

} // namespace mrc::model
