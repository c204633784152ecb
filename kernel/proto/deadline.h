/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* When a queue pair that waits for its far end retries, and when it gives up.
 *
 * Throughout, timeout_ns is the peer's measured probe timeout, and limit_ns is the
 * timeout that the user set for the connection.
 */
#ifndef _MRC_PROTO_DEADLINE_H
#define _MRC_PROTO_DEADLINE_H

#include <linux/types.h>

#define MRC_RETRIES_SUSPEND	3	/* unanswered, after which only probes are sent */

/**
 * struct mrc_deadline - one wait for the far end
 * @silent_ns: the last feedback or retry; the next retry is timed from then
 * @sent_ns: when a write or a retry was last sent, or 0
 * @heard_ns: the last feedback
 * @progress_ns: when the wait began, or the far end last accepted something new
 * @retries: retries since the last feedback
 */
struct mrc_deadline {
	u64 silent_ns;
	u64 sent_ns;
	u64 heard_ns;
	u64 progress_ns;
	u32 retries;
};

static inline void mrc_deadline_progress(struct mrc_deadline *deadline, u64 now)
{
	deadline->progress_ns = now;
}

/* The wait up to @until_ns was our own doing. */
static inline void mrc_deadline_excuse(struct mrc_deadline *deadline, u64 until_ns)
{
	if (until_ns > deadline->progress_ns)
		deadline->progress_ns = until_ns;
}

u64 mrc_backoff_ns(u64 timeout_ns, u64 limit_ns, u32 doublings);

void mrc_deadline_start(struct mrc_deadline *deadline, u64 now);
void mrc_deadline_resume(struct mrc_deadline *deadline, u64 peer_heard_ns, u64 now);
void mrc_deadline_heard(struct mrc_deadline *deadline, u64 now);
void mrc_deadline_retried(struct mrc_deadline *deadline, u64 now);

u64 mrc_deadline_retry_ns(const struct mrc_deadline *deadline, u64 timeout_ns, u64 limit_ns,
			  u32 run);
u64 mrc_deadline_review_ns(const struct mrc_deadline *deadline, u64 deferred_ns, u64 timeout_ns,
			   u64 limit_ns);
u64 mrc_deadline_expiry_ns(const struct mrc_deadline *deadline, u64 limit_ns, u32 tries);
u64 mrc_deadline_queued_expiry_ns(const struct mrc_deadline *deadline, u64 limit_ns,
				  u64 peer_heard_ns);

#endif /* _MRC_PROTO_DEADLINE_H */
