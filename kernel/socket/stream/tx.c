// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The sending half of a stream.
 *
 * Written bytes collect in chunks of page references. A chunk grows until the transport
 * takes it as one message, so small writes merge only while they would be waiting anyway.
 * Packets refer to the chunk's pages, so a page is reused only after the last such packet
 * is freed. With MSG_ZEROCOPY the pages are the program's, which is told when the last chunk
 * and the last packet have let go of them.
 */

#include <linux/bitfield.h>
#include <linux/bvec.h>

#include "compat/socket.h"
#include "socket/stream/stream.h"

#define MRC_CHUNK_BYTES	SZ_256K
#define MRC_CHUNK_FRAGS	16
#define MRC_CHUNK_PAGES	max_t(u32, MRC_CHUNK_BYTES / PAGE_SIZE, MRC_CHUNK_FRAGS)
#define MRC_PIN_PAGES	16
#define MRC_OPTMEM_MANY	SZ_8K	/* about ten notifications */

/* A run of the stream's bytes. */
struct mrc_chunk {
	/* the message that carries the chunk or, when credit is short, its next part */
	struct mrc_msg msg;
	struct list_head node;	/* in mrc_stream_tx.chunks */
	u64 start;		/* its offset in the stream */
	u32 len;
	u32 held;		/* the memory that it keeps */
	/* closed to appends, because the transport reads @frags without the lock */
	bool sealed;
	bool busy;		/* the transport holds @msg */
	u8 count;
	u8 capacity;
	struct ubuf_info *zerocopy;
	struct bio_vec frags[];
};

static void mrc_stream_tx_account(struct mrc_stream_tx *tx, long bytes)
{
	WRITE_ONCE(tx->queued, tx->queued + bytes);
	mrc_memory_add(bytes);
}

static void mrc_chunk_free(struct mrc_stream_tx *tx, struct mrc_chunk *chunk)
{
	unsigned int i;

	for (i = 0; i < chunk->count; i++)
		put_page(chunk->frags[i].bv_page);
	if (tx->newest == chunk)
		tx->newest = NULL;
	net_zcopy_put(chunk->zerocopy);
	mrc_stream_tx_account(tx, -(long)chunk->held);
	kfree(chunk);
}

/* Takes over the reference in @frag, unless there is no room. */
static bool mrc_chunk_add(struct mrc_chunk *chunk, const struct bio_vec *frag,
			  const struct ubuf_info *zerocopy)
{
	struct bio_vec *last = chunk->count ? &chunk->frags[chunk->count - 1] : NULL;

	if (chunk->sealed || chunk->len + frag->bv_len > MRC_CHUNK_BYTES ||
	    chunk->zerocopy != zerocopy)
		return false;

	if (last && last->bv_page == frag->bv_page &&
	    last->bv_offset + last->bv_len == frag->bv_offset) {
		last->bv_len += frag->bv_len;
		put_page(frag->bv_page);
	} else if (chunk->count < chunk->capacity) {
		chunk->frags[chunk->count++] = *frag;
	} else {
		return false;
	}
	chunk->len += frag->bv_len;
	return true;
}

static struct mrc_msg *mrc_stream_control(struct mrc_msg *msg, enum mrc_stream_imm kind,
					  u64 offset)
{
	*msg = (struct mrc_msg) {
		.has_imm = true,
		.patient = kind == MRC_STREAM_IMM_FIN,
		.imm = FIELD_PREP(MRC_STREAM_IMM_KIND, kind) | (offset & MRC_STREAM_IMM_OFFSET),
	};
	return msg;
}

static struct mrc_msg *mrc_stream_next_credit(struct mrc_stream *stream)
{
	/* An Immediate beyond the peer's max_wimm would wait, and block the data behind it. */
	u16 most = clamp_t(u16, mrc_qp_remote(stream->qp)->max_wimm, 1, MRC_STREAM_CREDITS);
	struct mrc_stream_tx *tx = &stream->tx;

	if ((u8)(tx->credits_sent - tx->credits_done) >= most || !mrc_stream_rx_grant(stream))
		return NULL;

	return mrc_stream_control(&tx->credits[tx->credits_sent++ % MRC_STREAM_CREDITS],
				  MRC_STREAM_IMM_CREDIT, stream->rx.limit);
}

bool mrc_stream_tx_is_stalled(const struct mrc_stream *stream)
{
	return stream->tx.acked == stream->tx.limit && !list_empty(&stream->tx.chunks);
}

static struct mrc_msg *mrc_stream_next_data(struct mrc_stream_tx *tx)
{
	struct mrc_chunk *chunk = list_first_entry(&tx->chunks, struct mrc_chunk, node);
	u64 end = chunk->start + chunk->len;

	/* If credit covers only part of the chunk, send that part only when no data are
	 * in flight. Otherwise the next completion calls here again.
	 */
	if (chunk->busy || tx->sent == tx->limit || (end > tx->limit && tx->acked != tx->sent))
		return NULL;

	if (end <= tx->limit)
		list_del_init(&chunk->node);

	chunk->msg = (struct mrc_msg) { .va = tx->sent, .len = min(end, tx->limit) - tx->sent };
	chunk->sealed = true;
	chunk->busy = true;
	tx->sent += chunk->msg.len;
	return &chunk->msg;
}

struct mrc_msg *mrc_stream_tx_next(struct mrc_stream *stream)
{
	struct mrc_stream_tx *tx = &stream->tx;
	struct mrc_msg *msg;

	lockdep_assert_held(&stream->lock);

	msg = mrc_stream_next_credit(stream);
	if (msg)
		return msg;
	if (!list_empty(&tx->chunks))
		return mrc_stream_next_data(tx);
	if (tx->fin != MRC_FIN_QUEUED)
		return NULL;

	tx->fin = MRC_FIN_SENT;
	return mrc_stream_control(&tx->fin_msg, MRC_STREAM_IMM_FIN, tx->sent);
}

int mrc_stream_tx_attach(void *context, struct mrc_msg *msg, u32 offset, u32 len,
			 struct mrc_builder *builder)
{
	const struct mrc_chunk *chunk = container_of(msg, struct mrc_chunk, msg);
	const struct bio_vec *frag;
	int err = 0;

	mrc_build_set_zerocopy(builder, chunk->zerocopy);
	offset += msg->va - chunk->start;
	for (frag = chunk->frags; offset >= frag->bv_len; frag++)
		offset -= frag->bv_len;

	for (; len && !err; frag++, offset = 0) {
		u32 part = min(len, frag->bv_len - offset);

		err = mrc_build_add_page(builder, frag->bv_page, frag->bv_offset + offset, part);
		len -= part;
	}
	return err;
}

void mrc_stream_tx_complete(void *context, struct mrc_msg *msg, int error)
{
	struct mrc_stream *stream = context;
	struct mrc_stream_tx *tx = &stream->tx;
	struct mrc_chunk *chunk;

	spin_lock(&stream->lock);
	if (msg == &tx->fin_msg) {
		if (!error)
			WRITE_ONCE(tx->fin, MRC_FIN_DELIVERED);
	} else if (msg->has_imm) {
		tx->credits_done++;
	} else {
		if (!error)
			tx->acked += msg->len;

		chunk = container_of(msg, struct mrc_chunk, msg);
		chunk->busy = false;
		if (list_empty(&chunk->node))
			mrc_chunk_free(tx, chunk);
	}
	spin_unlock(&stream->lock);
}

int mrc_stream_tx_credit(struct mrc_stream *stream, u32 offset)
{
	struct mrc_stream_tx *tx = &stream->tx;
	u32 more;

	lockdep_assert_held(&stream->lock);

	/* The limit never moves backwards. */
	more = (offset - tx->limit) & MRC_STREAM_IMM_OFFSET;
	if (more > MRC_STREAM_IMM_OFFSET / 2)
		return -EPROTO;

	tx->limit += more;
	tx->credited = true;
	return 0;
}

static u32 mrc_stream_sndbuf(const struct sock *sk)
{
	u32 size = READ_ONCE(sk->sk_sndbuf);

	return mrc_memory_state() == MRC_MEMORY_AMPLE ? size : min_t(u32, size, MRC_BUFFER_SCARCE);
}

bool mrc_stream_writable(const struct mrc_stream *stream, const struct sock *sk)
{
	u32 size = mrc_stream_sndbuf(sk);

	return READ_ONCE(stream->tx.queued) <= size - size / 4;
}

bool mrc_stream_tx_notify(struct mrc_stream *stream)
{
	struct mrc_stream_tx *tx = &stream->tx;
	bool credited = tx->credited;
	struct sock *sk = stream->sk;

	lockdep_assert_held(&stream->lock);

	tx->credited = false;
	if (sk) {
		smp_mb(); /* pairs with mrc_stream_sock_want_space() */
		if (test_bit(SOCK_NOSPACE, &sk->sk_socket->flags) &&
		    mrc_stream_writable(stream, sk))
			sk->sk_write_space(sk);
	}
	return credited && !list_empty(&tx->chunks);
}

void mrc_stream_tx_purge(struct mrc_stream *stream)
{
	struct mrc_chunk *chunk, *next;

	lockdep_assert_held(&stream->lock);

	list_for_each_entry_safe(chunk, next, &stream->tx.chunks, node) {
		list_del_init(&chunk->node);
		if (!chunk->busy)
			mrc_chunk_free(&stream->tx, chunk);
	}
}

/* Puts @frag in the last chunk, or else in @fresh if there is one. */
static int mrc_stream_queue(struct mrc_stream *stream, const struct bio_vec *frag,
			    struct ubuf_info *zerocopy, struct mrc_chunk *fresh)
{
	struct mrc_stream_tx *tx = &stream->tx;
	int err = 0;

	spin_lock_bh(&stream->lock);
	if (stream->failed) {
		err = -EPIPE;
	} else if (fresh) {
		fresh->start = tx->written;
		fresh->zerocopy = zerocopy;
		if (zerocopy)
			net_zcopy_get(zerocopy);
		mrc_chunk_add(fresh, frag, zerocopy);
		list_add_tail(&fresh->node, &tx->chunks);
		tx->newest = fresh;
	} else if (list_empty(&tx->chunks) || !mrc_chunk_add(tx->newest, frag, zerocopy)) {
		err = -ENOSPC;
	}

	if (!err) {
		struct mrc_chunk *chunk = tx->newest;
		u32 held = fresh ? struct_size(fresh, frags, fresh->capacity) : 0;

		/* However little of a program's page is sent, all of it is pinned. */
		if (!zerocopy)
			held += frag->bv_len;
		else if (chunk->frags[chunk->count - 1].bv_len == frag->bv_len)
			held += PAGE_SIZE;

		chunk->held += held;
		tx->written += frag->bv_len;
		mrc_stream_tx_account(tx, held);
	}
	spin_unlock_bh(&stream->lock);
	return err;
}

static int mrc_stream_append(struct mrc_stream *stream, const struct bio_vec *frag,
			     struct ubuf_info *zerocopy)
{
	u32 capacity = zerocopy ? MRC_CHUNK_PAGES : MRC_CHUNK_FRAGS;
	struct mrc_chunk *fresh;
	int err;

	err = mrc_stream_queue(stream, frag, zerocopy, NULL);
	if (err != -ENOSPC)
		return err;

	/* If the last chunk is full, it need not wait for the rest of a long write. */
	if (!list_empty_careful(&stream->tx.chunks))
		mrc_qp_wake(stream->qp);

	fresh = kzalloc(struct_size(fresh, frags, capacity), GFP_KERNEL_ACCOUNT);
	if (!fresh)
		return -ENOMEM;

	fresh->capacity = capacity;
	err = mrc_stream_queue(stream, frag, zerocopy, fresh);
	if (err)
		kfree(fresh);
	return err;
}

/* Takes a reference to the next page of a splice, if sendpage_ok() allows. */
static bool mrc_frag_splice(struct bio_vec *frag, struct iov_iter *from, size_t len)
{
	size_t offset;
	ssize_t got;

	if (!iov_iter_is_bvec(from) || !sendpage_ok(from->bvec->bv_page))
		return false;

	got = iov_iter_get_pages2(from, &frag->bv_page, len, 1, &offset);
	if (got <= 0)
		return false;

	frag->bv_offset = offset;
	frag->bv_len = got;
	return true;
}

/* Copies into the task's page fragment, so that an idle stream holds no page. */
static int mrc_frag_copy(struct bio_vec *frag, struct iov_iter *from, size_t len)
{
	struct page_frag *room = &current->task_frag;

	if (!skb_page_frag_refill(32, room, GFP_KERNEL_ACCOUNT))
		return -ENOMEM;

	len = min_t(size_t, len, room->size - room->offset);
	if (!copy_from_iter_full(page_address(room->page) + room->offset, len, from))
		return -EFAULT;

	get_page(room->page);
	frag->bv_page = room->page;
	frag->bv_offset = room->offset;
	frag->bv_len = len;
	room->offset += len;
	return 0;
}

/* As in TCP, calls that follow each other share a notification while their data wait. Small
 * writes seldom wait here, so a burst of them would use up net.core.optmem_max. Once many
 * notifications are pending, a call also shares with data in flight.
 */
struct ubuf_info *mrc_stream_tx_zerocopy(struct mrc_stream *stream, size_t len)
{
	bool many = atomic_read(&stream->sk->sk_omem_alloc) > MRC_OPTMEM_MANY;
	struct mrc_stream_tx *tx = &stream->tx;
	struct ubuf_info *last, *zerocopy;

	spin_lock_bh(&stream->lock);
	last = tx->newest && (many || !list_empty(&tx->chunks)) ? tx->newest->zerocopy : NULL;
	if (last)
		net_zcopy_get(last);
	spin_unlock_bh(&stream->lock);

	zerocopy = msg_zerocopy_realloc(stream->sk, len, last, false);
	net_zcopy_put(last);
	return zerocopy;
}

/* Queues the caller's own pages, for up to @len bytes. Returns their number, or an error. */
static int mrc_stream_lend(struct mrc_stream *stream, struct iov_iter *from, size_t len,
			   struct ubuf_info *zerocopy)
{
	struct page *pages[MRC_PIN_PAGES];
	ssize_t left, done = 0;
	int i, err = 0;
	size_t offset;

	left = iov_iter_get_pages2(from, pages, len, ARRAY_SIZE(pages), &offset);
	if (left <= 0)
		return left ?: -EFAULT;

	for (i = 0; left; i++, offset = 0) {
		struct bio_vec frag = { pages[i], min_t(size_t, left, PAGE_SIZE - offset), offset };

		err = err ?: mrc_stream_append(stream, &frag, zerocopy);
		if (err) {
			iov_iter_revert(from, frag.bv_len);
			put_page(frag.bv_page);
		} else {
			done += frag.bv_len;
		}
		left -= frag.bv_len;
	}
	return done ?: err;
}

static void mrc_stream_tx_tune(struct mrc_stream *stream, struct sock *sk)
{
	u32 credit, size;
	u64 acked;

	if (sk->sk_userlocks & SOCK_SNDBUF_LOCK || sk->sk_sndbuf >= MRC_BUFFER_MAX)
		return;

	spin_lock_bh(&stream->lock);
	acked = stream->tx.acked;
	credit = min_t(u64, stream->tx.limit - acked, MRC_BUFFER_MAX);
	spin_unlock_bh(&stream->lock);

	/* As in TCP, the next window is ready before the first is acknowledged. */
	size = mrc_tuner_update(&stream->tx.tuner, stream->qp, sk, sk->sk_sndbuf, 2 * credit,
				acked, credit);
	WRITE_ONCE(sk->sk_sndbuf, size);
}

int mrc_stream_write(struct mrc_stream *stream, struct msghdr *msg, struct ubuf_info *zerocopy)
{
	struct sock *sk = stream->sk;
	struct bio_vec frag;
	u32 size, queued;
	size_t len;
	int err;

	queued = READ_ONCE(stream->tx.queued);
	if (queued >= sk->sk_sndbuf / 2)
		mrc_stream_tx_tune(stream, sk);

	size = mrc_stream_sndbuf(sk);
	if (queued >= size)
		return 0;

	len = min3(msg_data_left(msg), (size_t)size, (size_t)MRC_CHUNK_BYTES);
	if (zerocopy)
		return mrc_stream_lend(stream, &msg->msg_iter, len, zerocopy);

	if (!(msg->msg_flags & MSG_SPLICE_PAGES) || !mrc_frag_splice(&frag, &msg->msg_iter, len)) {
		err = mrc_frag_copy(&frag, &msg->msg_iter, len);
		if (err)
			return err;
	}

	err = mrc_stream_append(stream, &frag, NULL);
	if (err) {
		iov_iter_revert(&msg->msg_iter, frag.bv_len);
		put_page(frag.bv_page);
		return err;
	}
	return frag.bv_len;
}

void mrc_stream_push(struct mrc_stream *stream, bool more)
{
	if (more)
		schedule_delayed_work(&stream->tx.flush, 1);
	else
		mrc_qp_wake(stream->qp);
}

static void mrc_stream_flush(struct work_struct *work)
{
	mrc_qp_wake(container_of(work, struct mrc_stream, tx.flush.work)->qp);
}

void mrc_stream_tx_init(struct mrc_stream_tx *tx)
{
	INIT_LIST_HEAD(&tx->chunks);
	INIT_DELAYED_WORK(&tx->flush, mrc_stream_flush);
}
