// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Whatever the profile and the feedback, the congestion window stays within its bounds.

#include "input.hpp"

extern "C" {
#include "proto/nscc.h"
}

namespace mrc::fuzz {
namespace {

// Within the ranges that netlink lets in.
void configure(mrc_nscc &cc, Input &input)
{
	mrc_nscc_profile profile{};

	if (input.flag()) {
		for (u32 *time : {&profile.base_rtt_ns, &profile.target_delay_ns,
				  &profile.qa_threshold_ns, &profile.adjust_period_ns})
			*time = input.scaled(MRC_NSCC_TIME_MAX);
		for (u32 *size :
		     {&profile.adjust_bytes, &profile.max_cwnd, &profile.fi, &profile.eta})
			*size = input.scaled(MRC_NSCC_BYTES_MAX);
		profile.fi_scale = input.scaled(64 * MRC_NSCC_ONE);
		profile.gamma = input.scaled(MRC_NSCC_ONE);
		profile.max_md_jump = input.scaled(MRC_NSCC_ONE);
		profile.qa_gate = input.below(MRC_NSCC_QA_GATE_MAX + 1);
		profile.disable_qa = input.flag();
	}

	const u32 mtu = (256U << input.below(5)) + 92;
	mrc_nscc_configure(&cc, &profile, mtu, input.scaled(800'000'000), input.below(9));
}

void acknowledge(mrc_nscc &cc, Input &input, u64 now)
{
	const mrc_nscc_feedback feedback{
		.bytes = static_cast<u32>(input.scaled(cc.inflight)),
		.rtt_ns = input.scaled(now),
		.marked = input.flag(),
		.restore = input.flag(),
		.penalty = static_cast<u8>(input.flag() ? input.below(128) : 0),
	};

	cc.inflight -= feedback.bytes;
	mrc_nscc_on_ack(&cc, &feedback, now);
}

} // namespace
} // namespace mrc::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size)
{
	using namespace mrc::fuzz;

	Input input{{data, size}};
	mrc_nscc cc{};

	configure(cc, input);
	for (u64 now = 1; !input.empty(); now += input.scaled(1ULL << 42)) {
		const u32 lost = std::min(cc.inflight, cc.mtu);

		switch (input.below(10)) {
		case 0:
			configure(cc, input);
			break;
		case 1:
			mrc_nscc_on_probe(&cc, input.scaled(now));
			break;
		case 2:
			cc.inflight -= lost;
			if (input.flag())
				mrc_nscc_on_trim(&cc, lost, input.flag(), input.scaled(now), now);
			else
				mrc_nscc_on_loss(&cc, lost, input.scaled(now), now);
			break;
		case 3:
			cc.inflight = std::max(cc.inflight, cc.cwnd);
			mrc_nscc_on_send(&cc, cc.mtu, now);
			break;
		case 4:
			(input.flag() ? mrc_nscc_on_late : mrc_nscc_on_flow)(&cc);
			break;
		default:
			acknowledge(cc, input, now);
		}
		require(cc.cwnd >= cc.mtu / MRC_NSCC_FLOOR &&
				cc.cwnd <= std::max(cc.use.max_cwnd, cc.mtu),
			"the window is between its floor and its limit");
		require(cc.inflight || mrc_nscc_send_ns(&cc, now) != MRC_NEVER,
			"with nothing in flight, the window opens by itself");
	}
	return 0;
}
