/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Finds a standing queue, one that lasts for round trips, and tells whose it is. */
#ifndef _MRC_PROTO_STANDING_H
#define _MRC_PROTO_STANDING_H

#include <linux/types.h>

enum mrc_standing_verdict {
	MRC_STANDING_NONE,
	MRC_STANDING_BEGINS,	/* the queue is ours, for all we know: cut the window */
	MRC_STANDING_OURS,	/* cut it further */
	MRC_STANDING_FOREIGN,	/* our cuts did not shorten the queue */
	MRC_STANDING_LONGER,	/* there is no queue: the path has grown longer */
};

/**
 * struct mrc_standing - the state of the search
 * @round_ns: when this round began
 * @sum_ns: the sum of its round trips
 * @samples: their number
 * @tolerated_ns: a round trip that other senders keep up, or 0
 * @used: the window in use when the experiment began, or 0 if no queue stands
 * @high_ns: the highest round trip of a round since then
 * @low_ns: the lowest, of a round or of a probe
 * @over: the last round was too long
 */
struct mrc_standing {
	u64 round_ns;
	u64 sum_ns;
	u64 samples;
	u32 tolerated_ns;
	u32 used;
	u32 high_ns;
	u32 low_ns;
	bool over;
};

static inline void mrc_standing_observe(struct mrc_standing *standing, u64 rtt_ns)
{
	if (rtt_ns < standing->low_ns)
		standing->low_ns = rtt_ns;
}

u32 mrc_standing_round(struct mrc_standing *standing, u32 rtt_ns, u64 now);
enum mrc_standing_verdict mrc_standing_judge(struct mrc_standing *standing, u32 rtt_ns,
					     u64 limit_ns, u32 used, u32 floor);

#endif /* _MRC_PROTO_STANDING_H */
