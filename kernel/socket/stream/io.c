// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* SOCK_STREAM: sending and receiving, and the waiting that goes with them. */

#include <linux/sched/signal.h>
#include <linux/splice.h>
#include <net/ipv6.h>

#include "socket/stream/sock.h"

static bool mrc_stream_handshake_over(struct sock *sk, const void *unused)
{
	return mrc_stream_sock_state(sk) != TCP_SYN_SENT;
}

int mrc_stream_wait_connect(struct sock *sk, long *timeo)
{
	if (mrc_stream_handshake_over(sk, NULL))
		return 0;
	return mrc_sock_wait(sk, timeo, mrc_stream_handshake_over, NULL);
}

void mrc_stream_sock_want_space(struct sock *sk)
{
	sk_set_bit(SOCKWQ_ASYNC_NOSPACE, sk);
	set_bit(SOCK_NOSPACE, &sk->sk_socket->flags);
	smp_mb__after_atomic(); /* pairs with mrc_stream_tx_notify() */
}

static int mrc_stream_wait_space(struct sock *sk, struct mrc_stream *stream, long *timeo)
{
	DEFINE_WAIT_FUNC(wait, woken_wake_function);
	int err = 0;

	mrc_stream_push(stream, false);

	add_wait_queue(sk_sleep(sk), &wait);
	mrc_stream_sock_want_space(sk);
	if (mrc_stream_writable(stream, sk))
		err = 0;
	else if (!*timeo)
		err = -EAGAIN;
	else if (signal_pending(current))
		err = sock_intr_errno(*timeo);
	else
		sk_wait_event(sk, timeo, mrc_stream_sock_shut(sk, SEND_SHUTDOWN) ||
			      mrc_stream_writable(stream, sk), &wait);
	remove_wait_queue(sk_sleep(sk), &wait);
	return err;
}

/* Nothing wakes the socket when memory is freed elsewhere, so sleep briefly and retry. */
static int mrc_stream_wait_memory(struct sock *sk, struct mrc_stream *stream, long *timeo)
{
	long pause = min_t(long, *timeo, HZ / 10);

	if (!pause)
		return -ENOBUFS;
	if (signal_pending(current))
		return sock_intr_errno(*timeo);

	mrc_stream_push(stream, false);
	release_sock(sk);
	schedule_timeout_interruptible(pause);
	lock_sock(sk);

	if (*timeo != MAX_SCHEDULE_TIMEOUT)
		*timeo -= pause;
	return 0;
}

/* TCP learns that its peer has closed only by sending to it, and programs rely on that
 * first send succeeding: a TLS close_notify would otherwise raise SIGPIPE.
 */
static int mrc_stream_send_to_closed(struct sock *sk, struct mrc_stream *stream,
				     struct msghdr *msg)
{
	size_t len = min_t(size_t, msg_data_left(msg), sk->sk_sndbuf);

	if (mrc_stream_sock_shut(sk, SEND_SHUTDOWN))
		return -EPIPE;

	WRITE_ONCE(sk->sk_err, EPIPE);
	mrc_stream_shutdown(stream, SHUTDOWN_MASK);
	iov_iter_advance(&msg->msg_iter, len);
	return len;
}

/* Queues part of @msg and returns its length, or waits for room and returns 0. */
static int mrc_stream_send_some(struct sock *sk, struct mrc_stream *stream, struct msghdr *msg,
				struct ubuf_info *zerocopy, long *timeo)
{
	int ret = mrc_stream_write(stream, msg, zerocopy);

	switch (ret) {
	case 0:
		return mrc_stream_wait_space(sk, stream, timeo);
	case -ENOMEM:
		return mrc_stream_wait_memory(sk, stream, timeo);
	case -EPIPE:
		return mrc_stream_send_to_closed(sk, stream, msg);
	default:
		return ret;
	}
}

static int mrc_stream_send(struct sock *sk, struct msghdr *msg)
{
	long timeo = sock_sndtimeo(sk, msg->msg_flags & MSG_DONTWAIT);
	struct ubuf_info *zerocopy = NULL;
	struct mrc_stream *stream;
	int ret, sent = 0;

	ret = mrc_stream_wait_connect(sk, &timeo);
	if (ret)
		return ret;

	stream = mrc_stream_sock_stream(sk);
	if (!stream)
		return -EPIPE;

	if (msg->msg_flags & MSG_ZEROCOPY && sock_flag(sk, SOCK_ZEROCOPY) && msg_data_left(msg)) {
		zerocopy = mrc_stream_tx_zerocopy(stream, msg_data_left(msg));
		if (!zerocopy)
			return -ENOBUFS;
	}

	sk_clear_bit(SOCKWQ_ASYNC_NOSPACE, sk);
	do {
		if (mrc_stream_sock_shut(sk, SEND_SHUTDOWN))
			ret = -EPIPE;
		else if (msg_data_left(msg))
			ret = mrc_stream_send_some(sk, stream, msg, zerocopy, &timeo);
		sent += max(ret, 0);
	} while (ret >= 0 && msg_data_left(msg));

	if (!sent) {
		net_zcopy_put_abort(zerocopy, true);
		return ret;
	}

	net_zcopy_put(zerocopy);
	mrc_stream_push(stream, msg->msg_flags & MSG_MORE || mrc_stream_sk(sk)->tcp.cork);
	return sent;
}

int mrc_stream_sendmsg(struct socket *sock, struct msghdr *msg, size_t len)
{
	struct sock *sk = sock->sk;
	int ret;

	if (msg->msg_flags & (MSG_OOB | MSG_FASTOPEN))
		return -EOPNOTSUPP;

	lock_sock(sk);
	ret = mrc_stream_send(sk, msg);
	if (ret < 0)
		ret = sk_stream_error(sk, msg->msg_flags, ret);
	release_sock(sk);
	return ret;
}

static bool mrc_stream_has_more(struct mrc_stream *stream, const struct mrc_stream_reader *reader)
{
	return READ_ONCE(stream->rx.unread) > (reader->peek ? reader->done : 0);
}

static bool mrc_stream_can_read(struct sock *sk, const void *reader)
{
	return mrc_stream_sock_shut(sk, RCV_SHUTDOWN) ||
	       mrc_stream_has_more(mrc_stream_sock_stream(sk), reader);
}

/* Returns 1 when @reader has more to read, and 0 at the end of the stream. */
static int mrc_stream_wait_data(struct sock *sk, struct mrc_stream *stream,
				const struct mrc_stream_reader *reader, long *timeo)
{
	for (;;) {
		/* Test for the end first: the last bytes arrive before it. */
		bool ended = mrc_stream_sock_shut(sk, RCV_SHUTDOWN);
		int err;

		if (mrc_stream_has_more(stream, reader))
			return 1;
		if (ended)
			return reader->done || READ_ONCE(stream->rx.fin) ? 0 : sock_error(sk);
		if (!*timeo)
			return -EAGAIN;

		sk_set_bit(SOCKWQ_ASYNC_WAITDATA, sk);
		err = mrc_sock_wait(sk, timeo, mrc_stream_can_read, reader);
		sk_clear_bit(SOCKWQ_ASYNC_WAITDATA, sk);
		if (err)
			return err;
	}
}

/* Gives @reader the unread bytes, and waits for more until it has taken @target. */
static int mrc_stream_receive(struct sock *sk, struct mrc_stream_reader *reader, size_t target,
			      bool nonblock)
{
	long timeo = sock_rcvtimeo(sk, nonblock);
	struct mrc_stream *stream;
	int ret;

	lock_sock(sk);
	ret = mrc_stream_wait_connect(sk, &timeo);
	stream = mrc_stream_sock_stream(sk);
	if (!ret && !stream)
		ret = sock_error(sk) ?: (mrc_stream_sock_shut(sk, RCV_SHUTDOWN) ? 0 : -ENOTCONN);
	if (ret || !stream)
		goto out;

	do {
		ret = mrc_stream_wait_data(sk, stream, reader, &timeo);
		if (ret > 0)
			ret = reader->wanted ? mrc_stream_read(stream, reader) : 0;
		if (reader->done >= target)
			timeo = 0;
	} while (ret > 0 && reader->done < reader->wanted);
out:
	release_sock(sk);
	return reader->done ?: ret;
}

struct mrc_copy_reader {
	struct mrc_stream_reader reader;
	struct msghdr *msg;
};

static int mrc_stream_take_copy(struct mrc_stream_reader *reader, struct sk_buff *skb, u32 offset,
				u32 len)
{
	struct mrc_copy_reader *copy = container_of(reader, struct mrc_copy_reader, reader);

	return skb_copy_datagram_msg(skb, offset, copy->msg, len) ?: len;
}

static int mrc_stream_take_nothing(struct mrc_stream_reader *reader, struct sk_buff *skb,
				   u32 offset, u32 len)
{
	return len;
}

/* The notifications of MSG_ZEROCOPY come as from a TCP socket of the same IP version. */
static int mrc_stream_receive_error(struct sock *sk, struct msghdr *msg, int len)
{
	struct mrc_stream *stream = mrc_stream_sock_stream(sk);

	if (stream && mrc_stream_sk(sk)->family != AF_INET6 &&
	    ipv6_addr_v4mapped(&mrc_qp_remote(stream->qp)->addr))
		return sock_recv_errqueue(sk, msg, len, SOL_IP, IP_RECVERR);
	return sock_recv_errqueue(sk, msg, len, SOL_IPV6, IPV6_RECVERR);
}

int mrc_stream_recvmsg(struct socket *sock, struct msghdr *msg, size_t len, int flags)
{
	struct mrc_copy_reader copy = {
		.reader.take = flags & MSG_TRUNC ? mrc_stream_take_nothing : mrc_stream_take_copy,
		.reader.wanted = min_t(size_t, len, INT_MAX),
		.reader.peek = flags & MSG_PEEK,
		.msg = msg,
	};

	/* A stream has no urgent data, and TCP fails so when there is none. */
	if (flags & MSG_OOB)
		return -EINVAL;
	if (flags & MSG_ERRQUEUE)
		return mrc_stream_receive_error(sock->sk, msg, copy.reader.wanted);

	return mrc_stream_receive(sock->sk, &copy.reader,
				  sock_rcvlowat(sock->sk, flags & MSG_WAITALL, copy.reader.wanted),
				  flags & MSG_DONTWAIT);
}

struct mrc_splice_reader {
	struct mrc_stream_reader reader;
	struct sock *sk;
	struct pipe_inode_info *pipe;
	unsigned int flags;
};

static int mrc_stream_take_pages(struct mrc_stream_reader *reader, struct sk_buff *skb, u32 offset,
				 u32 len)
{
	struct mrc_splice_reader *splice = container_of(reader, struct mrc_splice_reader, reader);

	/* 0 from skb_splice_bits() is a failed allocation, and must not read as end of file. */
	return skb_splice_bits(skb, splice->sk, offset, splice->pipe, len, splice->flags) ?:
	       -ENOMEM;
}

ssize_t mrc_stream_splice_read(struct socket *sock, loff_t *ppos, struct pipe_inode_info *pipe,
			       size_t len, unsigned int flags)
{
	struct mrc_splice_reader splice = {
		.reader.take = mrc_stream_take_pages,
		.reader.wanted = min_t(size_t, len, INT_MAX),
		.sk = sock->sk,
		.pipe = pipe,
		.flags = flags,
	};

	if (*ppos)
		return -ESPIPE;

	return mrc_stream_receive(sock->sk, &splice.reader, 1, sock->file->f_flags & O_NONBLOCK);
}
