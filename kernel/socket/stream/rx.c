// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The receiving half of a stream.
 *
 * Received skbs are queued as they are until the reader copies them. Credit bounds their
 * payload, but the peer can send tiny packets, so their truesize is bounded too: packets
 * in order are coalesced when they waste memory, and packets beyond a gap are refused.
 * The peer retransmits a refused packet. An accepted packet is never dropped.
 */

#include <linux/memcontrol.h>

#include "compat/socket.h"
#include "socket/stream/stream.h"

#define MRC_RX_SMALL		512
#define MRC_RX_COALESCE_BYTES	SKB_WITH_OVERHEAD(SZ_8K)
#define MRC_RX_CHARGE_STEP	max_t(u32, SZ_32K, PAGE_SIZE)
#define MRC_RX_PRESSURE		32

/* A long read returns credit after this many bytes. */
#define MRC_RX_BATCH		SZ_256K

/* The control block of a queued skb. */
struct mrc_rx_cb {
	u64 start;	/* the stream offset of its first byte */
	u32 len;
	u16 pmtu;	/* for mrc_train_locate(); 0 if the skb was allocated here, and can grow */
};

static struct mrc_rx_cb *mrc_rx_cb(const struct sk_buff *skb)
{
	BUILD_BUG_ON(sizeof(struct mrc_rx_cb) > sizeof(skb->cb));
	return (struct mrc_rx_cb *)skb->cb;
}

/* Where byte @offset of the payload is in @skb. Shortens @len to what is contiguous there. */
static u32 mrc_rx_locate(const struct sk_buff *skb, u32 offset, u32 *len)
{
	u32 pmtu = mrc_rx_cb(skb)->pmtu;

	return pmtu ? mrc_train_locate(pmtu, offset, len) : offset;
}

/* Appends to @to the @len bytes of payload from @offset of @skb. */
static void mrc_rx_copy(struct sk_buff *to, const struct sk_buff *skb, u32 offset, u32 len)
{
	u32 part, at;

	for (mrc_rx_cb(to)->len += len; len; len -= part, offset += part) {
		part = len;
		at = mrc_rx_locate(skb, offset, &part);
		skb_copy_bits(skb, at, skb_put(to, part), part);
	}
}

/* As for TCP, half of the receive buffer is set aside for overhead. */
static u32 mrc_stream_rcvbuf_window(const struct sock *sk)
{
	return min_t(u32, READ_ONCE(sk->sk_rcvbuf) / 2, SZ_256M);
}

/* As in TCP, cgroup memory pressure shrinks the window only of a reader that falls
 * behind. The window changes nowhere else, so a reader can rely on the peer having credit
 * for it.
 */
static void mrc_stream_rx_set_window(struct mrc_stream_rx *rx, const struct sock *sk)
{
	u32 window = mrc_stream_rcvbuf_window(sk);

	rx->throttled = (rx->throttled || rx->unread > window / 2) && mrc_memory_cgroup_pressed(sk);
	if (rx->throttled || mrc_memory_state() != MRC_MEMORY_AMPLE)
		window = min_t(u32, window, MRC_BUFFER_SCARCE);
	WRITE_ONCE(rx->window, window);
}

void mrc_stream_rx_init(struct mrc_stream_rx *rx, const struct sock *sk)
{
	rx->out_of_order = RB_ROOT_CACHED;
	__skb_queue_head_init(&rx->ready);
	__skb_queue_head_init(&rx->reading);
	mrc_stream_rx_set_window(rx, sk);
	rx->limit = rx->window;
}

static void mrc_stream_rx_account(struct mrc_stream_rx *rx, long bytes)
{
	struct sock *sk = container_of(rx, struct mrc_stream, rx)->sk;

	rx->held += bytes;
	mrc_memory_add(bytes);
	if (sk)
		atomic_set(&sk->sk_rmem_alloc, rx->held);	/* for SO_MEMINFO */
}

/* The socket core's accounting is used only to charge the cgroup. The count is kept in
 * @charged, because sk_forward_alloc needs the socket lock. Only cgroup v1 refuses a
 * charge.
 */
bool mrc_stream_rx_charge(struct mrc_stream *stream)
{
	struct mrc_stream_rx *rx = &stream->rx;
	u32 due = round_up(rx->held, MRC_RX_CHARGE_STEP);
	struct sock *sk = stream->sk;

	lockdep_assert_held(&stream->lock);

	if (!sk || !mem_cgroup_sockets_enabled || !mem_cgroup_from_sk(sk))
		return true;

	if (due > rx->charged && !__sk_mem_schedule(sk, due - rx->charged, SK_MEM_RECV))
		return false;
	if (due < rx->charged)
		__sk_mem_reclaim(sk, rx->charged - due);
	rx->charged = due;
	return true;
}

/* The expected truesize of the data that the peer's credit allows. */
static u32 mrc_stream_rx_budget(const struct mrc_stream_rx *rx)
{
	return 2 * max_t(u32, rx->limit - rx->read, MRC_BUFFER_SCARCE);
}

/* Whether the rest of the credit would overrun @budget, even if it were all coalesced. */
static bool mrc_stream_rx_tight(const struct mrc_stream_rx *rx, u32 budget)
{
	u32 buffers = DIV_ROUND_UP((u32)(rx->limit - rx->next), MRC_RX_COALESCE_BYTES);

	return rx->held + buffers * SKB_TRUESIZE(MRC_RX_COALESCE_BYTES) > budget;
}

/* Copies @skb to the end of the ready queue, if memory can be had. */
static bool mrc_stream_rx_coalesce(struct mrc_stream_rx *rx, const struct sk_buff *skb)
{
	struct sk_buff *tail = skb_peek_tail(&rx->ready), *fresh;
	u32 len = mrc_rx_cb(skb)->len, fits = 0, done, part;
	struct sk_buff_head more;

	if (tail && !mrc_rx_cb(tail)->pmtu)
		fits = min_t(u32, len, skb_tailroom(tail));

	__skb_queue_head_init(&more);
	for (done = fits; done < len; done += part) {
		fresh = alloc_skb(MRC_RX_COALESCE_BYTES, GFP_ATOMIC | __GFP_NOWARN);
		if (!fresh) {
			__skb_queue_purge(&more);
			return false;
		}

		part = min_t(u32, len - done, MRC_RX_COALESCE_BYTES);
		*mrc_rx_cb(fresh) = (struct mrc_rx_cb) { .start = rx->next + done };
		mrc_rx_copy(fresh, skb, done, part);
		__skb_queue_tail(&more, fresh);
	}

	if (fits)
		mrc_rx_copy(tail, skb, 0, fits);
	skb_queue_walk(&more, fresh)
		mrc_stream_rx_account(rx, fresh->truesize);
	skb_queue_splice_tail(&more, &rx->ready);
	return true;
}

static void mrc_stream_rx_discard(struct mrc_stream_rx *rx, struct sk_buff *skb)
{
	mrc_stream_rx_account(rx, -(long)skb->truesize);
	consume_skb(skb);
}

/* A packet from this host refers to its sender's pages, charged to the sender's cgroup. */
static bool mrc_rx_charged_to_sender(const struct sk_buff *skb)
{
	return skb_shinfo(skb)->nr_frags &&
	       folio_memcg_kmem(page_folio(skb_frag_page(&skb_shinfo(skb)->frags[0])));
}

static void mrc_stream_rx_append(struct mrc_stream_rx *rx, struct sk_buff *skb, bool tight)
{
	u32 len = mrc_rx_cb(skb)->len;
	bool wasteful;

	if (rx->unread >= MRC_BUFFER_LIMITED && mrc_rx_charged_to_sender(skb))
		wasteful = true;
	else if (tight)
		wasteful = skb->truesize > 2 * len;
	else
		wasteful = len <= MRC_RX_SMALL && !skb_queue_empty(&rx->ready);

	if (wasteful && mrc_stream_rx_coalesce(rx, skb))
		mrc_stream_rx_discard(rx, skb);
	else
		__skb_queue_tail(&rx->ready, skb);

	rx->next += len;
	WRITE_ONCE(rx->unread, rx->unread + len);
}

static bool mrc_rx_starts_before(struct rb_node *a, const struct rb_node *b)
{
	return mrc_rx_cb(rb_entry(a, struct sk_buff, rbnode))->start <
	       mrc_rx_cb(rb_entry(b, struct sk_buff, rbnode))->start;
}

/* Removes the first out-of-order packet, if it starts at or before @offset. */
static struct sk_buff *mrc_stream_rx_pop_ooo(struct mrc_stream_rx *rx, u64 offset)
{
	struct sk_buff *skb = rb_to_skb(rb_first_cached(&rx->out_of_order));

	if (!skb || mrc_rx_cb(skb)->start > offset)
		return NULL;

	rb_erase_cached(&skb->rbnode, &rx->out_of_order);
	memset(&skb->rbnode, 0, sizeof(skb->rbnode));	/* overlays next, prev and dev */
	return skb;
}

static void mrc_stream_rx_hold(struct mrc_stream_rx *rx, struct sk_buff *skb, bool tight)
{
	if (mrc_rx_cb(skb)->start != rx->next) {
		rb_add_cached(&skb->rbnode, &rx->out_of_order, mrc_rx_starts_before);
		return;
	}

	do {
		/* Only a faulty peer sends the same bytes twice. Keep the first copy. */
		if (mrc_rx_cb(skb)->start == rx->next)
			mrc_stream_rx_append(rx, skb, tight);
		else
			mrc_stream_rx_discard(rx, skb);
	} while ((skb = mrc_stream_rx_pop_ooo(rx, rx->next)));
}

static void mrc_stream_rx_set_pressure(struct mrc_stream *stream, bool short_of_memory)
{
	u8 pressure = short_of_memory && stream->rx.unread >= MRC_BUFFER_SCARCE ?
		      MRC_RX_PRESSURE : 0;

	if (pressure && stream->sk &&
	    !READ_ONCE(mrc_sk(stream->sk)->options.value[MRC_SO_BACK_PRESSURE]))
		pressure = 0;

	if (pressure != stream->rx.pressure) {
		stream->rx.pressure = pressure;
		mrc_qp_set_pressure(stream->qp, pressure);
	}
}

/* Only a read can free memory now, so wake the reader whatever SO_RCVLOWAT says. */
static void mrc_stream_rx_refuse(struct mrc_stream *stream)
{
	if (stream->rx.refused || stream->rx.unread < MRC_BUFFER_SCARCE)
		return;

	WRITE_ONCE(stream->rx.refused, true);
	if (stream->sk)
		stream->sk->sk_data_ready(stream->sk);
}

static int mrc_stream_rx_admit(struct mrc_stream *stream, const struct mrc_write *write,
			       struct sk_buff *skb)
{
	enum mrc_memory_state memory = mrc_memory_state();
	struct mrc_stream_rx *rx = &stream->rx;
	u32 budget = mrc_stream_rx_budget(rx);
	bool in_order = write->va == rx->next;
	bool scarce, full, tight;

	if (write->rkey || rx->fin || write->va < rx->next || write->va > rx->limit ||
	    write->len > rx->limit - write->va)
		return -EACCES;

	mrc_stream_rx_account(rx, skb->truesize);
	if (!mrc_stream_rx_charge(stream))
		memory = MRC_MEMORY_EXHAUSTED;

	scarce = memory != MRC_MEMORY_AMPLE;
	mrc_stream_rx_set_pressure(stream, scarce);

	/* Always accept the next packet for a reader that has little to read. Otherwise
	 * the reader could wait for memory that only its own reading would free.
	 */
	full = memory == MRC_MEMORY_EXHAUSTED || rx->held / (in_order ? 3 : 2) > budget;
	if (full && !(in_order && rx->unread < MRC_BUFFER_SCARCE)) {
		mrc_stream_rx_account(rx, -(long)skb->truesize);
		mrc_stream_rx_refuse(stream);
		return -ENOBUFS;
	}

	skb_orphan(skb);
	skb_dst_drop(skb);
	skb->dev = NULL;
	*mrc_rx_cb(skb) = (struct mrc_rx_cb) {
		.start = write->va,
		.len = write->len,
		.pmtu = mrc_qp_local(stream->qp)->pmtu,
	};
	tight = scarce || mrc_stream_rx_tight(rx, budget);
	mrc_stream_rx_hold(rx, skb, tight);
	if (tight)
		mrc_stream_rx_charge(stream);	/* give back what coalescing saved */
	return 1;
}

int mrc_stream_rx_place(void *context, const struct mrc_write *write, struct sk_buff *skb)
{
	struct mrc_stream *stream = context;
	bool closed;
	int ret = 0;

	/* A sender on this host gets back its pages of MSG_ZEROCOPY without waiting for a read. */
	if (skb_orphan_frags_rx(skb, GFP_ATOMIC | __GFP_NOWARN))
		return -ENOBUFS;

	spin_lock(&stream->lock);
	closed = stream->rx.closed;
	if (!closed)
		ret = mrc_stream_rx_admit(stream, write, skb);
	spin_unlock(&stream->lock);

	/* As with TCP, the peer learns by a reset that its data went unread. */
	if (closed)
		mrc_qp_abort(stream->qp, -ECONNABORTED);
	return ret;
}

int mrc_stream_rx_fin(struct mrc_stream *stream, u32 offset)
{
	struct mrc_stream_rx *rx = &stream->rx;

	lockdep_assert_held(&stream->lock);

	if (!rx->closed && (offset != (rx->next & MRC_STREAM_IMM_OFFSET) ||
			    rb_first_cached(&rx->out_of_order)))
		return -EPROTO;

	WRITE_ONCE(rx->fin, true);
	return 0;
}

/* The limit to grant now, or 0 if the gain is too small to be worth a packet. */
static u64 mrc_stream_rx_next_limit(const struct mrc_stream_rx *rx)
{
	if (rx->fin || rx->closed || rx->read + rx->window < rx->limit + rx->window / 4)
		return 0;
	return rx->read + rx->window;
}

bool mrc_stream_rx_grant(struct mrc_stream *stream)
{
	u64 limit = mrc_stream_rx_next_limit(&stream->rx);

	lockdep_assert_held(&stream->lock);

	if (limit)
		stream->rx.limit = limit;
	return limit;
}

bool mrc_stream_readable(const struct mrc_stream *stream, const struct sock *sk)
{
	u32 unread = READ_ONCE(stream->rx.unread);

	return unread >= READ_ONCE(sk->sk_rcvlowat) ||
	       unread >= READ_ONCE(stream->rx.window) / 2 || READ_ONCE(stream->rx.refused);
}

void mrc_stream_rx_notify(struct mrc_stream *stream)
{
	struct mrc_stream_rx *rx = &stream->rx;

	lockdep_assert_held(&stream->lock);

	if (stream->sk && rx->announced != rx->next) {
		rx->announced = rx->next;
		stream->sk->sk_data_ready(stream->sk);
	}
}

void mrc_stream_rx_close(struct mrc_stream *stream)
{
	struct mrc_stream_rx *rx = &stream->rx;
	struct sk_buff *skb;

	lockdep_assert_held(&stream->lock);

	rx->closed = true;
	skb_queue_splice_init(&rx->ready, &rx->reading);
	while ((skb = __skb_dequeue(&rx->reading) ?: mrc_stream_rx_pop_ooo(rx, U64_MAX)))
		mrc_stream_rx_discard(rx, skb);
	mrc_stream_rx_charge(stream);
}

/* Frees what has been read, and returns the credit for it. */
static void mrc_stream_rx_consume(struct mrc_stream *stream, u32 len)
{
	struct mrc_stream_rx *rx = &stream->rx;
	struct sock *sk = stream->sk;
	u64 read = rx->read + len;
	struct sk_buff *skb;
	long freed = 0;
	u32 size;
	bool grant;

	while ((skb = skb_peek(&rx->reading)) &&
	       mrc_rx_cb(skb)->start + mrc_rx_cb(skb)->len <= read) {
		__skb_unlink(skb, &rx->reading);
		freed += skb->truesize;
		consume_skb(skb);
	}

	size = mrc_stream_rcvbuf_window(sk);
	if (!(sk->sk_userlocks & SOCK_RCVBUF_LOCK) && size < MRC_BUFFER_MAX) {
		size = mrc_tuner_update(&rx->tuner, stream->qp, sk, size, 0, read, MRC_BUFFER_MAX);
		WRITE_ONCE(sk->sk_rcvbuf, 2 * size);
	}

	spin_lock_bh(&stream->lock);
	rx->read = read;
	WRITE_ONCE(rx->unread, rx->unread - len);
	WRITE_ONCE(rx->refused, false);
	mrc_stream_rx_set_window(rx, sk);
	mrc_stream_rx_account(rx, -freed);
	mrc_stream_rx_charge(stream);
	grant = mrc_stream_rx_next_limit(rx);
	spin_unlock_bh(&stream->lock);

	if (grant)
		mrc_qp_wake(stream->qp);
}

int mrc_stream_read(struct mrc_stream *stream, struct mrc_stream_reader *reader)
{
	struct mrc_stream_rx *rx = &stream->rx;
	u64 at = rx->read + (reader->peek ? reader->done : 0);
	u32 total = 0, offset, len;
	struct sk_buff *skb;
	int taken = 0;

	if (reader->peek || skb_queue_empty(&rx->reading)) {
		spin_lock_bh(&stream->lock);
		skb_queue_splice_tail_init(&rx->ready, &rx->reading);
		spin_unlock_bh(&stream->lock);
	}

	for (skb = skb_peek(&rx->reading); skb;) {
		const struct mrc_rx_cb *cb = mrc_rx_cb(skb);

		if (cb->start + cb->len <= at) {
			skb = skb_peek_next(skb, &rx->reading);
			continue;
		}

		len = min_t(u64, cb->start + cb->len - at, reader->wanted - reader->done);
		offset = mrc_rx_locate(skb, at - cb->start, &len);
		taken = reader->take(reader, skb, offset, len);
		if (taken <= 0)
			break;

		at += taken;
		total += taken;
		reader->done += taken;
		if (taken < len || reader->done == reader->wanted ||
		    (total >= MRC_RX_BATCH && !reader->peek))
			break;
	}

	if (total && !reader->peek)
		mrc_stream_rx_consume(stream, total);
	return total ?: taken;
}
