// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* SOCK_STREAM: listening.
 *
 * As in TCP, the handshake completes before accept(), so the client may send at once.
 * Until accept() the stream has no socket, and grants only the initial credit.
 */

#include <linux/sched/mm.h>

#include "compat/socket.h"
#include "socket/stream/sock.h"

static int mrc_stream_listen_admit(struct mrc_sock *msk, struct mrc_request *request)
{
	struct sock *sk = &msk->sk;
	struct mrc_stream *stream;
	int err;

	/* Credit and FIN messages both need an Immediate. */
	if (!mrc_request_remote(request)->max_wimm)
		return -EPROTO;
	if (sk_acceptq_is_full(sk))
		return -EAGAIN;

	stream = mrc_stream_alloc(sk);
	if (!stream)
		return -EAGAIN;

	mrc_options_apply(&msk->options, stream->qp, 0);
	mrc_qp_set_owner(stream->qp, sk_uid(sk), 0);

	err = mrc_stream_answer(stream, request);
	if (err) {
		mrc_stream_close(stream, true);
		return err == -ENOMEM ? -EAGAIN : err;
	}

	mrc_sock_enqueue(msk, &stream->node);
	return 0;
}

/* Runs in a workqueue, so allocations must be charged to the listener's cgroup by hand. */
static int mrc_stream_listen_request(struct mrc_listener *listener, struct mrc_request *request)
{
	struct mrc_sock *msk = container_of(listener, struct mrc_sock, listener);
	struct mem_cgroup *old = set_active_memcg(mem_cgroup_from_sk(&msk->sk));
	int err = mrc_stream_listen_admit(msk, request);

	set_active_memcg(old);
	return err;
}

static struct mrc_stream *mrc_stream_listen_pop(struct sock *sk)
{
	struct list_head *node = mrc_sock_dequeue(mrc_sk(sk));

	return node ? list_entry(node, struct mrc_stream, node) : NULL;
}

int mrc_stream_listen_start(struct socket *sock, int backlog)
{
	if (sock->state != SS_UNCONNECTED)
		return -EINVAL;

	return mrc_sock_listen(mrc_sk(sock->sk), backlog, mrc_stream_listen_request);
}

void mrc_stream_listen_stop(struct sock *sk)
{
	struct mrc_stream *stream;

	mrc_sock_unlisten(mrc_sk(sk));
	while ((stream = mrc_stream_listen_pop(sk))) {
		mrc_stream_close(stream, true);
		cond_resched();
	}
}

static bool mrc_stream_can_accept(struct sock *sk, const void *polled)
{
	struct socket *sock = (struct socket *)polled;

	return sk->sk_state != TCP_LISTEN || sock->ops->poll(NULL, sock, NULL) & EPOLLIN;
}

int mrc_stream_listen_wait(struct sock *sk, struct socket *polled, long *timeo)
{
	int err = mrc_sock_wait(sk, timeo, mrc_stream_can_accept, polled);

	return sk->sk_state == TCP_LISTEN ? err : -EINVAL;
}

void mrc_stream_listen_take(struct sock *sk, struct sock *child)
{
	struct mrc_stream_sock *listener = mrc_stream_sk(sk), *ssk = mrc_stream_sk(child);
	struct mrc_stream *stream = mrc_stream_listen_pop(sk);

	/* The listener may be from another cgroup, as with socket activation. */
	mrc_memory_fit_buffers(sk, child);
	mrc_sock_inherit(&ssk->msk, &listener->msk, stream->qp);
	ssk->tcp = listener->tcp;
	ssk->owned = stream;
	child->sk_socket->state = SS_CONNECTED;

	mrc_qp_set_timeout(stream->qp, ssk->msk.options.value[MRC_SO_TIMEOUT]);
	mrc_qp_set_owner(stream->qp, sk_uid(child), ssk->msk.inode);
	mrc_stream_attach(stream, child);
	mrc_stream_keepalive(child, sock_flag(child, SOCK_KEEPOPEN));
}
