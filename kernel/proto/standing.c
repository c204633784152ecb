// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A deep queue with no ECN shows only as delay. So do a longer route, and a queue that
 * other senders keep full. An experiment tells them apart: if the delay is ours, it falls
 * as we cut the window.
 */

#include <linux/math64.h>
#include <linux/minmax.h>

#include "proto/standing.h"

#define MRC_STANDING_CUT	4	/* the experiment ends at a quarter of the window */
#define MRC_STANDING_FALL	4	/* a fall of the round trip by 1/4 shows an effect */
#define MRC_STANDING_FLAT	16	/* a route's round trip varies by less than 1/16 */
#define MRC_STANDING_MEMORY	64	/* rounds, over which tolerance fades */

/* Takes in the round trip of a write. A round ends with the first write that was sent
 * during it. Returns 0, or for a round that ends, the lesser of its mean round trip and its
 * last.
 */
u32 mrc_standing_round(struct mrc_standing *standing, u32 rtt_ns, u64 now)
{
	u64 mean_ns;

	standing->sum_ns += rtt_ns;
	standing->samples++;
	if (now < standing->round_ns + rtt_ns)
		return 0;

	mean_ns = div64_u64(standing->sum_ns, standing->samples);
	standing->round_ns = now;
	standing->sum_ns = 0;
	standing->samples = 0;
	return min_t(u64, mean_ns, rtt_ns);
}

/**
 * mrc_standing_judge() - judge a round
 * @standing: the state
 * @rtt_ns: the result of mrc_standing_round()
 * @limit_ns: the longest round trip that needs no cut, at least @standing->tolerated_ns
 * @used: the window in use, in bytes
 * @floor: the smallest window
 *
 * Return: the verdict. After %MRC_STANDING_LONGER, @standing->low_ns is the new base.
 */
enum mrc_standing_verdict mrc_standing_judge(struct mrc_standing *standing, u32 rtt_ns,
					     u64 limit_ns, u32 used, u32 floor)
{
	if (rtt_ns <= limit_ns) {
		standing->tolerated_ns -= standing->tolerated_ns / MRC_STANDING_MEMORY;
		standing->used = 0;
		standing->over = false;
		return MRC_STANDING_NONE;
	}

	/* One long round may be a pause of either host. */
	if (!standing->over) {
		standing->over = true;
		return MRC_STANDING_NONE;
	}

	standing->high_ns = max(standing->high_ns, rtt_ns);
	mrc_standing_observe(standing, rtt_ns);
	if (standing->used && used > max(standing->used / MRC_STANDING_CUT, floor))
		return MRC_STANDING_OURS;

	if (!standing->used || rtt_ns < standing->high_ns - standing->high_ns / MRC_STANDING_FALL) {
		standing->used = used;
		standing->high_ns = rtt_ns;
		standing->low_ns = rtt_ns;
		return MRC_STANDING_BEGINS;
	}

	standing->used = 0;
	if (standing->high_ns - standing->low_ns <= standing->high_ns / MRC_STANDING_FLAT)
		return MRC_STANDING_LONGER;

	standing->tolerated_ns = standing->high_ns;
	return MRC_STANDING_FOREIGN;
}
