// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "model/local_topology.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace mrc::model {
namespace {

using netlink::EvProfile;
using netlink::FieldSource;
using netlink::TemplateField;

constexpr unsigned usid_mask = 0xffff;
// A detour makes two more trips from a leaf over a spine to a leaf.
constexpr unsigned detour_usids = 4;

using Usids = std::vector<std::uint32_t>;

unsigned block_len(const EvProfile &profile)
{
	return profile.block_len.value_or(default_block_bits);
}

const TemplateField &field_of(const EvProfile &profile, FieldSource source)
{
	return *std::ranges::find(profile.fields, source, &TemplateField::source);
}

// The whole uSID that a field is in.
Field usid_of(const EvProfile &profile, FieldSource source)
{
	return {field_of(profile, source).offset / usid_bits * usid_bits, usid_bits};
}

Usids split(const Address &sid, unsigned block)
{
	Usids usids;

	for (unsigned at = block; at < Prefix::max_length && sid.get({at, usid_bits});
	     at += usid_bits)
		usids.push_back(sid.get({at, usid_bits}));
	return usids;
}

// Moves as many uSIDs as fit from the list into an address.
Address take(Usids &usids, const Prefix &block)
{
	Address sid = block.address;

	for (unsigned at = block.length; at < Prefix::max_length && !usids.empty();
	     at += usid_bits) {
		sid = sid.with({at, usid_bits}, usids.front());
		usids.erase(usids.begin());
	}
	return sid;
}

void require(bool condition, const char *what)
{
	if (!condition)
		throw std::invalid_argument{fmt::format("this profile must {}", what)};
}

long count_fields(const EvProfile &profile, FieldSource source)
{
	return std::ranges::count(profile.fields, source, &TemplateField::source);
}

void validate_template(const EvProfile &profile)
{
	require(profile.type == netlink::EvType::srv6 && profile.entries.empty(),
		"be an SRv6 template, with a sid and fields");
	require(!profile.segment, "fit its uSIDs into the sid, with no segment");
}

} // namespace

void validate_leaf_profile(const EvProfile &profile)
{
	validate_template(profile);
	require(count_fields(profile, FieldSource::uplink) == 0,
		"stay under the leaf, with no uplink field");
}

void validate_spine_profile(const EvProfile &profile)
{
	validate_template(profile);
	require(count_fields(profile, FieldSource::uplink) == 1 &&
			count_fields(profile, FieldSource::leaf) == 1,
		"have one uplink field and one leaf field");

	const auto is_within_usid = [&](FieldSource source) {
		const TemplateField &field = field_of(profile, source);
		return field.offset >= block_len(profile) &&
		       field.offset % usid_bits + field.width <= usid_bits;
	};
	require(is_within_usid(FieldSource::uplink) && is_within_usid(FieldSource::leaf) &&
			usid_of(profile, FieldSource::leaf).offset ==
				usid_of(profile, FieldSource::uplink).offset + usid_bits,
		"have its uplink field in one uSID, and its leaf field in the next");
	require(Prefix::max_length - block_len(profile) >= detour_usids * usid_bits,
		"have a block of at most 64 bits");
}

bool Element::contains(const Element &other) const
{
	return plane == other.plane && (!spine || spine == other.spine) &&
	       (!leaf || leaf == other.leaf) && (!host || host == other.host);
}

Loop loop_to(const Element &element)
{
	if (!element.spine)
		return {};
	if (!element.leaf)
		return {Loop::Kind::spine, *element.spine};
	return {.kind = Loop::Kind::far, .spine = *element.spine, .far_leaf = *element.leaf};
}

unsigned LocalTopology::spines() const
{
	return spine_profile ? field_of(*spine_profile, FieldSource::uplink).count.value_or(0) : 0;
}

std::string LocalTopology::name_leaf(unsigned plane, unsigned index) const
{
	return names.leaves.of(plane, index);
}

std::string LocalTopology::name_spine(unsigned plane, unsigned index) const
{
	return names.spines.of(plane, index);
}

std::string LocalTopology::name_link(const Element &element) const
{
	const std::string its_leaf = name_leaf(element.plane, element.leaf.value_or(leaf));

	if (element.spine && !element.host)
		return fmt::format("link {} {}", its_leaf,
				   name_spine(element.plane, *element.spine));
	return fmt::format("link {} {}", element.host ? names.host(*element.host) : host, its_leaf);
}

std::string LocalTopology::name_switch(const Element &element) const
{
	return "switch " + (element.spine && !element.leaf
				    ? name_spine(element.plane, *element.spine)
				    : name_leaf(element.plane, element.leaf.value_or(leaf)));
}

netlink::Probe LocalTopology::probe(unsigned plane, const Loop &loop) const
{
	const bool to_spine = loop.kind != Loop::Kind::leaf && spine_profile;
	const EvProfile &profile = to_spine ? *spine_profile : leaf_profile;
	netlink::Probe probe{.plane = static_cast<std::uint8_t>(plane), .local = address};

	// With the encapsulation of data, the probe is forwarded as data would be.
	probe.encap = profile.encap.value_or(netlink::Encap::seg6);
	if (loop.kind == Loop::Kind::leaf || loop.kind == Loop::Kind::spine) {
		probe.sid = expand(profile, {plane, loop.spine, leaf, address});
		return probe;
	}

	// The spines by which the far leaf is reached, last first.
	const auto trips = loop.kind == Loop::Kind::far ? std::vector{loop.spine}
							: std::vector{loop.spine, loop.via};
	const Address home = expand(profile, {plane, trips.back(), leaf, address});
	const Prefix block{home.masked(block_len(profile)), block_len(profile)};
	const Field up = usid_of(profile, FieldSource::uplink);
	const Field down = usid_of(profile, FieldSource::leaf);
	Usids usids = split(home, block.length);
	const auto trip =
		std::min<std::size_t>((up.offset - block.length) / usid_bits, usids.size());

	for (const unsigned spine : trips) {
		const Address away = expand(profile, {plane, spine, loop.far_leaf, address});
		usids.insert(usids.begin() + static_cast<long>(trip),
			     {away.get(up), away.get(down)});
	}
	probe.sid = take(usids, block);
	if (!usids.empty())
		probe.segment = take(usids, block);
	return probe;
}

bool LocalTopology::describes(const netlink::Path &path) const
{
	return path.sid && (path.ev_profile == leaf_profile.id ||
			    (spine_profile && path.ev_profile == spine_profile->id));
}

Element LocalTopology::way_of(const netlink::Path &path) const
{
	Element way{.plane = path.plane, .host = path.peer};

	if (!spine_profile || path.ev_profile != spine_profile->id || !path.sid)
		return way;

	const auto read = [&](FieldSource source) {
		const TemplateField &field = field_of(*spine_profile, source);
		return path.sid->get({field.offset, field.width}) - field.base;
	};
	if (read(FieldSource::uplink) < spines()) {
		way.spine = read(FieldSource::uplink);
		way.leaf = read(FieldSource::leaf);
	}
	return way;
}

netlink::Denial denial_for(const Element &element, const std::optional<LocalTopology> &topology)
{
	netlink::Denial denial{.plane = static_cast<std::uint8_t>(element.plane)};

	if (element.host)
		denial.peer = Prefix{*element.host};
	if (element.host || !topology || !topology->spine_profile ||
	    (!element.leaf && !element.spine))
		return denial;

	// A uA uSID names different ports at a leaf and at a spine, so its position is matched too.
	const EvProfile &profile = *topology->spine_profile;
	const Address sid = expand(profile, {element.plane, element.spine.value_or(0),
					     element.leaf.value_or(0), topology->address});
	Address value;
	Address mask;

	for (const FieldSource source : {FieldSource::uplink, FieldSource::leaf}) {
		if (!(source == FieldSource::leaf ? element.leaf : element.spine))
			continue;
		value = value.with(usid_of(profile, source), sid.get(usid_of(profile, source)));
		mask = mask.with(usid_of(profile, source), usid_mask);
	}
	denial.sid = value;
	denial.sid_mask = mask;
	return denial;
}

} // namespace mrc::model
