// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The parsers read no more than the receive path makes linear, and agree with the builders.

#include "input.hpp"

#include <vector>

extern "C" {
#include "proto/handshake.h"
#include "proto/icrc.h"
#include "proto/wire.h"
}

namespace mrc::fuzz {
namespace {

using Bytes = std::vector<u8>;

Bytes build(const mrc_header &header)
{
	Bytes bytes(mrc_wire_header_len(&header));

	require(mrc_wire_build(bytes.data(), &header) == bytes.size(), "a header has its length");
	return bytes;
}

void check_write(const mrc_header &header, u32 room)
{
	require(header.write.len <= room, "a payload lies within its packet");
	for (u32 pmtu = MRC_PMTU_MIN; pmtu <= MRC_PMTU_MAX; pmtu *= 2)
		require(!mrc_wire_write_is_valid(&header, pmtu) ||
				header.write.len <= std::min(pmtu, header.write.dmalen),
			"a valid payload fits the PMTU and its message");
}

void check_header(const Bytes &linear, u32 length)
{
	mrc_header header;
	mrc_header again;
	const int parsed = mrc_wire_parse(&header, linear.data(), length);

	if (parsed < 0)
		return;
	require(parsed <= std::ssize(linear), "headers lie within the linear part");
	if (mrc_op_is_write(header.opcode))
		check_write(header, length - parsed);

	const Bytes built = build(header);
	require(mrc_wire_parse(&again, built.data(), length - parsed + built.size()) >= 0 &&
			build(again) == built,
		"what is built is read back");
}

void check_handshake(const Bytes &linear, u32 length)
{
	mrc_handshake message{};
	mrc_handshake again{};
	Bytes built(MRC_HANDSHAKE_LEN);
	Bytes rebuilt(MRC_HANDSHAKE_LEN);

	if (length < MRC_BTH_LEN ||
	    mrc_handshake_parse(&message, linear.data() + MRC_BTH_LEN, length - MRC_BTH_LEN))
		return;
	if (message.type == MRC_HANDSHAKE_REQUEST || message.type == MRC_HANDSHAKE_ACCEPT)
		require(message.mpr && mrc_wire_pmtu_is_valid(message.pmtu),
			"an offer has a window and a PMTU");

	mrc_handshake_build(built.data(), &message);
	require(!mrc_handshake_parse(&again, built.data(), built.size()), "a message parses");
	mrc_handshake_build(rebuilt.data(), &again);
	require(rebuilt == built, "a message is read back");
}

void check_icrc(std::span<const u8> bytes)
{
	const bool ipv4 = !bytes.empty() && bytes[0] >> 4 == 4;
	const std::size_t size = (ipv4 ? 20 : 40) + 8 + MRC_BTH_LEN;

	if (bytes.size() < size)
		return;

	Bytes headers(bytes.data(), bytes.data() + size);
	const u32 crc = mrc_icrc_begin(headers.data(), MRC_BTH_LEN);
	headers[ipv4 ? 8 : 7]--;
	require(mrc_icrc_begin(headers.data(), MRC_BTH_LEN) == crc,
		"the iCRC leaves out the hop limit");
	headers.back()--;
	require(mrc_icrc_begin(headers.data(), MRC_BTH_LEN) != crc, "the iCRC covers the PSN");
}

} // namespace
} // namespace mrc::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size)
{
	using namespace mrc::fuzz;

	if (!size)
		return 0;

	const Bytes linear(data, data + std::min<std::size_t>(size, MRC_HEADER_MAX));
	mrc_header header;

	check_header(linear, size);
	check_handshake(linear, size);
	check_icrc({data, size});
	require(mrc_wire_parse_trimmed(&header, linear.data(), size) || size >= MRC_BTH_LEN,
		"a trimmed packet has a BTH");
	return 0;
}
