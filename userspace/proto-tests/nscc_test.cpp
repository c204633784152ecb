// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// NSCC: its constants, its response to each signal, and what flows do at a bottleneck.

#include <algorithm>
#include <deque>

#include <catch2/catch.hpp>

#include "support.hpp"

extern "C" {
#include "proto/nscc.h"
#include "proto/wire.h"
}

namespace mrc::test {
namespace {

// The reference network of the specification.
constexpr u32 mtu = 4096;
constexpr u32 rate_mbps = 100000;
constexpr u64 rtt = 12 * microsecond;
constexpr u32 max_cwnd = 225000;

struct Flow : mrc_nscc {
	explicit Flow(const mrc_nscc_profile &settings = {}) : mrc_nscc{}
	{
		mrc_nscc_configure(this, &settings, test::mtu, test::rate_mbps);
		mrc_nscc_observe_rtt(this, rtt);
	}

	// One round trip in which a whole window is acknowledged.
	void round(u64 delay, bool marked, u8 penalty = 0)
	{
		const u32 packets = cwnd / mtu;

		for (u32 packet = 0; packet < packets; packet++) {
			const mrc_nscc_feedback ack{mtu, rtt + delay, marked, false, penalty};
			inflight = cwnd - mtu;
			now += (rtt + delay) / packets;
			mrc_nscc_on_ack(this, &ack, now);
		}
	}

	u64 now = 1000 * millisecond;
};

// One port that marks a long queue and trims when full, shared by flows that start in turn.
class Bottleneck {
public:
	explicit Bottleneck(size_t flow_count) : flows_(flow_count), delivered_(flow_count) {}

	// Returns the bytes that each flow delivered.
	std::vector<double> run(u64 duration)
	{
		std::ranges::fill(delivered_, 0);
		for (const u64 end = now_ + duration; now_ < end; now_ += packet_time) {
			const size_t started = std::min<u64>(flows_.size(), now_ / (10 * rtt) + 1);
			const size_t first = dice_.below(started);
			for (size_t turn = 0; turn < started; turn++)
				send((first + turn) % started);
			forward();
			for (; !returning_.empty() && returning_.front().due <= now_;
			     returning_.pop_front())
				hear(returning_.front());
		}
		return delivered_;
	}

private:
	static constexpr u64 packet_time = 8000ULL * mtu / rate_mbps;
	static constexpr size_t capacity = rtt / packet_time;

	struct Packet {
		size_t flow;
		u64 sent;
		u64 due;
		bool marked;
		bool trimmed;
	};

	void send(size_t flow)
	{
		if (!mrc_nscc_can_send(&flows_[flow]))
			return;
		flows_[flow].inflight += mtu;
		const bool full = queue_.size() == capacity;
		(full ? returning_ : queue_).push_back({flow, now_, now_ + rtt, false, full});
	}

	void forward()
	{
		if (queue_.empty())
			return;
		Packet packet = queue_.front();
		queue_.pop_front();
		packet.due = now_ + rtt;
		packet.marked = queue_.size() > capacity / 5 + dice_.below(capacity * 3 / 5);
		returning_.push_back(packet);
	}

	void hear(const Packet &packet)
	{
		Flow &flow = flows_[packet.flow];
		const mrc_nscc_feedback ack{mtu, now_ - packet.sent, packet.marked, false, 0};

		flow.inflight -= mtu;
		if (packet.trimmed) {
			mrc_nscc_on_trim(&flow, mtu, now_);
			return;
		}
		delivered_[packet.flow] += mtu;
		mrc_nscc_on_ack(&flow, &ack, now_);
	}

	Dice dice_{1};
	std::vector<Flow> flows_;
	std::vector<double> delivered_;
	std::deque<Packet> queue_;
	std::deque<Packet> returning_;
	u64 now_ = 0;
};

// Any order of magnitude up to the limit, and often the default.
u32 any_setting(Dice &dice, u32 limit)
{
	return dice.percent(40) ? 0 : limit >> dice.below(32);
}

mrc_nscc_profile any_profile(Dice &dice)
{
	mrc_nscc_profile profile{};
	for (u32 *time : {&profile.base_rtt_ns, &profile.target_delay_ns, &profile.qa_threshold_ns,
			  &profile.adjust_period_ns})
		*time = any_setting(dice, MRC_NSCC_TIME_MAX);
	for (u32 *size : {&profile.adjust_bytes, &profile.max_cwnd, &profile.fi, &profile.eta})
		*size = any_setting(dice, MRC_NSCC_BYTES_MAX);
	profile.fi_scale = any_setting(dice, 64 * MRC_NSCC_ONE);
	profile.gamma = dice.below(MRC_NSCC_ONE + 1);
	profile.max_md_jump = dice.below(MRC_NSCC_ONE + 1);
	profile.qa_gate = dice.below(MRC_NSCC_QA_GATE_MAX + 1);
	profile.disable_qa = dice.percent(20);
	return profile;
}

} // namespace

TEST_CASE("on the reference network the constants are the specification's")
{
	const Flow flow;

	CHECK(flow.cwnd == max_cwnd);
	CHECK(flow.use.target_delay_ns == rtt);
	CHECK(flow.use.qa_threshold_ns == 4 * rtt);
	CHECK(flow.use.adjust_bytes == 32768);
	CHECK(flow.use.fi == 20480);
	CHECK(flow.use.eta == 614);
	CHECK(flow.use.fi_scale == 250);
}

TEST_CASE("a profile overrides the defaults")
{
	mrc_nscc_profile profile{};
	profile.max_cwnd = 50000;
	profile.target_delay_ns = 3000;
	const Flow flow{profile};

	CHECK(flow.cwnd == 50000);
	CHECK(flow.use.qa_threshold_ns == 12000);
}

TEST_CASE("only a mark together with delay shrinks the window")
{
	Flow flow;

	flow.round(rtt / 2, true);
	flow.round(2 * rtt, false);
	CHECK(flow.cwnd == max_cwnd);

	flow.round(2 * rtt, true);
	CHECK(flow.cwnd < max_cwnd * 3 / 4);
	CHECK(flow.cwnd > max_cwnd / 8);
}

TEST_CASE("a small window grows fastest on an idle network")
{
	const auto after_rounds = [](u64 delay) {
		Flow flow;
		flow.cwnd = 16 * mtu;
		for (int round = 0; round < 6; round++)
			flow.round(delay, false);
		return flow.cwnd;
	};

	CHECK(after_rounds(rtt * 3 / 4) > 16 * mtu);
	CHECK(after_rounds(0) > after_rounds(rtt * 3 / 4));
}

TEST_CASE("quick adapt cuts the window to what was delivered, unless it is disabled")
{
	mrc_nscc_profile profile{};
	profile.disable_qa = GENERATE(false, true);
	Flow flow{profile};
	const mrc_nscc_feedback ack{mtu, rtt, false, false, 0};

	for (int packet = 0; packet < 4; packet++)
		mrc_nscc_on_ack(&flow, &ack, flow.now);
	mrc_nscc_on_trim(&flow, mtu, flow.now + 2 * rtt);
	CHECK(flow.cwnd == (profile.disable_qa ? max_cwnd / 4 * 3 : 3 * mtu));
}

TEST_CASE("a long delay collapses the window only beside a loss")
{
	const bool loses = GENERATE(false, true);
	const mrc_nscc_feedback late{mtu, 10 * rtt, false, false, 0};
	Flow flow;

	mrc_nscc_on_ack(&flow, &late, flow.now);
	if (loses)
		mrc_nscc_on_loss(&flow, mtu, flow.now);
	mrc_nscc_on_ack(&flow, &late, flow.now + 2 * rtt);
	CHECK(flow.cwnd == (loses ? mtu : max_cwnd));
}

TEST_CASE("the responder's back-pressure shrinks the window until it restores it")
{
	Flow flow;
	flow.round(0, false, 64);
	CHECK(flow.cwnd == Approx(max_cwnd / 2.0).margin(2 * mtu));

	const mrc_nscc_feedback restore{mtu, 0, false, true, 0};
	mrc_nscc_on_ack(&flow, &restore, flow.now);
	CHECK(flow.cwnd == max_cwnd);
}

TEST_CASE("flows fill a bottleneck and come to share it fairly")
{
	const size_t flows = GENERATE(1, 2, 7);
	Bottleneck port{flows};
	port.run(3 * millisecond);

	double sum = 0;
	double squares = 0;
	for (const double bytes : port.run(10 * millisecond)) {
		sum += bytes;
		squares += bytes * bytes;
	}
	CHECK(sum > 0.95 * 10 * millisecond * rate_mbps / 8000);
	CHECK(sum * sum / (static_cast<double>(flows) * squares) > 0.98);
}

TEST_CASE("no profile or feedback takes the window out of its bounds")
{
	for (u32 seed = 0; seed < 300; seed++) {
		Dice dice{seed};
		const mrc_nscc_profile profile = any_profile(dice);
		mrc_nscc cc{};
		u64 now = 0;

		for (int step = 0; step < 500; step++) {
			const u64 sample = dice.any<u64>() >> (28 + dice.below(36));
			const mrc_nscc_feedback ack{
				any_setting(dice, MRC_NSCC_BYTES_MAX), sample, dice.percent(30),
				dice.percent(10),
				static_cast<u8>(dice.percent(10) ? dice.below(128) : 0)};
			if (step == 0 || dice.percent(1))
				mrc_nscc_configure(&cc, &profile,
						   (MRC_PMTU_MIN << dice.below(5)) + 92,
						   any_setting(dice, 800000000));

			now += any_setting(dice, MRC_NSCC_TIME_MAX);
			cc.inflight = dice.below(cc.cwnd);
			if (dice.percent(80))
				mrc_nscc_on_ack(&cc, &ack, now);
			else
				(dice.percent(50) ? mrc_nscc_on_trim
						  : mrc_nscc_on_loss)(&cc, cc.mtu, now);

			if (cc.cwnd < cc.mtu || cc.cwnd > std::max(cc.use.max_cwnd, cc.mtu))
				FAIL("seed " << seed << ", step " << step << ": " << cc.cwnd);
		}
	}
}

} // namespace mrc::test
