// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Writes values as netlink attributes, and reads them back.
//
// Request and Reader have the same calls, so that one description of an object, a function
// describe(io, object), serves both. A value's C++ type gives its size on the wire.

#pragma once

#include "common/address.hpp"
#include "common/check.hpp"
#include "genl/socket.hpp"

#include <netlink/attr.h>
#include <netlink/msg.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace mrc::netlink {

template <typename T>
concept Scalar = std::is_integral_v<T> || std::is_enum_v<T>;

// A message with a fixed header, and the attributes that are added after it.
class Request {
public:
	template <typename Header>
	Request(int type, int flags, const Header &header)
		: Request{type, flags, &header, sizeof(header)}
	{
	}

	[[nodiscard]] nl_msg *get() const { return message_.get(); }

	void bytes(int type, const void *data, std::size_t size);
	void operator()(int type, const Address &address);
	void operator()(int type, const std::string &text);
	void operator()(int type, Scalar auto value) { bytes(type, &value, sizeof(value)); }

	template <typename T>
	void operator()(int type, const std::optional<T> &value)
	{
		if (value)
			(*this)(type, *value);
	}

	template <typename T>
	void operator()(int type, std::vector<T> &objects)
	{
		for (auto &object : objects)
			nest(type, [&] { describe(*this, object); });
	}

	void flag(int type, bool set);
	void prefix(int address_type, int length_type, const std::optional<Prefix> &prefix);

	void nest(int type, const std::function<void()> &fill);

private:
	Request(int type, int flags, const void *header, std::size_t size);

	std::unique_ptr<nl_msg, Deleter<nlmsg_free>> message_;
};

// Leaves alone a value whose attribute is absent, and ignores attributes that it is not asked for.
class Reader {
public:
	Reader(nlmsghdr &message, int header_size);
	explicit Reader(nlattr *nest);

	[[nodiscard]] nlattr *find(int type) const { return by_type_.at(type); }

	template <typename T>
	void operator()(int type, T &value) const
	{
		if (auto *attribute = find(type))
			read(attribute, value);
	}

	template <typename T>
	void operator()(int type, std::optional<T> &value) const
	{
		if (auto *attribute = find(type))
			read(attribute, value.emplace());
	}

	template <typename T>
	void operator()(int type, std::vector<T> &values) const
	{
		int left = length_;
		for (auto *next = head_; nla_ok(next, left); next = nla_next(next, &left))
			if (nla_type(next) == type)
				read(next, values.emplace_back());
	}

	void flag(int type, bool &set) const { set = find(type) != nullptr; }
	void prefix(int address_type, int length_type, Prefix &prefix) const;
	void prefix(int address_type, int length_type, std::optional<Prefix> &prefix) const;

private:
	Reader(nlattr *head, int length);

	static void copy(nlattr *attribute, void *value, std::size_t size);
	static void read(nlattr *attribute, Address &address);
	static void read(nlattr *attribute, std::string &text);

	template <typename T, std::size_t Size>
	static void read(nlattr *attribute, std::array<T, Size> &values)
	{
		nla_memcpy(values.data(), attribute, sizeof(values));
	}

	template <typename T>
	static void read(nlattr *attribute, T &value)
	{
		if constexpr (Scalar<T>) {
			copy(attribute, &value, sizeof(value));
		} else {
			Reader nest{attribute};
			describe(nest, value);
		}
	}

	nlattr *head_;
	int length_;
	std::array<nlattr *, 64> by_type_; // no higher type is read
};

} // namespace mrc::netlink
