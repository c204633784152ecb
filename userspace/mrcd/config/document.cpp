// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mrcd/config/document.hpp"

#include "common/file.hpp"
#include "common/suggest.hpp"
#include "common/units.hpp"
#include "mrcd/log.hpp"

#include <fmt/format.h>

#include <fcntl.h>

#include <algorithm>
#include <charconv>

namespace mrc::daemon {
namespace {

constexpr std::size_t max_quoted = 80;
// The parser recurses for each part of a dotted key.
constexpr std::size_t max_dots_in_line = 4096;

std::string_view line_of(std::string_view text, std::size_t number)
{
	while (number-- > 1 && text.find('\n') != std::string_view::npos)
		text.remove_prefix(text.find('\n') + 1);
	text = text.substr(0, text.find_first_of("\r\n"));
	return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

// Curly quotes, no-break spaces and other encodings are hard to see in an editor.
std::string_view remedy_for(std::string_view line)
{
	if (std::ranges::any_of(line, [](unsigned char byte) { return byte >= 0x80; }))
		return "use straight quotes and ordinary spaces, and save the file as UTF-8";
	return R"(give each key once, with text in quotes, as in rate = "100gbit")";
}

void check_text(std::string_view text, const std::string &file)
{
	std::size_t line = 1;
	std::size_t dots = 0;

	for (const char letter : text) {
		if (letter == '\0')
			throw ConfigError{printable(fmt::format(
				"{}:{}: this is UTF-16, or not text; save the file as UTF-8", file,
				line))};
		line += letter == '\n';
		dots = letter == '\n' ? 0 : dots + (letter == '.');
		if (dots > max_dots_in_line)
			throw ConfigError{printable(
				fmt::format("{}:{}: the line is too long; split it", file, line))};
	}
}

std::string suggestion(std::string_view word, std::span<const std::string_view> words)
{
	if (const auto closest = closest_word(word, words))
		return fmt::format("did you mean \"{}\"?", *closest);
	return fmt::format("use one of: {}", fmt::join(words, ", "));
}

} // namespace

toml::table parse_document(std::string_view text, const std::string &file)
{
	check_text(text, file);
	try {
		return toml::parse(text, file);
	} catch (const toml::parse_error &error) {
		const auto [number, column] = error.source().begin;
		const std::string_view line = line_of(text, number);

		throw ConfigError{printable(fmt::format("{}:{}: {}: column {}: {}; {}", file,
							number, line.substr(0, max_quoted), column,
							error.description(), remedy_for(line)))};
	}
}

std::optional<toml::table> load_document(const std::string &file)
try {
	return parse_document(read_all(open_file(file, O_RDONLY).get(), max_config_size), file);
} catch (const std::system_error &error) {
	if (error.code() == std::errc::no_such_file_or_directory)
		return std::nullopt;
	throw ConfigError{printable(file + ": " + error.code().message())};
}

std::string Value::file() const
{
	return node_->source().path ? *node_->source().path : "";
}

std::string Value::remark_at(const toml::source_region &where, std::string_view key,
			     std::string_view problem) const
{
	return printable(
		fmt::format("{}:{}: {}: {}", file(), std::max(where.begin.line, 1U), key, problem));
}

std::string Value::remark(std::string_view problem) const
{
	return remark_at(node_->source(), key_, problem);
}

void Value::fail_at(const toml::source_region &where, std::string_view key,
		    std::string_view problem) const
{
	throw ConfigError{remark_at(where, key, problem)};
}

void Value::fail(std::string_view problem) const
{
	fail_at(node_->source(), key_, problem);
}

std::string Value::child_key(std::string_view key) const
{
	return fmt::format("{}{}{}", key_, key_.empty() ? "" : ".", key.substr(0, max_quoted));
}

void Value::expect_keys(std::initializer_list<std::string_view> keys) const
{
	if (!node_->is_table())
		fail(fmt::format("expected a table; write {{ {} = ... }}", *keys.begin()));

	for (const auto &[key, value] : *node_->as_table())
		if (std::ranges::find(keys, key.str()) == keys.end())
			fail_at(value.source(), child_key(key.str()),
				"unknown key; " + suggestion(key.str(), keys));
}

std::optional<Value> Value::find(std::string_view key) const
{
	if (const toml::node *child = node_->as_table()->get(key))
		return Value{*child, child_key(key)};
	return std::nullopt;
}

Value Value::get(std::string_view key, std::string_view example) const
{
	if (const auto child = find(key))
		return *child;
	fail_at(node_->source(), child_key(key),
		fmt::format("missing; add it, as in {} = {}", key, example));
}

std::vector<Value> Value::list(std::string_view key, std::size_t max) const
{
	const auto child = find(key);

	return child ? child->items(max) : std::vector<Value>{};
}

std::vector<std::pair<std::string, Value>> Value::entries(std::string_view key) const
{
	const auto child = find(key);
	std::vector<std::pair<std::string, Value>> entries;

	if (!child)
		return entries;
	if (!child->node_->is_table())
		child->fail("expected a table; write { KEY = VALUE }");
	for (const auto &[name, value] : *child->node_->as_table())
		entries.emplace_back(name.str(), Value{value, child->child_key(name.str())});
	return entries;
}

std::uint8_t Value::dscp() const
{
	if (!node_->is_string())
		return number<std::uint8_t>(0, 63);
	return blame([&] { return parse_dscp(string("AF11")); });
}

std::vector<Value> Value::items(std::size_t max) const
{
	if (!node_->is_array())
		return {*this};

	std::vector<Value> items;
	for (const toml::node &item : *node_->as_array()) {
		items.emplace_back(item, key_);
		if (items.size() > max)
			items.back().fail(fmt::format("too many; keep at most {}", max));
	}
	return items;
}

bool Value::boolean() const
{
	if (!node_->is_boolean())
		fail("expected true or false; write one of them, without quotes");
	return node_->as_boolean()->get();
}

const std::string &Value::string(std::string_view example) const
{
	if (!node_->is_string())
		fail(fmt::format("expected text; write it in quotes, as in \"{}\"", example));
	return node_->as_string()->get();
}

std::int64_t Value::integer(std::int64_t min, std::int64_t max) const
{
	if (!node_->is_integer())
		fail(fmt::format("expected a whole number; write one from {} to {}, without quotes",
				 min, max));

	const std::int64_t value = node_->as_integer()->get();
	if (value < min || value > max)
		fail(fmt::format("{} is out of range; use {} to {}", value, min, max));
	return value;
}

double Value::real(double min, double max) const
{
	const auto value = node_->value<double>();

	if (!node_->is_number() || !value || !(*value >= min && *value <= max))
		fail(fmt::format("expected a number; write one from {} to {}", min, max));
	return *value;
}

Time Value::time(Time min, Time max) const
{
	const Time value = blame([this] { return parse_time(string("10ms")); });

	if (value < min || value > max)
		fail(fmt::format("{} is out of range; use {} to {}", format_time(value),
				 format_time(min), format_time(max)));
	return value;
}

double Value::share(double min, double max) const
{
	const std::string &text = string("2%");
	double percent = 0;
	const std::string_view unit =
		std::from_chars(text.data(), text.data() + text.size(), percent).ptr;

	if ((unit != "%" && unit != " %") || !(percent / 100 >= min && percent / 100 <= max))
		fail(fmt::format(R"(expected a percentage; write one from "{:g}%" to "{:g}%")",
				 100 * min, 100 * max));
	return percent / 100;
}

std::uint64_t Value::size(std::uint64_t min, std::uint64_t max) const
{
	if (node_->is_integer())
		return number(min, max);

	const std::uint64_t value = blame([this] { return parse_size(string("64k")); });
	if (value < min || value > max)
		fail(fmt::format("{} is out of range; use {} to {}", format_size(value),
				 format_size(min), format_size(max)));
	return value;
}

Address Value::address() const
{
	return blame([this] { return Address::parse(string("fd00::1")); });
}

std::size_t Value::index_in(std::span<const std::string_view> words) const
{
	const std::string &word = string(words.front());
	const auto is_same = [&word](std::string_view other) {
		return std::ranges::equal(word, other, {},
					  [](unsigned char c) { return std::tolower(c); });
	};
	const auto found = std::ranges::find_if(words, is_same);

	if (found == words.end())
		fail(fmt::format("\"{}\" is unknown; {}", word.substr(0, max_quoted),
				 suggestion(word, words)));
	return static_cast<std::size_t>(found - words.begin());
}

} // namespace mrc::daemon
