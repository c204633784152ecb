// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Typed access to a TOML document, where every error names the file, the line and the key.

#pragma once

#include "genl/objects.hpp"
#include "mrcd/config/config.hpp"

#include <toml++/toml.h>

#include <limits>

namespace mrc::daemon {

[[nodiscard]] toml::table parse_document(std::string_view text, const std::string &file);
// For a file other than the main one. Returns nothing if there is none.
[[nodiscard]] std::optional<toml::table> load_document(const std::string &file);

class Value {
public:
	Value(const toml::node &node, std::string key) : node_{&node}, key_{std::move(key)} {}

	[[noreturn]] void fail(std::string_view problem) const;

	// Turns the function's std::invalid_argument or std::out_of_range into a fail() here.
	auto blame(auto &&function) const
	{
		try {
			return function();
		} catch (const std::logic_error &error) {
			fail(error.what());
		}
	}

	// Fails unless this is a table that has only these keys.
	void expect_keys(std::initializer_list<std::string_view> keys) const;
	[[nodiscard]] std::optional<Value> find(std::string_view key) const;
	// `example` is a value for the remedy, should the key be missing.
	[[nodiscard]] Value get(std::string_view key, std::string_view example) const;
	// The items of an array, or a lone value as the only one. None if the key is missing.
	[[nodiscard]] std::vector<Value> list(std::string_view key, std::size_t max) const;

	// The keys and values of a table whose keys are the user's. None if `key` is missing.
	[[nodiscard]] std::vector<std::pair<std::string, Value>>
	entries(std::string_view key) const;
	// This array's items, or else this value alone.
	[[nodiscard]] std::vector<Value> items(std::size_t max) const;
	// The file that the value is from.
	[[nodiscard]] std::string file() const;
	// As fail() would put it.
	[[nodiscard]] std::string remark(std::string_view problem) const;

	// Stores in `target` what `reader` makes of the key's value, unless the key is missing.
	void read(std::string_view key, auto &target, auto reader, auto... limits) const
	{
		if (const auto value = find(key))
			target = (*value.*reader)(limits...);
	}

	[[nodiscard]] bool equals(int number) const
	{
		return node_->value_exact<std::int64_t>() == number;
	}
	[[nodiscard]] bool boolean() const;
	[[nodiscard]] const std::string &string(std::string_view example) const;
	[[nodiscard]] double real(double min, double max) const;
	[[nodiscard]] Time time(Time min, Time max) const;
	// Written as "2%", and returned as 0.02.
	[[nodiscard]] double share(double min, double max) const;
	[[nodiscard]] std::uint64_t size(std::uint64_t min, std::uint64_t max) const;
	[[nodiscard]] Address address() const;
	[[nodiscard]] std::uint8_t dscp() const;

	template <typename T>
	[[nodiscard]] T number(T min = 0, T max = std::numeric_limits<T>::max()) const
	{
		return static_cast<T>(integer(min, max));
	}

	template <typename Enum>
	[[nodiscard]] Enum choice() const
	{
		return static_cast<Enum>(index_in(netlink::names_of<Enum>));
	}

private:
	[[nodiscard]] std::string remark_at(const toml::source_region &where, std::string_view key,
					    std::string_view problem) const;
	[[noreturn]] void fail_at(const toml::source_region &where, std::string_view key,
				  std::string_view problem) const;
	[[nodiscard]] std::string child_key(std::string_view key) const;
	[[nodiscard]] std::int64_t integer(std::int64_t min, std::int64_t max) const;
	[[nodiscard]] std::size_t index_in(std::span<const std::string_view> words) const;

	const toml::node *node_;
	std::string key_;
};

} // namespace mrc::daemon
