// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A port should hold just enough to stay busy until it is refilled. More only adds to
 * the delay of every message. How much is enough depends on how late the driver reports
 * completions, so the limit adapts, as that of BQL does.
 */

#include <linux/math64.h>
#include <linux/minmax.h>

#include "proto/backlog.h"

#define MRC_BACKLOG_USUAL_US	20
#define MRC_BACKLOG_TURN_US	5
#define MRC_BACKLOG_HIGHEST_US	1000
#define MRC_BACKLOG_PACKETS	4		/* that the usual limit holds, at least */
#define MRC_BACKLOG_BYTES_MAX	0x4000000U
#define MRC_BACKLOG_PERIOD_NS	100000000ULL
#define MRC_WATCH_LIMITS	8		/* enough that one refill hardly counts */
#define MRC_PAUSE_MIN_NS	20000ULL
#define MRC_PAUSE_MAX_NS	4000000ULL

static u32 mrc_backlog_bytes(u32 rate_mbps, u32 us, u32 least)
{
	return clamp_t(u64, (u64)rate_mbps * us / 8, least, MRC_BACKLOG_BYTES_MAX);
}

/* Starts a zeroed @backlog, or starts again if the port's rate or MTU has changed. */
void mrc_backlog_configure(struct mrc_backlog *backlog, u32 rate_mbps, u32 mtu)
{
	u32 usual = mrc_backlog_bytes(rate_mbps, MRC_BACKLOG_USUAL_US,
				      MRC_BACKLOG_PACKETS * min(mtu, 0xffffU));

	if (usual != backlog->usual)
		*backlog = (struct mrc_backlog){ .limit = usual, .usual = usual };
	backlog->highest = mrc_backlog_bytes(rate_mbps, MRC_BACKLOG_HIGHEST_US, 4 * usual);
	backlog->rate_mbps = max(rate_mbps, 1U);
	backlog->turn = mrc_backlog_bytes(rate_mbps, MRC_BACKLOG_TURN_US, 1);
}

/* A port that was full holds @held bytes as it is refilled. If it ran dry, its limit
 * doubles. Once in a period, a high limit loses half of what was never needed, and a low
 * one doubles.
 */
void mrc_backlog_refill(struct mrc_backlog *backlog, u32 held, u64 now)
{
	backlog->slack = min(backlog->slack, held);
	if (!held)
		backlog->limit = min(2 * backlog->limit, backlog->highest);
	if (now < backlog->period_end_ns)
		return;

	if (backlog->limit > backlog->usual)
		backlog->limit -= min(backlog->slack / 2, backlog->limit - backlog->usual);
	else
		backlog->limit = min(2 * backlog->limit, backlog->usual);
	backlog->slack = backlog->limit;
	backlog->period_end_ns = now + MRC_BACKLOG_PERIOD_NS;
}

/* The port dropped a write while it held @held bytes of others. Returns whether a pause
 * begins: with nothing held, no completion will say when there is room. A pause is twice
 * as long as the one that it closely follows.
 */
bool mrc_backlog_dropped(struct mrc_backlog *backlog, u32 held, u64 now)
{
	if (held) {
		backlog->limit = min(backlog->limit, held - held / 4);
		backlog->period_end_ns = now + MRC_BACKLOG_PERIOD_NS;
		return false;
	}
	if (now < backlog->pause_end_ns)
		return false;

	if (now - backlog->pause_end_ns > backlog->pause_ns)
		backlog->pause_ns = 0;
	backlog->pause_ns = clamp(2 * backlog->pause_ns, MRC_PAUSE_MIN_NS, MRC_PAUSE_MAX_NS);
	backlog->pause_end_ns = now + backlog->pause_ns;
	return true;
}

/* How long it takes to tell the rate at which the port sends. */
u64 mrc_backlog_watch_ns(const struct mrc_backlog *backlog)
{
	return div_u64(MRC_WATCH_LIMITS * 8000ULL * backlog->limit, backlog->rate_mbps);
}

/* A peer whose writes overtake the @held bytes has been waiting for room, while the port has
 * @taken this many. If the port was partly idle, the limit makes room beside what is held.
 */
void mrc_backlog_watched(struct mrc_backlog *backlog, u32 held, u32 taken, u64 since_ns, u64 now)
{
	u64 busy_ns = div_u64(taken * 8000ULL, backlog->rate_mbps);

	if (busy_ns >= (now - since_ns) / 4 * 3 || held <= backlog->limit / 2)
		return;

	backlog->limit = 2 * min(max(backlog->limit, held), MRC_BACKLOG_BYTES_MAX / 2);
	backlog->period_end_ns = now + MRC_BACKLOG_PERIOD_NS;
}
