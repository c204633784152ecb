/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* How many bytes of writes a plane's port may hold, in its qdisc and its driver. */
#ifndef _MRC_PROTO_BACKLOG_H
#define _MRC_PROTO_BACKLOG_H

#include <linux/types.h>

/**
 * struct mrc_backlog - the limit of one port
 * @limit: the port takes a write while it holds fewer bytes than this
 * @usual: the limit of a port that neither starves nor drops
 * @highest: the highest limit for a port that runs dry
 * @rate_mbps: the port's rate
 * @turn: the bytes after which one peer gives way to the next
 * @slack: the fewest bytes that the port held at a refill in this period
 * @period_end_ns: when @limit next moves towards @usual
 * @pause_ns: the length of the last pause
 * @pause_end_ns: when that pause ends
 */
struct mrc_backlog {
	u32 limit;
	u32 usual;
	u32 highest;
	u32 rate_mbps;
	u32 turn;
	u32 slack;
	u64 period_end_ns;
	u64 pause_ns;
	u64 pause_end_ns;
};

void mrc_backlog_configure(struct mrc_backlog *backlog, u32 rate_mbps, u32 mtu);
void mrc_backlog_refill(struct mrc_backlog *backlog, u32 held, u64 now);
bool mrc_backlog_dropped(struct mrc_backlog *backlog, u32 held, u64 now);
u64 mrc_backlog_watch_ns(const struct mrc_backlog *backlog);
void mrc_backlog_watched(struct mrc_backlog *backlog, u32 held, u32 taken, u64 since_ns, u64 now);

#endif /* _MRC_PROTO_BACKLOG_H */
