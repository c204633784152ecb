// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "mutator.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <span>

namespace mrc::mutate {
namespace {

constexpr std::size_t ipv6_size = 40;
constexpr std::size_t bth_size = 12;
constexpr std::size_t icrc_size = 4;
constexpr std::size_t longest_header = 72;
constexpr std::uint64_t udp_port = 4971;
constexpr std::uint8_t nack = 0xdd;
constexpr std::uint8_t handshake = 0xff;

// Counted from the BTH.
struct Field {
	std::size_t offset;
	std::size_t size;
};

constexpr Field queue_pair{5, 3};
constexpr Field psn{9, 3};
constexpr Field feedback_psn{25, 3};
constexpr auto write_fields = std::to_array<Field>({{16, 8}, {24, 4}, {28, 4}, {32, 4}, psn});
constexpr auto feedback_fields = std::to_array<Field>(
	{{12, 1}, {14, 1}, {14, 2}, feedback_psn, {29, 1}, {30, 2}, {32, 8}, psn});
constexpr auto handshake_fields = std::to_array<Field>(
	{{13, 1}, {14, 1}, {16, 8}, {36, 4}, {40, 4}, {48, 2}, {50, 2}, {52, 1}, {54, 1}, {56, 4}});
constexpr auto opcodes = std::to_array<std::uint8_t>(
	{0xc6, 0xc7, 0xc8, 0xc9, 0xca, 0xcb, 0xd1, 0xd8, 0xd9, 0xdc, 0xdd, 0xde, 0xc0, handshake});
// The NACK reasons, handshake types and NAK syndromes.
constexpr auto codes = std::to_array<std::uint8_t>(
	{1, 2, 3, 4, 5, 6, 7, 8, 9, 0x0a, 0x0b, 0x19, 0x61, 0x62, 0x63});

std::uint64_t get(const Bytes &bytes, std::size_t offset, std::size_t size)
{
	std::uint64_t value = 0;

	for (std::size_t i = offset; i < std::min(offset + size, bytes.size()); i++)
		value = value << 8 | bytes[i];
	return value;
}

void put(Bytes &bytes, std::size_t offset, std::size_t size, std::uint64_t value)
{
	for (std::size_t i = offset + size; i-- > offset; value >>= 8)
		if (i < bytes.size())
			bytes[i] = static_cast<std::uint8_t>(value);
}

void advance(Packet &packet, Field field, std::uint64_t steps)
{
	const std::size_t at = packet.bth() + field.offset;

	put(packet.bytes, at, field.size, get(packet.bytes, at, field.size) + steps);
}

void set_traffic_class(Bytes &datagram, std::uint64_t value)
{
	if (datagram[0] >> 4 == 4)
		put(datagram, 1, 1, value);
	else
		put(datagram, 0, 2, (get(datagram, 0, 2) & 0xf00f) | value << 4);
}

// Makes the IP header agree with a packet of `size` bytes.
void fit_ip_header(Bytes &datagram, std::size_t size)
{
	if (datagram[0] >> 4 != 4) {
		put(datagram, 4, 2, size - ipv6_size);
		return;
	}

	std::uint64_t sum = 0;
	put(datagram, 2, 2, size);
	put(datagram, 10, 2, 0);
	for (std::size_t i = 0; i < 20; i += 2)
		sum += get(datagram, i, 2);
	put(datagram, 10, 2, ~(sum % 0xffff));
}

Bytes seal(const Packet &packet)
{
	constexpr std::size_t ones = 8;
	Bytes datagram = packet.bytes;

	fit_ip_header(datagram, datagram.size() + icrc_size);
	put(datagram, packet.udp() + 4, 2, datagram.size() + icrc_size - packet.udp());

	Bytes masked(ones + datagram.size(), 0xff);
	const auto mask = [&](std::size_t offset, std::size_t size, std::uint64_t bits = ~0ULL) {
		put(masked, ones + offset, size, get(masked, ones + offset, size) | bits);
	};
	std::ranges::copy(datagram, masked.begin() + ones);
	if (packet.is_ipv4()) {
		mask(1, 1);
		mask(8, 4, 0xff00ffff);
	} else {
		mask(0, 8, 0x0fffffff000000ff);
	}
	mask(packet.udp() + 6, 2);
	mask(packet.bth() + 4, 1);

	auto crc = crc32_z(0, masked.data(), masked.size());
	for (std::size_t i = 0; i < icrc_size; i++, crc >>= 8)
		datagram.push_back(static_cast<std::uint8_t>(crc));
	return datagram;
}

} // namespace

std::optional<Packet> Packet::parse(Bytes datagram, unsigned host)
{
	Packet packet{std::move(datagram), host};
	Bytes &bytes = packet.bytes;

	if (bytes.empty() || bytes.size() < packet.bth() + bth_size + icrc_size ||
	    bytes[packet.is_ipv4() ? 9 : 6] != 17 || get(bytes, packet.udp() + 2, 2) != udp_port)
		return std::nullopt;
	bytes.resize(bytes.size() - icrc_size);
	return packet;
}

std::uint32_t Packet::subject() const
{
	if (opcode() != handshake)
		return get(bytes, bth() + queue_pair.offset, queue_pair.size);
	return get(bytes, bth() + (get(bytes, bth() + 13, 1) == 1 ? 32 : 36), 4);
}

bool Packet::involves(std::uint8_t last) const
{
	return bytes[is_ipv4() ? 15 : 23] == last || bytes[udp() - 1] == last;
}

// Values near the true one pass the first checks, and extreme ones try the arithmetic.
void Mutator::change_field(Packet &packet)
{
	std::span<const Field> fields = feedback_fields;

	if (packet.opcode() == handshake)
		fields = handshake_fields;
	else if (packet.is_write())
		fields = write_fields;

	const auto [offset, size] = one_in(16) ? queue_pair : fields[below(fields.size())];
	const std::uint64_t old = get(packet.bytes, packet.bth() + offset, size);
	const std::uint64_t power = 1ULL << below(8 * size);
	const std::array<std::uint64_t, 8> values{
		old + 1 + below(8), old - 1 - below(8), old + power, old - power,
		power - below(2),   0 - below(300),	engine_(),   codes[below(codes.size())]};

	put(packet.bytes, packet.bth() + offset, size, values[below(values.size())]);
}

void Mutator::change_transport(Packet &packet, const Packet &other)
{
	Bytes &bytes = packet.bytes;
	const std::size_t bth = packet.bth();
	const std::size_t header = bth + below(std::min(bytes.size() - bth, longest_header));

	switch (below(10)) {
	case 0:
		bytes[header] ^= 1U << below(8);
		break;
	case 1:
		bytes[header] = static_cast<std::uint8_t>(engine_());
		break;
	case 2:
		bytes[bth] = opcodes[below(opcodes.size())];
		break;
	case 3:
		bytes.resize(one_in(4) ? header + 1 : std::max(header & ~3UL, bth + 4));
		break;
	case 4:
		bytes.resize(bytes.size() + 4 * below(one_in(8) ? 200 : 10), bytes.back());
		break;
	case 5:
		// The start of one packet, and the rest of another.
		if (header < other.bytes.size()) {
			bytes.resize(other.bytes.size());
			for (std::size_t i = header; i < bytes.size(); i++)
				bytes[i] = other.bytes[i];
		}
		break;
	default:
		change_field(packet);
	}
}

// A healthy link gives none to copy. The two have their EV and their PSN in the same places.
void Mutator::turn_into_nack(Packet &packet, std::size_t reach)
{
	const std::size_t bth = packet.bth();

	put(packet.bytes, bth, 1, nack);
	put(packet.bytes, bth + 14, 1, codes[below(codes.size())]);
	advance(packet, feedback_psn, 1 + below(reach));
	packet.bytes.resize(bth + 32);
}

void Mutator::trim(Bytes &datagram, std::size_t size)
{
	datagram.resize(std::min(datagram.size(), size));
	set_traffic_class(datagram, (49 + below(2)) << 2);
	fit_ip_header(datagram, datagram.size());
}

// For the fabric address, with no SRH or with one of up to three segments.
void Mutator::encapsulate(const Packet &packet, Bytes &datagram)
{
	const std::size_t segments = below(4);
	Bytes outer(packet.bytes.begin(), packet.bytes.begin() + ipv6_size);

	outer[6] = segments ? 43 : 41;
	if (segments) {
		outer.resize(ipv6_size + 8 + 16 * segments);
		put(outer, ipv6_size, 3, 41 << 16 | 2 * segments << 8 | 4);
	}
	datagram.insert(datagram.begin(), outer.begin(), outer.end());
	fit_ip_header(datagram, datagram.size());
}

// What the iCRC does not cover, or is not there to cover.
void Mutator::damage(const Packet &packet, Bytes &datagram)
{
	const std::size_t lower = datagram.size() - icrc_size - packet.bytes.size() + packet.bth();

	switch (below(4)) {
	case 0:
		datagram.resize(1 + below(datagram.size()));
		break;
	case 1:
		datagram[below(lower)] ^= 1U << below(8);
		break;
	case 2:
		trim(datagram, lower + below(longest_header));
		break;
	default:
		set_traffic_class(datagram, below(256));
		fit_ip_header(datagram, datagram.size());
	}
}

Bytes Mutator::mutate(Packet packet, const Packet &other)
{
	const bool damaged = one_in(10);

	if (packet.is_sack() && one_in(8))
		turn_into_nack(packet, 8);
	// The original has arrived, so only a later PSN is new.
	if (one_in(damaged ? 2 : 12))
		advance(packet, psn, 1 + below(64));
	if (one_in(32))
		packet.bytes[packet.udp() - 1 - below(packet.is_ipv4() ? 8 : 32)] ^= 1U << below(8);

	// With no change at all, it is a replay.
	for (std::size_t changes = below(4); changes; changes--)
		change_transport(packet, other);

	Bytes datagram = seal(packet);
	if (!packet.is_ipv4() && one_in(4))
		encapsulate(packet, datagram);
	if (damaged)
		damage(packet, datagram);
	return datagram;
}

Bytes Mutator::anticipate(Packet packet)
{
	if (packet.is_sack()) {
		turn_into_nack(packet, 1);
		return seal(packet);
	}

	advance(packet, psn, 1 + below(8));
	Bytes datagram = seal(packet);
	trim(datagram, packet.bth() + longest_header);
	return datagram;
}

} // namespace mrc::mutate
