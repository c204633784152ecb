// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The fallback socket's life, and the calls that go to whichever of the pair is connected. */

#include <linux/module.h>

#include "socket/fallback/scout.h"
#include "socket/fallback/sock.h"

static struct proto mrc_fallback_proto = {
	.name		= "MRC_FALLBACK",
	.obj_size	= sizeof(struct mrc_fallback_sock),
};

struct mrc_fallback_sock *mrc_fallback_alloc(struct net *net, struct socket *mrc, int family,
					     int kern)
{
	struct mrc_fallback_sock *fsk;

	if (!mrc_stream_sock_alloc(net, mrc, &mrc_fallback_proto, kern))
		return NULL;

	mrc->sk->sk_protocol = family == AF_INET ? MRC_PROTO_INET : MRC_PROTO_INET6;
	mrc->sk->sk_state_change = mrc_fallback_state_change;
	fsk = mrc_fallback_sk(mrc->sk);
	fsk->ssk.family = family;
	fsk->ssk.msk.keeps_to_vrf = true;
	fsk->mrc = mrc;
	INIT_DELAYED_WORK(&fsk->watch, mrc_fallback_watch);
	return fsk;
}

void mrc_fallback_free(struct mrc_fallback_sock *fsk)
{
	struct sock *sk = mrc_fallback_stream_sk(fsk);

	if (fsk->inner.sock) {
		mrc_inner_enter(&fsk->inner, fsk->inner.sock);
		mrc_inner_share_errors(&fsk->inner, false);
	}

	/* Once the stream has closed, @watch only ends the scout, which could queue it again. */
	sock_hold(sk);
	mrc_stream_sock_release(fsk->mrc);
	lock_sock(sk);
	mrc_scout_end(fsk->attempt.scout);
	fsk->attempt.scout = NULL;
	release_sock(sk);
	cancel_delayed_work_sync(&fsk->watch);

	mrc_inner_release(&fsk->inner);
	sock_put(sk);
}

/* Waits up to @timeo until the socket has connected by MRC, or turned to TCP. */
static int mrc_fallback_wait_connect(struct mrc_fallback_sock *fsk, long timeo)
{
	struct sock *sk = mrc_fallback_stream_sk(fsk);
	int err;

	if (mrc_stream_sock_state(sk) != TCP_SYN_SENT)
		return 0;

	lock_sock(sk);
	err = mrc_stream_wait_connect(sk, &timeo);
	release_sock(sk);
	return err;
}

int mrc_fallback_sendmsg(struct socket *sock, struct msghdr *msg, size_t len)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	bool nonblock = msg->msg_flags & MSG_DONTWAIT;
	int ret;

	/* After a failed connect(), TCP would treat this as a new one, to any address. */
	if (msg->msg_flags & MSG_FASTOPEN)
		return -EOPNOTSUPP;

	ret = mrc_fallback_wait_connect(fsk, sock_sndtimeo(sock->sk, nonblock));
	if (ret)
		return ret;

	/* A control message could ask TCP for a timestamp, which MRC would not give. */
	msg->msg_controllen = 0;

	if (mrc_fallback_on_tcp(fsk))
		ret = fsk->tcp_ops->sendmsg(mrc_fallback_tcp(fsk), msg, len);
	else
		ret = mrc_stream_sendmsg(mrc_fallback_mrc(fsk), msg, len);
	return mrc_inner_leave(&fsk->inner, ret);
}

int mrc_fallback_recvmsg(struct socket *sock, struct msghdr *msg, size_t len, int flags)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	int ret;

	ret = mrc_fallback_wait_connect(fsk, sock_rcvtimeo(sock->sk, flags & MSG_DONTWAIT));
	if (ret)
		return ret;

	if (mrc_fallback_on_tcp(fsk))
		ret = fsk->tcp_ops->recvmsg(mrc_fallback_tcp(fsk), msg, len, flags);
	else
		ret = mrc_stream_recvmsg(mrc_fallback_mrc(fsk), msg, len, flags);
	return mrc_inner_leave(&fsk->inner, ret);
}

ssize_t mrc_fallback_splice_read(struct socket *sock, loff_t *ppos, struct pipe_inode_info *pipe,
				 size_t len, unsigned int flags)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	bool nonblock = sock->file->f_flags & O_NONBLOCK;
	int ret;

	ret = mrc_fallback_wait_connect(fsk, sock_rcvtimeo(sock->sk, nonblock));
	if (ret)
		return ret;

	mrc_inner_share_file(&fsk->inner);
	if (mrc_fallback_on_tcp(fsk))
		ret = fsk->tcp_ops->splice_read(mrc_fallback_tcp(fsk), ppos, pipe, len, flags);
	else
		ret = mrc_stream_splice_read(mrc_fallback_mrc(fsk), ppos, pipe, len, flags);
	return mrc_inner_leave(&fsk->inner, ret);
}

__poll_t mrc_fallback_poll(struct file *file, struct socket *sock, poll_table *wait)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	__poll_t mask;

	sock_poll_wait(file, sock, wait);
	mrc_inner_prepare_poll(&fsk->inner);
	mask = mrc_stream_sock_poll(NULL, fsk->mrc, NULL);

	/* The stream closes only after the socket is on TCP, so test that second. */
	if (mrc_fallback_on_tcp(fsk))
		mask = fsk->tcp_ops->poll(NULL, fsk->tcp, NULL);
	else if (mrc_stream_sock_state(fsk->mrc->sk) == TCP_LISTEN)
		mask |= fsk->tcp_ops->poll(NULL, fsk->tcp, NULL) & (EPOLLIN | EPOLLRDNORM);

	mrc_inner_leave(&fsk->inner, 0);
	return mask;
}

int mrc_fallback_getname(struct socket *sock, struct sockaddr *uaddr, int peer)
{
	struct mrc_fallback_sock *fsk;

	/* accept(2) calls the listener's getname(), even for a child that is a TCP socket. */
	if (sock->ops->getname != mrc_fallback_getname)
		return sock->ops->getname(sock, uaddr, peer);

	fsk = mrc_fallback_sk(sock->sk);
	if (mrc_fallback_on_tcp(fsk))
		return fsk->tcp_ops->getname(fsk->tcp, uaddr, peer);
	return mrc_stream_sock_getname(fsk->mrc, uaddr, peer);
}

int mrc_fallback_ioctl(struct socket *sock, unsigned int cmd, unsigned long arg)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	int err = -ENOIOCTLCMD;

	if (!mrc_fallback_on_tcp(fsk))
		err = mrc_stream_sock_ioctl(fsk->mrc, cmd, arg);
	return err == -ENOIOCTLCMD ? fsk->tcp_ops->ioctl(fsk->tcp, cmd, arg) : err;
}

int mrc_fallback_shutdown(struct socket *sock, int how)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	bool listening = mrc_stream_sock_state(fsk->mrc->sk) == TCP_LISTEN;
	int err;

	/* The MRC listener stops first, so accept() never finds only TCP's closed. */
	if (!mrc_fallback_on_tcp(fsk)) {
		err = mrc_stream_sock_shutdown(fsk->mrc, how);
		if (!listening)
			return err;
	}
	return fsk->tcp_ops->shutdown(fsk->tcp, how);
}

static const struct proto_ops mrc_fallback_ops;

/* Makes @sock an AF_MRC pair. After a failure, the caller must still release @sock. */
static int mrc_fallback_pair_up(struct net *net, struct socket *sock, int family, int kern)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_alloc(net, sock, family, kern);
	int err;

	sock->ops = &mrc_fallback_ops;
	if (!fsk)
		return -ENOMEM;

	/* Not a kernel socket: namespaces and security modules must see it as the caller's. */
	err = __sock_create(net, family, SOCK_STREAM, IPPROTO_TCP, &fsk->tcp, kern);
	if (err)
		return err;

	/* This is how "ip vrf exec" binds a process's sockets. */
	sock->sk->sk_bound_dev_if = fsk->tcp->sk->sk_bound_dev_if;
	fsk->tcp_ops = fsk->tcp->ops;
	mrc_inner_init(&fsk->inner, fsk->tcp, sock);
	return 0;
}

static int mrc_fallback_pair_up_child(struct sock *listener, struct socket *newsock, int kern)
{
	return mrc_fallback_pair_up(sock_net(listener), newsock, mrc_stream_sk(listener)->family,
				    kern);
}

static int mrc_fallback_sock_accept(struct socket *sock, struct socket *newsock,
				    struct proto_accept_arg *arg)
{
	return mrc_fallback_accept(sock, newsock, arg, mrc_fallback_pair_up_child);
}

MRC_COMPAT_DEFINE_ACCEPT(mrc_fallback_sock_accept)

static int mrc_fallback_release(struct socket *sock)
{
	if (sock->sk)
		mrc_fallback_free(mrc_fallback_sk(sock->sk));
	return 0;
}

static const struct proto_ops mrc_fallback_ops = {
	.family		= PF_MRC,
	.release	= mrc_fallback_release,
	.accept		= MRC_COMPAT_ACCEPT(mrc_fallback_sock_accept),
	MRC_FALLBACK_COMMON_OPS,
};

int mrc_fallback_create(struct net *net, struct socket *sock, int protocol, int kern)
{
	int family = protocol == MRC_PROTO_INET ? AF_INET : AF_INET6;
	int err = mrc_fallback_pair_up(net, sock, family, kern);

	if (err)
		mrc_fallback_release(sock);
	return err;
}

int mrc_fallback_sock_init(void)
{
	return mrc_stream_proto_register(&mrc_fallback_proto);
}

void mrc_fallback_sock_exit(void)
{
	proto_unregister(&mrc_fallback_proto);
}
