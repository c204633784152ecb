// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// NSCC: its constants, its response to each signal, and what flows do at a bottleneck.

#include <algorithm>
#include <deque>
#include <utility>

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
		mrc_nscc_configure(this, &settings, test::mtu, test::rate_mbps, 2);
		mrc_nscc_on_probe(this, rtt);
	}

	// One round trip in which a whole window is acknowledged.
	void round(u64 delay, bool marked, u8 penalty = 0)
	{
		const u32 packets = cwnd / mtu;

		for (u32 packet = 0; packet < packets; packet++) {
			const mrc_nscc_feedback ack{mtu, rtt + delay, marked, false, penalty};
			inflight = cwnd - mtu;
			most_inflight = cwnd;
			now += (rtt + delay) / packets;
			mrc_nscc_on_ack(this, &ack, now);
		}
	}

	u64 now = 1000 * millisecond;
};

// One port that may mark a long queue and trims when full, shared by flows that start in turn.
class Bottleneck {
public:
	Bottleneck(size_t flow_count, bool marks)
		: marks_{marks}, flows_(flow_count), delivered_(flow_count)
	{
	}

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
		if (mrc_nscc_send_ns(&flows_[flow], now_) > now_)
			return;
		mrc_nscc_on_send(&flows_[flow], mtu, now_);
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
		packet.marked =
			marks_ && queue_.size() > capacity / 5 + dice_.below(capacity * 3 / 5);
		returning_.push_back(packet);
	}

	void hear(const Packet &packet)
	{
		Flow &flow = flows_[packet.flow];
		const mrc_nscc_feedback ack{mtu, now_ - packet.sent, packet.marked, false, 0};

		flow.inflight -= mtu;
		if (packet.trimmed) {
			mrc_nscc_on_trim(&flow, mtu, !marks_, packet.sent, now_);
			return;
		}
		delivered_[packet.flow] += mtu;
		mrc_nscc_on_ack(&flow, &ack, now_);
	}

	Dice dice_{1};
	bool marks_;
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
	flow.round(2 * rtt, true);
	CHECK(flow.cwnd < max_cwnd * 3 / 4);
	CHECK(flow.cwnd > max_cwnd / 8);
}

TEST_CASE("a small window grows fastest on an idle network")
{
	const auto after_rounds = [](u64 delay) {
		Flow flow;
		flow.cwnd = 16 * mtu;
		flow.settled = true;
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
	mrc_nscc_on_trim(&flow, mtu, false, flow.now, flow.now + 2 * rtt);
	CHECK(flow.cwnd == (profile.disable_qa ? max_cwnd / 4 * 3 : 3 * mtu));
}

TEST_CASE("a long delay collapses the window only beside a loss")
{
	const bool loses = GENERATE(false, true);
	const mrc_nscc_feedback late{mtu, 8 * rtt, false, false, 0};
	Flow flow;

	mrc_nscc_on_ack(&flow, &late, flow.now);
	if (loses)
		mrc_nscc_on_loss(&flow, mtu, flow.now - rtt, flow.now);
	mrc_nscc_on_ack(&flow, &late, flow.now + 2 * rtt);
	CHECK(flow.cwnd == (loses ? mtu : max_cwnd));
}

TEST_CASE(
	"the first window grows with the planes and the flows, and doubles until it meets a queue")
{
	const mrc_nscc_profile profile{};
	Flow flow;
	static_cast<mrc_nscc &>(flow) = {};
	mrc_nscc_configure(&flow, &profile, mtu, 100 * rate_mbps, 2);
	mrc_nscc_on_probe(&flow, rtt);
	CHECK(flow.cwnd == 64 * mtu);

	for (int flows = 0; flows < 3; flows++)
		mrc_nscc_on_flow(&flow);
	CHECK(flow.cwnd == 128 * mtu);

	flow.round(0, false);
	CHECK(flow.cwnd == Approx(256 * mtu).epsilon(0.1));
	CHECK_FALSE(flow.settled);
	flow.round(rtt, false);
	CHECK(flow.settled);
}

TEST_CASE("a window that is not used does not grow")
{
	const mrc_nscc_feedback ack{mtu, rtt, false, false, 0};
	Flow flow;
	flow.cwnd = 16 * mtu;

	for (int message = 0; message < 100; message++) {
		mrc_nscc_on_send(&flow, mtu, flow.now);
		flow.inflight = 0;
		mrc_nscc_on_ack(&flow, &ack, flow.now += rtt);
	}
	CHECK(flow.cwnd == 16 * mtu);
}

TEST_CASE("a window of a quarter of a packet sends one in four round trips")
{
	Flow flow;
	flow.cwnd = mtu / 4;

	mrc_nscc_on_send(&flow, mtu, flow.now);
	CHECK(mrc_nscc_send_ns(&flow, flow.now) == MRC_NEVER);
	flow.inflight = 0;
	CHECK(mrc_nscc_send_ns(&flow, flow.now + rtt) - flow.now == Approx(4 * rtt).epsilon(0.05));
}

TEST_CASE("a cut is undone once every packet that caused it has turned out late")
{
	Flow flow;
	flow.round(rtt, false);
	flow.round(rtt, false);
	for (int loss = 0; loss < 2; loss++)
		mrc_nscc_on_loss(&flow, mtu, flow.now - rtt, flow.now);

	mrc_nscc_on_late(&flow);
	CHECK(flow.cwnd < max_cwnd * 3 / 4);
	mrc_nscc_on_late(&flow);
	CHECK(flow.cwnd == max_cwnd);
	CHECK(flow.slow_rounds == 0);
}

TEST_CASE("a standing queue that follows the window is drained, and the base stays")
{
	const u64 senders = 32;
	Flow flow;
	u64 delay = 0;

	for (int round = 0; round < 200; round++) {
		delay = senders * flow.cwnd * 8000 / rate_mbps - rtt;
		flow.round(delay, false);
	}
	CHECK(delay < 120 * microsecond);
	CHECK(flow.base_rtt_ns == rtt);
}

TEST_CASE("one pause of a host is no standing queue")
{
	Flow flow;
	for (int pause = 0; pause < 10; pause++) {
		const mrc_nscc_feedback late{flow.cwnd, rtt + 10 * millisecond, false, false, 0};
		mrc_nscc_on_ack(&flow, &late, flow.now += rtt + 10 * millisecond);
		for (int round = 0; round < 3; round++)
			flow.round(0, false);
		REQUIRE(flow.cwnd == max_cwnd);
		REQUIRE(flow.slow_rounds == 0);
	}
}

TEST_CASE("a delay that no cut shortens is a longer route, unless a probe passes it")
{
	const bool probe_passes = GENERATE(false, true);
	Flow flow;

	for (int round = 0; round < 20; round++) {
		flow.round(20 * rtt, false);
		if (std::exchange(flow.probe_wanted, false))
			mrc_nscc_on_probe(&flow, probe_passes ? rtt : 21 * rtt);
	}
	CHECK(flow.base_rtt_ns == (probe_passes ? rtt : 21 * rtt));
	CHECK(flow.cwnd > max_cwnd / 4);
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

TEST_CASE("behind a queue with no marks, a sender adds what it sends in one target delay")
{
	Flow flow;
	const mrc_nscc_profile defaults{};
	mrc_nscc_configure(&flow, &defaults, mtu, 8 * rate_mbps, 2);
	REQUIRE(flow.use.fi == 40 * mtu);
	flow.round(3 * rtt, false);

	const u32 before = flow.cwnd;
	flow.round(3 * rtt, false);
	CHECK(flow.cwnd > before * 1.2);
	CHECK(flow.cwnd < before * 1.4);
}

TEST_CASE("flows fill a bottleneck and come to share it fairly")
{
	const auto [flows, marks] = GENERATE(table<size_t, bool>(
		{{1, true}, {2, true}, {7, true}, {7, false}, {31, false}, {127, false}}));
	INFO(flows << " flows");
	Bottleneck port{flows, marks};
	port.run(3 * millisecond + flows * 10 * rtt);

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
						   any_setting(dice, 800000000), dice.below(9));

			now += any_setting(dice, MRC_NSCC_TIME_MAX);
			cc.inflight = dice.below(cc.cwnd);
			mrc_nscc_on_send(&cc, cc.mtu, now);
			if (dice.percent(80))
				mrc_nscc_on_ack(&cc, &ack, now);
			else if (dice.percent(50))
				mrc_nscc_on_trim(&cc, cc.mtu, dice.percent(50), now, now);
			else
				mrc_nscc_on_loss(&cc, cc.mtu, now, now);

			if (cc.cwnd < cc.mtu / MRC_NSCC_FLOOR ||
			    cc.cwnd > std::max(cc.use.max_cwnd, cc.mtu))
				FAIL("seed " << seed << ", step " << step << ": " << cc.cwnd);
		}
	}
}

} // namespace mrc::test
