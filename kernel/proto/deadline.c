// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* When a queue pair that waits for its far end retries, and when it gives up. */

#include <linux/minmax.h>

#include "proto/deadline.h"

#define MRC_BACKOFF_MAX_NS	100000000ULL
#define MRC_RETRIES_MIN		4	/* that fit in a connection's timeout */
#define MRC_TRIES_MIN		8	/* of a packet, before an end that answers is given up */

/* min(timeout * 2^doublings, max(timeout, 100 ms), limit / 4) */
u64 mrc_backoff_ns(u64 timeout_ns, u64 limit_ns, u32 doublings)
{
	u64 longest_ns = max(timeout_ns, MRC_BACKOFF_MAX_NS);

	longest_ns = min(longest_ns, limit_ns / MRC_RETRIES_MIN);
	return min(timeout_ns << min(doublings, 16U), longest_ns);
}

/* An idle queue pair has something to send. */
void mrc_deadline_start(struct mrc_deadline *deadline, u64 now)
{
	deadline->silent_ns = now;
	deadline->sent_ns = 0;
	deadline->progress_ns = now;
	deadline->retries = 0;
}

/* A queue pair sends, having had nothing in flight. Time that it spent waiting for its
 * turn while the peer answered other queue pairs does not count towards its timeout.
 */
void mrc_deadline_resume(struct mrc_deadline *deadline, u64 peer_heard_ns, u64 now)
{
	deadline->silent_ns = now;
	deadline->progress_ns = max(deadline->progress_ns, peer_heard_ns);
}

void mrc_deadline_heard(struct mrc_deadline *deadline, u64 now)
{
	deadline->heard_ns = now;
	deadline->silent_ns = now;
	deadline->retries = 0;
}

void mrc_deadline_retried(struct mrc_deadline *deadline, u64 now)
{
	deadline->silent_ns = now;
	deadline->sent_ns = now;
	deadline->retries++;
}

/* The wait doubles with each @run of retries, as fewer may have been lost by chance. */
u64 mrc_deadline_retry_ns(const struct mrc_deadline *deadline, u64 timeout_ns, u64 limit_ns,
			  u32 run)
{
	u64 wait_ns = mrc_backoff_ns(timeout_ns, limit_ns, deadline->retries / run);

	/* Feedback on older packets says little of the last, which may be long overdue. */
	if (!deadline->retries && deadline->sent_ns && deadline->sent_ns < deadline->silent_ns)
		return max(deadline->sent_ns + wait_ns, deadline->silent_ns + wait_ns / 4);
	return deadline->silent_ns + wait_ns;
}

/* A retry was put off at @deferred_ns. The reason may end with no packet sent, so it is
 * reviewed each time that the silence doubles, until the longest back-off is over.
 */
u64 mrc_deadline_review_ns(const struct mrc_deadline *deadline, u64 deferred_ns, u64 timeout_ns,
			   u64 limit_ns)
{
	u64 silence_ns = deferred_ns - min(deferred_ns, deadline->silent_ns);

	return deadline->silent_ns +
	       min(max(2 * silence_ns, timeout_ns), mrc_backoff_ns(timeout_ns, limit_ns, ~0U));
}

/* When to give up on a far end that accepts nothing new. The oldest packet missing has been
 * sent @tries times; pass ~0 if none is missing. Under congestion, finding a loss and then
 * room for the resend can outlast a short limit. That delay is ours, so until the packet
 * has had several tries, any feedback counts as progress.
 */
u64 mrc_deadline_expiry_ns(const struct mrc_deadline *deadline, u64 limit_ns, u32 tries)
{
	if (tries < MRC_TRIES_MIN)
		return max(deadline->progress_ns, deadline->heard_ns) + limit_ns;
	return deadline->progress_ns + limit_ns;
}

/* The same for a queue pair that is waiting for its turn, which is no fault as long as
 * the peer answers other queue pairs.
 */
u64 mrc_deadline_queued_expiry_ns(const struct mrc_deadline *deadline, u64 limit_ns,
				  u64 peer_heard_ns)
{
	return max(deadline->progress_ns, peer_heard_ns) + limit_ns;
}
