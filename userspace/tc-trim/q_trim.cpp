// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Teaches tc the options and statistics of sch_trim.

#include "tc.hpp"

#include <linux/tc_trim.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace mrc::tc {
namespace {

constexpr int message_room = 1024;
constexpr unsigned max_dscp = 63;

constexpr const char *usage =
	"Usage: ... trim [ rate RATE ] [ delay TIME ] [ loss PERCENT ] [ limit BYTES ]\n"
	"                [ ecn MIN_BYTES MAX_BYTES | noecn ]\n"
	"                [ trimmable DSCPS ] [ priority DSCPS ] [ trimmed DSCP ] [ keep BYTES ]\n"
	"DSCPS := { none | DSCP[,DSCP...] }\n";

// Turns the words of a command line into the attributes of a request.
class Parser {
public:
	Parser(std::span<char *> words, nlmsghdr *request) : words_{words}, request_{request} {}

	void run()
	{
		rtattr *options = addattr_nest(request_, message_room, TCA_OPTIONS | NLA_F_NESTED);
		while (!words_.empty())
			option();
		addattr_nest_end(request_, options);
	}

private:
	void option()
	{
		keyword_ = next();
		if (keyword_ == "rate") {
			put<__u64>(TCA_TRIM_RATE, rate());
		} else if (keyword_ == "delay") {
			put<__u64>(TCA_TRIM_DELAY, time());
		} else if (keyword_ == "loss") {
			put<__u32>(TCA_TRIM_LOSS, loss());
		} else if (keyword_ == "limit") {
			put<__u32>(TCA_TRIM_LIMIT, size());
		} else if (keyword_ == "ecn" || keyword_ == "noecn") {
			put<__u32>(TCA_TRIM_ECN_MIN, keyword_ == "ecn" ? size() : 0);
			put<__u32>(TCA_TRIM_ECN_MAX, keyword_ == "ecn" ? size() : 0);
		} else if (keyword_ == "trimmable") {
			put<__u64>(TCA_TRIM_TRIMMABLE, dscps());
		} else if (keyword_ == "priority") {
			put<__u64>(TCA_TRIM_PRIORITY, dscps());
		} else if (keyword_ == "trimmed") {
			put<__u8>(TCA_TRIM_TRIMMED, number(next(), max_dscp));
		} else if (keyword_ == "keep") {
			put<__u16>(TCA_TRIM_KEEP, number(next(), UINT16_MAX));
		} else {
			throw std::invalid_argument{
				keyword_ == "help" ? "" : "What is \"" + keyword_ + "\"?\n"};
		}
	}

	const char *next()
	{
		require(!words_.empty());
		const char *word = words_.front();
		words_ = words_.subspan(1);
		return word;
	}

	void require(bool condition) const
	{
		if (!condition)
			throw std::invalid_argument{"Illegal \"" + keyword_ + "\"\n"};
	}

	template <typename Value>
	void put(int type, Value value)
	{
		require(addattr_l(request_, message_room, type, &value, sizeof(value)) == 0);
	}

	__u64 rate()
	{
		const char *word = next();
		__u64 value = 0;
		require(word[0] != '-' && get_rate64(&value, word) == 0);
		return value;
	}

	__u64 time()
	{
		__s64 value = 0;
		require(get_time64(&value, next()) == 0 && value >= 0);
		return value;
	}

	__u32 loss()
	{
		double fraction = 0;
		require(parse_percent(&fraction, next()) == 0 && fraction >= 0 && fraction <= 1);
		return static_cast<__u32>(std::lround(fraction * TC_TRIM_LOSS_ALL));
	}

	__u32 size()
	{
		unsigned value = 0;
		require(get_size(&value, next()) == 0);
		return value;
	}

	[[nodiscard]] unsigned number(std::string_view text, unsigned max) const
	{
		unsigned value = 0;
		const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
		require(error == std::errc{} && end == text.end() && value <= max);
		return value;
	}

	__u64 dscps()
	{
		std::string_view list = next();
		if (list == "none")
			return 0;
		for (__u64 set = 0;;) {
			const auto comma = list.find(',');
			set |= 1ULL << number(list.substr(0, comma), max_dscp);
			if (comma == std::string_view::npos)
				return set;
			list.remove_prefix(comma + 1);
		}
	}

	std::span<char *> words_;
	nlmsghdr *request_;
	std::string keyword_;
};

int parse_options(QdiscUtil *, int argc, char **argv, nlmsghdr *request, const char *)
{
	try {
		Parser{{argv, static_cast<std::size_t>(argc)}, request}.run();
		return 0;
	} catch (const std::exception &error) {
		std::fprintf(stderr, "%s%s", error.what(), usage);
		return -1;
	}
}

// Whatever the kernel did not send reads as zero.
template <typename Value>
Value payload(const rtattr *attribute)
{
	Value value{};
	if (attribute)
		std::memcpy(&value, RTA_DATA(attribute),
			    std::min<std::size_t>(sizeof(value), RTA_PAYLOAD(attribute)));
	return value;
}

void print_count(const char *key, const char *format, __u64 value)
{
	print_color_u64(as_either, no_colour, key, format, value);
}

void print_size(const char *key, const char *format, __u32 value)
{
	print_color_size(as_either, no_colour, key, format, value);
}

void print_dscps(const char *key, __u64 set)
{
	print_color_string(as_text, no_colour, nullptr, set ? "%s" : "%s none", key);
	open_json_array(as_json, key);
	const char *format = " %llu";
	for (unsigned dscp = 0; dscp <= max_dscp; dscp++) {
		if (set >> dscp & 1) {
			print_count(nullptr, format, dscp);
			format = ",%llu";
		}
	}
	close_json_array(as_either, " ");
}

int print_options(QdiscUtil *, FILE *, rtattr *options)
{
	if (!options)
		return 0;
	std::array<rtattr *, TCA_TRIM_MAX + 1> table{};
	parse_rtattr(table.data(), TCA_TRIM_MAX, static_cast<rtattr *>(RTA_DATA(options)),
		     static_cast<int>(RTA_PAYLOAD(options)));

	if (const auto rate = payload<__u64>(table[TCA_TRIM_RATE]))
		tc_print_rate(as_either, "rate", "rate %s ", rate);
	if (const auto delay = payload<__s64>(table[TCA_TRIM_DELAY])) {
		std::array<char, 64> text{};
		print_color_u64(as_json, no_colour, "delay_ns", nullptr, delay);
		print_color_string(as_text, no_colour, nullptr, "delay %s ",
				   sprint_time64(delay, text.data()));
	}
	if (const auto loss = payload<__u32>(table[TCA_TRIM_LOSS]))
		print_color_float(as_either, no_colour, "loss_percent", "loss %g%% ",
				  100.0 * loss / TC_TRIM_LOSS_ALL);
	print_size("limit", "limit %s ", payload<__u32>(table[TCA_TRIM_LIMIT]));
	if (const auto ecn_max = payload<__u32>(table[TCA_TRIM_ECN_MAX])) {
		print_size("ecn_min", "ecn %s ", payload<__u32>(table[TCA_TRIM_ECN_MIN]));
		print_size("ecn_max", "%s ", ecn_max);
	}
	print_dscps("trimmable", payload<__u64>(table[TCA_TRIM_TRIMMABLE]));
	print_dscps("priority", payload<__u64>(table[TCA_TRIM_PRIORITY]));
	print_count("trimmed", "trimmed %llu ", payload<__u8>(table[TCA_TRIM_TRIMMED]));
	print_count("keep", "keep %llu ", payload<__u16>(table[TCA_TRIM_KEEP]));
	return 0;
}

int print_xstats(QdiscUtil *, FILE *, rtattr *xstats)
{
	const auto stats = payload<tc_trim_xstats>(xstats);

	print_count("trimmed", "  trimmed %llu", stats.trimmed);
	print_count("marked", " marked %llu", stats.marked);
	print_count("data_drops", " data_drops %llu", stats.data_drops);
	print_count("priority_drops", " priority_drops %llu", stats.priority_drops);
	print_count("lost", " lost %llu", stats.lost);
	print_nl();
	print_size("data_backlog", "  data_backlog %s", stats.data_backlog);
	print_size("priority_backlog", " priority_backlog %s", stats.priority_backlog);
	print_size("data_peak", " data_peak %s", stats.data_peak);
	print_count("on_wire", " on_wire %llu", stats.on_wire);
	return 0;
}

} // namespace

extern "C" {
QdiscUtil trim_qdisc_util{nullptr, "trim", parse_options, print_options, print_xstats, {}};
}

} // namespace mrc::tc
