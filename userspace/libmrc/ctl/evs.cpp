// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "libmrc/ctl/evs.hpp"

#include "verbs/boundary.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <random>
#include <set>

namespace mrc::api {
namespace {

using verbs::require;

constexpr unsigned field_bits_max = 32;
constexpr std::size_t address_bytes = sizeof(Address::Bytes);

// The bits of an EV, in order from the top of its first byte.
class Bits {
public:
	Bits() = default;
	explicit Bits(const mrc_ctl_ev &ev) : ev_{ev} {}

	std::uint32_t take(unsigned width)
	{
		std::uint32_t value = 0;
		for (; width; width--, at_++)
			value = value << 1 | (ev_.val[at_ / 8] >> (7 - at_ % 8) & 1);
		return value;
	}

	void append(std::uint32_t value, unsigned width)
	{
		for (; width; width--, at_++)
			ev_.val[at_ / 8] |= (value >> (width - 1) & 1) << (7 - at_ % 8);
	}

	[[nodiscard]] const mrc_ctl_ev &ev() const { return ev_; }

private:
	mrc_ctl_ev ev_{};
	unsigned at_ = 0;
};

unsigned width_of(mrc_ctl_ev_fmt_mode mode)
{
	switch (mode) {
	case MRC_CTL_EV_FMT_MODE_UDP:
		return 16;
	case MRC_CTL_EV_FMT_MODE_STEV:
		return 32;
	case MRC_CTL_EV_FMT_MODE_SRV6:
		return 8 * MRC_CTL_EV_MAX_BYTES;
	}
	throw_errno("use an unknown format", EINVAL);
}

bool fits(std::uint32_t value, unsigned bits)
{
	return std::bit_width(value) <= bits;
}

std::uint32_t fill(const mrc_ctl_ev_field &field, Bits &source)
{
	auto value = field.init_val & ~field.mask;

	for (auto bit = std::bit_floor(field.mask); bit; bit >>= 1)
		if (field.mask & bit && source.take(1))
			value |= bit;
	return value;
}

Address address_at(const mrc_ctl_ev &ev, std::size_t offset)
{
	Address::Bytes bytes{};

	std::memcpy(bytes.data(), &ev.val[offset], bytes.size());
	return Address{bytes};
}

// The number of different EVs, or `enough` if there are more.
std::size_t combinations(EvFields fields, std::size_t enough)
{
	std::uint64_t count = 1;

	for (const auto &field : fields)
		count = std::min<std::uint64_t>(enough,
						count * (field.max_val - field.min_val + 1ULL));
	return count;
}

std::vector<mrc_ctl_ev> draw(EvFields fields, std::size_t count, std::mt19937 &random)
{
	std::set<std::vector<std::uint32_t>> drawn;
	std::vector<mrc_ctl_ev> evs;

	while (evs.size() < count) {
		std::vector<std::uint32_t> values;
		Bits bits;
		for (const auto &field : fields) {
			values.push_back(std::uniform_int_distribution{field.min_val,
								       field.max_val}(random));
			bits.append(values.back(), std::popcount(field.mask));
		}
		if (drawn.insert(values).second)
			evs.push_back(bits.ev());
	}
	return evs;
}

} // namespace

bool same_ev(const mrc_ctl_ev &a, const mrc_ctl_ev &b)
{
	return a.port == b.port && std::ranges::equal(a.val, b.val);
}

void validate(const EvFormat &format)
{
	std::size_t total = 0;

	for (const auto &slot : format.slots) {
		require(slot.width > 0);
		require(slot.width <= field_bits_max, E2BIG);
		total += slot.width;
	}
	require(total <= width_of(format.mode), E2BIG);
}

void validate(EvFields fields, const EvFormat &format)
{
	require(fields.size() <= format.slots.size(), E2BIG);
	for (std::size_t i = 0; i < fields.size(); i++) {
		const auto &field = fields[i];
		require(field.width <= format.slots[i].width, E2BIG);
		require(fits(field.init_val, field.width) && fits(field.mask, field.width));
		require(field.min_val <= field.max_val &&
			fits(field.max_val, std::popcount(field.mask)));
	}
}

netlink::EvEntry expand(const mrc_ctl_ev &ev, const EvFormat &format, EvFields fields)
{
	const auto width = width_of(format.mode);
	netlink::EvEntry entry{.plane = static_cast<std::uint8_t>(ev.port - 1)};
	Bits source{ev};
	Bits filled;

	require(ev.port >= 1 && ev.port <= MRC_PLANES_MAX);
	for (std::size_t i = 0; i < fields.size(); i++)
		filled.append(fill(fields[i], source), format.slots.at(i).width);
	const auto &whole = fields.empty() ? ev : filled.ev();

	if (format.mode == MRC_CTL_EV_FMT_MODE_SRV6) {
		entry.sid = address_at(whole, 0);
		if (const auto segment = address_at(whole, address_bytes);
		    !segment.is_unspecified())
			entry.segment = segment;
	} else if (fields.empty()) {
		auto &entropy = entry.entropy.emplace();
		std::memcpy(&entropy, ev.val, sizeof(entropy));
		require(fits(entropy, width));
	} else {
		entry.entropy = Bits{whole}.take(width);
	}
	return entry;
}

mrc_ctl_ev whole_ev(const netlink::EvEntry &entry)
{
	mrc_ctl_ev ev{.val = {}, .port = static_cast<std::uint8_t>(entry.plane + 1)};
	const auto entropy = entry.entropy.value_or(0);

	if (entry.sid) {
		std::ranges::copy(entry.sid->bytes(), ev.val);
		std::ranges::copy(entry.segment.value_or(Address{}).bytes(),
				  &ev.val[address_bytes]);
	} else {
		std::memcpy(ev.val, &entropy, sizeof(entropy));
	}
	return ev;
}

bool is_path_of(const netlink::EvEntry &entry, const netlink::Path &path)
{
	return entry.plane == path.plane && entry.sid == path.sid &&
	       entry.segment == path.segment && (entry.sid || entry.entropy == path.entropy);
}

mrc_ctl_ev_state api_state(netlink::EvState state)
{
	if (state == netlink::EvState::denied)
		return MRC_CTL_EV_DENIED;
	return state == netlink::EvState::assumed_bad ? MRC_CTL_EV_ASSUMED_BAD : MRC_CTL_EV_GOOD;
}

std::vector<mrc_ctl_ev> generate(EvFields fields, std::uint32_t planes, std::size_t count)
{
	std::mt19937 random{std::random_device{}()};
	std::vector<mrc_ctl_ev> evs;

	require(planes, ENODEV);
	for (; planes; planes &= planes - 1) {
		const auto share = (count - evs.size()) / std::popcount(planes);
		const auto drawn = draw(fields, combinations(fields, share), random);
		for (std::size_t i = 0; i < share; i++)
			evs.emplace_back(drawn[i % drawn.size()]).port =
				std::countr_zero(planes) + 1;
	}
	return evs;
}

} // namespace mrc::api
