// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Numbers with units, as tc writes them. Case does not matter, and fractions such as 2.5gbit are
// exact. Bad text throws std::invalid_argument, which says what was expected.

#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

namespace mrc {

// Decimal, or hexadecimal after 0x.
[[nodiscard]] std::uint64_t
parse_number(std::string_view text, std::uint64_t min = 0,
	     std::uint64_t max = std::numeric_limits<std::uint64_t>::max());
// In bits per second: bit; or k, m, g or t, which are powers of 1000, with bit or b or neither. Any
// may end in /s.
[[nodiscard]] std::uint64_t parse_rate(std::string_view text);
// A number, or a standard name such as AF11 or CS6.
[[nodiscard]] std::uint8_t parse_dscp(std::string_view text);
// ns, us, ms, s or min. Only 0 may go without a unit.
[[nodiscard]] std::chrono::nanoseconds parse_time(std::string_view text);
// In bytes: bare or b; k, m, g or t, with b or ib or neither, which are powers of 1024.
[[nodiscard]] std::uint64_t parse_size(std::string_view text);

// These round to three decimals at most: 100Gbit, 4.352us, 1.5MiB. The parsers read the results.
[[nodiscard]] std::string format_rate(std::uint64_t bits_per_second);
[[nodiscard]] std::string format_time(std::chrono::nanoseconds time);
[[nodiscard]] std::string format_size(std::uint64_t bytes);

[[nodiscard]] constexpr timespec to_timespec(std::chrono::nanoseconds time)
{
	return {time.count() / std::nano::den, time.count() % std::nano::den};
}

} // namespace mrc
