// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* SOCK_STREAM: listening.
 *
 * A request is answered at once, as TCP's is, so the client may send before
 * accept(). Until then its stream has no socket, and grants no further credit.
 */

#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "socket/stream_sock.h"

static int mrc_stream_listen_admit(struct mrc_stream_sock *ssk, struct mrc_request *request)
{
	struct sock *sk = &ssk->msk.sk;
	struct mrc_stream *stream;
	int err;

	/* Credit and the end of the stream both need an Immediate. */
	if (!mrc_request_remote(request)->max_wimm)
		return -EPROTO;
	if (sk_acceptq_is_full(sk))
		return -EAGAIN;

	stream = mrc_stream_alloc(sk);
	if (!stream)
		return -EAGAIN;

	mrc_options_apply(&ssk->msk.options, &stream->qp);
	stream->qp.uid = sk->sk_uid;

	err = mrc_stream_answer(stream, request);
	if (err) {
		mrc_stream_close(stream, true);
		return err == -ENOMEM ? -EAGAIN : err;
	}

	spin_lock(&ssk->backlog_lock);
	list_add_tail(&stream->node, &ssk->backlog);
	sk_acceptq_added(sk);
	spin_unlock(&ssk->backlog_lock);

	sk->sk_data_ready(sk);
	return 0;
}

/* This runs in a worker, whose cgroup is not the one that should pay. */
static int mrc_stream_listen_request(struct mrc_listener *listener, struct mrc_request *request)
{
	struct mrc_stream_sock *ssk = container_of(listener, struct mrc_stream_sock, listener);
	struct mem_cgroup *old = set_active_memcg(ssk->msk.sk.sk_memcg);
	int err = mrc_stream_listen_admit(ssk, request);

	set_active_memcg(old);
	return err;
}

static struct mrc_stream *mrc_stream_listen_pop(struct mrc_stream_sock *ssk)
{
	struct mrc_stream *stream;

	spin_lock(&ssk->backlog_lock);
	stream = list_first_entry_or_null(&ssk->backlog, struct mrc_stream, node);
	if (stream) {
		list_del(&stream->node);
		sk_acceptq_removed(&ssk->msk.sk);
	}
	spin_unlock(&ssk->backlog_lock);
	return stream;
}

int mrc_stream_listen_start(struct socket *sock, int backlog)
{
	struct mrc_stream_sock *ssk = mrc_stream_sk(sock->sk);
	struct sock *sk = sock->sk;
	int err;

	if (sock->state != SS_UNCONNECTED)
		return -EINVAL;

	WRITE_ONCE(sk->sk_max_ack_backlog, backlog);
	if (sk->sk_state == TCP_LISTEN)
		return 0;

	ssk->listener.request = mrc_stream_listen_request;
	err = mrc_sock_listen(&ssk->msk, &ssk->listener);
	if (!err)
		WRITE_ONCE(sk->sk_state, TCP_LISTEN);
	return err;
}

void mrc_stream_listen_stop(struct sock *sk)
{
	struct mrc_stream_sock *ssk = mrc_stream_sk(sk);
	struct mrc_stream *stream;

	mrc_sock_unlisten(&ssk->msk, &ssk->listener);
	while ((stream = mrc_stream_listen_pop(ssk))) {
		mrc_stream_close(stream, true);
		cond_resched();
	}

	WRITE_ONCE(sk->sk_state, TCP_CLOSE);
	sk->sk_state_change(sk);
}

static __poll_t mrc_stream_listen_poll(struct socket *sock)
{
	return sock->ops->poll(NULL, sock, NULL);
}

int mrc_stream_listen_wait(struct socket *sock, long *timeo)
{
	DEFINE_WAIT_FUNC(wait, woken_wake_function);
	struct sock *sk = sock->sk;

	while (sk->sk_state == TCP_LISTEN) {
		if (mrc_stream_listen_poll(sock) & EPOLLIN)
			return 0;
		if (!*timeo)
			return -EAGAIN;
		if (signal_pending(current))
			return sock_intr_errno(*timeo);

		add_wait_queue(sk_sleep(sk), &wait);
		sk_wait_event(sk, timeo, !!mrc_stream_listen_poll(sock), &wait);
		remove_wait_queue(sk_sleep(sk), &wait);
	}
	return -EINVAL;
}

void mrc_stream_listen_take(struct sock *sk, struct sock *child)
{
	struct mrc_stream_sock *listener = mrc_stream_sk(sk), *ssk = mrc_stream_sk(child);
	struct mrc_stream *stream = mrc_stream_listen_pop(listener);

	mrc_sock_inherit(&ssk->msk, &listener->msk, &stream->qp);
	ssk->tcp = listener->tcp;
	ssk->owned = stream;
	child->sk_socket->state = SS_CONNECTED;

	WRITE_ONCE(stream->qp.timeout_ms, ssk->msk.options.value[MRC_SO_TIMEOUT]);
	stream->qp.uid = sk_uid(child);
	stream->qp.inode = sock_i_ino(child);
	mrc_stream_attach(stream, child);
	mrc_stream_keepalive(child, sock_flag(child, SOCK_KEEPOPEN));
}
