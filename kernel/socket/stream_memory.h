/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* How much memory streams may hold, each and together. */
#ifndef _MRC_SOCKET_STREAM_MEMORY_H
#define _MRC_SOCKET_STREAM_MEMORY_H

#include <linux/sizes.h>
#include <linux/types.h>

struct mrc_qp;

/* Bytes of data, in each direction. The most covers 350 us at 750 Gb/s. */
#define MRC_BUFFER_SCARCE	SZ_32K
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
 * @period_ns: its length
 * @drained: the running total of bytes at its start
 */
struct mrc_tuner {
	u64 start_ns;
	u64 period_ns;
	u64 drained;
};

void mrc_memory_add(long bytes);
enum mrc_memory_state mrc_memory_state(void);

/* The size that a buffer needs, given that @drained bytes have left it by now.
 * Needs the socket lock and not the stream's.
 */
u32 mrc_tuner_update(struct mrc_tuner *tuner, struct mrc_qp *qp, u64 drained);

#endif /* _MRC_SOCKET_STREAM_MEMORY_H */
