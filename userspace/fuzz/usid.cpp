// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A template that was let in writes only the bits of its fields.

#include "input.hpp"

#include <vector>

extern "C" {
#include "proto/usid.h"
}

namespace mrc::fuzz {
namespace {

std::vector<u8> bytes(Input &input, std::size_t count)
{
	std::vector<u8> result(count);

	std::ranges::generate(result, [&] { return input.any(); });
	return result;
}

bool covers(const mrc_template &layout, u32 bit)
{
	return std::any_of(
		layout.fields, layout.fields + layout.count,
		[bit](const mrc_field &field) { return bit - field.offset < field.width; });
}

} // namespace
} // namespace mrc::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size)
{
	using namespace mrc::fuzz;

	Input input{{data, size}};
	const u32 bits = 32U << input.below(4);
	mrc_template layout{};

	for (u32 tries = input.below(32); tries; tries--) {
		const mrc_field field{static_cast<u32>(input.scaled(UINT32_MAX)),
				      static_cast<u32>(input.scaled(UINT32_MAX)),
				      input.any(),
				      input.any(),
				      input.any(),
				      input.any()};

		mrc_template_add(&layout, &field, bits);
	}
	require(mrc_template_ways(&layout) - 1 < MRC_WAYS_MAX, "the ways are within their limit");

	const std::vector<u8> peer = bytes(input, 16);
	const std::vector<u8> before = bytes(input, bits / 8);
	const mrc_template_input values{peer.data(), static_cast<u32>(input.scaled(UINT32_MAX)),
					input.any<u32>(), static_cast<u8>(input.below(8))};
	std::vector<u8> path = before;

	require(!mrc_template_expand(&layout, &values, path.data()) ||
			mrc_template_fits(&layout, MRC_FIELD_SOURCE_LEAF, values.leaf),
		"a leaf that does not fit is refused");
	for (u32 bit = 0; bit < bits; bit++)
		require(!((path[bit / 8] ^ before[bit / 8]) & 0x80 >> bit % 8) ||
				covers(layout, bit),
			"only fields change");

	const u32 block = 16 * (1 + input.below(7));
	const u16 usid = input.any<u16>();
	path.resize(MRC_USID_LIST_LEN);
	path.shrink_to_fit();
	require(!mrc_usid_list_has(path.data(), block, usid, input.any<u16>()) || !usid ||
			mrc_usid_list_has(path.data(), block, usid, 0),
		"a uSID beside another is in the list");
	return 0;
}
