// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Limits on the memory of streams: for each buffer, each cgroup and the whole host.
 *
 * A cgroup cannot refuse a charge made in softirq context, and credit granted to a peer
 * cannot be withdrawn. So, as in TCP, a cgroup's limit is kept by granting little:
 * buffers start small, and grow with the bandwidth-delay product. Further growth, which
 * keeps data flowing during loss recovery, comes from an allowance that the cgroup's
 * streams share. The allowance ignores the cgroup's usage, because the page cache fills
 * whatever is free.
 */

#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/percpu.h>
#include <linux/xarray.h>

#include "compat/socket.h"
#include "socket/stream/memory.h"
#include "transport/transport.h"

/* Recovering a loss takes longer than the round trip of a fast fabric. */
#define MRC_TUNER_MIN_PERIOD_NS	(250 * NSEC_PER_USEC)
#define MRC_TUNER_GAIN		3
#define MRC_TUNER_FIRST_GAIN	32

/* allowance = limit / MRC_CGROUP_SHARE, in payload. With skb overhead, up to twice that. */
#define MRC_CGROUP_SHARE	8

static unsigned int stream_memory_mb;
module_param(stream_memory_mb, uint, 0644);
MODULE_PARM_DESC(stream_memory_mb, "MiB that all stream sockets may hold (0: a quarter of RAM)");

/* Closed streams outlive the socket layer when the module is unloaded, so this is
 * not a struct percpu_counter, which would have to be destroyed after them.
 */
static atomic_long_t mrc_memory_bytes;
static DEFINE_PER_CPU(long, mrc_memory_pending);

/* The sum of &mrc_tuner.grown, by &mrc_tuner.cgroup_id. */
static DEFINE_XARRAY(mrc_cgroup_growth);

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

bool mrc_memory_cgroup_pressed(const struct sock *sk)
{
	return mem_cgroup_from_sk(sk) && mem_cgroup_sk_under_memory_pressure(sk);
}

/* Returns the lowest memory.max or memory.high of the cgroup of @sk and its ancestors, in
 * pages, and sets @id to the cgroup that has it. Returns PAGE_COUNTER_MAX if there is no
 * limit.
 */
static unsigned long mrc_cgroup_limit(const struct sock *sk, int *id)
{
	unsigned long lowest = PAGE_COUNTER_MAX;
#ifdef CONFIG_MEMCG
	struct mem_cgroup *memcg;

	for (memcg = mem_cgroup_from_sk(sk); memcg; memcg = parent_mem_cgroup(memcg)) {
		unsigned long max = READ_ONCE(memcg->memory.max);
		unsigned long high = READ_ONCE(memcg->memory.high);

		if (min(max, high) < lowest) {
			lowest = min(max, high);
			*id = memcg->css.id;
		}
	}
#endif
	return lowest;
}

void mrc_memory_fit_buffers(struct sock *sk, const struct sock *payer)
{
	int id;

	if (mrc_cgroup_limit(payer, &id) == PAGE_COUNTER_MAX)
		return;

	if (!(sk->sk_userlocks & SOCK_SNDBUF_LOCK))
		WRITE_ONCE(sk->sk_sndbuf, MRC_BUFFER_LIMITED);
	if (!(sk->sk_userlocks & SOCK_RCVBUF_LOCK))
		WRITE_ONCE(sk->sk_rcvbuf, 2 * MRC_BUFFER_LIMITED);
}

static unsigned long mrc_cgroup_grown(int cgroup_id)
{
	return xa_to_value(xa_load(&mrc_cgroup_growth, cgroup_id));
}

/* Only the first growth in a cgroup allocates, and so can fail. */
static int mrc_tuner_account(struct mrc_tuner *tuner, long pages)
{
	unsigned long total;
	int err;

	xa_lock(&mrc_cgroup_growth);
	total = mrc_cgroup_grown(tuner->cgroup_id) + pages;
	err = xa_err(__xa_store(&mrc_cgroup_growth, tuner->cgroup_id,
				total ? xa_mk_value(total) : NULL, GFP_NOWAIT | __GFP_NOWARN));
	xa_unlock(&mrc_cgroup_growth);

	if (!err)
		tuner->grown += pages;
	return err;
}

void mrc_tuner_release(struct mrc_tuner *tuner)
{
	if (tuner->grown)
		mrc_tuner_account(tuner, -(long)tuner->grown);
}

/* Returns the bytes drained per period. The count is used before the period has ended, so
 * a buffer that limits the rate grows fourfold in each round trip.
 */
static u32 mrc_tuner_measure(struct mrc_tuner *tuner, struct mrc_qp *qp, u64 drained)
{
	u64 bytes = min_t(u64, drained - tuner->drained, MRC_BUFFER_MAX);
	u64 now = ktime_get_ns();
	u64 elapsed = now - tuner->start_ns;

	if (elapsed > tuner->period_ns) {
		bytes = div64_u64(bytes * tuner->period_ns, elapsed);

		tuner->rtt_ns = min_t(u64, mrc_qp_srtt_ns(qp), NSEC_PER_SEC / 2);
		tuner->period_ns = max_t(u64, 2 * tuner->rtt_ns, MRC_TUNER_MIN_PERIOD_NS);
		tuner->start_ns = now;
		tuner->drained = drained;
	}
	return bytes;
}

/* The whole pages by which @size is less than MRC_BUFFER_LIMITED + @bytes. */
static unsigned long mrc_pages_short(u32 size, u32 bytes)
{
	u32 wanted = min_t(u32, MRC_BUFFER_LIMITED + bytes, MRC_BUFFER_MAX);

	return wanted > size ? (wanted - size) >> PAGE_SHIFT : 0;
}

static u32 mrc_tuner_grow_within(struct mrc_tuner *tuner, unsigned long limit, u32 size, u32 bytes,
				 u32 credit)
{
	unsigned long needed, pages = mrc_pages_short(size, min(MRC_TUNER_GAIN * bytes, credit));
	u32 in_flight;
	long spare;

	if (!pages)
		return size;

	in_flight = div64_u64((u64)bytes * tuner->rtt_ns, tuner->period_ns);
	needed = mrc_pages_short(size, min(2 * in_flight, credit));
	spare = limit / MRC_CGROUP_SHARE - mrc_cgroup_grown(tuner->cgroup_id);
	pages = clamp_t(long, spare, needed, pages);
	return pages && !mrc_tuner_account(tuner, pages) ? size + pages * PAGE_SIZE : size;
}

u32 mrc_tuner_update(struct mrc_tuner *tuner, struct mrc_qp *qp, const struct sock *sk, u32 size,
		     u32 least, u64 drained, u32 credit)
{
	u32 bytes = mrc_tuner_measure(tuner, qp, drained);
	u32 wanted = min_t(u32, MRC_BUFFER_INITIAL + MRC_TUNER_GAIN * bytes, MRC_BUFFER_MAX);
	unsigned long limit;
	int id = 0;

	/* Until the buffer holds two congestion windows, it must not be what limits the rate. */
	wanted = max_t(u64, wanted, min3(2ULL * mrc_qp_max_cwnd(qp), (u64)MRC_BUFFER_MAX,
					 max_t(u64, least, (u64)MRC_TUNER_FIRST_GAIN * bytes)));
	if (wanted <= size || mrc_memory_cgroup_pressed(sk))
		return size;

	limit = mrc_cgroup_limit(sk, &id);
	if (limit == PAGE_COUNTER_MAX)
		return wanted;

	if (!tuner->grown)
		tuner->cgroup_id = id;
	return mrc_tuner_grow_within(tuner, limit, size, bytes, credit);
}
