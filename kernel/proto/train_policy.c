// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A train saves the processor most of what its packets would cost one by one. But it spreads
 * the load over the paths more coarsely, and one fault can take all of its packets. So
 * trains are for a busy processor on a calm fabric.
 */

#include <linux/minmax.h>

#include "proto/train_policy.h"

#define MRC_LOAD_PERIOD_NS	1000000ULL
#define MRC_LOAD_HIGH		5	/* sending takes a fifth of the time */
#define MRC_LOAD_LOW		20	/* and in trains it would take far less */
#define MRC_TRAINS_IN_WINDOW	4
#define MRC_TRAIN_US		32	/* the longest that a train may occupy a link */
#define MRC_TRAINS_PROVEN	1024	/* in a row without a loss, that show trains to work */
#define MRC_PAUSE_TIMEOUTS	4
#define MRC_PAUSES_MAX		20
#define MRC_PAUSE_MAX_NS	4000000000ULL

/* The processor was sending from @start_ns to @end_ns. */
void mrc_load_add(struct mrc_load *load, u64 start_ns, u64 end_ns)
{
	u64 period_ns = end_ns - load->since_ns;

	load->spent_ns += end_ns - start_ns;
	if (period_ns < MRC_LOAD_PERIOD_NS)
		return;

	load->high = load->spent_ns * (load->high ? MRC_LOAD_LOW : MRC_LOAD_HIGH) >= period_ns;
	load->since_ns = end_ns;
	load->spent_ns = 0;
}

bool mrc_load_is_high(const struct mrc_load *load, u64 now)
{
	return load->high && now < load->since_ns + MRC_LOAD_LOW * MRC_LOAD_PERIOD_NS;
}

/* The most packets in a train. A window holds several trains, so that SACKs keep coming. */
u32 mrc_train_longest(u32 cwnd, u32 pmtu)
{
	return clamp(min(cwnd / MRC_TRAINS_IN_WINDOW, MRC_TRAIN_BYTES) / pmtu, 1U,
		     MRC_TRAIN_PACKETS);
}

/* How many packets of @pmtu a busy processor may send as one train, on a plane of @rate_mbps. */
u32 mrc_train_policy_length(const struct mrc_train_policy *policy, const struct mrc_nscc *cc,
			    u32 pmtu, u32 rate_mbps, u64 now)
{
	if (now < policy->resume_ns || cc->marked_rounds || cc->slow_rounds)
		return 1;
	return clamp(rate_mbps * (MRC_TRAIN_US / 8) / pmtu, 1U, mrc_train_longest(cc->cwnd, pmtu));
}

void mrc_train_policy_sent(struct mrc_train_policy *policy, u64 now)
{
	policy->sent_ns = now;
	if (policy->trains < MRC_TRAINS_PROVEN)
		policy->trains++;
}

/* A write sent at @sent_ns was lost. If trains were being sent then, they pause. A device on
 * the way may be unable to carry them at all, so each pause is twice as long as the last,
 * until trains have proved themselves.
 */
void mrc_train_policy_lost(struct mrc_train_policy *policy, u64 sent_ns, u64 timeout_ns, u64 now)
{
	if (sent_ns < policy->resume_ns || sent_ns > policy->sent_ns)
		return;

	if (policy->trains == MRC_TRAINS_PROVEN)
		policy->pauses = 0;
	policy->resume_ns = now + min(MRC_PAUSE_TIMEOUTS * timeout_ns << policy->pauses,
				      MRC_PAUSE_MAX_NS);
	policy->pauses = min(policy->pauses + 1, MRC_PAUSES_MAX);
	policy->trains = 0;
}
