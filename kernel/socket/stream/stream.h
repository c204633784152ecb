/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A byte stream on a queue pair.
 *
 * Data travel as Writes whose address is their offset in the stream. Empty Writes with
 * an Immediate carry the two control messages: credit, which is the offset up to which
 * the peer may send (TCP's window edge), and FIN. A stream has a socket only from
 * connect() or accept() to close(), and outlives the socket until its data are delivered.
 */
#ifndef _MRC_SOCKET_STREAM_STREAM_H
#define _MRC_SOCKET_STREAM_STREAM_H

#include <linux/rbtree.h>
#include <linux/workqueue.h>

#include "socket/socket.h"
#include "socket/stream/memory.h"

/* An Immediate holds the kind of control message, and the low bits of a stream offset. */
#define MRC_STREAM_IMM_KIND	GENMASK(31, 30)
#define MRC_STREAM_IMM_OFFSET	GENMASK(29, 0)

#define MRC_STREAM_CREDITS	4	/* credit messages in flight */

enum mrc_stream_imm {
	MRC_STREAM_IMM_CREDIT,		/* the peer may send up to this offset */
	MRC_STREAM_IMM_FIN,		/* the stream ends at this offset */
};

enum mrc_fin_state {
	MRC_FIN_NONE,
	MRC_FIN_QUEUED,
	MRC_FIN_SENT,
	MRC_FIN_DELIVERED,
};

/**
 * struct mrc_stream_rx - the receiving half of a stream, under the stream's lock
 * @out_of_order: packets beyond a gap, sorted by offset
 * @ready: packets in order
 * @reading: packets that the reader has moved from @ready; under the socket lock
 * @read: the offset up to which the socket has read
 * @next: the offset up to which there is no gap
 * @announced: the value of @next when readers were last woken
 * @limit: the offset up to which we have granted credit
 * @window: how far beyond @read to grant credit
 * @unread: @next - @read; may be read without the lock
 * @held: the sum of the truesize of all queued packets
 * @charged: the bytes charged to the socket's cgroup for those packets
 * @pressure: the last value given to mrc_qp_set_pressure()
 * @refused: a packet was refused for lack of memory since the last read; may be read
 *	without the lock
 * @throttled: the reader fell behind during its cgroup's current memory pressure
 * @fin: the peer's FIN has arrived
 * @closed: the socket is closed, so nothing more will be read
 * @tuner: sizes @window; under the socket lock
 */
struct mrc_stream_rx {
	struct rb_root_cached out_of_order;
	struct sk_buff_head ready;
	struct sk_buff_head reading;
	u64 read;
	u64 next;
	u64 announced;
	u64 limit;
	u32 window;
	u32 unread;
	u32 held;
	u32 charged;
	u8 pressure;
	bool refused;
	bool throttled;
	bool fin;
	bool closed;
	struct mrc_tuner tuner;
};

/**
 * struct mrc_stream_tx - the sending half of a stream, under the stream's lock
 * @chunks: the data that the transport has not yet taken in full
 * @newest: the chunk that ends at @written, or NULL once it is freed
 * @acked: the offset up to which messages have completed
 * @sent: the offset up to which the transport has taken messages
 * @written: the offset up to which the socket has accepted data
 * @limit: the offset up to which the peer has granted credit
 * @queued: the memory that all chunks hold; may be read without the lock
 * @fin: the progress of our FIN
 * @credited: @limit has moved since the transport was last woken
 * @stalled: credit has run out, and the stream's timer is probing the peer
 * @credits_sent: counts the credit messages sent
 * @credits_done: counts the credit messages completed
 * @credits: the credit messages, used in rotation
 * @fin_msg: the FIN message
 * @tuner: sizes the send buffer; under the socket lock
 * @flush: sends the data that MSG_MORE held back
 */
struct mrc_stream_tx {
	struct list_head chunks;
	struct mrc_chunk *newest;
	u64 acked;
	u64 sent;
	u64 written;
	u64 limit;
	u32 queued;
	enum mrc_fin_state fin;
	bool credited;
	bool stalled;
	u8 credits_sent;
	u8 credits_done;
	struct mrc_msg credits[MRC_STREAM_CREDITS];
	struct mrc_msg fin_msg;
	struct mrc_tuner tuner;
	struct delayed_work flush;
};

/**
 * struct mrc_stream - one end of a stream
 * @qp: the queue pair
 * @lock: guards the fields below
 * @sk: the socket, or NULL; changes under the socket lock too. The stream calls its
 *	sk_state_change(), with @lock held, when @state, @shutdown or @error changes.
 * @tx: the sending half
 * @rx: the receiving half
 * @state: TCP_SYN_SENT, TCP_ESTABLISHED or TCP_CLOSE
 * @shutdown: RCV_SHUTDOWN and SEND_SHUTDOWN
 * @connected: the handshake succeeded; never cleared
 * @failed: the queue pair has failed
 * @orphan: the socket was closed
 * @closed: mrc_qp_close() has been called, or is about to be
 * @error: an errno for the socket, which clears this field when it takes the error
 * @heard: when a packet from the peer last made progress, in jiffies
 * @keepalive: the idle time before a keepalive probe, in jiffies; 0 for no probes
 * @timer: the persist, keepalive and orphan timer. The transport's own timeout runs
 *	only while packets are in flight.
 * @node: in the listener's accept queue, until the stream is accepted
 */
struct mrc_stream {
	struct mrc_qp *qp;
	spinlock_t lock;	/* nests inside the transport's locks */
	struct sock *sk;
	struct mrc_stream_tx tx;
	struct mrc_stream_rx rx;
	u8 state;
	u8 shutdown;
	bool connected;
	bool failed;
	bool orphan;
	bool closed;
	int error;
	unsigned long heard;
	unsigned long keepalive;
	struct delayed_work timer;
	struct list_head node;
};

/**
 * struct mrc_stream_reader - the progress of one recvmsg() or splice() call
 * @take: is offered @len bytes of @skb; returns the number it took, or an error
 * @done: the bytes taken so far
 * @wanted: the most bytes to take
 * @peek: leave the bytes unread
 */
struct mrc_stream_reader {
	int (*take)(struct mrc_stream_reader *reader, struct sk_buff *skb, u32 offset, u32 len);
	size_t done;
	size_t wanted;
	bool peek;
};

/* rx.c */
void mrc_stream_rx_init(struct mrc_stream_rx *rx, const struct sock *sk);
int mrc_stream_rx_place(void *context, const struct mrc_write *write, struct sk_buff *skb);

/* With the stream's lock held. mrc_stream_rx_grant() raises the limit and returns true if
 * a credit message is due. mrc_stream_rx_charge() returns false if the cgroup refuses.
 */
int mrc_stream_rx_fin(struct mrc_stream *stream, u32 offset);
bool mrc_stream_rx_grant(struct mrc_stream *stream);
bool mrc_stream_rx_charge(struct mrc_stream *stream);
void mrc_stream_rx_notify(struct mrc_stream *stream);
void mrc_stream_rx_close(struct mrc_stream *stream);

/* With the socket lock held: offers unread bytes to @reader. Returns the number taken,
 * or the reader's error if it took none.
 */
int mrc_stream_read(struct mrc_stream *stream, struct mrc_stream_reader *reader);

/* Needs no lock. Whether SO_RCVLOWAT is met, as far as the window and memory allow. */
bool mrc_stream_readable(const struct mrc_stream *stream, const struct sock *sk);

/* tx.c */
void mrc_stream_tx_init(struct mrc_stream_tx *tx);
int mrc_stream_tx_attach(void *context, struct mrc_msg *msg, u32 offset, u32 len,
			 struct mrc_builder *builder);
void mrc_stream_tx_complete(void *context, struct mrc_msg *msg, int error);

/* With the stream's lock held. mrc_stream_tx_notify() wakes writers, and returns
 * whether the transport needs waking too.
 */
struct mrc_msg *mrc_stream_tx_next(struct mrc_stream *stream);
int mrc_stream_tx_credit(struct mrc_stream *stream, u32 offset);
bool mrc_stream_tx_notify(struct mrc_stream *stream);
bool mrc_stream_tx_is_stalled(const struct mrc_stream *stream);
void mrc_stream_tx_purge(struct mrc_stream *stream);

/* With the socket lock held. mrc_stream_write() queues part of @msg and returns its length,
 * or 0 if the buffer is full. With @zerocopy, which mrc_stream_tx_zerocopy() makes for a call of
 * @len bytes, it queues the caller's pages. mrc_stream_push() sends the queue, a jiffy later if
 * @more.
 */
struct ubuf_info *mrc_stream_tx_zerocopy(struct mrc_stream *stream, size_t len);
int mrc_stream_write(struct mrc_stream *stream, struct msghdr *msg, struct ubuf_info *zerocopy);
void mrc_stream_push(struct mrc_stream *stream, bool more);

/* Needs no lock. */
bool mrc_stream_writable(const struct mrc_stream *stream, const struct sock *sk);

/* stream.c */

/* Returns an idle stream whose window fits @sk. Only mrc_stream_close() frees a stream. */
struct mrc_stream *mrc_stream_alloc(struct sock *sk);

/* Accepts @request, and consumes it on success. */
int mrc_stream_answer(struct mrc_stream *stream, struct mrc_request *request);

/* Gives the stream to @sk, and reports the stream's current state to @sk. */
void mrc_stream_attach(struct mrc_stream *stream, struct sock *sk);

void mrc_stream_set_keepalive(struct mrc_stream *stream, unsigned long idle);
void mrc_stream_shutdown(struct mrc_stream *stream, u8 how);

/* Orphans the stream. Unless @reset, the stream delivers its queued data before it ends. */
void mrc_stream_close(struct mrc_stream *stream, bool reset);

#endif /* _MRC_SOCKET_STREAM_STREAM_H */
