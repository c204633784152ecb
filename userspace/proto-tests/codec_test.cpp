// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The transport headers, the iCRC and the handshake, against sample packets and random bytes.

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <numeric>
#include <string>

#include <catch2/catch.hpp>

#include "support.hpp"

extern "C" {
#include <linux/crc32.h>

#include "proto/handshake.h"
#include "proto/icrc.h"
#include "proto/psn.h"
#include "proto/wire.h"
}

namespace mrc::test {
namespace {

constexpr size_t udp_len = 8;
constexpr u32 requester = 0x010203;
constexpr u32 responder = 0x0a0b0c;

// A sample from its inner IP header on.
Bytes sample(const std::string &name)
{
	std::ifstream file{MRC_SAMPLE_PACKETS};
	std::string line;
	while (std::getline(file, line) && line != name) {
	}

	Bytes bytes;
	while (std::getline(file, line) && !line.empty()) {
		for (size_t at = 0; (at = line.find_first_not_of(' ', at)) < line.size();) {
			if (line.compare(at, 8, "COUNTING") == 0) {
				bytes.resize(bytes.size() + 256);
				std::iota(bytes.end() - 256, bytes.end(), 0);
				at += 8;
			} else {
				bytes.push_back(std::stoi(line.substr(at, 2), nullptr, 16));
				at += 2;
			}
		}
	}
	REQUIRE(bytes.size() > 40);
	if (bytes[0] >> 4 == 6 && bytes[6] != 17)
		bytes.erase(bytes.begin(), bytes.begin() + (bytes[6] == 41 ? 40 : 64));
	return bytes;
}

size_t bth_offset(const Bytes &packet)
{
	return (packet[0] >> 4 == 4 ? 20 : 40) + udp_len;
}

Bytes icrc_of(const Bytes &packet, size_t len)
{
	const size_t rest = bth_offset(packet) + MRC_BTH_LEN;
	Bytes icrc(MRC_ICRC_LEN);
	const u32 crc = mrc_icrc_finish(crc32_le(mrc_icrc_begin(packet.data(), MRC_BTH_LEN),
						 packet.data() + rest, len - rest));
	for (size_t i = 0; i < icrc.size(); i++)
		icrc[i] = crc >> 8 * i;
	return icrc;
}

bool is_intact(const Bytes &packet)
{
	return std::ranges::equal(icrc_of(packet, packet.size() - MRC_ICRC_LEN),
				  Bytes{packet.end() - MRC_ICRC_LEN, packet.end()});
}

Bytes build(const mrc_header &header)
{
	Bytes bytes(MRC_HEADER_MAX);
	bytes.resize(mrc_wire_build(bytes.data(), &header));
	return bytes;
}

struct Example {
	std::string name;
	mrc_header header;
	Bytes payload;
};

Example example(const char *name, u8 opcode, u32 dqp, u32 psn)
{
	Example result{name, {}, {}};
	result.header.opcode = opcode;
	result.header.pkey = 0xffff;
	result.header.dqp = dqp;
	result.header.psn = psn;
	return result;
}

std::vector<Example> write_examples()
{
	Example first = example("first", MRC_OP_WRITE_FIRST, responder, 0xffffff);
	first.header.timestamp = {0x1000, true, false};
	first.header.write = {0x7f0000001000, 0x11223344, 261, 0, 256, 1, 1};
	first.payload.resize(256);
	std::iota(first.payload.begin(), first.payload.end(), 0);

	Example last = example("last_immediate", MRC_OP_WRITE_LAST_IMM, responder, 0);
	last.header.ack_request = true;
	last.header.timestamp = {0x1002, true, false};
	last.header.write = {0x7f0000001100, 0x11223344, 261, 0xcafe0001, 5, 1, 1};
	last.payload = {'h', 'e', 'l', 'l', 'o'};

	Example only = example("only_ipv4", MRC_OP_WRITE_ONLY, responder, 1);
	only.header.ack_request = true;
	only.header.rtx = true;
	only.header.write = {0x2000, 0x11223344, 4, 0, 4, 0, 2};
	only.payload = {0xde, 0xad, 0xbe, 0xef};
	return {first, last, only};
}

std::vector<Example> feedback_examples()
{
	Example nack = example("nack", MRC_OP_NACK, requester, 0xffffff);
	nack.header.nack = {0x0011c001, 0xffffff, 0x0203, 0x0b0c, 0x1000, MRC_NACK_TRIMMED};

	Example sack = example("sack", MRC_OP_SACK, requester, 0xfffffe);
	sack.header.sack = {.bitmap = 0b101,
			    .entropy = 0x0022c002,
			    .cack = 0xfffffe,
			    .rcvd_bytes = 1,
			    .spdcid = 0x0203,
			    .dpdcid = 0x0b0c,
			    .ack_offset = 2,
			    .sack_offset = 0,
			    .timestamp = 0x1002,
			    .ooo_count = 1,
			    .mark = MRC_MARK_SKIP,
			    .mpr = 0,
			    .penalty = 0,
			    .restore_cwnd = false,
			    .probe = false};

	Example ack = example("ack", MRC_OP_ACK, requester, 0);
	ack.header.aeth = {1, MRC_AETH_ACK};

	Example answer = example("probe_answer", MRC_OP_SACK, requester, 0);
	answer.header.sack = {.bitmap = (1ULL << 63) + 1,
			      .entropy = 0x0033c004,
			      .cack = 0x100,
			      .rcvd_bytes = 0x15e,
			      .spdcid = 0x0203,
			      .dpdcid = 0x0b0c,
			      .ack_offset = static_cast<s16>(0x8001),
			      .sack_offset = 70,
			      .timestamp = 0x2000,
			      .ooo_count = 2,
			      .mark = MRC_MARK_NONE,
			      .mpr = 8,
			      .penalty = 16,
			      .restore_cwnd = true,
			      .probe = true};
	return {nack, sack, ack, answer};
}

std::vector<Example> probe_examples()
{
	Example probe = example("probe", MRC_OP_PROBE, responder, 0);
	probe.header.probe = {0x8001, 0x0203, 0x0b0c};
	probe.header.timestamp = {0x2000, true, false};

	Example status = example("port_status", MRC_OP_ENDPOINT_REQ, MRC_QPN_ENDPOINT, 7);
	status.header.endpoint = {0x0b, 0, MRC_ENDPOINT_PORT_STATUS, 0};

	Example request = example("ev_probe", MRC_OP_ENDPOINT_REQ, MRC_QPN_ENDPOINT, 8);
	request.header.endpoint = {0, 0, MRC_ENDPOINT_EV_PROBE, 0};
	request.header.timestamp = {0x3000, true, false};

	Example response = example("ev_answer", MRC_OP_ENDPOINT_RESP, MRC_QPN_ENDPOINT, 8);
	response.header.endpoint = {0, mrc_wire_echo(&request.header.timestamp, 512),
				    MRC_ENDPOINT_EV_PROBE, 0};
	return {probe, status, request, response};
}

std::vector<Example> examples()
{
	std::vector<Example> all;
	for (const auto &some : {write_examples(), feedback_examples(), probe_examples()})
		all.insert(all.end(), some.begin(), some.end());
	return all;
}

mrc_handshake random_handshake(Dice &dice)
{
	mrc_handshake message{};
	message.token = dice.any<u64>();
	message.cookie = dice.any<u64>();
	message.source_qpn = 3 + dice.below(MRC_PSN_MASK - 3);
	message.dest_qpn = dice.below(MRC_PSN_MASK);
	message.psn = dice.below(MRC_PSN_MASK);
	message.source_port = dice.any<u16>();
	message.dest_port = dice.any<u16>();
	message.pmtu = MRC_PMTU_MIN << dice.below(5);
	message.max_wimm = dice.any<u16>();
	message.type = MRC_HANDSHAKE_REQUEST + dice.below(MRC_HANDSHAKE_LIMITS);
	message.mpr = 1 + dice.below(255);
	for (u8 *field :
	     {&message.service, &message.caps, &message.attempt, &message.reason, &message.plane})
		*field = dice.any<u8>();
	std::ranges::copy(dice.bytes(sizeof(message.data)), message.data);
	return message;
}

Bytes build(const mrc_handshake &message)
{
	Bytes bytes(MRC_HANDSHAKE_LEN);
	mrc_handshake_build(bytes.data(), &message);
	return bytes;
}

int parse_handshake(const Bytes &bytes)
{
	mrc_handshake message{};
	return mrc_handshake_parse(&message, bytes.data(), bytes.size());
}

} // namespace

TEST_CASE("each sample packet is built byte for byte, with its iCRC")
{
	for (const Example &one : examples()) {
		INFO(one.name);
		const Bytes expected = sample(one.name);

		Bytes packet = expected;
		packet.resize(bth_offset(expected));
		for (const Bytes &part :
		     {build(one.header), one.payload, Bytes(mrc_wire_pad(one.payload.size()))})
			packet.insert(packet.end(), part.begin(), part.end());
		const Bytes icrc = icrc_of(packet, packet.size());
		packet.insert(packet.end(), icrc.begin(), icrc.end());
		CHECK(packet == expected);
	}
}

// Building was shown above to put each field in its place, so equal bytes mean equal fields.
TEST_CASE("each sample packet is parsed into its fields")
{
	for (const Example &one : examples()) {
		INFO(one.name);
		const Bytes packet = sample(one.name);
		const size_t bth = bth_offset(packet);
		const Bytes expected = build(one.header);

		mrc_header header{};
		CHECK(is_intact(packet));
		CHECK(mrc_wire_parse(&header, &packet[bth], packet.size() - bth - MRC_ICRC_LEN) ==
		      static_cast<int>(expected.size()));
		CHECK(build(header) == expected);
		if (mrc_op_is_write(header.opcode)) {
			CHECK(header.write.len == one.payload.size());
			CHECK(mrc_wire_write_is_valid(&header, 256));
		}
	}
}

TEST_CASE("a trimmed packet gives its PSN, and its timestamp if that was kept")
{
	const Bytes packet = sample("trimmed");
	const u8 *bth = &packet[bth_offset(packet)];
	const u32 len = packet.size() - bth_offset(packet);
	CHECK(std::equal(bth, bth + len, build(write_examples()[0].header).begin()));

	mrc_header header{};
	REQUIRE(mrc_wire_parse_trimmed(&header, bth, len) == 0);
	CHECK(header.dqp == responder);
	CHECK(header.psn == 0xffffff);
	CHECK(mrc_wire_echo(&header.timestamp, 0) == 0x1000);

	REQUIRE(mrc_wire_parse_trimmed(&header, bth, MRC_BTH_LEN) == 0);
	CHECK_FALSE(header.timestamp.present);
	CHECK(mrc_wire_parse_trimmed(&header, bth, MRC_BTH_LEN - 1) == -EBADMSG);
}

TEST_CASE("the iCRC covers every bit but those that change on the way")
{
	using Bits = std::vector<std::pair<size_t, u8>>;
	const Bits ipv4{{1, 0xff},  {8, 0xff},	{10, 0xff}, {11, 0xff},
			{26, 0xff}, {27, 0xff}, {32, 0xff}};
	const Bits ipv6{{0, 0x0f}, {1, 0xff},  {2, 0xff},  {3, 0xff},
			{7, 0xff}, {46, 0xff}, {47, 0xff}, {52, 0xff}};

	for (const auto &[name, variant] :
	     {std::pair{"only_ipv4", ipv4}, {"last_immediate", ipv6}}) {
		const Bytes packet = sample(name);
		Bytes expected(packet.size());
		Bytes ignored(packet.size());
		for (const auto &[byte, mask] : variant)
			expected[byte] = mask;

		for (size_t bit = 0; bit < 8 * packet.size(); bit++) {
			Bytes damaged = packet;
			damaged[bit / 8] ^= 1 << bit % 8;
			ignored[bit / 8] |= static_cast<int>(is_intact(damaged)) << bit % 8;
		}
		CHECK(ignored == expected);
	}
}

TEST_CASE("a write's length must agree with its opcode and message")
{
	const auto valid = [](u8 opcode, u32 len, u32 dmalen) {
		mrc_header header{};
		header.opcode = opcode;
		header.write.len = len;
		header.write.dmalen = dmalen;
		return mrc_wire_write_is_valid(&header, 1024);
	};

	CHECK(valid(MRC_OP_WRITE_ONLY_IMM, 0, 0));
	CHECK(valid(MRC_OP_WRITE_LAST, 1024, 2048));
	CHECK_FALSE(valid(MRC_OP_WRITE_ONLY, 1025, 1025));
	CHECK_FALSE(valid(MRC_OP_WRITE_ONLY, 8, 9));
	CHECK_FALSE(valid(MRC_OP_WRITE_FIRST, 1020, 4096));
	CHECK_FALSE(valid(MRC_OP_WRITE_MIDDLE, 1024, 2048));
	CHECK_FALSE(valid(MRC_OP_WRITE_LAST, 0, 2048));
	CHECK_FALSE(valid(MRC_OP_SACK, 0, 0));
}

// Each buffer is exactly as long as the parser may read, so the sanitizer sees any excess.
TEST_CASE("random bytes are refused or parsed within their length")
{
	Dice dice{1};
	int accepted = 0;

	for (int round = 0; round < 50000; round++) {
		const u32 len = dice.below(2 * MRC_HEADER_MAX);
		Bytes bytes = dice.bytes(std::min<u32>(len, MRC_HEADER_MAX));
		if (len >= 2) {
			bytes[0] = 0xc0 + dice.below(0x20);
			bytes[1] &= 0xf0;
		}

		mrc_header header{};
		mrc_wire_parse_trimmed(&header, bytes.data(), len);
		parse_handshake(bytes);
		const int used = mrc_wire_parse(&header, bytes.data(), len);
		if (used < 0)
			continue;

		accepted++;
		const u32 payload = mrc_op_is_write(header.opcode) ? header.write.len : 0;
		if (used + payload > len || payload > len)
			FAIL("round " << round << " parsed past the end");
	}
	CHECK(accepted > 5000);
}

TEST_CASE("a handshake has the documented layout")
{
	mrc_handshake message{0x0102030405060708,
			      0x1112131415161718,
			      0x212223,
			      0x313233,
			      0x414243,
			      0x5152,
			      0x5354,
			      1024,
			      0x6162,
			      MRC_HANDSHAKE_ACCEPT,
			      2,
			      7,
			      64,
			      3,
			      0,
			      5,
			      {0x71, 0x72}};
	Bytes expected{1,    3,	   2,	 7,    1,    2,	   3,	 4,    5,    6,	   7,	 8,
		       0x11, 0x12, 0x13, 0x14, 0x15, 0x16, 0x17, 0x18, 0,    0x21, 0x22, 0x23,
		       0,    0x31, 0x32, 0x33, 0,    0x41, 0x42, 0x43, 0x51, 0x52, 0x53, 0x54,
		       4,    0,	   0x61, 0x62, 64,   3,	   0,	 5,    0x71, 0x72};
	expected.resize(MRC_HANDSHAKE_LEN);
	CHECK(build(message) == expected);
}

TEST_CASE("a handshake survives the wire, whatever a later version appends")
{
	Dice dice{2};

	for (int round = 0; round < 500; round++) {
		const Bytes sent = build(random_handshake(dice));
		Bytes longer = sent;
		longer.resize(sent.size() + dice.below(8), 0xff);

		mrc_handshake received{};
		REQUIRE(mrc_handshake_parse(&received, longer.data(), longer.size()) == 0);
		REQUIRE(build(received) == sent);
	}
}

TEST_CASE("a handshake that could not make a connection is refused")
{
	Dice dice{3};
	mrc_handshake request = random_handshake(dice);
	request.type = MRC_HANDSHAKE_REQUEST;
	const auto with = [&](auto mrc_handshake::*field, u32 value) {
		mrc_handshake changed = request;
		changed.*field = value;
		return parse_handshake(build(changed));
	};

	CHECK(with(&mrc_handshake::mpr, 1) == 0);
	CHECK(with(&mrc_handshake::mpr, 0) == -EBADMSG);
	CHECK(with(&mrc_handshake::type, 0) == -EBADMSG);
	CHECK(with(&mrc_handshake::type, 0xff) == -EBADMSG);
	CHECK(with(&mrc_handshake::source_qpn, MRC_QPN_ENDPOINT) == -EBADMSG);
	for (const u32 pmtu : {0, 128, 1000, 8192})
		CHECK(with(&mrc_handshake::pmtu, pmtu) == -EBADMSG);

	Bytes bytes = build(request);
	CHECK(parse_handshake({bytes.begin(), bytes.end() - 1}) == -EBADMSG);
	bytes[0]++;
	CHECK(parse_handshake(bytes) == -EBADMSG);
}

} // namespace mrc::test
