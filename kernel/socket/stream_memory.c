// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* How much memory streams may hold, each and together. */

#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/percpu.h>

#include "socket/stream_memory.h"
#include "transport/inspect.h"

/* A loss holds up delivery for longer than the round trip of a fast fabric. */
#define MRC_TUNER_MIN_PERIOD_NS	(250 * NSEC_PER_USEC)
#define MRC_TUNER_GAIN		3

static unsigned int stream_memory_mb;
module_param(stream_memory_mb, uint, 0644);
MODULE_PARM_DESC(stream_memory_mb, "MiB that all stream sockets may hold (0: a quarter of RAM)");

/* Closed streams outlive the socket layer when the module is unloaded, so this is
 * not a struct percpu_counter, which would have to be destroyed after them.
 */
static atomic_long_t mrc_memory_bytes;
static DEFINE_PER_CPU(long, mrc_memory_pending);

void mrc_memory_add(long bytes)
{
	if (abs(this_cpu_add_return(mrc_memory_pending, bytes)) >= SZ_256K)
		atomic_long_add(this_cpu_xchg(mrc_memory_pending, 0), &mrc_memory_bytes);
}

enum mrc_memory_state mrc_memory_state(void)
{
	u64 limit = (u64)READ_ONCE(stream_memory_mb) * SZ_1M;
	u64 held = max(atomic_long_read(&mrc_memory_bytes), 0L);

	if (!limit)
		limit = (u64)totalram_pages() * PAGE_SIZE / 4;

	if (held >= limit)
		return MRC_MEMORY_EXHAUSTED;
	return held >= limit - limit / 4 ? MRC_MEMORY_SCARCE : MRC_MEMORY_AMPLE;
}

/* The count so far is used at once, not at the end of the period, so a buffer
 * that limits the rate grows fourfold in each round trip.
 */
u32 mrc_tuner_update(struct mrc_tuner *tuner, struct mrc_qp *qp, u64 drained)
{
	u64 bytes = min_t(u64, drained - tuner->drained, MRC_BUFFER_MAX);
	u64 now = ktime_get_ns();
	u64 elapsed = now - tuner->start_ns;
	struct mrc_qp_info info;

	if (elapsed > tuner->period_ns) {
		bytes = div64_u64(bytes * tuner->period_ns, elapsed);

		mrc_inspect_qp(qp, &info);
		tuner->period_ns = clamp_t(u64, 2 * info.srtt_ns, MRC_TUNER_MIN_PERIOD_NS,
					   NSEC_PER_SEC);
		tuner->start_ns = now;
		tuner->drained = drained;
	}
	return min_t(u64, MRC_BUFFER_INITIAL + MRC_TUNER_GAIN * bytes, MRC_BUFFER_MAX);
}
