// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// One thing to print. Each call adds to its text and to its JSON at once, so the two agree.

#pragma once

#include "common/address.hpp"
#include "value.hpp"

#include <span>

namespace mrc::ip {

// A key whose value is empty is left out. No key may be added twice.
class Record {
public:
	Record() = default;
	// For a long listing, which need not pay for the other form.
	explicit Record(Form only) : only_{only}, shown_{only == Form::text} {}

	// The text shows the value alone, filled out to a width.
	Record &name(std::string_view key, const Value &value, std::size_t width = 0);
	// The text shows "key value", with dashes for the key's underscores.
	Record &pair(std::string_view key, const Value &value);
	// The text shows the key if the flag is set.
	Record &flag(std::string_view key, bool set);
	// JSON has a number under the key with its unit; the text has "key 4.1us" or "key 0x2805".
	Record &time(std::string_view key, std::optional<std::uint64_t> ns);
	Record &size(std::string_view key, std::optional<std::uint64_t> bytes);
	Record &hex(std::string_view key, std::optional<std::uint32_t> value);
	// JSON has a list; the text has a line for each.
	Record &lines(std::string_view key, std::span<const Record> records);

	Record &append(const Record &other);
	Record &json(std::string_view key, const Value &value);
	Record &text(std::string_view words, std::size_t width = 0);
	Record &line();
	// Whether the text shows what follows. JSON always has it.
	Record &shown(bool shown);

	[[nodiscard]] std::string as_text(bool one_line = false) const;
	// The JSON object, without its braces.
	[[nodiscard]] const std::string &members() const { return members_; }

private:
	Record &keyword(std::string_view key);

	std::optional<Form> only_;
	std::string members_;
	std::string text_;
	bool shown_ = true;
};

[[nodiscard]] std::string format_ns(std::uint64_t ns);

} // namespace mrc::ip
