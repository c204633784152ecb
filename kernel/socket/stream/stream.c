// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A stream's state machine and timer, and the queue pair's callbacks. */

#include <linux/bitfield.h>

#include "socket/stream/stream.h"

/* How often to probe a peer that withholds credit, as TCP's persist timer does. */
#define MRC_STREAM_PERSIST	HZ

/* How long a closed stream waits for a peer that does not read. */
#define MRC_STREAM_ORPHAN_LIFE	(120 * HZ)

/* The stream's part of the handshake. */
struct mrc_stream_hello {
	__be32 credit;
	u8 reserved[MRC_PRIVATE_LEN - sizeof(__be32)];
};

static void mrc_stream_publish(struct mrc_stream *stream)
{
	lockdep_assert_held(&stream->lock);

	if (stream->sk)
		stream->sk->sk_state_change(stream->sk);
}

/* Returns true, only once, when an orphan's queue pair should be closed. */
static bool mrc_stream_finish(struct mrc_stream *stream)
{
	lockdep_assert_held(&stream->lock);

	if (!stream->orphan || stream->closed ||
	    !(stream->failed || stream->tx.fin == MRC_FIN_DELIVERED))
		return false;

	stream->closed = true;
	return true;
}

static void mrc_stream_arm_timer(struct mrc_stream *stream)
{
	unsigned long silent = jiffies - stream->heard;
	unsigned long delay = stream->keepalive;

	lockdep_assert_held(&stream->lock);

	if (stream->failed || stream->closed || stream->state == TCP_SYN_SENT)
		return;

	if (stream->tx.stalled || stream->orphan)
		delay = MRC_STREAM_PERSIST;
	else if (silent < delay)
		delay -= silent;

	if (delay)
		mod_delayed_work(system_percpu_wq, &stream->timer, delay);
}

static void mrc_stream_establish(struct mrc_stream *stream)
{
	struct mrc_stream_hello hello;

	memcpy(&hello, mrc_qp_remote(stream->qp)->private, sizeof(hello));
	stream->tx.limit = max_t(u64, stream->tx.limit, ntohl(hello.credit));
	stream->state = TCP_ESTABLISHED;
	stream->connected = true;
	stream->heard = jiffies;
	mrc_stream_arm_timer(stream);
}

static void mrc_stream_follow_fins(struct mrc_stream *stream)
{
	bool done = stream->rx.fin && stream->tx.fin == MRC_FIN_DELIVERED;

	if (stream->state != TCP_ESTABLISHED)
		return;

	if (done || (stream->rx.fin && !(stream->shutdown & RCV_SHUTDOWN))) {
		stream->shutdown |= RCV_SHUTDOWN;
		if (done)
			stream->state = TCP_CLOSE;
		mrc_stream_publish(stream);
	}
}

/* The errno that TCP would report, if any, for the failure of the queue pair. */
static int mrc_stream_errno(const struct mrc_stream *stream)
{
	int error = -mrc_qp_error(stream->qp);

	if (stream->state == TCP_CLOSE)
		return 0;

	/* A peer that sent FIN and closed shows as EPIPE, or as ECONNRESET if its close
	 * message was lost and it has since forgotten the connection.
	 */
	if (stream->rx.fin &&
	    (error == EPIPE || (error == ECONNRESET && stream->tx.acked == stream->tx.written)))
		return 0;
	if (error == EPIPE || error == ECONNRESET || error == EACCES)
		return stream->rx.fin ? EPIPE : ECONNRESET;
	return error;
}

static void mrc_stream_fail(struct mrc_stream *stream)
{
	stream->failed = true;
	stream->error = mrc_stream_errno(stream);

	/* After the peer's orderly close, the stream stays half-closed until we send. */
	if (stream->error || stream->shutdown & SEND_SHUTDOWN ||
	    stream->tx.acked != stream->tx.written) {
		stream->state = TCP_CLOSE;
		stream->shutdown = SHUTDOWN_MASK;
	}
	stream->shutdown |= RCV_SHUTDOWN;
	mrc_stream_tx_purge(stream);
}

static void mrc_stream_event(void *context)
{
	struct mrc_stream *stream = context;
	bool finished;

	spin_lock_bh(&stream->lock);

	/* On another processor, packets or a failure may have overtaken this event. */
	if (stream->state == TCP_SYN_SENT && stream->sk && mrc_qp_was_connected(stream->qp))
		mrc_stream_establish(stream);
	mrc_stream_follow_fins(stream);

	if (mrc_qp_state(stream->qp) == MRC_QP_FAILED && !stream->failed)
		mrc_stream_fail(stream);

	mrc_stream_publish(stream);
	finished = mrc_stream_finish(stream);
	spin_unlock_bh(&stream->lock);

	if (finished)
		mrc_qp_close(stream->qp);
}

static struct mrc_msg *mrc_stream_next(void *context)
{
	struct mrc_stream *stream = context;
	struct mrc_msg *msg;

	spin_lock(&stream->lock);
	msg = mrc_stream_tx_next(stream);
	if (!stream->tx.stalled && mrc_stream_tx_is_stalled(stream)) {
		stream->tx.stalled = true;
		mrc_stream_arm_timer(stream);
	}
	spin_unlock(&stream->lock);
	return msg;
}

static int mrc_stream_immediate(void *context, u32 imm, u32 len)
{
	u32 offset = FIELD_GET(MRC_STREAM_IMM_OFFSET, imm);
	struct mrc_stream *stream = context;
	int err = -EPROTO;

	if (len)
		return -EPROTO;

	spin_lock(&stream->lock);
	switch (FIELD_GET(MRC_STREAM_IMM_KIND, imm)) {
	case MRC_STREAM_IMM_CREDIT:
		err = mrc_stream_tx_credit(stream, offset);
		break;
	case MRC_STREAM_IMM_FIN:
		err = mrc_stream_rx_fin(stream, offset);
		break;
	}
	spin_unlock(&stream->lock);
	return err;
}

static void mrc_stream_progress(void *context)
{
	struct mrc_stream *stream = context;
	bool credited, finished;

	spin_lock(&stream->lock);
	stream->heard = jiffies;
	mrc_stream_rx_notify(stream);
	credited = mrc_stream_tx_notify(stream);
	mrc_stream_follow_fins(stream);
	finished = mrc_stream_finish(stream);
	spin_unlock(&stream->lock);

	if (finished)
		mrc_qp_close(stream->qp);
	else if (credited)
		mrc_qp_wake(stream->qp);
}

static void mrc_stream_timer(struct work_struct *work)
{
	struct mrc_stream *stream = container_of(work, struct mrc_stream, timer.work);
	unsigned long silent;
	bool expired, probe;

	spin_lock_bh(&stream->lock);
	silent = jiffies - stream->heard;
	stream->tx.stalled = mrc_stream_tx_is_stalled(stream);
	expired = stream->orphan && silent >= MRC_STREAM_ORPHAN_LIFE;
	probe = stream->tx.stalled || (stream->keepalive && silent >= stream->keepalive);
	mrc_stream_arm_timer(stream);
	spin_unlock_bh(&stream->lock);

	if (expired)
		mrc_qp_abort(stream->qp, -ETIMEDOUT);
	else if (probe)
		mrc_cm_keepalive(stream->qp);
}

void mrc_stream_set_keepalive(struct mrc_stream *stream, unsigned long idle)
{
	spin_lock_bh(&stream->lock);
	stream->keepalive = idle;
	mrc_stream_arm_timer(stream);
	spin_unlock_bh(&stream->lock);
}

static void mrc_stream_release(void *context)
{
	struct mrc_stream *stream = context;

	cancel_delayed_work_sync(&stream->timer);
	cancel_delayed_work_sync(&stream->tx.flush);

	spin_lock_bh(&stream->lock);
	mrc_stream_tx_purge(stream);
	spin_unlock_bh(&stream->lock);
	kfree(stream);
}

static const struct mrc_qp_ops mrc_stream_qp_ops = {
	.next		= mrc_stream_next,
	.attach		= mrc_stream_tx_attach,
	.complete	= mrc_stream_tx_complete,
	.place		= mrc_stream_rx_place,
	.immediate	= mrc_stream_immediate,
	.progress	= mrc_stream_progress,
	.event		= mrc_stream_event,
	.release	= mrc_stream_release,
	.progress_on_place = true,
	.waits_for_buffers = true,
};

struct mrc_stream *mrc_stream_alloc(struct sock *sk)
{
	struct mrc_stream_hello hello = {};
	struct mrc_stream *stream;

	stream = kzalloc(sizeof(*stream), GFP_KERNEL_ACCOUNT);
	if (!stream)
		return NULL;

	stream->qp = mrc_cm_create(sock_net(sk), MRC_SERVICE_STREAM, &mrc_stream_qp_ops, stream);
	if (!stream->qp) {
		kfree(stream);
		return NULL;
	}

	spin_lock_init(&stream->lock);
	INIT_DELAYED_WORK(&stream->timer, mrc_stream_timer);
	mrc_stream_tx_init(&stream->tx);
	mrc_stream_rx_init(&stream->rx, sk);
	stream->state = TCP_SYN_SENT;

	hello.credit = htonl(stream->rx.limit);
	mrc_cm_set_private(stream->qp, &hello);
	return stream;
}

int mrc_stream_answer(struct mrc_stream *stream, struct mrc_request *request)
{
	/* Data may arrive right after the reply, so record the peer's credit first. */
	mrc_request_assign(request, stream->qp);

	spin_lock_bh(&stream->lock);
	mrc_stream_establish(stream);
	spin_unlock_bh(&stream->lock);

	return mrc_request_accept(request, stream->qp);
}

void mrc_stream_attach(struct mrc_stream *stream, struct sock *sk)
{
	spin_lock_bh(&stream->lock);
	stream->sk = sk;
	atomic_set(&sk->sk_rmem_alloc, stream->rx.held);
	mrc_stream_rx_charge(stream);
	if (stream->connected)
		mrc_stream_publish(stream);
	spin_unlock_bh(&stream->lock);
}

void mrc_stream_shutdown(struct mrc_stream *stream, u8 how)
{
	bool fin = how & SEND_SHUTDOWN;

	spin_lock_bh(&stream->lock);
	stream->shutdown |= how;
	if (fin && stream->failed)
		stream->state = TCP_CLOSE;
	else if (fin && stream->tx.fin == MRC_FIN_NONE)
		stream->tx.fin = MRC_FIN_QUEUED;
	mrc_stream_publish(stream);
	spin_unlock_bh(&stream->lock);

	if (fin)
		mrc_qp_wake(stream->qp);
}

void mrc_stream_close(struct mrc_stream *stream, bool reset)
{
	bool finished;

	mrc_tuner_release(&stream->tx.tuner);
	mrc_tuner_release(&stream->rx.tuner);

	spin_lock_bh(&stream->lock);
	reset |= stream->rx.unread || stream->state == TCP_SYN_SENT ||
		 (stream->tx.queued && mrc_memory_state() == MRC_MEMORY_EXHAUSTED);
	mrc_stream_rx_close(stream);
	stream->sk = NULL;
	spin_unlock_bh(&stream->lock);

	if (!reset)
		mrc_stream_shutdown(stream, SHUTDOWN_MASK);
	else if (mrc_qp_state(stream->qp) != MRC_QP_IDLE)
		mrc_qp_abort(stream->qp, -ECONNABORTED);

	/* Once @orphan is set, a callback may close the stream at any moment. */
	spin_lock_bh(&stream->lock);
	stream->orphan = true;
	stream->failed |= reset;
	stream->heard = jiffies;
	finished = mrc_stream_finish(stream);
	mrc_stream_arm_timer(stream);
	spin_unlock_bh(&stream->lock);

	if (finished)
		mrc_qp_close(stream->qp);
}
