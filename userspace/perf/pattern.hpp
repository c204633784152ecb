// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Test data in which every byte depends on its offset and on a seed. A byte that is misplaced, or
// left in a buffer by an earlier lap or run, therefore differs from the one expected.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace mrc::perf {

class Pattern {
public:
	explicit Pattern(std::uint64_t seed) : seed_{seed} {}

	// The eight bytes at offset 8 * index, least significant first.
	[[nodiscard]] std::uint64_t word(std::uint64_t index) const
	{
		const std::uint64_t product = (seed_ + index) * 0x9e3779b97f4a7c15;

		// The low bits of a product repeat with every power of two, as buffers do.
		return product ^ (product >> 32);
	}

	void fill(std::uint64_t offset, std::span<std::byte> data) const;
	// The offset of the first wrong byte.
	[[nodiscard]] std::optional<std::uint64_t> mismatch(std::uint64_t offset,
							    std::span<const std::byte> data) const;

private:
	[[nodiscard]] std::byte byte(std::uint64_t offset) const;

	std::uint64_t seed_;
};

[[nodiscard]] std::uint64_t random_seed();

} // namespace mrc::perf
