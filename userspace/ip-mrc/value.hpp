// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Writes anything that a command shows, as words or as JSON.

#pragma once

#include "genl/objects.hpp"

#include <nlohmann/json.hpp>

namespace mrc::ip {

using Json = nlohmann::ordered_json;

enum class Form { text, json };

// Refers to its object, as a string_view does. A listing may have a million values, so each goes
// straight into the output, and only in the form that is wanted.
class Value {
public:
	template <typename T>
	Value(const T &object)
		: object_{&object}, write_{[](std::string &out, Form form, const void *erased) {
			  write_any(out, form, *static_cast<const T *>(erased));
		  }}
	{
	}

	// An empty optional or string adds nothing.
	void write(std::string &out, Form form) const { write_(out, form, object_); }
	[[nodiscard]] std::string dump(bool pretty = false) const;

private:
	template <typename T>
	static void write_any(std::string &out, Form form, const T &value)
	{
		if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, Json> ||
			      std::is_floating_point_v<T>) {
			write_one(out, form, value);
		} else if constexpr (std::is_integral_v<T>) {
			out += std::to_string(value);
		} else if constexpr (std::is_enum_v<T>) {
			write_string(out, form, netlink::name_of(value));
		} else if constexpr (std::is_convertible_v<T, std::string_view>) {
			write_string(out, form, value);
		} else if constexpr (requires { value.has_value(); }) {
			if (value)
				write_any(out, form, *value);
		} else if constexpr (std::ranges::range<T>) {
			List list{out, form};
			for (const auto &item : value)
				list.add(item);
			list.finish();
		} else if constexpr (requires { value.members(); }) {
			out.append("{").append(value.members()).append("}");
		} else {
			write_string(out, form, value.text());
		}
	}

	class List {
	public:
		List(std::string &out, Form form);

		void add(const Value &item);
		void finish();

	private:
		std::string &out_;
		Form form_;
		bool empty_ = true;
	};

	static void write_one(std::string &out, Form form, bool value);
	static void write_one(std::string &out, Form form, double value);
	static void write_one(std::string &out, Form form, const Json &value);
	static void write_string(std::string &out, Form form, std::string_view text);

	const void *object_;
	void (*write_)(std::string &out, Form form, const void *object);
};

} // namespace mrc::ip
