// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Telling a lost packet from a late one, and from a dead path; and when to retry or give up.

#include <catch2/catch.hpp>

#include "support.hpp"

extern "C" {
#include "proto/backlog.h"
#include "proto/deadline.h"
#include "proto/ratelimit.h"
#include "proto/sender.h"
}

namespace mrc::test {
namespace {

constexpr u32 mtu = 4200;
constexpr u64 us = microsecond;

mrc_packet resent(u8 tries, u8 loss = 0)
{
	mrc_packet packet{};
	packet.tries = tries;
	packet.loss = loss;
	return packet;
}

// The manual's worked example: a round trip of 10 us with a deviation of 0.5 us. Paths 0 to 3 are
// on plane 0, and 4 to 7 on plane 1.
struct Sender : mrc_sender {
	Sender() : mrc_sender{}
	{
		const mrc_nscc_profile profile{};

		paths.changed = [](mrc_path_set *, u16) {};
		paths.probe_budget = &probe_budget;
		paths.mtu = mtu;
		paths.per_plane = 4;
		paths.base_rtt_ns = 10 * us;
		paths.rtt = paths.planes[0].rtt = paths.planes[1].rtt = {10 * us, us / 2};
		for (size_t path = 0; path < states.size(); path++)
			mrc_path_configure(&states[path], path / 4, false);
		mrc_path_set_load(&paths, states.data(), states.size());
		mrc_path_set_carrier(&paths, 3, 1);
		mrc_nscc_configure(&cc, &profile, mtu, 200000, 2);
	}

	mrc_packet send(u16 path, mrc_packet packet = {})
	{
		mrc_sender_add(this, &packet, path, mtu, start);
		return packet;
	}

	void deliver_later_one(u16 path, u8 lane = 0)
	{
		mrc_packet later{};
		later.sent_ns = start + 1;
		later.path = path;
		later.lane = lane;
		mrc_sender_delivered(this, &later, 10 * us);
	}

	mrc_loss_verdict check(const mrc_packet &packet, u64 age, u64 min_age = 0)
	{
		next = MRC_NEVER;
		return mrc_loss_check(this, &packet, min_age, start + age, &next);
	}

	std::vector<mrc_path_state> states{8};
	mrc_probe_budget probe_budget{};
	u64 start = 1000 * millisecond;
	u64 next = 0;
};

} // namespace

TEST_CASE("with no later arrival, a packet is never lost and no timer runs")
{
	Sender sender;
	CHECK(sender.check(sender.send(0), 1000 * millisecond) == MRC_VERDICT_WAIT_ALL);
	CHECK(sender.next == MRC_NEVER);
}

TEST_CASE("a later arrival by the same path shortens the wait, and shows that the path lives")
{
	const auto [later_path, age, state] = GENERATE(table<u16, u64, mrc_ev_state>(
		{{0, 14500, MRC_EV_STATE_GOOD}, {1, 22000, MRC_EV_STATE_ASSUMED_BAD}}));
	Sender sender;
	mrc_packet packet = sender.send(0);
	sender.deliver_later_one(later_path);

	CHECK(sender.check(packet, age - 1) == MRC_VERDICT_WAIT_ALL);
	CHECK(sender.next == sender.start + age);
	REQUIRE(sender.check(packet, age) == MRC_VERDICT_LOST);
	mrc_loss_declare(&sender, &packet, MRC_LOSS_OVERTAKEN, sender.start + age);
	CHECK(sender.states[0].state == state);
}

TEST_CASE("behind a deep queue the wait is as short by any path, until a loss proves false")
{
	const auto [extra, age] = GENERATE(table<u64, u64>({{0, 14500}, {us, 23000}}));
	Sender sender;
	sender.paths.base_rtt_ns = 2 * us;
	sender.paths.reorder_ns = extra;
	const mrc_packet packet = sender.send(0);
	sender.deliver_later_one(1);

	CHECK(sender.check(packet, age - 1) == MRC_VERDICT_WAIT_ALL);
	CHECK(sender.check(packet, age) == MRC_VERDICT_LOST);
}

TEST_CASE("three losses suspend their plane only if it has delivered nothing since")
{
	const auto [later_path, usable] = GENERATE(table<u16, u8>({{3, 3}, {4, 2}}));
	Sender sender;
	sender.deliver_later_one(later_path);
	for (u16 path = 0; path < 3; path++) {
		mrc_packet packet = sender.send(path);
		mrc_loss_declare(&sender, &packet, MRC_LOSS_OVERTAKEN, sender.start + 22 * us);
	}
	CHECK(sender.paths.usable == usable);
}

TEST_CASE("a trimmed, refused or unsent packet leaves the window once, and blames no path")
{
	const mrc_loss why =
		GENERATE(MRC_LOSS_TRIMMED, MRC_LOSS_REFUSED, MRC_LOSS_UNSENT, MRC_LOSS_LOCAL);
	Sender sender;
	const u32 cwnd = sender.cc.cwnd;
	mrc_packet packet = sender.send(0);

	mrc_loss_declare(&sender, &packet, why, sender.start + us);
	mrc_sender_remove(&sender, &packet);
	CHECK(sender.cc.inflight + sender.paths.planes[0].inflight + sender.states[0].losses == 0);
	CHECK((sender.cc.cwnd == cwnd) == (why != MRC_LOSS_TRIMMED));
	CHECK(sender.send(4, packet).tries == (why == MRC_LOSS_UNSENT ? 1 : 2));
}

TEST_CASE("resends that never leave do not use up a packet's tries")
{
	Sender sender;
	mrc_packet packet = resent(3);
	for (int round = 0; round < 10; round++) {
		packet = sender.send(0, packet);
		mrc_loss_declare(&sender, &packet, MRC_LOSS_UNSENT, sender.start);
	}
	CHECK(packet.tries == 3);
}

TEST_CASE("a resend's timer delays its loss without hiding the packets behind it")
{
	Sender sender;
	const mrc_packet resend = sender.send(0, resent(1));
	sender.deliver_later_one(0);

	CHECK(sender.check(resend, 30 * us, 40 * us) == MRC_VERDICT_WAIT);
	CHECK(sender.next == sender.start + 40 * us);
	CHECK(sender.check(resend, 40 * us, 40 * us) == MRC_VERDICT_LOST);
}

TEST_CASE("the answer to a probe that passes the queues shows no write to be lost")
{
	Sender sender;
	const mrc_packet packet = sender.send(0);

	mrc_path_set_answered(&sender.paths, 0, sender.start + 1, sender.start + 10 * us);
	CHECK(sender.check(packet, millisecond) == MRC_VERDICT_WAIT_ALL);
	mrc_sender_followed(&sender, 0, 0, sender.start + 1, 10 * us);
	CHECK(sender.check(packet, millisecond) == MRC_VERDICT_LOST);
}

TEST_CASE("where paths keep their order, a whole window is declared lost at once")
{
	Sender sender;
	std::vector<mrc_packet> packets(200);
	for (mrc_packet &packet : packets)
		packet = sender.send(0);
	sender.deliver_later_one(0);

	for (const mrc_packet &packet : packets)
		REQUIRE(sender.check(packet, 20 * us) == MRC_VERDICT_LOST);
}

TEST_CASE("holes behind a processor that may have stalled are declared lost as their age doubles")
{
	Sender sender;
	const mrc_packet packet = sender.send(0);
	sender.deliver_later_one(GENERATE(0, 1), 1);

	for (u64 age = millisecond, budget = 8; budget <= 32; age *= 2, budget *= 2) {
		u64 lost = 0;
		while (lost < 100 && sender.check(packet, age) == MRC_VERDICT_LOST)
			lost++;
		CHECK(lost == budget);
		CHECK(sender.next == sender.start + 2 * age);
	}
}

TEST_CASE("once a path has reordered, 8 holes are declared lost at first, doubling each timeout")
{
	Sender sender;
	sender.paths.reorders = true;
	const mrc_packet packet = sender.send(0);
	sender.deliver_later_one(0);

	for (u64 age = 20 * us, budget = 8; budget <= 32; age += 20 * us, budget *= 2) {
		u64 lost = 0;
		while (lost < 100 && sender.check(packet, age) == MRC_VERDICT_LOST)
			lost++;
		CHECK(lost == budget);
	}
}

TEST_CASE("a packet that was only late widens the reordering window, up to 8 round trips")
{
	Sender sender;
	const mrc_packet late = resent(1, MRC_LOSS_OVERTAKEN);
	const mrc_packet trimmed = resent(1, MRC_LOSS_TRIMMED);

	CHECK_FALSE(mrc_loss_review(&sender, &trimmed, nullptr, sender.start));
	for (const u64 extra : {5, 15, 35, 75, 80, 80}) {
		CHECK(mrc_loss_review(&sender, &late, nullptr, sender.start += 10 * us));
		CHECK(mrc_path_set_loss_age_ns(&sender.paths, 0, false) == (22 + extra) * us);
	}
}

TEST_CASE("after a long pause of a host, no wait is much longer than a second")
{
	Sender sender;
	for (int sample = 0; sample < 100; sample++)
		mrc_path_set_measure(&sender.paths, sample % 2, 5000 * millisecond, mtu,
				     sender.start);
	sender.paths.rtt = sender.paths.planes[0].rtt;
	const mrc_packet packet = sender.send(0);
	sender.deliver_later_one(1);

	CHECK(mrc_path_set_timeout_ns(&sender.paths) == 1000 * millisecond);
	CHECK(sender.check(packet, 1001 * millisecond) == MRC_VERDICT_LOST);
}

TEST_CASE("retries double up to 100 ms, and at least four fit in the connection's timeout")
{
	CHECK(mrc_backoff_ns(20 * us, 30000 * millisecond, 3) == 160 * us);
	CHECK(mrc_backoff_ns(20 * us, 30000 * millisecond, 1000) == 100 * millisecond);
	CHECK(mrc_backoff_ns(300 * millisecond, 30000 * millisecond, 5) == 300 * millisecond);
	CHECK(mrc_backoff_ns(20 * us, 8 * millisecond, 1000) == 2 * millisecond);
}

TEST_CASE("feedback postpones a timeout only while the wait is our own doing")
{
	mrc_deadline deadline{};
	mrc_deadline_start(&deadline, 100);
	mrc_deadline_retried(&deadline, 110);
	CHECK(mrc_deadline_retry_ns(&deadline, 10, 1000, 1) == 130);

	mrc_deadline_heard(&deadline, 500);
	CHECK(mrc_deadline_retry_ns(&deadline, 12, 1000, 1) == 503);
	CHECK(mrc_deadline_expiry_ns(&deadline, 1000, 7) == 1500);
	CHECK(mrc_deadline_expiry_ns(&deadline, 1000, 8) == 1100);
	CHECK(mrc_deadline_queued_expiry_ns(&deadline, 1000, 700) == 1700);
}

TEST_CASE("a retry that was put off is reviewed as the silence doubles, up to the longest wait")
{
	mrc_deadline deadline{};
	mrc_deadline_start(&deadline, 100);
	CHECK(mrc_deadline_review_ns(&deadline, 103, 10, 1000) == 110);
	CHECK(mrc_deadline_review_ns(&deadline, 140, 10, 1000) == 180);
	CHECK(mrc_deadline_review_ns(&deadline, 300, 10, 1000) == 350);
}

TEST_CASE("where losses are common, a wait doubles only after a run of them")
{
	mrc_deadline deadline{};
	for (int retry = 0; retry < 7; retry++)
		mrc_deadline_retried(&deadline, 100);

	CHECK(mrc_deadline_retry_ns(&deadline, 10, 100000, 1) == 100 + 1280);
	CHECK(mrc_deadline_retry_ns(&deadline, 10, 100000, 6) == 100 + 20);
}

TEST_CASE("a port's limit doubles when the port runs dry, and falls below where it drops")
{
	mrc_backlog backlog{};
	mrc_backlog_configure(&backlog, 100000, mtu);
	CHECK(backlog.limit == 250000);

	for (int refill = 0; refill < 20; refill++)
		mrc_backlog_refill(&backlog, 0, 1);
	CHECK(backlog.limit == 12500000);

	CHECK_FALSE(mrc_backlog_dropped(&backlog, 40000, 2));
	CHECK(backlog.limit == 30000);
	for (u64 period = 1; period <= 4; period++)
		mrc_backlog_refill(&backlog, 1000, period * 101 * millisecond);
	CHECK(backlog.limit == 250000);
}

TEST_CASE("writes that a qdisc holds back raise the port's limit only if the wire is idle")
{
	mrc_backlog backlog{};
	mrc_backlog_configure(&backlog, 100000, mtu);
	const u64 watch = mrc_backlog_watch_ns(&backlog);
	CHECK(watch == 160 * us);

	mrc_backlog_watched(&backlog, 260000, 1800000, 0, watch);
	CHECK(backlog.limit == 250000);
	mrc_backlog_watched(&backlog, 260000, 200000, 0, watch);
	CHECK(backlog.limit == 520000);
}

TEST_CASE("a port that drops with none of our packets in it is left alone, for longer each time")
{
	mrc_backlog backlog{};
	mrc_backlog_configure(&backlog, 100000, mtu);

	for (const u64 pause : {20, 40, 80}) {
		const u64 now = std::max(backlog.pause_end_ns, millisecond);
		CHECK(mrc_backlog_dropped(&backlog, 0, now));
		CHECK(backlog.pause_end_ns == now + pause * us);
	}
}

TEST_CASE("a rate limit passes a burst, and then one token in each interval")
{
	mrc_ratelimit limit{};
	CHECK(mrc_ratelimit_take(&limit, 4, 4, 10, 1000));
	CHECK_FALSE(mrc_ratelimit_take(&limit, 1, 4, 10, 1009));
	CHECK(mrc_ratelimit_take(&limit, 1, 4, 10, 1010));
	CHECK_FALSE(mrc_ratelimit_take(&limit, 5, 4, 10, 9000));
}

} // namespace mrc::test
