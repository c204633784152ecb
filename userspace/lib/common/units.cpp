// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "common/units.hpp"

#include "common/check.hpp"

#include <strings.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <span>
#include <stdexcept>

namespace mrc {
namespace {

using Wide = unsigned __int128;

struct Unit {
	const char *name;
	std::uint64_t scale;
};

constexpr std::uint64_t kilo = 1000, mega = kilo * kilo, giga = mega * kilo, tera = giga * kilo;
constexpr std::uint64_t kibi = 1024, mebi = kibi * kibi, gibi = mebi * kibi, tebi = gibi * kibi;

// Of the names for one scale, the first is the one that is printed.
constexpr auto time_units = std::to_array<Unit>(
	{{"ns", 1}, {"us", kilo}, {"ms", mega}, {"s", giga}, {"min", 60 * giga}});
// clang-format off
constexpr auto rate_units = std::to_array<Unit>({
	{"bit", 1},
	{"Kbit", kilo}, {"K", kilo}, {"Kb", kilo},
	{"Mbit", mega}, {"M", mega}, {"Mb", mega},
	{"Gbit", giga}, {"G", giga}, {"Gb", giga},
	{"Tbit", tera}, {"T", tera}, {"Tb", tera},
});
constexpr auto size_units = std::to_array<Unit>({
	{"B", 1}, {"", 1},
	{"KiB", kibi}, {"k", kibi}, {"kb", kibi},
	{"MiB", mebi}, {"m", mebi}, {"mb", mebi},
	{"GiB", gibi}, {"g", gibi}, {"gb", gibi},
	{"TiB", tebi}, {"t", tebi}, {"tb", tebi},
});
// clang-format on

std::optional<std::uint64_t> whole_number(std::string_view digits, int base = 10)
{
	std::uint64_t value = 0;
	const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);

	if (error != std::errc{} || end != digits.end())
		return std::nullopt;
	return value;
}

bool is_named(const Unit &unit, std::string_view name)
{
	return std::string_view{unit.name}.size() == name.size() &&
	       strncasecmp(unit.name, name.data(), name.size()) == 0;
}

std::optional<Wide> scaled(std::string_view text, std::span<const Unit> units)
{
	const auto number = text.substr(0, text.find_first_not_of("0123456789."));
	const auto unit = std::ranges::find_if(
		units, [&](const Unit &u) { return is_named(u, text.substr(number.size())); });
	if (unit == units.end())
		return text == "0" ? std::optional<Wide>{0} : std::nullopt;

	std::string digits{number};
	std::size_t decimals = 0;
	if (const auto point = digits.find('.'); point != std::string::npos)
		decimals = digits.erase(point, 1).size() - point;
	const auto mantissa = whole_number(digits);
	if (!mantissa)
		return std::nullopt;

	Wide value = Wide{*mantissa} * unit->scale;
	while (decimals--)
		value /= 10;
	return value;
}

std::uint64_t parse(std::string_view text, std::span<const Unit> units, const char *expected)
{
	const auto value = scaled(text, units);

	if (!value)
		refuse_text(text, std::string{"is not "} + expected);
	if (*value > std::numeric_limits<std::int64_t>::max())
		refuse_text(text, "is too large");
	return static_cast<std::uint64_t>(*value);
}

std::string format(std::uint64_t value, std::span<const Unit> units)
{
	Unit best = units.front();
	for (const auto &unit : units)
		if (unit.scale <= value && unit.scale > best.scale)
			best = unit;

	const Wide thousandths = (Wide{value} * 1000 + best.scale / 2) / best.scale;
	auto text = std::to_string(static_cast<std::uint64_t>(thousandths / 1000));

	if (const auto fraction = static_cast<unsigned>(thousandths % 1000)) {
		text += "." + std::to_string(1000 + fraction).substr(1);
		text.erase(text.find_last_not_of('0') + 1);
	}
	return text + best.name;
}

} // namespace

std::uint64_t parse_number(std::string_view text, std::uint64_t min, std::uint64_t max)
{
	const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
	const auto value = hexadecimal ? whole_number(text.substr(2), 16) : whole_number(text);

	if (!value || *value < min || *value > max)
		refuse_text(text, "is not a number from " + std::to_string(min) + " to " +
					  std::to_string(max));
	return *value;
}

std::uint64_t parse_rate(std::string_view text)
{
	const auto bare = text.ends_with("/s") ? text.substr(0, text.size() - 2) : text;

	// "GB" is in bytes, and so to tc is "gbps".
	if (bare.ends_with('B') || !scaled(bare, rate_units))
		refuse_text(text, "is not a rate in bits, such as 100gbit, 100G or 500Mb/s");
	return parse(bare, rate_units, "a rate");
}

std::uint8_t parse_dscp(std::string_view text)
{
	const auto is = [&](std::string_view name, std::size_t digits) {
		return text.size() == name.size() + digits &&
		       std::ranges::equal(
			       text.substr(0, name.size()), name, {},
			       [](unsigned char letter) { return std::tolower(letter); });
	};
	const auto digit = [&](std::size_t at) { return static_cast<unsigned>(text[at] - '0'); };

	if (is("default", 0) || is("be", 0))
		return 0;
	if (is("ef", 0))
		return 46;
	if (is("cs", 1) && digit(2) < 8)
		return 8 * digit(2);
	if (is("af", 2) && digit(2) - 1 < 4 && digit(3) - 1 < 3)
		return 8 * digit(2) + 2 * digit(3);
	if (text.empty() || digit(0) > 9)
		refuse_text(text,
			    "is not a DSCP: 0 to 63, CS0 to CS7, AF11 to AF43, EF or default");
	return parse_number(text, 0, 63);
}

std::chrono::nanoseconds parse_time(std::string_view text)
{
	return std::chrono::nanoseconds{parse(text, time_units, "a time, such as 10us, 5ms or 2s")};
}

std::uint64_t parse_size(std::string_view text)
{
	return parse(text, size_units, "a size, such as 4096, 64k or 100m");
}

std::string format_rate(std::uint64_t bits_per_second)
{
	return format(bits_per_second, rate_units);
}

std::string format_time(std::chrono::nanoseconds time)
{
	const auto up_to_seconds = std::span{time_units}.first(time_units.size() - 1);
	return (time.count() < 0 ? "-" : "") + format(abs(time).count(), up_to_seconds);
}

std::string format_size(std::uint64_t bytes)
{
	return format(bytes, size_units);
}

} // namespace mrc
