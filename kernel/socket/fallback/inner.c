// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The inner socket of a fallback pair, and the state that it shares with the outer. */

#include <linux/mrc.h>

#include "socket/fallback/inner.h"

void mrc_inner_release(struct mrc_inner *inner)
{
	struct socket *sock = inner->sock;
	bool has_file;

	if (!sock)
		return;

	/* sock_release() expects the file to put the inode, but the file is the outer's. */
	has_file = sock->file;
	sock_release(sock);
	if (has_file)
		iput(SOCK_INODE(sock));
	inner->sock = NULL;
}

void mrc_inner_share_file(struct mrc_inner *inner)
{
	WRITE_ONCE(inner->sock->file, inner->outer->sk_socket->file);
}

static void mrc_inner_wake(struct sock *sk)
{
	struct socket_wq *wq;

	rcu_read_lock();
	wq = rcu_dereference(sk->sk_wq);
	if (skwq_has_sleeper(wq))
		wake_up_interruptible_poll(&wq->wait, EPOLLERR);
	rcu_read_unlock();
}

/* Copies a new error to the outer socket. An error is reported once, by whichever socket is
 * asked first. Needs the inner socket's sk_callback_lock.
 */
static void mrc_inner_reconcile_error(struct mrc_inner *inner)
{
	struct sock *sk = inner->sock->sk;
	int err = READ_ONCE(sk->sk_err);

	if (!inner->error_shared && err) {
		WRITE_ONCE(inner->outer->sk_err, err);
		WRITE_ONCE(inner->error_shared, true);
	} else if (inner->error_shared && (!err || !READ_ONCE(inner->outer->sk_err))) {
		WRITE_ONCE(sk->sk_err, 0);
		WRITE_ONCE(inner->outer->sk_err, 0);
		WRITE_ONCE(inner->error_shared, false);
	}
}

static void mrc_inner_error_report(struct sock *sk)
{
	struct mrc_inner *inner;

	/* A driver has freed a packet of MSG_ZEROCOPY. There is no error to share. */
	if (irqs_disabled()) {
		mrc_inner_wake(sk);
		return;
	}

	write_lock_bh(&sk->sk_callback_lock);
	inner = sk->sk_user_data;
	if (inner) {
		mrc_inner_reconcile_error(inner);
		inner->error_report(sk);
	}
	write_unlock_bh(&sk->sk_callback_lock);
}

static void __mrc_inner_share_errors(struct mrc_inner *inner, bool share)
{
	struct sock *sk = inner->sock->sk;

	write_lock_bh(&sk->sk_callback_lock);
	if (share && !inner->error_report) {
		inner->error_report = sk->sk_error_report;
		sk->sk_user_data = inner;
		sk->sk_error_report = mrc_inner_error_report;
	} else if (!share && inner->error_report) {
		sk->sk_error_report = inner->error_report;
		sk->sk_user_data = NULL;
		inner->error_report = NULL;
	}
	write_unlock_bh(&sk->sk_callback_lock);
}

void mrc_inner_share_errors(struct mrc_inner *inner, bool share)
{
	lock_sock(inner->sock->sk);
	__mrc_inner_share_errors(inner, share);
	release_sock(inner->sock->sk);
}

void mrc_inner_init(struct mrc_inner *inner, struct socket *sock, struct socket *outer)
{
	inner->sock = sock;
	inner->outer = outer->sk;

	/* One wait queue serves both, so epoll need not know which is in use. */
	rcu_assign_pointer(sock->sk->sk_wq, &outer->wq);

	/* O_ASYNC sets this flag only on the outer socket. It is harmless without O_ASYNC. */
	sock_set_flag(sock->sk, SOCK_FASYNC);

	if (sock->sk->sk_family == PF_MRC)
		__mrc_inner_share_errors(inner, true);
}

/* A socket wakes its waiters before it reports its error, so a waiter may have to copy that. */
static void mrc_inner_sync_error(struct mrc_inner *inner)
{
	struct sock *sk = inner->sock->sk;

	if (!READ_ONCE(inner->error_shared) && !READ_ONCE(sk->sk_err))
		return;

	write_lock_bh(&sk->sk_callback_lock);
	if (inner->error_report)
		mrc_inner_reconcile_error(inner);
	write_unlock_bh(&sk->sk_callback_lock);
}

static void mrc_inner_read_settings(const struct mrc_inner *inner, struct mrc_inner_settings *now)
{
	const struct sock *sk = inner->outer;

	memset(now, 0, sizeof(*now));
	now->sndtimeo = READ_ONCE(sk->sk_sndtimeo);
	now->rcvtimeo = READ_ONCE(sk->sk_rcvtimeo);
	now->lingertime = READ_ONCE(sk->sk_lingertime);
	now->sndbuf = sk->sk_userlocks & SOCK_SNDBUF_LOCK ? READ_ONCE(sk->sk_sndbuf) : 0;
	now->rcvbuf = sk->sk_userlocks & SOCK_RCVBUF_LOCK ? READ_ONCE(sk->sk_rcvbuf) : 0;
	now->rcvlowat = READ_ONCE(sk->sk_rcvlowat);
	now->ifindex = inner->keep_ifindex ? inner->settings.ifindex :
					     READ_ONCE(sk->sk_bound_dev_if);
	now->priority = READ_ONCE(sk->sk_priority);
	now->mark = READ_ONCE(sk->sk_mark);
	now->linger = sock_flag(sk, SOCK_LINGER);
	now->keepalive = sock_flag(sk, SOCK_KEEPOPEN);
	now->oobinline = sock_flag(sk, SOCK_URGINLINE);
	now->reuse = sk->sk_reuse;
	now->reuseport = sk->sk_reuseport;
	now->zerocopy = sock_flag(sk, SOCK_ZEROCOPY);
}

static void mrc_inner_apply_settings(struct socket *sock, const struct mrc_inner_settings *now)
{
	struct sock *sk = sock->sk;

	WRITE_ONCE(sk->sk_sndtimeo, now->sndtimeo);
	WRITE_ONCE(sk->sk_rcvtimeo, now->rcvtimeo);
	WRITE_ONCE(sk->sk_lingertime, now->lingertime);
	sock_valbool_flag(sk, SOCK_LINGER, now->linger);
	sock_valbool_flag(sk, SOCK_URGINLINE, now->oobinline);
	sock_valbool_flag(sk, SOCK_ZEROCOPY, now->zerocopy);
	sk->sk_reuse = now->reuse ? SK_CAN_REUSE : SK_NO_REUSE;
	sk->sk_reuseport = now->reuseport;

	if (now->sndbuf) {
		sk->sk_userlocks |= SOCK_SNDBUF_LOCK;
		WRITE_ONCE(sk->sk_sndbuf, now->sndbuf);
	}
	if (now->rcvbuf) {
		sk->sk_userlocks |= SOCK_RCVBUF_LOCK;
		WRITE_ONCE(sk->sk_rcvbuf, now->rcvbuf);
	}
	if (sk->sk_family == PF_MRC)
		WRITE_ONCE(sk->sk_rcvlowat, now->rcvlowat);
	else if (now->rcvlowat != sk->sk_rcvlowat)
		sock->ops->set_rcvlowat(sk, now->rcvlowat);
	if (now->keepalive != sock_flag(sk, SOCK_KEEPOPEN)) {
		sk->sk_prot->keepalive(sk, now->keepalive);
		sock_valbool_flag(sk, SOCK_KEEPOPEN, now->keepalive);
	}
}

static void mrc_inner_update(struct mrc_inner *inner, const struct mrc_inner_settings *now)
{
	const struct mrc_inner_settings *was = &inner->settings;
	struct sock *sk = inner->sock->sk;

	mrc_inner_apply_settings(inner->sock, now);

	/* TCP sets these itself too, so copy them only when the application changes them. */
	if (now->priority != was->priority)
		WRITE_ONCE(sk->sk_priority, now->priority);
	if (now->mark != was->mark) {
		WRITE_ONCE(sk->sk_mark, now->mark);
		sk_dst_reset(sk);
	}
	if (now->ifindex != was->ifindex) {
		WRITE_ONCE(sk->sk_bound_dev_if, now->ifindex);
		sk_dst_reset(sk);
	}
	memcpy(&inner->settings, now, sizeof(*now));
}

struct socket *mrc_inner_enter(struct mrc_inner *inner, struct socket *sock)
{
	struct mrc_inner_settings now;

	mrc_inner_sync_error(inner);
	if (sock != inner->sock)
		return sock;

	mrc_inner_read_settings(inner, &now);
	if (memcmp(&now, &inner->settings, sizeof(now))) {
		/* Newer kernels clamp the window too, which the field alone would not do. */
		if (now.rcvbuf && now.rcvbuf != READ_ONCE(inner->settings.rcvbuf))
			sock_set_rcvbuf(inner->sock->sk, now.rcvbuf / 2);

		lock_sock(inner->sock->sk);
		mrc_inner_read_settings(inner, &now);
		mrc_inner_update(inner, &now);
		release_sock(inner->sock->sk);
	}
	return sock;
}

void mrc_inner_init_child(struct mrc_inner *inner, struct socket *child)
{
	struct mrc_inner_settings now;

	mrc_inner_read_settings(inner, &now);
	lock_sock(child->sk);
	mrc_inner_apply_settings(child, &now);
	sock_reset_flag(child->sk, SOCK_FASYNC);
	release_sock(child->sk);
}

int mrc_inner_leave(struct mrc_inner *inner, int ret)
{
	mrc_inner_sync_error(inner);
	return ret;
}

/* Only SO_RCVLOWAT is copied, without the socket lock. */
void mrc_inner_prepare_poll(struct mrc_inner *inner)
{
	int rcvlowat = READ_ONCE(inner->outer->sk_rcvlowat);
	struct sock *sk = inner->sock->sk;

	if (rcvlowat < READ_ONCE(sk->sk_rcvlowat) || rcvlowat <= READ_ONCE(sk->sk_rcvbuf) / 2)
		WRITE_ONCE(sk->sk_rcvlowat, rcvlowat);
	mrc_inner_sync_error(inner);
}
