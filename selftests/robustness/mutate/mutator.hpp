// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Makes bad frames from good ones. It shares no code with the module.

#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <vector>

namespace mrc::mutate {

using Bytes = std::vector<std::uint8_t>;

// An MRC packet without its iCRC, and where it was going.
struct Packet {
	Bytes bytes;
	unsigned host = 0;

	// Returns nothing unless the IP packet is MRC's, and not encapsulated.
	[[nodiscard]] static std::optional<Packet> parse(Bytes datagram, unsigned host);

	[[nodiscard]] bool is_ipv4() const { return bytes[0] >> 4 == 4; }
	[[nodiscard]] std::size_t udp() const { return is_ipv4() ? 20 : 40; }
	[[nodiscard]] std::size_t bth() const { return udp() + 8; }
	[[nodiscard]] std::uint8_t opcode() const { return bytes[bth()]; }
	[[nodiscard]] bool is_write() const { return opcode() <= 0xcb; }
	[[nodiscard]] bool is_sack() const { return opcode() == 0xdc; }
	// The queue pair that it is for; of a request, the one that it is from.
	[[nodiscard]] std::uint32_t subject() const;
	// Whether its source or its destination ends in this byte.
	[[nodiscard]] bool involves(std::uint8_t last) const;
};

class Mutator {
public:
	explicit Mutator(std::uint64_t seed) : engine_{seed} {}

	[[nodiscard]] std::size_t below(std::size_t limit) { return engine_() % limit; }
	[[nodiscard]] bool one_in(std::size_t count) { return below(count) == 0; }

	// An IP packet. Its iCRC is right, unless it was trimmed or its lower headers lie.
	[[nodiscard]] Bytes mutate(Packet packet, const Packet &other);
	// From a queue pair's newest write or SACK, a trimmed write or a NACK for what comes next.
	[[nodiscard]] Bytes anticipate(Packet packet);

private:
	void change_field(Packet &packet);
	void change_transport(Packet &packet, const Packet &other);
	void turn_into_nack(Packet &packet, std::size_t reach);
	void trim(Bytes &datagram, std::size_t size);
	void encapsulate(const Packet &packet, Bytes &datagram);
	void damage(const Packet &packet, Bytes &datagram);

	std::mt19937_64 engine_;
};

} // namespace mrc::mutate
