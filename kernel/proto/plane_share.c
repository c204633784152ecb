// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Measures each plane's round trip, and limits the bytes in flight on one that lags.
 *
 * Spraying evenly would let the weakest plane set the rate of all. So a plane whose
 * round trip exceeds mrc_path_set_lag_ns() is given less until it keeps up. If it is
 * far behind with just one packet for each hop, it is retired.
 */

#include <linux/math64.h>
#include <linux/minmax.h>

#include "proto/path_set.h"

#define MRC_LAG_SAMPLES		4	/* in a row, before a plane is limited */
#define MRC_LAG_RETIRE		4	/* times the lag threshold, at the lowest limit */
#define MRC_REORDER_MEMORY	32	/* timeouts, for reorder_ns to fade by an eighth */

/* limit = 3/4 * (bytes in flight) * lag_ns / rtt_ns */
static void mrc_plane_cut(struct mrc_path_set *set, u8 plane, u64 rtt_ns, u64 lag_ns, u64 now)
{
	struct mrc_plane_state *p = &set->planes[plane];
	u32 lowest = MRC_FABRIC_HOPS * set->mtu;
	u32 held = p->limit ? min(p->limit, p->inflight + set->mtu) : p->inflight;

	/* Only a packet sent since the last cut shows the effect of that cut. */
	if (now - rtt_ns < p->cut_ns)
		return;

	if (p->limit == lowest && rtt_ns > MRC_LAG_RETIRE * lag_ns)
		mrc_path_set_suspend_plane(set, plane, now);

	p->limit = max_t(u64, div64_u64(held * lag_ns * 3, rtt_ns * 4), lowest);
	p->cut_ns = now;
}

/* Takes in the round trip of a write of @size bytes on @plane. Returns whether the plane
 * keeps up, in which case the sample is valid for the peer as a whole.
 */
bool mrc_path_set_measure(struct mrc_path_set *set, u8 plane, u64 rtt_ns, u32 size, u64 now)
{
	struct mrc_plane_state *p = &set->planes[plane];
	u64 lag_ns = mrc_path_set_lag_ns(set, plane);

	/* Until now the estimates came from probes, and allowed for the longest route. */
	if (!p->measured && rtt_ns < p->rtt.srtt_ns)
		mrc_rtt_reset(&p->rtt, rtt_ns);
	if (!set->written_ns && rtt_ns < set->rtt.srtt_ns)
		mrc_rtt_reset(&set->rtt, rtt_ns);
	p->measured = true;
	p->provisional = 0;

	mrc_rtt_sample(&p->rtt, rtt_ns);
	if (min(rtt_ns, p->rtt.srtt_ns) > lag_ns) {
		p->lagging = min(p->lagging + 1, MRC_LAG_SAMPLES);
		if (p->lagging == MRC_LAG_SAMPLES)
			mrc_plane_cut(set, plane, rtt_ns, lag_ns, now);
		return false;
	}

	p->lagging = 0;
	if (p->limit && rtt_ns < lag_ns / 4 * 3) {
		p->limit += size;
		if (p->limit > 4 * (p->inflight + MRC_FABRIC_HOPS * set->mtu))
			p->limit = 0;
	}
	if (p->limit)
		return false;

	mrc_rtt_sample(&set->rtt, rtt_ns);
	if (set->reorder_ns &&
	    now - set->reorder_changed_ns > MRC_REORDER_MEMORY * mrc_path_set_timeout_ns(set)) {
		set->reorder_ns = set->reorder_ns * 7 / 8;
		set->reorder_changed_ns = now;
	}
	return true;
}
