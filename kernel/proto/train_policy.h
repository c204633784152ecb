/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* When writes go in trains, and how long the trains are. */
#ifndef _MRC_PROTO_TRAIN_POLICY_H
#define _MRC_PROTO_TRAIN_POLICY_H

#include "proto/nscc.h"

#define MRC_TRAIN_PACKETS	30U	/* with a PMTU of 1024, these fill 32 KiB */
#define MRC_TRAIN_BYTES		32768U	/* of payload */

/**
 * struct mrc_load - how much of one processor's time goes into sending writes
 * @since_ns: when this period began
 * @spent_ns: the time spent in it
 * @high: the verdict on the last period
 */
struct mrc_load {
	u64 since_ns;
	u64 spent_ns;
	bool high;
};

/**
 * struct mrc_train_policy - what has become of the trains to one peer
 * @sent_ns: when the last packet of the latest train was sent
 * @resume_ns: when the latest pause ends
 * @trains: the trains sent since, saturating
 * @pauses: how many pauses have closely followed each other
 */
struct mrc_train_policy {
	u64 sent_ns;
	u64 resume_ns;
	u16 trains;
	u8 pauses;
};

void mrc_load_add(struct mrc_load *load, u64 start_ns, u64 end_ns);
bool mrc_load_is_high(const struct mrc_load *load, u64 now);

u32 mrc_train_longest(u32 cwnd, u32 pmtu);
u32 mrc_train_policy_length(const struct mrc_train_policy *policy, const struct mrc_nscc *cc,
			    u32 pmtu, u32 rate_mbps, u64 now);
void mrc_train_policy_sent(struct mrc_train_policy *policy, u64 now);
void mrc_train_policy_lost(struct mrc_train_policy *policy, u64 sent_ns, u64 timeout_ns, u64 now);

#endif /* _MRC_PROTO_TRAIN_POLICY_H */
