// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "common/address.hpp"

#include "common/check.hpp"

#include <arpa/inet.h>

#include <charconv>
#include <stdexcept>

namespace mrc {
namespace {

unsigned shift_of(Field field)
{
	return Prefix::max_length - field.offset - field.width;
}

std::uint32_t largest_in(Field field)
{
	return static_cast<std::uint32_t>((1ULL << field.width) - 1);
}

bool written_as_ipv4(std::string_view text)
{
	return text.find(':') == std::string_view::npos;
}

} // namespace

Address::Address(const Bytes &bytes)
{
	for (const auto byte : bytes)
		bits_ = bits_ << 8 | byte;
}

Address Address::from_bits(Bits bits)
{
	Address address;
	address.bits_ = bits;
	return address;
}

Address Address::parse(std::string_view text)
{
	const auto ipv6 = std::string{written_as_ipv4(text) ? "::ffff:" : ""}.append(text);
	const bool complete = !written_as_ipv4(text) || text.find('.') != std::string_view::npos;
	Bytes bytes{};

	if (!complete || text.find('\0') != std::string_view::npos ||
	    inet_pton(AF_INET6, ipv6.c_str(), bytes.data()) != 1)
		refuse_text(text, "is not an IP address");
	return Address{bytes};
}

std::uint32_t Address::get(Field field) const
{
	if (!field.width)
		return 0;
	return static_cast<std::uint32_t>(bits_ >> shift_of(field)) & largest_in(field);
}

Address Address::with(Field field, std::uint32_t value) const
{
	if (value > largest_in(field))
		throw std::out_of_range{std::to_string(value) + " does not fit in " +
					std::to_string(field.width) + " bits of an address"};
	if (!field.width)
		return *this;
	const Bits cleared = bits_ & ~(Bits{largest_in(field)} << shift_of(field));
	return from_bits(cleared | Bits{value} << shift_of(field));
}

Address Address::masked(unsigned length) const
{
	return from_bits(length ? bits_ & ~Bits{0} << (Prefix::max_length - length) : 0);
}

Address Address::without(Field field) const
{
	const Bits rest = bits_ ^ masked(field.offset + field.width).bits_;
	return from_bits(masked(field.offset).bits_ | rest << field.width);
}

bool Address::is_ipv4() const
{
	return bits_ >> (Prefix::max_length - Prefix::ipv4_offset) == 0xffff;
}

Address::Bytes Address::bytes() const
{
	Bytes bytes{};
	auto rest = bits_;

	for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte, rest >>= 8)
		*byte = static_cast<std::uint8_t>(rest);
	return bytes;
}

std::string Address::text() const
{
	const auto raw = bytes();
	std::array<char, INET6_ADDRSTRLEN> text{};

	if (is_ipv4())
		return inet_ntop(AF_INET, &raw[Prefix::ipv4_offset / 8], text.data(), text.size());
	return inet_ntop(AF_INET6, raw.data(), text.data(), text.size());
}

Prefix Prefix::parse_interface(std::string_view text)
{
	const auto slash = text.find('/');
	const auto address = Address::parse(text.substr(0, slash));
	if (slash == std::string_view::npos)
		return {address};

	const unsigned offset = written_as_ipv4(text) ? ipv4_offset : 0;
	const auto digits = text.substr(slash + 1);
	unsigned length = 0;
	const auto [end, error] = std::from_chars(digits.begin(), digits.end(), length);
	if (error != std::errc{} || end != digits.end() || length > max_length - offset)
		refuse_text(text, "needs a prefix length from 0 to " +
					  std::to_string(max_length - offset));
	return {address, offset + length};
}

Prefix Prefix::parse(std::string_view text)
{
	const auto prefix = parse_interface(text);
	const Prefix network{prefix.address.masked(prefix.length), prefix.length};

	if (prefix != network)
		refuse_text(text,
			    "has bits set beyond its length; the network is " + network.text());
	return prefix;
}

bool Prefix::contains(const Address &other) const
{
	return other.masked(length) == address.masked(length);
}

bool Prefix::overlaps(const Prefix &other) const
{
	return contains(other.address) || other.contains(address);
}

unsigned Prefix::native_length() const
{
	return address.is_ipv4() && length >= ipv4_offset ? length - ipv4_offset : length;
}

std::string Prefix::text() const
{
	return address.text() + "/" + std::to_string(native_length());
}

std::string Endpoint::text() const
{
	const auto host = address.text();

	return (address.is_ipv4() ? host : '[' + host + ']') + ':' + std::to_string(port);
}

} // namespace mrc
