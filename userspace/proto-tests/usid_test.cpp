// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Path templates and lists of uSIDs.

#include <array>
#include <set>
#include <string>

#include <arpa/inet.h>
#include <catch2/catch.hpp>

#include "support.hpp"

extern "C" {
#include "proto/usid.h"
}

namespace mrc::test {
namespace {

using Catch::Contains;
using List = std::array<u8, MRC_USID_LIST_LEN>;

List list_of(const char *sid, const char *segment = "::")
{
	List list{};
	REQUIRE(inet_pton(AF_INET6, sid, list.data()) == 1);
	REQUIRE(inet_pton(AF_INET6, segment, &list[16]) == 1);
	return list;
}

mrc_field plane(u8 offset, u8 width = 3)
{
	return {0, 0, MRC_FIELD_SOURCE_PLANE, offset, width, 0};
}

mrc_field uplink(u8 offset, u8 width, u32 count, u32 base = 0)
{
	return {base, count, MRC_FIELD_SOURCE_UPLINK, offset, width, 0};
}

mrc_field leaf(u8 offset, u8 width)
{
	return {0, 0, MRC_FIELD_SOURCE_LEAF, offset, width, 0};
}

mrc_field peer(u8 offset, u8 width, u8 from, u32 base = 0)
{
	return {base, 0, MRC_FIELD_SOURCE_PEER, offset, width, from};
}

std::string refusal(mrc_template &fields, const mrc_field &field, u32 bits = 128)
{
	const char *why = mrc_template_add(&fields, &field, bits);
	return why ? why : "";
}

mrc_template template_of(std::initializer_list<mrc_field> list, u32 bits = 128)
{
	mrc_template fields{};
	for (const mrc_field &field : list)
		REQUIRE(refusal(fields, field, bits).empty());
	return fields;
}

bool bit_at(const u8 *bytes, u32 index)
{
	return (bytes[index / 8] >> (7 - index % 8) & 1) != 0;
}

} // namespace

TEST_CASE("the default layout puts the plane in every uSID")
{
	const mrc_template fields =
		template_of({plane(35), plane(51), plane(67), plane(83), uplink(54, 10, 256),
			     leaf(70, 10), peer(86, 10, 54)});
	const List address = list_of("fd00:0:12c:9::1");
	const mrc_template_input input{address.data(), 300, 17, 2};

	List path = list_of("5f00:0:2005:4000:2000:6000::");
	CHECK(mrc_template_ways(&fields) == 256);
	CHECK(mrc_template_expand(&fields, &input, path.data()));
	CHECK(path == list_of("5f00:0:2805:4811:292c:6809::"));
}

TEST_CASE("the plane can be in the block, and the uSIDs can be ports")
{
	const mrc_template fields = template_of(
		{plane(28, 4), uplink(40, 8, 4, 1), peer(56, 8, 40), peer(72, 8, 56, 8)});
	const List address = list_of("fd00:0:3:1::1");
	const mrc_template_input input{address.data(), 0, 1, 6};

	List path = list_of("fc00:0:f000:e000:e000:d001::");
	CHECK(mrc_template_expand(&fields, &input, path.data()));
	CHECK(path == list_of("fc00:6:f002:e003:e009:d001::"));
}

TEST_CASE("each way through several uplinks is a different EV")
{
	const mrc_template fields =
		template_of({uplink(0, 10, 5), uplink(10, 8, 3), uplink(18, 4, 16)}, 32);
	std::set<std::array<u8, 4>> seen;

	for (u32 way = 0; way < mrc_template_ways(&fields); way++) {
		const mrc_template_input input{nullptr, 0, way, 0};
		std::array<u8, 4> ev{};
		mrc_template_expand(&fields, &input, ev.data());
		seen.insert(ev);
	}
	CHECK(seen.size() == 5 * 3 * 16);
	CHECK(*seen.rbegin() == std::array<u8, 4>{0x01, 0x00, 0xbc, 0x00});
}

TEST_CASE("a field of any place and width copies its bits and no others")
{
	Dice dice{1};

	for (int round = 0; round < 3000; round++) {
		const u32 width = 1 + dice.below(32);
		const u32 offset = dice.below(257 - width);
		const u32 from = dice.below(129 - width);
		const mrc_template fields = template_of({peer(offset, width, from)}, 256);
		const Bytes address = dice.bytes(16);
		const Bytes before = dice.bytes(MRC_USID_LIST_LEN);
		const mrc_template_input input{address.data(), 0, 0, 0};

		Bytes after = before;
		REQUIRE(mrc_template_expand(&fields, &input, after.data()));
		for (u32 bit = 0; bit < 256; bit++) {
			const bool expected = bit - offset < width
						      ? bit_at(address.data(), from + bit - offset)
						      : bit_at(before.data(), bit);
			if (bit_at(after.data(), bit) != expected)
				FAIL("bit " << bit << " of a field at " << offset << " of "
					    << width);
		}
	}
}

TEST_CASE("a value that does not fit gives no path rather than a wrong one")
{
	const mrc_template fields = template_of({plane(32, 2), leaf(48, 4)});
	const auto expands = [&](u32 leaf_number, u8 plane_index) {
		const mrc_template_input input{nullptr, leaf_number, 0, plane_index};
		List path{};
		return mrc_template_expand(&fields, &input, path.data());
	};

	CHECK(expands(15, 3));
	CHECK_FALSE(expands(16, 3));
	CHECK_FALSE(expands(15, 4));
	CHECK(mrc_template_fits(&fields, MRC_FIELD_SOURCE_LEAF, 15));
	CHECK_FALSE(mrc_template_fits(&fields, MRC_FIELD_SOURCE_LEAF, 16));
}

TEST_CASE("a bad field is refused with the reason")
{
	mrc_template fields = template_of({uplink(32, 16, 65536)});

	CHECK_THAT(refusal(fields, plane(47)), Contains("overlaps"));
	CHECK_THAT(refusal(fields, plane(126)), Contains("end of the template"));
	CHECK_THAT(refusal(fields, plane(0, 0)), Contains("1 to 32"));
	CHECK_THAT(refusal(fields, plane(64, 33)), Contains("1 to 32"));
	CHECK_THAT(refusal(fields, peer(64, 8, 121)), Contains("peer's address"));
	CHECK_THAT(refusal(fields, uplink(64, 4, 0)), Contains("needs a count"));
	CHECK_THAT(refusal(fields, uplink(64, 4, 16, 1)), Contains("too narrow"));
	CHECK_THAT(refusal(fields, uplink(64, 32, 2, 0xffffffff)), Contains("too narrow"));
	CHECK_THAT(refusal(fields, uplink(64, 16, 257)), Contains("combinations"));
	REQUIRE(fields.count == 1);

	for (u8 offset = 64; fields.count < MRC_FIELDS_MAX; offset++)
		REQUIRE(refusal(fields, plane(offset, 1)).empty());
	CHECK_THAT(refusal(fields, plane(0)), Contains("at most"));
}

TEST_CASE("a list has its switches, and its links in either direction")
{
	const List list = list_of("5f00:7:a:b:c::", "5f00:7:d:e::");
	const auto has = [&](u16 usid, u16 beside = 0, u32 block_len = 32) {
		return mrc_usid_list_has(list.data(), block_len, usid, beside);
	};

	CHECK(has(0xa));
	CHECK(has(0xe));
	CHECK(has(0xa, 0xb));
	CHECK(has(0xb, 0xa));
	CHECK(has(0xc, 0xd));
	CHECK_FALSE(has(0xa, 0xc));
	CHECK_FALSE(has(0x5f00));
	CHECK_FALSE(has(7));
	CHECK(has(7, 0xa, 16));
}

} // namespace mrc::test
