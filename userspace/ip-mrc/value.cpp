// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "value.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mrc::ip {
namespace {

std::string serialise(const Json &json, int indent = -1)
{
	return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

bool needs_no_escape(char letter)
{
	return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
}

// Words are quoted where need be, so that what is shown can be typed again.
std::string_view quote_for(std::string_view text)
{
	if (text.find(' ') == text.npos && text.find_first_of("#\"'") != 0 && !text.ends_with('\\'))
		return "";
	return text.find('"') == text.npos ? "\"" : "'";
}

} // namespace

std::string Value::dump(bool pretty) const
{
	std::string out;

	write(out, Form::json);
	return pretty ? serialise(Json::parse(out), 4) : out;
}

Value::List::List(std::string &out, Form form) : out_{out}, form_{form}
{
	if (form_ == Form::json)
		out_ += '[';
}

void Value::List::add(const Value &item)
{
	if (!std::exchange(empty_, false))
		out_ += ',';

	const auto start = out_.size();
	item.write(out_, form_);
	if (form_ == Form::json && out_.size() == start)
		out_ += "null";
}

void Value::List::finish()
{
	if (form_ == Form::json)
		out_ += ']';
}

void Value::write_one(std::string &out, Form form, bool value)
{
	if (form == Form::json)
		out += value ? "true" : "false";
	else
		out += value ? "yes" : "no";
}

void Value::write_one(std::string &out, Form form, double value)
{
	if (form == Form::text)
		out += fmt::format("{:g}", value);
	else if (value == 0)
		out += "0.0";
	else
		out += serialise(value);
}

void Value::write_one(std::string &out, Form form, const Json &value)
{
	if (value.is_null())
		return;

	if (form == Form::json || value.is_number_integer()) {
		out += serialise(value);
	} else if (value.is_string()) {
		write_string(out, form, value.get_ref<const std::string &>());
	} else if (value.is_number()) {
		write_one(out, form, value.get<double>());
	} else if (value.is_boolean()) {
		write_one(out, form, value.get<bool>());
	} else {
		List list{out, form};
		for (const auto &item : value)
			list.add(item);
	}
}

void Value::write_string(std::string &out, Form form, std::string_view text)
{
	if (text.empty())
		return;

	if (form == Form::text) {
		const auto quote = quote_for(text);
		out.append(quote).append(text).append(quote);
	} else if (std::ranges::all_of(text, needs_no_escape)) {
		out.append(1, '"').append(text).append(1, '"');
	} else {
		out += serialise(text);
	}
}

} // namespace mrc::ip
