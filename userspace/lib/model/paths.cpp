// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "model/paths.hpp"

extern "C" {
#include "proto/overhead.h"
#include "proto/usid.h"
}

#include <algorithm>
#include <set>

namespace mrc::model {
namespace {

using netlink::Denial;
using netlink::EvProfile;
using netlink::FieldSource;

static_assert(largest_payload == MRC_PMTU_MAX);

constexpr std::uint32_t whole_usid = 0xffff;
constexpr unsigned slots = Prefix::max_length / usid_bits;

Field slot_field(unsigned slot)
{
	return {slot * usid_bits, usid_bits};
}

bool has_usids(const Denial &denial, const EvProfile &profile, const netlink::Path &path)
{
	const std::array list{path.sid.value_or(Address{}).bytes(),
			      path.segment.value_or(Address{}).bytes()};

	return mrc_usid_list_has(reinterpret_cast<const u8 *>(list.data()),
				 profile.block_len.value_or(default_block_bits),
				 denial.usid.value_or(0), denial.next_usid.value_or(0));
}

bool has_sid(const Denial &denial, const Address &sid)
{
	for (unsigned slot = 0; denial.sid && slot < slots; slot++) {
		const Field field = slot_field(slot);

		if ((sid.get(field) ^ denial.sid->get(field)) &
		    (denial.sid_mask ? denial.sid_mask->get(field) : whole_usid))
			return false;
	}
	return true;
}

bool has_entropy(const Denial &denial, const netlink::Path &path)
{
	for (std::uint32_t variant = 0; denial.entropy && variant < path.variants; variant++)
		if (((path.entropy + variant) & denial.entropy_mask.value_or(UINT32_MAX)) ==
		    *denial.entropy)
			return true;
	return !denial.entropy;
}

// The values that each 16 bits of a template's outer destination can take on one plane.
class Slots {
public:
	Slots(const EvProfile &profile, unsigned plane, std::span<const netlink::Route> routes)
	{
		unsigned ways = 1;

		for (const auto &field : profile.fields) {
			ways *= field.count.value_or(1);
			if (field.source == FieldSource::peer)
				any_ = any_.with({field.offset, field.width},
						 UINT32_MAX >> (32 - field.width));
		}
		for (unsigned uplink = 0; uplink < ways; uplink++)
			add(expand(profile, {.plane = plane, .uplink = uplink}));
		for (const auto &route : routes)
			if (route.ev_profile == profile.id)
				add(expand(profile, {.plane = plane, .leaf = route.leaf}));
	}

	[[nodiscard]] bool allows(unsigned slot, std::uint32_t value,
				  std::uint32_t mask = whole_usid) const
	{
		mask &= ~any_.get(slot_field(slot));
		return std::ranges::any_of(values_.at(slot), [&](std::uint32_t possible) {
			return ((possible ^ value) & mask) == 0;
		});
	}

private:
	void add(const Address &sid)
	{
		for (unsigned slot = 0; slot < slots; slot++)
			values_.at(slot).insert(sid.get(slot_field(slot)));
	}

	std::array<std::set<std::uint32_t>, slots> values_;
	Address any_; // the bits that come from the peer's address
};

bool allows_usids(const Slots &possible, const Denial &denial, unsigned first)
{
	for (unsigned slot = first; denial.usid && slot < slots; slot++) {
		const auto is_next_at = [&](unsigned other) {
			return other >= first && other < slots &&
			       possible.allows(other, denial.next_usid.value_or(0));
		};

		if (possible.allows(slot, *denial.usid) &&
		    (!denial.next_usid || is_next_at(slot - 1) || is_next_at(slot + 1)))
			return true;
	}
	return !denial.usid;
}

} // namespace

const netlink::Route *longest_match(std::span<const netlink::Route> routes, const Address &address)
{
	const netlink::Route *best = nullptr;

	for (const auto &route : routes)
		if (route.prefix.contains(address) &&
		    (!best || route.prefix.length > best->prefix.length))
			best = &route;
	return best;
}

netlink::Probe probe_along(const netlink::Path &path)
{
	return {.plane = path.plane,
		.peer = path.peer,
		.entropy = path.entropy,
		.sid = path.sid,
		.segment = path.segment,
		.encap = path.sid ? std::optional{path.encap} : std::nullopt};
}

unsigned write_overhead(netlink::Encap encap, bool has_segment, bool ipv4)
{
	return MRC_WRITE_OVERHEAD +
	       mrc_lower_len(ipv4, mrc_encap_len(static_cast<u8>(encap), has_segment));
}

unsigned write_overhead(const EvProfile &profile, bool ipv4)
{
	return write_overhead(profile.type == netlink::EvType::srv6
				      ? profile.encap.value_or(netlink::Encap::seg6)
				      : netlink::Encap::none,
			      profile.has_segment(), ipv4);
}

std::optional<Prefix> block_of(const EvProfile &profile)
{
	const auto sid = profile.entries.empty() ? profile.sid : profile.entries.front().sid;
	unsigned length = profile.block_len.value_or(default_block_bits);

	if (!sid)
		return std::nullopt;
	for (const auto &field : profile.fields)
		length = std::min<unsigned>(length, field.offset);
	return Prefix{sid->masked(length), length};
}

bool denies(const Denial &denial, const EvProfile &profile, const netlink::Path &path)
{
	return denial.plane.value_or(path.plane) == path.plane &&
	       denial.ev_profile.value_or(profile.id) == profile.id &&
	       (!denial.peer || denial.peer->contains(path.peer)) &&
	       (path.sid || (!denial.sid && !denial.usid)) &&
	       has_sid(denial, path.sid.value_or(Address{})) &&
	       (!denial.usid || has_usids(denial, profile, path)) && has_entropy(denial, path);
}

bool may_deny(const Denial &denial, const EvProfile &profile, unsigned plane,
	      std::span<const netlink::Route> routes)
{
	if (!denial.sid && !denial.usid)
		return true;
	if (profile.type != netlink::EvType::srv6)
		return false;
	if (!profile.entries.empty())
		return std::ranges::any_of(profile.entries, [&](const netlink::EvEntry &entry) {
			return entry.plane == plane &&
			       has_sid(denial, entry.sid.value_or(Address{})) &&
			       (!denial.usid ||
				has_usids(denial, profile,
					  {.sid = entry.sid, .segment = entry.segment}));
		});
	// Only the outer destination is expanded here, and the uSID could lie beyond it.
	if (profile.segment)
		return true;

	const Slots possible{profile, plane, routes};
	for (unsigned slot = 0; denial.sid && slot < slots; slot++)
		if (!possible.allows(slot, denial.sid->get(slot_field(slot)),
				     denial.sid_mask ? denial.sid_mask->get(slot_field(slot))
						     : whole_usid))
			return false;
	return allows_usids(possible, denial,
			    profile.block_len.value_or(default_block_bits) / usid_bits);
}

} // namespace mrc::model
