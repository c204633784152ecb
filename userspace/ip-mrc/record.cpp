// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "record.hpp"

#include "common/units.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mrc::ip {
namespace {

constexpr std::string_view next_line = "\n    ";

std::string text_of(const Value &value)
{
	std::string text;

	value.write(text, Form::text);
	return text;
}

void trim_end(std::string &text)
{
	text.erase(text.find_last_not_of(" \n") + 1);
}

} // namespace

std::string format_ns(std::uint64_t ns)
{
	return format_time(std::chrono::nanoseconds{ns});
}

Record &Record::append(const Record &other)
{
	members_.append(members_.empty() || other.members_.empty() ? "" : ",")
		.append(other.members_);
	text_ += other.text_;
	return *this;
}

Record &Record::json(std::string_view key, const Value &value)
{
	if (only_ == Form::text)
		return *this;

	const auto start = members_.size();
	if (start != 0)
		members_ += ',';
	Value{key}.write(members_, Form::json);
	members_ += ':';

	const auto keyed = members_.size();
	value.write(members_, Form::json);
	if (members_.size() == keyed)
		members_.resize(start);
	return *this;
}

Record &Record::keyword(std::string_view key)
{
	const auto start = std::ssize(text_);

	text(key);
	std::replace(text_.begin() + start, text_.end(), '_', '-');
	return *this;
}

Record &Record::text(std::string_view words, std::size_t width)
{
	if (!shown_ || (words.empty() && !width))
		return *this;
	// The names of processes and links are chosen by others, and must not drive the terminal.
	const auto start = std::ssize(text_);
	text_ += words;
	std::replace_if(
		text_.begin() + start, text_.end(),
		[](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
	text_.append(std::max(width, words.size()) - words.size() + 1, ' ');
	return *this;
}

Record &Record::line()
{
	if (shown_) {
		trim_end(text_);
		text_ += next_line;
	}
	return *this;
}

Record &Record::shown(bool shown)
{
	shown_ = shown && only_ != Form::json;
	return *this;
}

Record &Record::name(std::string_view key, const Value &value, std::size_t width)
{
	if (shown_)
		text(text_of(value), width);
	return json(key, value);
}

Record &Record::pair(std::string_view key, const Value &value)
{
	if (const auto words = shown_ ? text_of(value) : ""; !words.empty())
		keyword(key).text(words);
	return json(key, value);
}

Record &Record::flag(std::string_view key, bool set)
{
	return json(key, set).keyword(set ? key : "");
}

Record &Record::time(std::string_view key, std::optional<std::uint64_t> ns)
{
	if (ns && shown_)
		keyword(key).text(format_ns(*ns));
	return json(std::string{key} + "_ns", ns);
}

Record &Record::size(std::string_view key, std::optional<std::uint64_t> bytes)
{
	if (bytes && shown_)
		keyword(key).text(format_size(*bytes));
	return json(key, bytes);
}

Record &Record::hex(std::string_view key, std::optional<std::uint32_t> value)
{
	if (value && shown_)
		keyword(key).text(fmt::format("{:#x}", *value));
	return json(key, value);
}

Record &Record::lines(std::string_view key, std::span<const Record> records)
{
	if (shown_)
		for (const auto &record : records)
			line().text_ += record.text_;
	return json(key, records);
}

std::string Record::as_text(bool one_line) const
{
	auto text = text_;

	trim_end(text);
	for (auto at = text.find('\n'); one_line && at != text.npos; at = text.find('\n', at))
		text.replace(at, 1, " \\");
	return text;
}

} // namespace mrc::ip
