// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Units, and seeded chance.
#pragma once

#include <random>
#include <vector>

#include <linux/types.h>

namespace mrc::test {

using Bytes = std::vector<u8>;

constexpr u64 microsecond = 1000;
constexpr u64 millisecond = 1000 * microsecond;

// Gives the same numbers with every standard library, which the distributions do not.
class Dice {
public:
	explicit Dice(u64 seed) : engine_{seed} {}

	template <typename Number = u32>
	Number any()
	{
		return static_cast<Number>(engine_());
	}

	u32 below(u64 limit) { return static_cast<u32>(engine_() % limit); }
	bool percent(u32 chance) { return below(100) < chance; }

	Bytes bytes(size_t count)
	{
		Bytes result(count);
		for (u8 &byte : result)
			byte = any<u8>();
		return result;
	}

private:
	std::mt19937_64 engine_;
};

} // namespace mrc::test
