/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Limits on the memory of streams: for each buffer, each cgroup and the whole host. */
#ifndef _MRC_SOCKET_STREAM_MEMORY_H
#define _MRC_SOCKET_STREAM_MEMORY_H

#include <linux/sizes.h>
#include <linux/types.h>

struct mrc_qp;
struct sock;

/* Buffer sizes, in bytes of payload. MRC_BUFFER_MAX covers 350 us at 750 Gb/s. */
#define MRC_BUFFER_SCARCE	SZ_32K
#define MRC_BUFFER_LIMITED	SZ_64K	/* the initial size in a cgroup with a limit */
#define MRC_BUFFER_INITIAL	SZ_256K
#define MRC_BUFFER_MAX		SZ_32M

enum mrc_memory_state {
	MRC_MEMORY_AMPLE,
	MRC_MEMORY_SCARCE,	/* buffers shrink to MRC_BUFFER_SCARCE */
	MRC_MEMORY_EXHAUSTED,	/* and packets beyond that are refused */
};

/**
 * struct mrc_tuner - sizes a buffer from the rate at which it drains
 * @start_ns: when this period began
 * @period_ns: the length of the period
 * @drained: the running total of bytes drained, at @start_ns
 * @rtt_ns: the round-trip time at @start_ns
 * @grown: the pages by which the buffer has grown in a cgroup that has a limit
 * @cgroup_id: the ID of that cgroup
 */
struct mrc_tuner {
	u64 start_ns;
	u64 period_ns;
	u64 drained;
	u32 rtt_ns;
	u32 grown;
	int cgroup_id;
};

void mrc_memory_add(long bytes);
enum mrc_memory_state mrc_memory_state(void);

/* Whether the cgroup of @sk is under socket memory pressure. */
bool mrc_memory_cgroup_pressed(const struct sock *sk);

/* Gives a new or listening @sk the smaller initial buffers, if the cgroup of @payer has a
 * memory limit.
 */
void mrc_memory_fit_buffers(struct sock *sk, const struct sock *payer);

/* Returns the new size, at least @size, for a buffer of @sk; if its cgroup has no limit, also
 * at least min(@least, 2 * max_cwnd). @drained is the total of bytes that have left the buffer,
 * and @credit the most that could be in flight. Needs the socket lock; the stream's lock must
 * not be held.
 */
u32 mrc_tuner_update(struct mrc_tuner *tuner, struct mrc_qp *qp, const struct sock *sk, u32 size,
		     u32 least, u64 drained, u32 credit);

/* Returns the growth to the cgroup's allowance, while the socket still holds the cgroup. */
void mrc_tuner_release(struct mrc_tuner *tuner);

#endif /* _MRC_SOCKET_STREAM_MEMORY_H */
