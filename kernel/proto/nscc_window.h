/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the files of NSCC share. */
#ifndef _MRC_PROTO_NSCC_WINDOW_H
#define _MRC_PROTO_NSCC_WINDOW_H

#include <linux/math64.h>
#include <linux/minmax.h>

#include "proto/nscc.h"

#define NSCC_FAIR_PACKETS	5	/* the fair increase, before it is scaled */
#define NSCC_SLOW_ROUNDS	32	/* for which a full queue slows the increase */

static inline void mrc_nscc_set_cwnd(struct mrc_nscc *cc, s64 cwnd)
{
	cc->cwnd = clamp_t(s64, cwnd, cc->mtu / MRC_NSCC_FLOOR, max(cc->use.max_cwnd, cc->mtu));
}

/* Only sure signs of a full queue take the window below one packet. */
static inline void mrc_nscc_lower(struct mrc_nscc *cc, s64 cwnd)
{
	mrc_nscc_set_cwnd(cc, max_t(s64, cwnd, min(cc->cwnd, cc->mtu)));
}

/* The round trip beyond which the rest is queueing delay. */
static inline u32 mrc_nscc_unloaded_ns(const struct mrc_nscc *cc)
{
	return min(cc->base_rtt_ns + cc->noise_ns, MRC_NSCC_TIME_MAX);
}

/* Nothing is known of a window that is not used, so it does not grow. */
static inline bool mrc_nscc_is_used(const struct mrc_nscc *cc)
{
	return cc->most_inflight >= cc->cwnd / 2;
}

/* What to keep of the window, in thousandths, to bring @delay_ns down to @target_ns. */
static inline u32 mrc_nscc_keep(const struct mrc_nscc *cc, u32 delay_ns, u32 target_ns)
{
	u32 keep = MRC_NSCC_ONE - div_u64((u64)cc->use.gamma * (delay_ns - target_ns), delay_ns);

	return max(keep, cc->use.max_md_jump);
}

/* The longest round trip that is no standing queue of ours. */
static inline u64 mrc_nscc_limit_ns(const struct mrc_nscc *cc)
{
	return max_t(u64, mrc_nscc_unloaded_ns(cc) + cc->standing_delay_ns,
		     cc->standing.tolerated_ns);
}

/* nscc_setup.c */
void mrc_nscc_derive(struct mrc_nscc *cc);
void mrc_nscc_rebase(struct mrc_nscc *cc, u64 rtt_ns);
void mrc_nscc_observe_rtt(struct mrc_nscc *cc, u64 rtt_ns);

/* nscc_round.c */
void mrc_nscc_end_round(struct mrc_nscc *cc, u32 round_ns, u32 bytes);

/* nscc_pacing.c */
void mrc_nscc_scatter(struct mrc_nscc *cc, u32 size, u64 now);

#endif /* _MRC_PROTO_NSCC_WINDOW_H */
