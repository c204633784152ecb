// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The fallback socket's bind(), listen() and accept(), which serve MRC and TCP alike. */

#include <linux/module.h>
#include <net/flow.h>

#include "socket/fallback/sock.h"

/* How many ephemeral ports bind() tries, to find one that TCP has free too. */
#define MRC_FALLBACK_PORT_TRIES	256

static int mrc_fallback_bind_tcp(struct mrc_fallback_sock *fsk, const struct mrc_sockaddr *address)
{
	struct sockaddr_storage name;
	int len;

	len = mrc_sockaddr_format(address, fsk->ssk.family, (struct sockaddr *)&name);
	return fsk->tcp_ops->bind(mrc_fallback_tcp(fsk), (struct sockaddr_unsized *)&name, len);
}

/* Binds MRC and TCP to the same port. TCP checks the address and the privilege. */
static int mrc_fallback_bind_both(struct mrc_fallback_sock *fsk, const struct mrc_sockaddr *address)
{
	int tries = address->port ? 1 : MRC_FALLBACK_PORT_TRIES;
	struct mrc_sock *msk = &fsk->ssk.msk;
	struct mrc_sockaddr former = msk->binding.address;
	int err;

	if (!former.port)
		msk->binding.v6only = ipv6_only_sock(fsk->tcp->sk);
	do {
		err = mrc_port_reserve(msk, address);
		if (err)
			return err;

		err = mrc_fallback_bind_tcp(fsk, &msk->binding.address);
		if (err) {
			mrc_port_release(msk);
			msk->binding.address = former;
		}
	} while (err == -EADDRINUSE && --tries);
	return err;
}

/* With IP_BIND_ADDRESS_NO_PORT, each of the two picks its own port when it connects. */
static int mrc_fallback_bind_address(struct mrc_fallback_sock *fsk,
				     const struct mrc_sockaddr *address)
{
	struct mrc_binding *binding = &fsk->ssk.msk.binding;
	int err = binding->address.port ? -EINVAL : mrc_fallback_bind_tcp(fsk, address);

	if (!err)
		binding->address = *address;
	return err;
}

int mrc_fallback_bind(struct socket *sock, struct sockaddr_unsized *uaddr, int len)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	struct sockaddr_in *sin = (struct sockaddr_in *)uaddr;
	struct sock *sk = mrc_fallback_mrc(fsk)->sk;
	struct mrc_sockaddr address;
	int err;

	/* AF_INET lets old programs leave the family of a wildcard unset. */
	if (fsk->ssk.family == AF_INET && len >= (int)sizeof(*sin) &&
	    sin->sin_family == AF_UNSPEC && !sin->sin_addr.s_addr)
		sin->sin_family = AF_INET;

	err = mrc_sockaddr_parse(&address, fsk->ssk.family, uaddr, len);
	if (err)
		return err;

	lock_sock(sk);
	if (!address.port && fsk->ssk.msk.binding.no_port)
		err = mrc_fallback_bind_address(fsk, &address);
	else
		err = mrc_fallback_bind_both(fsk, &address);
	release_sock(sk);
	return err;
}

/* Picks a port for a socket that listens without having one. */
static int mrc_fallback_autobind(struct mrc_fallback_sock *fsk)
{
	struct mrc_sockaddr address = fsk->ssk.msk.binding.address;

	address.port = 0;
	if (fsk->ssk.family == AF_INET && ipv6_addr_any(&address.addr))
		ipv6_addr_set_v4mapped(htonl(INADDR_ANY), &address.addr);
	mrc_port_release(&fsk->ssk.msk);
	return mrc_fallback_bind_both(fsk, &address);
}

static int mrc_fallback_listen_tcp(struct mrc_fallback_sock *fsk, int backlog)
{
	struct socket *tcp = mrc_fallback_tcp(fsk);

	mrc_inner_share_file(&fsk->inner);
	if (tcp == fsk->inner.sock)
		mrc_inner_share_errors(&fsk->inner, false);
	if (fsk->strict) {
		fsk->inner.keep_ifindex = true;
		WRITE_ONCE(tcp->sk->sk_bound_dev_if, LOOPBACK_IFINDEX);
	}
	return fsk->tcp_ops->listen(tcp, backlog);
}

static int mrc_fallback_listen_both(struct mrc_fallback_sock *fsk, int backlog)
{
	bool listening = fsk->mrc->sk->sk_state == TCP_LISTEN;
	int err;

	if (mrc_fallback_on_tcp(fsk) || fsk->mrc->state != SS_UNCONNECTED)
		return -EINVAL;

	if (!inet_sk(fsk->tcp->sk)->inet_num) {
		err = mrc_fallback_autobind(fsk);
		if (err)
			return err;
	}

	/* MRC listens first, so that no client falls back to TCP in between. */
	err = mrc_stream_listen_start(fsk->mrc, backlog);
	if (err)
		return err;

	err = mrc_fallback_listen_tcp(fsk, backlog);
	if (err && !listening)
		mrc_stream_listen_stop(fsk->mrc->sk);
	return err;
}

int mrc_fallback_listen(struct socket *sock, int backlog)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	struct sock *sk = mrc_fallback_mrc(fsk)->sk;
	int err;

	lock_sock(sk);
	err = mrc_fallback_listen_both(fsk, backlog);
	release_sock(sk);
	return err;
}

static void mrc_fallback_count_client(struct sock *sk)
{
	bool loopback = sk->sk_family == AF_INET6 && !ipv6_addr_v4mapped(&sk->sk_v6_daddr) ?
			ipv6_addr_loopback(&sk->sk_v6_daddr) : ipv4_is_loopback(sk->sk_daddr);

	mrc_fallback_count(sock_net(sk), READ_ONCE(sk->sk_rx_dst_ifindex),
			   loopback ? MRC_FALLBACK_LOOPBACK : MRC_FALLBACK_TCP_CLIENT);
}

/* @newsock has no descriptor yet, so it can simply become a TCP socket. */
static int mrc_fallback_accept_tcp(struct mrc_fallback_sock *fsk, struct socket *newsock, bool kern)
{
	struct proto_accept_arg arg = { .flags = O_NONBLOCK, .kern = kern };
	int err;

	err = mrc_compat_accept(fsk->tcp_ops, mrc_fallback_tcp(fsk), newsock, &arg);
	if (err)
		return err;

	__module_get(fsk->tcp_ops->owner);
	newsock->ops = fsk->tcp_ops;
	module_put(THIS_MODULE);	/* the listener still holds a reference */
	if (fsk->tcp == fsk->inner.sock)
		mrc_inner_init_child(&fsk->inner, newsock);
	mrc_fallback_count_client(newsock->sk);
	return 0;
}

/* Gives the oldest stream of the accept queue to the fallback socket @newsock. */
static void mrc_fallback_take(struct mrc_fallback_sock *fsk, struct socket *newsock)
{
	struct mrc_fallback_sock *child = mrc_fallback_sk(newsock->sk);
	struct sock *stream = mrc_fallback_stream_sk(child);

	child->strict = fsk->strict;
	mrc_inner_share_file(&child->inner);
	mrc_stream_listen_take(mrc_fallback_stream_sk(fsk), stream);

	/* The program reads its settings from the outer socket, and the inner follows that. */
	if (newsock == child->tcp) {
		mrc_inner_init_child(&fsk->inner, newsock);
		newsock->sk->sk_bound_dev_if = stream->sk_bound_dev_if;
		newsock->sk->sk_priority = stream->sk_priority;
		newsock->sk->sk_mark = stream->sk_mark;
	}
}

int mrc_fallback_accept(struct socket *sock, struct socket *newsock, struct proto_accept_arg *arg,
			int (*pair_up)(struct sock *listener, struct socket *newsock, int kern))
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	long timeo = sock_rcvtimeo(sock->sk, arg->flags & O_NONBLOCK);
	struct sock *sk = mrc_fallback_mrc(fsk)->sk;
	bool waiting;
	int err;

	lock_sock(sk);
	do {
		err = mrc_stream_listen_wait(sk, sock, &timeo);
		if (err)
			goto out;

		waiting = READ_ONCE(sk->sk_ack_backlog);
		fsk->tcp_first = !fsk->tcp_first;
		err = -EAGAIN;
		if (fsk->tcp_first || !waiting)
			err = mrc_fallback_accept_tcp(fsk, newsock, arg->kern);
	} while (err == -EAGAIN && !waiting && timeo);

	/* On failure the caller releases @newsock, after the listener is unlocked. */
	if (err == -EAGAIN && waiting) {
		err = pair_up(sock->sk, newsock, arg->kern);
		if (!err)
			mrc_fallback_take(fsk, newsock);
	}
out:
	release_sock(sk);
	return err;
}
