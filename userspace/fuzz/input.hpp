// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The fuzzer's bytes as a source of values, and the check that makes it stop.

#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size); // NOLINT

namespace mrc::fuzz {

inline void require(bool condition, const char *promise)
{
	if (condition)
		return;
	std::fprintf(stderr, "broken: %s\n", promise);
	std::abort();
}

// Gives zeros once it is used up.
class Input {
public:
	explicit Input(std::span<const std::uint8_t> bytes) : bytes_{bytes} {}

	[[nodiscard]] bool empty() const { return bytes_.empty(); }

	template <typename Number = std::uint8_t>
	Number any()
	{
		const std::size_t count = std::min(sizeof(Number), bytes_.size());
		Number value = 0;

		std::copy_n(bytes_.begin(), count, reinterpret_cast<std::uint8_t *>(&value));
		bytes_ = bytes_.subspan(count);
		return value;
	}

	bool flag() { return any() & 1; }

	std::uint32_t below(std::uint64_t limit)
	{
		return (limit <= 256 ? any() : any<std::uint32_t>()) % limit;
	}

	// From 0 to `most`, with every order of magnitude equally likely.
	std::uint64_t scaled(std::uint64_t most)
	{
		const std::uint64_t digits = any();

		return std::min(digits << below(40), most);
	}

private:
	std::span<const std::uint8_t> bytes_;
};

} // namespace mrc::fuzz
