// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "genl/attributes.hpp"

#include <cstring>
#include <new>

namespace mrc::netlink {
namespace {

constexpr std::size_t message_max = 32 << 10;

void check_room(bool fits)
{
	if (!fits)
		throw Error{"write the request", EMSGSIZE, "the message is longer than 32 KiB"};
}

} // namespace

Request::Request(int type, int flags, const void *header, std::size_t size)
	: message_{nlmsg_alloc_size(message_max)}
{
	if (!message_)
		throw std::bad_alloc{};

	auto *start =
		nlmsg_put(get(), NL_AUTO_PORT, NL_AUTO_SEQ, type, static_cast<int>(size), flags);
	std::memcpy(nlmsg_data(start), header, size);
}

void Request::bytes(int type, const void *data, std::size_t size)
{
	check_room(size < message_max &&
		   nla_put(message_.get(), type, static_cast<int>(size), data) == 0);
}

void Request::operator()(int type, const Address &address)
{
	const auto raw = address.bytes();
	bytes(type, raw.data(), raw.size());
}

void Request::operator()(int type, const std::string &text)
{
	if (!text.empty())
		bytes(type, text.c_str(), text.size() + 1);
}

void Request::flag(int type, bool set)
{
	if (set)
		bytes(type, nullptr, 0);
}

void Request::prefix(int address_type, int length_type, const std::optional<Prefix> &prefix)
{
	if (!prefix)
		return;
	(*this)(address_type, prefix->address);
	(*this)(length_type, static_cast<std::uint8_t>(prefix->length));
}

void Request::nest(int type, const std::function<void()> &fill)
{
	auto *start = nla_nest_start(message_.get(), type | NLA_F_NESTED);

	check_room(start != nullptr);
	fill();
	check_room(nla_nest_end(message_.get(), start) == 0);
}

Reader::Reader(nlattr *head, int length) : head_{head}, length_{length}, by_type_{}
{
	nla_parse(by_type_.data(), static_cast<int>(by_type_.size()) - 1, head, length, nullptr);
}

Reader::Reader(nlmsghdr &message, int header_size)
	: Reader{nlmsg_attrdata(&message, header_size), nlmsg_attrlen(&message, header_size)}
{
}

Reader::Reader(nlattr *nest) : Reader{static_cast<nlattr *>(nla_data(nest)), nla_len(nest)} {}

void Reader::prefix(int address_type, int length_type, Prefix &prefix) const
{
	std::uint8_t length = Prefix::max_length;

	(*this)(address_type, prefix.address);
	(*this)(length_type, length);
	prefix.length = length;
}

void Reader::prefix(int address_type, int length_type, std::optional<Prefix> &prefix) const
{
	if (find(address_type))
		this->prefix(address_type, length_type, prefix.emplace());
}

void Reader::copy(nlattr *attribute, void *value, std::size_t size)
{
	if (static_cast<std::size_t>(nla_len(attribute)) != size)
		throw Error{"read the kernel's reply", EPROTO,
			    "attribute " + std::to_string(nla_type(attribute)) +
				    " has the wrong size"};
	std::memcpy(value, nla_data(attribute), size);
}

// Rtnetlink, unlike our family, gives IPv4 addresses in four bytes.
void Reader::read(nlattr *attribute, Address &address)
{
	Address::Bytes raw{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
	const std::size_t start = nla_len(attribute) == 4 ? Prefix::ipv4_offset / 8 : 0;

	copy(attribute, &raw[start], raw.size() - start);
	address = Address{raw};
}

void Reader::read(nlattr *attribute, std::string &text)
{
	const auto *start = static_cast<const char *>(nla_data(attribute));
	text.assign(start, strnlen(start, nla_len(attribute)));
}

} // namespace mrc::netlink
