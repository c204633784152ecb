// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Trains: what is one, what taking one in whole must equal, and when they are sent.

#include <functional>

#include <catch2/catch.hpp>

#include "support.hpp"

extern "C" {
#include "proto/recv_window.h"
#include "proto/train.h"
#include "proto/train_policy.h"
}

namespace mrc::test {
namespace {

constexpr u32 pmtu = 1024;
constexpr u32 full_size = MRC_TRAIN_HEADER_LEN + pmtu;

using Headers = std::vector<mrc_header>;

// A whole message of four packets, whose PSN and address both carry on the way.
Headers message(u32 last_len = 8)
{
	Headers headers(4);

	for (u32 i = 0; i < headers.size(); i++) {
		headers[i].opcode = mrc_wire_write_opcode(i == 0, i == 3, false);
		headers[i].dqp = 7;
		headers[i].psn = (MRC_PSN_MASK - 1 + i) & MRC_PSN_MASK;
		headers[i].write.va = 0xfffffc00ULL + u64{i} * pmtu;
		headers[i].write.dmalen = 3 * pmtu + last_len;
		headers[i].write.len = i == 3 ? last_len : pmtu;
	}
	return headers;
}

mrc_train_headers on_the_wire(const mrc_header &header)
{
	Bytes bytes(MRC_HEADER_MAX);
	mrc_train_headers headers{};

	mrc_wire_build(bytes.data(), &header);
	std::copy_n(bytes.begin(), MRC_TRAIN_HEADER_LEN, std::begin(headers.bytes));
	return headers;
}

bool is_train(const Headers &packets, mrc_train &train)
{
	const u32 len = packets.back().write.len;
	auto headers = on_the_wire(packets.front());

	if (!mrc_train_begin(&train, &headers, full_size))
		return false;
	for (size_t i = 1; i + 1 < packets.size(); i++) {
		headers = on_the_wire(packets[i]);
		if (!mrc_train_add(&train, &headers))
			return false;
	}
	headers = on_the_wire(packets.back());
	return mrc_train_end(&train, &headers, MRC_TRAIN_HEADER_LEN + len + mrc_wire_pad(len));
}

TEST_CASE("consecutive packets of a message are a train")
{
	const u32 last_len = GENERATE(1U, 7U, pmtu);
	auto packets = message(last_len);
	mrc_train train{};

	packets.back().ack_request = true;
	REQUIRE(is_train(packets, train));
	CHECK(train.count == 4);
	CHECK(train.last.ack_request);
	CHECK(mrc_train_payload_len(&train) == 3 * pmtu + last_len);
	CHECK(is_train({packets[1], packets[2]}, train));
}

TEST_CASE("a packet that differs in anything else breaks a train")
{
	const std::vector<std::function<void(mrc_header &)>> changes{
		[](mrc_header &header) { header.psn ^= 8; },
		[](mrc_header &header) { header.dqp++; },
		[](mrc_header &header) { header.pkey++; },
		[](mrc_header &header) { header.rtx = true; },
		[](mrc_header &header) { header.timestamp.present = true; },
		[](mrc_header &header) { header.write.va++; },
		[](mrc_header &header) { header.write.rkey++; },
		[](mrc_header &header) { header.write.dmalen += pmtu; },
		[](mrc_header &header) { header.opcode = MRC_OP_WRITE_ONLY; },
		[](mrc_header &header) { header.opcode = MRC_OP_WRITE_LAST_IMM; },
		[](mrc_header &header) { header.opcode = MRC_OP_SACK; },
	};
	const size_t index = GENERATE(0, 1, 2, 3);
	mrc_train train{};

	for (size_t change = 0; change < changes.size(); change++) {
		auto packets = message();

		CAPTURE(index, change);
		changes[change](packets[index]);
		CHECK_FALSE(is_train(packets, train));
	}

	auto asking = message();
	asking[index].ack_request = true;
	CHECK(is_train(asking, train) == (index == 3));
}

TEST_CASE("a train's payload lies between its gaps")
{
	u32 len = 5000;

	CHECK(mrc_train_locate(pmtu, 0, &len) == 0);
	CHECK(len == pmtu);
	len = 5000;
	CHECK(mrc_train_locate(pmtu, 2 * pmtu + 24, &len) == 2 * (pmtu + MRC_TRAIN_GAP) + 24);
	CHECK(len == pmtu - 24);
}

struct Window : mrc_recv_window {
	Window() : mrc_recv_window{} { mrc_recv_window_init(this, words.data(), 2, 0); }

	void commit(u32 psn)
	{
		mrc_header header{};

		header.opcode = MRC_OP_WRITE_MIDDLE;
		header.write.len = pmtu;
		mrc_recv_window_commit(this, psn, &header, mrc_wire_nominal_size(full_size));
	}

	std::vector<u64> words = std::vector<u64>(mrc_recv_window_words(2));
};

TEST_CASE("committing a train whole equals committing its packets")
{
	const u32 first = GENERATE(0U, 3U, 60U);
	Window whole;
	Window apart;
	mrc_sack expected{};
	mrc_sack found{};

	REQUIRE(mrc_recv_window_reserve_all(&whole, first, 8));
	REQUIRE(mrc_recv_window_commit_quietly(&whole, first, 7, pmtu));
	whole.commit(first + 7);
	for (u32 psn = first; psn < first + 8; psn++) {
		mrc_recv_window_reserve(&apart, psn);
		apart.commit(psn);
	}

	CHECK(whole.trigger_bytes == apart.trigger_bytes);
	mrc_recv_window_report(&whole, &found);
	mrc_recv_window_report(&apart, &expected);
	CHECK(whole.words == apart.words);
	CHECK(std::tie(found.cack, found.sack_offset, found.bitmap, found.ooo_count,
		       found.rcvd_bytes) == std::tie(expected.cack, expected.sack_offset,
						     expected.bitmap, expected.ooo_count,
						     expected.rcvd_bytes));
}

TEST_CASE("a train is taken whole only if it is new, and one bitmap reports it")
{
	Window window;

	mrc_recv_window_reserve(&window, 5);
	window.commit(5);
	CHECK_FALSE(mrc_recv_window_reserve_all(&window, 0, 8));
	CHECK(mrc_recv_window_classify(&window, 0) == MRC_ARRIVAL_NEW);
	CHECK_FALSE(mrc_recv_window_reserve_all(&window, 250, 8));

	REQUIRE(mrc_recv_window_reserve_all(&window, 64, 8));
	CHECK_FALSE(mrc_recv_window_commit_quietly(&window, 64, 7, pmtu));
	CHECK(mrc_recv_window_classify(&window, 64) == MRC_ARRIVAL_IN_PROGRESS);
}

// Sends for this share of the time, from `now` on.
void spend(mrc_load &load, u64 &now, u32 percent)
{
	for (const u64 end = now + 3 * millisecond; now < end; now += 100 * microsecond)
		mrc_load_add(&load, now, now + percent * microsecond);
}

TEST_CASE("a processor is busy from a fifth of its time, down to a twentieth")
{
	mrc_load load{};
	u64 now = millisecond;

	for (const auto &[percent, high] :
	     {std::pair{15, false}, std::pair{25, true}, std::pair{8, true}, std::pair{3, false},
	      std::pair{90, true}}) {
		spend(load, now, percent);
		CHECK(mrc_load_is_high(&load, now) == high);
	}
	CHECK_FALSE(mrc_load_is_high(&load, now + 50 * millisecond));
}

TEST_CASE("a train is short beside the window and the link, and congestion stops trains")
{
	const mrc_train_policy policy{};
	mrc_nscc cc{};
	const auto length = [&](u32 size, u32 gbps) {
		return mrc_train_policy_length(&policy, &cc, size, 1000 * gbps, 1);
	};

	cc.cwnd = 1 << 20;
	CHECK(length(4096, 100) == 8);
	CHECK(length(1024, 100) == MRC_TRAIN_PACKETS);
	CHECK(length(4096, 1) == 1);
	cc.cwnd = 12 * 4096;
	CHECK(length(4096, 100) == 3);
	cc.marked_rounds = 1;
	CHECK(length(4096, 100) == 1);
	cc.marked_rounds = 0;
	cc.slow_rounds = 1;
	CHECK(length(4096, 100) == 1);
}

TEST_CASE("trains pause after a loss, for longer each time, until they have proved themselves")
{
	constexpr u64 timeout = 20 * microsecond;
	mrc_train_policy policy{};
	u64 now = millisecond;
	const auto pause_after = [&](u32 trains) {
		now = std::max(now, policy.resume_ns) + 1;
		while (trains--)
			mrc_train_policy_sent(&policy, now);
		mrc_train_policy_lost(&policy, now, timeout, now);
		return policy.resume_ns - now;
	};

	mrc_train_policy_lost(&policy, now, timeout, now);
	CHECK(policy.resume_ns == 0);
	CHECK(pause_after(1) == 4 * timeout);

	// The other packets of that window, and single ones sent since, add nothing.
	mrc_train_policy_lost(&policy, now, timeout, now + 1);
	mrc_train_policy_lost(&policy, policy.resume_ns + 1, timeout, policy.resume_ns + 2);
	CHECK(pause_after(10) == 8 * timeout);
	for (int i = 0; i < 100; i++)
		pause_after(1);
	CHECK(pause_after(1) == 4000 * millisecond);
	CHECK(pause_after(2000) == 4 * timeout);
}

} // namespace
} // namespace mrc::test
