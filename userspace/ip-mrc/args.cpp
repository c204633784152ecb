// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "args.hpp"

#include "common/suggest.hpp"
#include "common/units.hpp"
#include "names.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mrc::ip {

bool Args::next_is(std::string_view word) const
{
	return !words_.empty() && words_.front() == word;
}

bool Args::skip(std::string_view keyword, std::initializer_list<std::string_view> others)
{
	if (!next_is(keyword) || (words_.size() < 2 && !cursor_follows_) ||
	    (words_.size() > 1 && std::ranges::count(others, words_[1]) != 0))
		return false;
	take();
	return true;
}

std::string Args::take()
{
	auto word = words_.front();

	words_ = words_.subspan(1);
	tried_.clear();
	return word;
}

void Args::need_word(std::string_view name) const
{
	if (!words_.empty())
		return;
	if (cursor_follows_)
		throw Completion{{tried_.begin(), tried_.end()}, name};
	throw UsageError{fmt::format(
		"Command line is not complete: \"{}\" needs a value. Try option \"help\".", name)};
}

std::optional<std::size_t> Args::accept(Keywords keywords)
{
	tried_.insert(tried_.end(), keywords.begin(), keywords.end());
	if (words_.empty() || words_.front().empty())
		return std::nullopt;

	const auto &word = words_.front();
	auto match = std::ranges::find(keywords, word);
	if (match == keywords.end())
		match = std::ranges::find_if(
			keywords, [&](auto keyword) { return keyword.starts_with(word); });
	if (match == keywords.end())
		return std::nullopt;
	take();
	return match - keywords.begin();
}

std::size_t Args::choose(std::string_view name, Keywords keywords)
{
	if (const auto index = accept(keywords))
		return *index;

	std::string list;
	for (const auto keyword : keywords)
		list.append(list.empty() ? "" : ", ").append(keyword);
	refuse_value(name, fmt::format("\"{}\" is not one of {}", word(name), list));
}

void Args::some_options(std::initializer_list<Option> options)
{
	std::vector<std::string_view> keywords;
	std::vector<bool> seen(options.size());

	for (const auto &option : options)
		keywords.push_back(option.keyword);
	while (const auto index = accept(keywords)) {
		const auto &option = std::data(options)[*index];
		if (seen[*index] && !option.repeats)
			throw UsageError{fmt::format("Error: duplicate \"{}\".", option.keyword)};
		seen[*index] = true;
		option.read(*this);
	}
}

void Args::options(std::initializer_list<Option> options)
{
	some_options(options);
	finish();
}

void Args::finish() const
{
	if (!empty())
		refuse_word("Argument", "option \"help\"");
}

void Args::refuse_word(std::string_view kind, std::string_view help) const
{
	need_word("");
	if (next_is("help"))
		throw HelpWanted{};

	const auto &word = words_.front();
	if (const auto meant = closest_word(word, tried_))
		throw UsageError{fmt::format("{} \"{}\" is unknown; did you mean \"{}\"?", kind,
					     word, *meant)};
	throw UsageError{fmt::format("{} \"{}\" is unknown, try {}.", kind, word, help)};
}

void Args::refuse_incomplete(std::string_view why) const
{
	if (cursor_follows_)
		need_word("");
	throw UsageError{fmt::format("Error: {}.", why)};
}

void Args::refuse_value(std::string_view name, std::string_view why)
{
	throw UsageError{fmt::format("Error: invalid {}: {}.", name, why)};
}

std::string Args::word(std::string_view name)
{
	if (next_is("help"))
		throw HelpWanted{};
	return text(name);
}

std::string Args::text(std::string_view name)
{
	need_word(name);
	return take();
}

std::uint64_t Args::number(std::string_view name, std::uint64_t min, std::uint64_t max)
{
	return value(name, [&](const auto &text) { return parse_number(text, min, max); });
}

Address Args::address(std::string_view name)
{
	return value(name, Address::parse);
}

Prefix Args::prefix(std::string_view name)
{
	return value(name, [](const auto &text) {
		return Prefix::parse(text == "default" ? "::/0" : text);
	});
}

Address Args::host(std::string_view name)
{
	return value(name, find_host);
}

Prefix Args::hosts(std::string_view name)
{
	if (next_is("default") ||
	    (!words_.empty() && words_.front().find('/') != std::string::npos))
		return prefix(name);
	return {host(name)};
}

std::chrono::nanoseconds Args::time(std::string_view name, std::chrono::nanoseconds max)
{
	const auto time = value(name, parse_time);

	if (time > max)
		refuse_value(name, fmt::format("{} is longer than {}", format_time(time),
					       format_time(max)));
	return time;
}

Option peer_option(std::optional<Address> &target)
{
	return {"peer", [&target](Args &args) { target = args.host("peer"); }};
}

Option peer_option(std::optional<Prefix> &target)
{
	return {"peer", [&target](Args &args) { target = args.hosts("peer"); }};
}

Option label_option(std::string_view keyword, std::string &target, std::size_t max)
{
	return {keyword, [keyword, &target, max](Args &args) {
			target = args.text(keyword);
			if (target.size() > max)
				Args::refuse_value(keyword,
						   fmt::format("it is longer than {} bytes", max));
		}};
}

} // namespace mrc::ip
