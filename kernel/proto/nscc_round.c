// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What congestion control does once in a round trip, about delay that lasts. Where
 * switches give the control class priority, a probe passes their queues, and so tells a
 * queue from a longer route.
 */

#include <linux/compiler.h>
#include <linux/log2.h>

#include "proto/nscc_window.h"

#define NSCC_PROBE_ROUNDS	1024	/* of so many rounds, the 1st, 2nd, 4th... are probed */
#define NSCC_NOISE_JITTERS	3
#define NSCC_LIGHT_PACKETS	4	/* a sender with fewer in flight builds no queue */
#define NSCC_STANDING_KEEP	875	/* the most that a cut leaves, in thousandths */

static void mrc_nscc_want_probe(struct mrc_nscc *cc)
{
	cc->probe_wanted |= is_power_of_2(++cc->doubtful_rounds % NSCC_PROBE_ROUNDS);
}

/* Where delays vary, the base round trip is a lucky one, and most others would look queued.
 * Successive writes also differ if their paths' queues do, and successive probes if a queue
 * changes between them. Only what both show is noise.
 */
static void mrc_nscc_update_noise(struct mrc_nscc *cc, u32 round_ns)
{
	u32 noise_ns = NSCC_NOISE_JITTERS * min(cc->writes.mean_ns, cc->probes.mean_ns);
	u32 slack_ns = mrc_nscc_unloaded_ns(cc) / 8;

	if (cc->writes.mean_ns > mrc_nscc_unloaded_ns(cc) / 2 && cc->writes.mean_ns > round_ns / 8)
		mrc_nscc_want_probe(cc);

	if (noise_ns < cc->base_rtt_ns / 2)
		noise_ns = 0;
	if (noise_ns > cc->noise_ns + slack_ns || noise_ns + slack_ns < cc->noise_ns) {
		cc->noise_ns = noise_ns;
		mrc_nscc_derive(cc);
	}
}

/* If even the largest window leaves the ports idle, it is sized for a longer round trip, if a
 * probe agrees.
 */
static void mrc_nscc_resize(struct mrc_nscc *cc, u32 rtt_ns)
{
	u64 sizing_ns = max(cc->sizing_rtt_ns, mrc_nscc_unloaded_ns(cc));

	if (rtt_ns >= cc->sizing_rtt_ns) {
		if (rtt_ns < sizing_ns * 7 / 4 || cc->cwnd < cc->use.max_cwnd)
			return;

		mrc_nscc_want_probe(cc);
		rtt_ns = min3((u64)rtt_ns, (u64)cc->probes.last_ns, mrc_nscc_limit_ns(cc));
		if (rtt_ns < sizing_ns * 3 / 2)
			return;
	}

	cc->sizing_rtt_ns = rtt_ns;
	mrc_nscc_derive(cc);
}

/* Cuts the window while a queue stands, and undoes the cuts if the queue is not ours. */
static void mrc_nscc_drain(struct mrc_nscc *cc, u32 round_ns)
{
	bool light = !mrc_nscc_is_used(cc) && cc->most_inflight < NSCC_LIGHT_PACKETS * cc->mtu;
	u64 limit_ns = light ? MRC_NEVER : mrc_nscc_limit_ns(cc);
	u32 used = min(cc->cwnd, cc->most_inflight);
	u32 keep;

	switch (mrc_standing_judge(&cc->standing, round_ns, limit_ns, used,
				   cc->mtu / MRC_NSCC_FLOOR)) {
	case MRC_STANDING_BEGINS:
		cc->uncut_cwnd = cc->cwnd;
		fallthrough;
	case MRC_STANDING_OURS:
		keep = min_t(u32, mrc_nscc_keep(cc, round_ns, limit_ns), NSCC_STANDING_KEEP);
		mrc_nscc_set_cwnd(cc, div_u64((u64)used * keep, MRC_NSCC_ONE));
		cc->increase = 0;
		cc->settled = true;
		cc->slow_rounds = NSCC_SLOW_ROUNDS;
		cc->probe_wanted = true;
		break;
	case MRC_STANDING_LONGER:
		mrc_nscc_rebase(cc, cc->standing.low_ns);
		cc->slow_rounds = 0;
		cc->settled = false;
		fallthrough;
	case MRC_STANDING_FOREIGN:
		mrc_nscc_set_cwnd(cc, cc->uncut_cwnd);
		break;
	case MRC_STANDING_NONE:
		break;
	}
}

/* An acknowledgment of @bytes ends a round, whose round trip was @round_ns. */
void mrc_nscc_end_round(struct mrc_nscc *cc, u32 round_ns, u32 bytes)
{
	cc->marked_rounds -= !!cc->marked_rounds;
	cc->slow_rounds -= !!cc->slow_rounds;

	/* The increase scales with the base round trip, which a full queue hides. */
	cc->full_rounds = cc->slow_rounds ? cc->full_rounds + 1 : 0;
	cc->probe_wanted |= is_power_of_2(cc->full_rounds);

	mrc_nscc_update_noise(cc, round_ns);
	mrc_nscc_resize(cc, round_ns);
	mrc_nscc_drain(cc, round_ns);
	cc->most_inflight = max(cc->most_inflight / 2, cc->inflight + bytes);
}
