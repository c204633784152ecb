// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Values to and from JSON. It is apart because the library's header is slow to compile.

#include "record.hpp"

#include <nlohmann/json.hpp>

namespace mrc::ip {
namespace {

using Json = nlohmann::ordered_json;

struct ToJson {
	Json operator()(std::monostate) const { return {}; }
	Json operator()(const auto &scalar) const { return scalar; }

	Json operator()(const Value::List &list) const
	{
		auto array = Json::array();
		for (const auto &item : list)
			array.push_back(std::visit(*this, item.data));
		return array;
	}

	Json operator()(const Value::Members &members) const
	{
		auto object = Json::object();
		for (const auto &[key, value] : members)
			object[key] = std::visit(*this, value.data);
		return object;
	}
};

Value value_of(const Json &json)
{
	Value value;

	if (json.is_object()) {
		auto &members = value.data.emplace<Value::Members>();
		for (const auto &member : json.items())
			members.emplace_back(member.key(), value_of(member.value()));
	} else if (json.is_array()) {
		auto &list = value.data.emplace<Value::List>();
		for (const auto &item : json)
			list.push_back(value_of(item));
	} else if (json.is_boolean()) {
		value.data = json.get<bool>();
	} else if (json.is_number_unsigned()) {
		value.data = json.get<std::uint64_t>();
	} else if (json.is_number()) {
		value.data = json.get<double>();
	} else if (json.is_string()) {
		value.data = json.get<std::string>();
	}
	return value;
}

} // namespace

std::string to_json(const Value &value, bool pretty)
{
	return std::visit(ToJson{}, value.data)
		.dump(pretty ? 4 : -1, ' ', false, Json::error_handler_t::replace);
}

Value from_json(const std::string &text)
{
	const auto json = Json::parse(text, nullptr, false);

	if (json.is_discarded())
		throw std::runtime_error{"the answer is not JSON"};
	return value_of(json);
}

} // namespace mrc::ip
