/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A smoothed round trip and its mean deviation, as in RFC 6298. */
#ifndef _MRC_PROTO_RTT_H
#define _MRC_PROTO_RTT_H

#include <linux/types.h>

/* @srtt_ns is 0 until the first sample. */
struct mrc_rtt {
	u64 srtt_ns;
	u64 var_ns;
};

static inline void mrc_rtt_reset(struct mrc_rtt *rtt, u64 sample_ns)
{
	rtt->srtt_ns = sample_ns;
	rtt->var_ns = sample_ns / 4;
}

static inline void mrc_rtt_sample(struct mrc_rtt *rtt, u64 sample_ns)
{
	u64 error = sample_ns > rtt->srtt_ns ? sample_ns - rtt->srtt_ns : rtt->srtt_ns - sample_ns;

	if (!rtt->srtt_ns) {
		mrc_rtt_reset(rtt, sample_ns);
		return;
	}

	/* There are many samples in a round trip, so the deviation fades slowly. */
	rtt->var_ns = (15 * rtt->var_ns + error) / 16;
	rtt->srtt_ns = (7 * rtt->srtt_ns + sample_ns + 7) / 8;
}

/* The last round trip, and the mean difference between successive ones. */
struct mrc_jitter {
	u32 last_ns;
	u32 mean_ns;
};

static inline void mrc_jitter_sample(struct mrc_jitter *jitter, u32 rtt_ns)
{
	u32 step = rtt_ns > jitter->last_ns ? rtt_ns - jitter->last_ns : jitter->last_ns - rtt_ns;

	if (jitter->last_ns)
		jitter->mean_ns = (7ULL * jitter->mean_ns + step) / 8;
	jitter->last_ns = rtt_ns;
}

#endif /* _MRC_PROTO_RTT_H */
