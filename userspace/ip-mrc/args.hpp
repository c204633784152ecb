// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The words of a command, read by iproute2's rules: any keyword may be cut short.

#pragma once

#include "common/address.hpp"
#include "genl/objects.hpp"

#include <chrono>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace mrc::ip {

using Words = std::span<const std::string>;
using Keywords = std::span<const std::string_view>;

// The command line is wrong; what() is the whole message.
struct UsageError : std::runtime_error {
	using runtime_error::runtime_error;
};

// The word "help" stood in place of a keyword.
struct HelpWanted : std::exception {};

// For shell completion: parsing reached the cursor. Commands act only once they have read every
// word, so running one with a cursor changes nothing, and tells what could be typed there.
struct Completion : std::exception {
	Completion(std::vector<std::string> keywords_there, std::string_view value_there)
		: keywords{std::move(keywords_there)}, value{value_there}
	{
	}

	std::vector<std::string> keywords;
	std::string value; // the name of the value that is due, such as "DEV"
};

class Args;

struct Option {
	std::string_view keyword;
	std::function<void(Args &)> read;
	bool repeats = false;
};

class Args {
public:
	explicit Args(Words words, bool cursor_follows = false)
		: words_{words}, cursor_follows_{cursor_follows}
	{
	}

	[[nodiscard]] bool empty() const { return words_.empty() && !cursor_follows_; }
	[[nodiscard]] bool next_is(std::string_view word) const;
	// Takes the next word if it is this keyword, in full, and a value follows that is none of
	// `others`. So the keyword can still be a name itself.
	bool skip(std::string_view keyword, std::initializer_list<std::string_view> others = {});
	// Whether the next word is meant as one, well formed or not.
	[[nodiscard]] bool next_is_prefix() const
	{
		return next_is("default") ||
		       (!words_.empty() && words_[0].find_first_of(":.") != std::string::npos);
	}
	[[nodiscard]] bool next_is_option() const
	{
		return !words_.empty() && words_[0].starts_with('-');
	}

	// Takes the next word if it stands for one of these, and returns which. A whole keyword
	// wins, and then the first that starts with the word.
	std::optional<std::size_t> accept(Keywords keywords);
	std::size_t choose(std::string_view name, Keywords keywords);

	// Reads keywords and their values up to the first other word, or else up to the end.
	void some_options(std::initializer_list<Option> options);
	void options(std::initializer_list<Option> options);
	void finish() const;

	// Each reads one value. The name is the one in the help text.
	std::string word(std::string_view name);
	std::string text(std::string_view name); // which may be "help"
	std::uint64_t number(std::string_view name, std::uint64_t min, std::uint64_t max);
	Address address(std::string_view name);
	Prefix prefix(std::string_view name);
	// These two also take a host's name.
	Address host(std::string_view name);
	Prefix hosts(std::string_view name);
	std::chrono::nanoseconds time(std::string_view name, std::chrono::nanoseconds max);

	// Reports a parser's std::invalid_argument as the fault of the command line.
	auto value(std::string_view name, auto parse)
	{
		const auto text = word(name);
		try {
			return parse(text);
		} catch (const std::invalid_argument &error) {
			refuse_value(name, error.what());
		}
	}

	template <typename Enum>
	Enum choice(std::string_view name)
	{
		return static_cast<Enum>(choose(name, netlink::names_of<Enum>));
	}

	[[noreturn]] static void refuse_value(std::string_view name, std::string_view why);
	[[noreturn]] void refuse_incomplete(std::string_view why) const;
	// For a word that nothing accepted. `kind` is what it should have been, such as "Object".
	[[noreturn]] void refuse_word(std::string_view kind, std::string_view help) const;

private:
	std::string take();
	void need_word(std::string_view name) const;

	Words words_;
	bool cursor_follows_;
	std::vector<std::string_view> tried_; // on the next word
};

template <typename T>
struct Bare : std::type_identity<T> {
};
template <typename T>
struct Bare<std::optional<T>> : std::type_identity<T> {
};

// An option that stores a number in the given range.
template <typename Target>
Option option(std::string_view keyword, Target &target, std::uint32_t min, std::uint32_t max)
{
	return {keyword, [keyword, &target, min, max](Args &args) {
			target = static_cast<typename Bare<Target>::type>(
				args.number(keyword, min, max));
		}};
}

// An option that stores whatever its target holds. A bool is set by the keyword alone.
template <typename Target>
Option option(std::string_view keyword, Target &target)
{
	using T = typename Bare<Target>::type;

	if constexpr (std::is_same_v<T, bool>)
		return {keyword, [&target](Args &) { target = true; }};
	else if constexpr (std::is_integral_v<T>)
		return option(keyword, target, 0, std::numeric_limits<T>::max());
	else
		return {keyword, [keyword, &target](Args &args) {
				if constexpr (std::is_enum_v<T>)
					target = args.choice<T>(keyword);
				else if constexpr (std::is_same_v<T, Address>)
					target = args.address(keyword);
				else if constexpr (std::is_same_v<T, Prefix>)
					target = args.prefix(keyword);
				else
					target = args.text(keyword);
			}};
}

// "peer", with an address, a prefix or a name.
[[nodiscard]] Option peer_option(std::optional<Address> &target);
[[nodiscard]] Option peer_option(std::optional<Prefix> &target);
// An option that stores a label of at most so many bytes.
[[nodiscard]] Option label_option(std::string_view keyword, std::string &target, std::size_t max);

} // namespace mrc::ip
