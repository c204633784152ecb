// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What all socket types share: allocation, connecting, the accept queue and waiting. */

#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <net/inet_sock.h>

#include "fabric/fabric.h"
#include "socket/socket.h"

struct mrc_sock *mrc_sock_alloc(struct net *net, struct socket *sock, struct proto *proto,
				enum mrc_service service, int kern)
{
	struct mrc_sock *msk;
	struct sock *sk;

	sk = sk_alloc(net, PF_MRC, GFP_KERNEL, proto, kern);
	if (!sk)
		return NULL;

	sock_init_data(sock, sk);
	sock->state = SS_UNCONNECTED;

	msk = mrc_sk(sk);
	msk->inode = sock_i_ino(sk);
	msk->binding.service = service;
	mrc_options_init(&msk->options);
	spin_lock_init(&msk->backlog_lock);
	INIT_LIST_HEAD(&msk->backlog);
	return msk;
}

static struct mrc_sockaddr mrc_end_sockaddr(const struct mrc_qp *qp, const struct mrc_qp_end *end)
{
	return (struct mrc_sockaddr) { end->addr, end->port, mrc_qp_ifindex(qp) };
}

void mrc_sock_inherit(struct mrc_sock *msk, struct mrc_sock *listener, const struct mrc_qp *qp)
{
	const struct sock *parent = &listener->sk;
	struct sock *sk = &msk->sk;

	msk->options = listener->options;
	msk->binding.address = mrc_end_sockaddr(qp, mrc_qp_local(qp));

	sk->sk_protocol = parent->sk_protocol;
	sk->sk_reuse = parent->sk_reuse;
	sk->sk_reuseport = parent->sk_reuseport;
	sk->sk_bound_dev_if = parent->sk_bound_dev_if;
	sk->sk_priority = parent->sk_priority;
	sk->sk_mark = parent->sk_mark;
	sk->sk_userlocks = parent->sk_userlocks;
	sk->sk_sndbuf = parent->sk_sndbuf;
	sk->sk_rcvbuf = parent->sk_rcvbuf;
	sk->sk_rcvlowat = parent->sk_rcvlowat;
	sk->sk_sndtimeo = parent->sk_sndtimeo;
	sk->sk_rcvtimeo = parent->sk_rcvtimeo;
	sk->sk_lingertime = parent->sk_lingertime;
	sock_valbool_flag(sk, SOCK_LINGER, sock_flag(parent, SOCK_LINGER));
	sock_valbool_flag(sk, SOCK_KEEPOPEN, sock_flag(parent, SOCK_KEEPOPEN));
	sock_valbool_flag(sk, SOCK_ZEROCOPY, sock_flag(parent, SOCK_ZEROCOPY));
}

void mrc_sock_configure(struct mrc_sock *msk, struct mrc_qp *qp, int ifindex)
{
	mrc_options_apply(&msk->options, qp, mrc_sock_ifindex(msk) ?: ifindex);
	mrc_qp_set_owner(qp, sk_uid(&msk->sk), msk->inode);
}

int mrc_sock_connect(struct mrc_sock *msk, struct mrc_qp *qp, const struct mrc_sockaddr *peer)
{
	const struct mrc_sockaddr *local = &msk->binding.address;
	int err;

	if (mrc_sockaddr_is_any(peer) || ipv6_addr_is_multicast(&peer->addr))
		return -ENETUNREACH;

	mrc_sock_configure(msk, qp, peer->ifindex);
	if (peer->ifindex && peer->ifindex != mrc_qp_ifindex(qp))
		return -EINVAL;

	err = mrc_port_connect(msk, peer);
	if (err)
		return err;

	err = mrc_cm_connect(qp, mrc_sockaddr_is_any(local) ? &in6addr_any : &local->addr,
			     local->port, &peer->addr, peer->port);
	if (err)
		mrc_port_disconnect(msk);
	return err;
}

static int mrc_sock_autobind(struct mrc_sock *msk)
{
	struct mrc_sockaddr address;

	mrc_port_disconnect(msk);
	address = msk->binding.address;
	return address.port ? 0 : mrc_port_reserve(msk, &address);
}

/* The devices on which the socket listens, as mrc_dev_matches() takes them. */
static int mrc_sock_listen_ifindex(const struct mrc_sock *msk)
{
	/* Given a device that is in a VRF, this answers with tcp_l3mdev_accept. */
	bool any_vrf = !msk->keeps_to_vrf || inet_sk_bound_dev_eq(sock_net(&msk->sk), 0, 0, 1);

	return mrc_sock_ifindex(msk) ?: (any_vrf ? 0 : MRC_IFINDEX_NO_VRF);
}

int mrc_sock_listen(struct mrc_sock *msk, int backlog,
		    int (*offer)(struct mrc_listener *listener, struct mrc_request *request))
{
	struct mrc_listener *listener = &msk->listener;
	struct sock *sk = &msk->sk;
	int err;

	WRITE_ONCE(sk->sk_max_ack_backlog, backlog);
	if (sk->sk_state == TCP_LISTEN)
		return 0;

	err = mrc_sock_autobind(msk);
	if (err)
		return err;

	err = mrc_port_set_listening(msk, true);
	if (err)
		return err;

	listener->addr = msk->binding.address.addr;
	listener->port = msk->binding.address.port;
	listener->v6only = msk->binding.v6only;
	listener->ifindex = mrc_sock_listen_ifindex(msk);
	listener->service = msk->binding.service;
	listener->sk = sk;
	listener->inode = msk->inode;
	listener->request = offer;
	WRITE_ONCE(sk->sk_state, TCP_LISTEN);
	mrc_listener_start(listener, sock_net(sk));
	return 0;
}

void mrc_sock_unlisten(struct mrc_sock *msk)
{
	struct sock *sk = &msk->sk;

	mrc_listener_stop(&msk->listener);
	mrc_port_set_listening(msk, false);
	WRITE_ONCE(sk->sk_state, TCP_CLOSE);
	sk->sk_state_change(sk);
}

void mrc_sock_enqueue(struct mrc_sock *msk, struct list_head *node)
{
	struct sock *sk = &msk->sk;

	spin_lock(&msk->backlog_lock);
	list_add_tail(node, &msk->backlog);
	sk_acceptq_added(sk);
	spin_unlock(&msk->backlog_lock);

	sk->sk_data_ready(sk);
}

struct list_head *mrc_sock_dequeue(struct mrc_sock *msk)
{
	struct list_head *node = NULL;

	spin_lock(&msk->backlog_lock);
	if (!list_empty(&msk->backlog)) {
		node = msk->backlog.next;
		list_del(node);
		sk_acceptq_removed(&msk->sk);
	}
	spin_unlock(&msk->backlog_lock);
	return node;
}

int mrc_sock_wait(struct sock *sk, long *timeo, bool (*ready)(struct sock *sk, const void *arg),
		  const void *arg)
{
	DEFINE_WAIT_FUNC(wait, woken_wake_function);
	int err = 0;

	add_wait_queue(sk_sleep(sk), &wait);
	/* Wakers do not take the socket lock. Pairs with their skwq_has_sleeper(). */
	smp_mb();

	while (!err && !ready(sk, arg)) {
		if (!*timeo) {
			err = -EAGAIN;
		} else if (signal_pending(current)) {
			err = sock_intr_errno(*timeo);
		} else {
			release_sock(sk);
			*timeo = wait_woken(&wait, TASK_INTERRUPTIBLE, *timeo);
			lock_sock(sk);
		}
	}

	remove_wait_queue(sk_sleep(sk), &wait);
	return err;
}

int mrc_sock_name(struct mrc_sock *msk, const struct mrc_qp *qp, bool peer,
		  struct mrc_sockaddr *address)
{
	if (peer && !qp)
		return -ENOTCONN;

	if (qp)
		*address = mrc_end_sockaddr(qp, peer ? mrc_qp_remote(qp) : mrc_qp_local(qp));
	else
		*address = msk->binding.address;
	return 0;
}
