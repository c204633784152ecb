// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* SOCK_STREAM: creating, connecting, polling and closing a socket. */

#include <asm/ioctls.h>
#include <linux/sched/signal.h>

#include "compat/socket.h"
#include "socket/stream/sock.h"

/* The core needs sysctl_mem for a protocol that charges cgroups. The real limits are in
 * memory.c, where they also cover streams without a socket. Only SO_RESERVE_MEM reaches
 * the second value, and must fail: releasing a reservation would also uncharge the data
 * that the stream holds.
 */
static long mrc_stream_no_limits[3] = { LONG_MAX, LONG_MIN, LONG_MAX };
static int mrc_stream_least_buffer = MRC_BUFFER_SCARCE;
static atomic_long_t mrc_stream_pages;
static DEFINE_PER_CPU(int, mrc_stream_pages_pending);

static struct proto mrc_stream_proto = {
	.name		= "MRC_STREAM",
	.obj_size	= sizeof(struct mrc_stream_sock),
};

static void mrc_stream_sock_write_space(struct sock *sk)
{
	struct socket_wq *wq;

	clear_bit(SOCK_NOSPACE, &sk->sk_socket->flags);

	rcu_read_lock();
	wq = rcu_dereference(sk->sk_wq);
	if (skwq_has_sleeper(wq))
		wake_up_interruptible_poll(&wq->wait, EPOLLOUT | EPOLLWRNORM | EPOLLWRBAND);
	sk_wake_async(sk, SOCK_WAKE_SPACE, POLL_OUT);
	rcu_read_unlock();
}

static void mrc_stream_sock_wake_all(struct sock *sk)
{
	struct socket_wq *wq;

	rcu_read_lock();
	wq = rcu_dereference(sk->sk_wq);
	if (skwq_has_sleeper(wq))
		wake_up_interruptible_all(&wq->wait);
	rcu_read_unlock();
}

void mrc_stream_sock_state_change(struct sock *sk)
{
	struct mrc_stream_sock *ssk = mrc_stream_sk(sk);
	struct mrc_stream *stream = ssk->owned;

	if (!stream) {
		mrc_stream_sock_wake_all(sk);
		return;
	}

	lockdep_assert_held(&stream->lock);

	if (stream->connected)
		smp_store_release(&ssk->stream, stream); /* see mrc_stream_sock_stream() */

	/* The error goes first: a reader that sees the shutdown then checks sk_err. */
	if (stream->error)
		WRITE_ONCE(sk->sk_err, stream->error);
	smp_wmb(); /* pairs with mrc_stream_sock_shut() */
	WRITE_ONCE(sk->sk_shutdown, stream->shutdown);
	smp_store_release(&sk->sk_state, stream->state); /* see mrc_stream_sock_state() */

	mrc_stream_sock_wake_all(sk);
	if (stream->error)
		sk_error_report(sk);
	else if (stream->shutdown & RCV_SHUTDOWN)
		sk_wake_async(sk, SOCK_WAKE_WAITD, POLL_IN);
	else
		sk_wake_async(sk, SOCK_WAKE_IO, POLL_OUT);
	stream->error = 0;
}

static void mrc_stream_sock_destruct(struct sock *sk)
{
	__skb_queue_purge(&sk->sk_error_queue);
}

struct mrc_stream_sock *mrc_stream_sock_alloc(struct net *net, struct socket *sock,
					      struct proto *proto, int kern)
{
	struct mrc_stream_sock *ssk;
	struct mrc_sock *msk;
	struct sock *sk;

	msk = mrc_sock_alloc(net, sock, proto, MRC_SERVICE_STREAM, kern);
	if (!msk)
		return NULL;

	sk = &msk->sk;
	sk->sk_sndbuf = MRC_BUFFER_INITIAL;
	sk->sk_rcvbuf = 2 * MRC_BUFFER_INITIAL;
	mrc_memory_fit_buffers(sk, sk);
	sk->sk_state_change = mrc_stream_sock_state_change;
	sk->sk_write_space = mrc_stream_sock_write_space;
	sk->sk_destruct = mrc_stream_sock_destruct;
	mrc_stream_options_init(sk);
	mrc_compat_take_sol_socket(sock);

	ssk = mrc_stream_sk(sk);
	ssk->family = AF_MRC;
	return ssk;
}

static int mrc_stream_sock_bind(struct socket *sock, struct sockaddr_unsized *uaddr, int len)
{
	struct mrc_sockaddr address;
	int err;

	err = mrc_sockaddr_parse(&address, AF_MRC, uaddr, len);
	if (err)
		return err;

	lock_sock(sock->sk);
	err = mrc_port_bind(mrc_sk(sock->sk), &address);
	release_sock(sock->sk);
	return err;
}

void mrc_stream_sock_disconnect(struct socket *sock)
{
	struct mrc_stream_sock *ssk = mrc_stream_sk(sock->sk);

	if (ssk->owned)
		mrc_stream_close(ssk->owned, true);
	ssk->owned = NULL;
	sock->state = SS_UNCONNECTED;
	WRITE_ONCE(sock->sk->sk_shutdown, 0);
	smp_store_release(&sock->sk->sk_state, TCP_CLOSE); /* see mrc_stream_sock_state() */
}

int mrc_stream_connect_start(struct socket *sock, const struct mrc_sockaddr *peer)
{
	struct mrc_stream_sock *ssk = mrc_stream_sk(sock->sk);
	struct sock *sk = sock->sk;
	int err;

	ssk->owned = mrc_stream_alloc(sk);
	if (!ssk->owned)
		return -ENOMEM;

	sock->state = SS_CONNECTING;
	WRITE_ONCE(sk->sk_err, 0);
	WRITE_ONCE(sk->sk_shutdown, 0);
	WRITE_ONCE(sk->sk_state, TCP_SYN_SENT);
	mrc_stream_attach(ssk->owned, sk);
	mrc_stream_keepalive(sk, sock_flag(sk, SOCK_KEEPOPEN));

	err = mrc_sock_connect(&ssk->msk, ssk->owned->qp, peer);
	if (err)
		mrc_stream_sock_disconnect(sock);
	return err;
}

int mrc_stream_connect_finish(struct socket *sock, int flags, int pending)
{
	struct sock *sk = sock->sk;
	long timeo = sock_sndtimeo(sk, flags & O_NONBLOCK);
	int err;

	/* Callers count on seeing -EINPROGRESS, however quick the peer is. */
	if (!timeo && pending == -EINPROGRESS)
		return pending;

	err = mrc_stream_wait_connect(sk, &timeo);
	if (err)
		return err == -EAGAIN ? pending : err;

	if (mrc_stream_sock_stream(sk)) {
		sock->state = SS_CONNECTED;
		return 0;
	}

	/* Another thread has already handled the failure, and disconnected the socket. */
	if (sock->state != SS_CONNECTING)
		return -ECONNABORTED;

	mrc_stream_sock_disconnect(sock);
	return sock_error(sk) ?: -ECONNABORTED;
}

static int mrc_stream_sock_connect(struct socket *sock, struct sockaddr_unsized *uaddr, int len,
				   int flags)
{
	struct sock *sk = sock->sk;
	struct mrc_sockaddr peer;
	int err;

	err = mrc_sockaddr_parse(&peer, AF_MRC, uaddr, len);
	if (err)
		return err;

	lock_sock(sk);
	if (sock->state == SS_CONNECTED || sk->sk_state == TCP_LISTEN) {
		err = -EISCONN;
	} else if (sock->state == SS_CONNECTING) {
		err = mrc_stream_connect_finish(sock, flags, -EALREADY);
	} else {
		err = mrc_stream_connect_start(sock, &peer);
		if (!err)
			err = mrc_stream_connect_finish(sock, flags, -EINPROGRESS);
	}
	release_sock(sk);
	return err;
}

static int mrc_stream_sock_listen(struct socket *sock, int backlog)
{
	int err;

	lock_sock(sock->sk);
	err = mrc_stream_listen_start(sock, backlog);
	release_sock(sock->sk);
	return err;
}

static int mrc_stream_sock_accept(struct socket *sock, struct socket *newsock,
				  struct proto_accept_arg *arg)
{
	struct sock *sk = sock->sk;
	long timeo = sock_rcvtimeo(sk, arg->flags & O_NONBLOCK);
	int err;

	lock_sock(sk);
	err = mrc_stream_listen_wait(sk, sock, &timeo);
	if (!err)
		err = mrc_stream_sock_create(sock_net(sk), newsock, arg->kern);
	if (!err)
		mrc_stream_listen_take(sk, newsock->sk);
	release_sock(sk);
	return err;
}

MRC_COMPAT_DEFINE_ACCEPT(mrc_stream_sock_accept)

int mrc_stream_sock_getname(struct socket *sock, struct sockaddr *uaddr, int peer)
{
	struct mrc_stream_sock *ssk = mrc_stream_sk(sock->sk);
	struct mrc_sockaddr address;
	int err = -ENOTCONN;

	/* accept(2) passes @peer == 2, and gets the address even after the peer has closed. */
	lock_sock(sock->sk);
	if (peer != 1 || mrc_stream_sock_state(sock->sk) == TCP_ESTABLISHED)
		err = mrc_sock_name(&ssk->msk, ssk->owned ? ssk->owned->qp : NULL, peer, &address);
	release_sock(sock->sk);

	return err ?: mrc_sockaddr_format(&address, ssk->family, uaddr);
}

static bool mrc_stream_sock_poll_out(struct sock *sk, struct mrc_stream *stream)
{
	if (mrc_stream_writable(stream, sk))
		return true;

	mrc_stream_sock_want_space(sk);
	return mrc_stream_writable(stream, sk);
}

__poll_t mrc_stream_sock_poll(struct file *file, struct socket *sock, poll_table *wait)
{
	struct sock *sk = sock->sk;
	struct mrc_stream *stream;
	__poll_t mask = 0;
	u8 shutdown;
	int state;

	sock_poll_wait(file, sock, wait);

	state = mrc_stream_sock_state(sk);
	if (state == TCP_LISTEN)
		return READ_ONCE(sk->sk_ack_backlog) ? EPOLLIN | EPOLLRDNORM : 0;
	if (state == TCP_SYN_SENT)
		return 0;

	stream = mrc_stream_sock_stream(sk);
	shutdown = READ_ONCE(sk->sk_shutdown);
	if (shutdown == SHUTDOWN_MASK || state == TCP_CLOSE)
		mask |= EPOLLHUP;
	if (mrc_stream_sock_shut(sk, RCV_SHUTDOWN))
		mask |= EPOLLIN | EPOLLRDNORM | EPOLLRDHUP;
	if (stream && mrc_stream_readable(stream, sk))
		mask |= EPOLLIN | EPOLLRDNORM;
	if (!stream || shutdown & SEND_SHUTDOWN || mrc_stream_sock_poll_out(sk, stream))
		mask |= EPOLLOUT | EPOLLWRNORM;
	if (READ_ONCE(sk->sk_err) || !skb_queue_empty_lockless(&sk->sk_error_queue))
		mask |= EPOLLERR;
	return mask;
}

int mrc_stream_sock_ioctl(struct socket *sock, unsigned int cmd, unsigned long arg)
{
	struct mrc_stream *stream = mrc_stream_sock_stream(sock->sk);
	int answer = 0;

	if (cmd != SIOCINQ && cmd != SIOCOUTQ && cmd != SIOCOUTQNSD && cmd != SIOCATMARK)
		return -ENOIOCTLCMD;
	if (cmd != SIOCATMARK && mrc_stream_sock_state(sock->sk) == TCP_LISTEN)
		return -EINVAL;

	if (stream) {
		spin_lock_bh(&stream->lock);
		if (cmd == SIOCINQ)
			answer = stream->rx.unread;
		else if (cmd == SIOCOUTQ)
			answer = stream->tx.written - stream->tx.acked;
		else if (cmd == SIOCOUTQNSD)
			answer = stream->tx.written - stream->tx.sent;
		spin_unlock_bh(&stream->lock);
	}
	return put_user(answer, (int __user *)arg);
}

int mrc_stream_sock_shutdown(struct socket *sock, int how)
{
	struct sock *sk = sock->sk;
	int err = 0;

	if (how < SHUT_RD || how > SHUT_RDWR)
		return -EINVAL;

	lock_sock(sk);
	switch (mrc_stream_sock_state(sk)) {
	case TCP_LISTEN:
		if (how != SHUT_WR)
			mrc_stream_listen_stop(sk);
		break;
	case TCP_SYN_SENT:
		mrc_qp_abort(mrc_stream_sk(sk)->owned->qp, -ECONNRESET);
		break;
	case TCP_ESTABLISHED:
		/* SHUT_RD, SHUT_WR and SHUT_RDWR are each one less than their mask. */
		mrc_stream_shutdown(mrc_stream_sock_stream(sk), how + 1);
		break;
	default:
		err = -ENOTCONN;
	}
	release_sock(sk);
	return err;
}

static bool mrc_stream_sock_drained(struct mrc_stream *stream)
{
	return READ_ONCE(stream->failed) || READ_ONCE(stream->tx.fin) == MRC_FIN_DELIVERED;
}

static void mrc_stream_sock_linger(struct sock *sk, struct mrc_stream *stream)
{
	DEFINE_WAIT_FUNC(wait, woken_wake_function);
	long timeo = sk->sk_lingertime;

	if (current->flags & PF_EXITING || READ_ONCE(stream->rx.unread))
		return;

	mrc_stream_shutdown(stream, SHUTDOWN_MASK);
	add_wait_queue(sk_sleep(sk), &wait);
	while (timeo && !signal_pending(current) && !mrc_stream_sock_drained(stream)) {
		mrc_stream_sock_want_space(sk);
		/* Every wake-up clears SOCK_NOSPACE, so it is set again on each pass. */
		if (!mrc_stream_sock_drained(stream))
			timeo = wait_woken(&wait, TASK_INTERRUPTIBLE, timeo);
	}
	remove_wait_queue(sk_sleep(sk), &wait);
}

int mrc_stream_sock_release(struct socket *sock)
{
	struct sock *sk = sock->sk;
	struct mrc_stream_sock *ssk;
	bool linger;

	if (!sk)
		return 0;

	ssk = mrc_stream_sk(sk);
	linger = sock_flag(sk, SOCK_LINGER);
	if (linger && sk->sk_lingertime && mrc_stream_sock_stream(sk))
		mrc_stream_sock_linger(sk, ssk->stream);

	lock_sock(sk);
	if (sk->sk_state == TCP_LISTEN)
		mrc_stream_listen_stop(sk);
	if (ssk->owned)
		mrc_stream_close(ssk->owned, linger && !sk->sk_lingertime);
	ssk->owned = NULL;
	mrc_port_release(&ssk->msk);
	release_sock(sk);

	sock_orphan(sk);
	sock->sk = NULL;
	sock_put(sk);
	return 0;
}

static const struct proto_ops mrc_stream_ops = {
	.family		= PF_MRC,
	.owner		= THIS_MODULE,
	.release	= mrc_stream_sock_release,
	.bind		= mrc_stream_sock_bind,
	.connect	= mrc_stream_sock_connect,
	.socketpair	= sock_no_socketpair,
	.accept		= MRC_COMPAT_ACCEPT(mrc_stream_sock_accept),
	.getname	= mrc_stream_sock_getname,
	.poll		= mrc_stream_sock_poll,
	.ioctl		= mrc_stream_sock_ioctl,
	.listen		= mrc_stream_sock_listen,
	.shutdown	= mrc_stream_sock_shutdown,
	.setsockopt	= mrc_stream_setsockopt,
	.getsockopt	= mrc_stream_getsockopt,
	.sendmsg	= mrc_stream_sendmsg,
	.recvmsg	= mrc_stream_recvmsg,
	.mmap		= sock_no_mmap,
	.splice_read	= mrc_stream_splice_read,
};

int mrc_stream_sock_create(struct net *net, struct socket *sock, int kern)
{
	sock->ops = &mrc_stream_ops;
	return mrc_stream_sock_alloc(net, sock, &mrc_stream_proto, kern) ? 0 : -ENOMEM;
}

int mrc_stream_proto_register(struct proto *proto)
{
	proto->owner = THIS_MODULE;
	proto->keepalive = mrc_stream_keepalive;
	proto->memory_allocated = &mrc_stream_pages;
	proto->per_cpu_fw_alloc = &mrc_stream_pages_pending;
	proto->sysctl_mem = mrc_stream_no_limits;
	/* The sock_exceed_buf_limit tracepoint reads these. */
	proto->sysctl_rmem = &mrc_stream_least_buffer;
	proto->sysctl_wmem = &mrc_stream_least_buffer;
	return proto_register(proto, 1);
}

int mrc_stream_sock_init(void)
{
	return mrc_stream_proto_register(&mrc_stream_proto);
}

void mrc_stream_sock_exit(void)
{
	proto_unregister(&mrc_stream_proto);
}
