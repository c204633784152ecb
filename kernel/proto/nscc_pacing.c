// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Says when the congestion window allows the next packet. */

#include "proto/nscc_window.h"

#define NSCC_PACING_STEPS	16	/* the most timers that pacing sets in a round trip */
#define NSCC_GAP_MAX_NS		100000000ULL
#define NSCC_GOLDEN_RATIO	0x9e3779b97f4a7c15ULL

/* With a small window the mean is that of one sample, which a pause may have made long. */
static u64 mrc_nscc_rtt_ns(const struct mrc_nscc *cc)
{
	return min((u64)mrc_nscc_unloaded_ns(cc) + cc->avg_delay_ns, 2 * mrc_nscc_limit_ns(cc));
}

/* A window below one packet can only be kept by pacing. After an overflow any window is
 * paced: a packet that a SACK releases finds the room in the queue that the packet before
 * it has left, so losses would spare the senders with the largest windows.
 */
static bool mrc_nscc_is_paced(const struct mrc_nscc *cc)
{
	return cc->slow_rounds || cc->cwnd < cc->mtu;
}

/* Paced packets are rtt * size / cwnd apart. */
static u64 mrc_nscc_due_ns(const struct mrc_nscc *cc)
{
	u64 rtt_ns = mrc_nscc_rtt_ns(cc);

	return cc->paced_ns +
	       min(div_u64(rtt_ns * cc->paced_size, cc->cwnd), max(rtt_ns, NSCC_GAP_MAX_NS));
}

/* When the window next allows a packet without further feedback, or %MRC_NEVER. */
u64 mrc_nscc_send_ns(const struct mrc_nscc *cc, u64 now)
{
	u64 due_ns;

	if (!mrc_nscc_is_paced(cc))
		return cc->inflight && cc->inflight + cc->mtu > cc->cwnd ? MRC_NEVER : now;
	if (cc->inflight >= cc->cwnd)
		return MRC_NEVER;

	due_ns = mrc_nscc_due_ns(cc);
	return due_ns <= now ? now : max(due_ns, now + mrc_nscc_rtt_ns(cc) / NSCC_PACING_STEPS);
}

/* A sender that is late, by two steps at most, may catch up. */
void mrc_nscc_on_send(struct mrc_nscc *cc, u32 size, u64 now)
{
	cc->inflight += size;
	cc->most_inflight = max(cc->most_inflight, cc->inflight);
	if (!mrc_nscc_is_paced(cc))
		return;

	cc->paced_ns = max(mrc_nscc_due_ns(cc),
			   now - min(now, 2 * mrc_nscc_rtt_ns(cc) / NSCC_PACING_STEPS));
	cc->paced_size = size;
}

/* A packet of @size met a full queue. Sent at once, each resend would meet the queue at the
 * same point of its cycle, so the next packet waits for a random part of a gap.
 */
void mrc_nscc_scatter(struct mrc_nscc *cc, u32 size, u64 now)
{
	if (mrc_nscc_due_ns(cc) > now)
		return;

	cc->paced_ns = now;
	cc->paced_size = min(size, cc->cwnd) * (u8)(now * NSCC_GOLDEN_RATIO >> 56) / 256;
}
