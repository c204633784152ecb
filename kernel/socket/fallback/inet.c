// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* IPPROTO_MRC: a fallback socket whose outer half is a real TCP socket.
 *
 * SO_PROTOCOL, Landlock, cgroup hooks, ss and seccomp filters all go by the outer socket, and
 * the kernel takes any socket that says it is TCP for a struct tcp_sock. So this protocol hands
 * each new socket over to TCP, and stays attached to it as an upper-layer protocol (ULP). That
 * also keeps out kTLS and sockmap, which would look for the data in the TCP socket.
 */

#include <linux/module.h>
#include <net/protocol.h>
#include <net/tcp.h>

#include "socket/fallback/sock.h"

/**
 * struct mrc_inet - IPPROTO_MRC in one address family
 * @protosw: its entry in the family's table
 * @proto: a copy of @tcp, from whose slab the family allocates the socket
 * @tcp: TCP's protocol, or NULL if the family is disabled
 * @tcp_ops: TCP's operations
 */
struct mrc_inet {
	struct inet_protosw protosw;
	struct proto proto;
	struct proto *tcp;
	const struct proto_ops *tcp_ops;
};

static struct mrc_inet mrc_inet4, mrc_inet6;

static struct mrc_inet *mrc_inet_of(int family)
{
	return family == AF_INET ? &mrc_inet4 : &mrc_inet6;
}

static void mrc_inet_forget(struct sock *sk)
{
	WRITE_ONCE(inet_csk(sk)->icsk_ulp_ops, NULL);
	RCU_INIT_POINTER(inet_csk(sk)->icsk_ulp_data, NULL);
}

/* A client that comes by TCP gets a plain TCP socket. */
static void mrc_inet_ulp_clone(const struct request_sock *req, struct sock *newsk,
			       const gfp_t priority)
{
	mrc_inet_forget(newsk);
}

/* Reached only when a cgroup's BPF program refuses the new socket, so this may sleep. */
static void mrc_inet_ulp_release(struct sock *sk)
{
	mrc_fallback_free(mrc_fallback_sk(sk));
}

static const struct tcp_ulp_ops mrc_inet_ulp = {
	.name		= "mrc",
	.owner		= THIS_MODULE,
	.clone		= mrc_inet_ulp_clone,
	.release	= mrc_inet_ulp_release,
};

/* mrc_fallback_free() has released the stream by now. */
static int mrc_inet_inner_release(struct socket *sock)
{
	return 0;
}

/* We call the inner stream directly, but the core looks here for optional operations. */
static const struct proto_ops mrc_inet_inner_ops = {
	.family		= PF_MRC,
	.release	= mrc_inet_inner_release,
};

/* Pairs the new TCP socket @sock with a stream. */
static int mrc_inet_attach(struct socket *sock)
{
	struct mrc_fallback_sock *fsk;
	struct sock *sk = sock->sk;
	struct socket *mrc;
	int err;

	err = sock_create_lite(PF_MRC, SOCK_STREAM, 0, &mrc);
	if (err)
		return err;

	mrc->ops = &mrc_inet_inner_ops;
	fsk = mrc_fallback_alloc(sock_net(sk), mrc, sk->sk_family, sk->sk_kern_sock);
	if (!fsk) {
		sock_release(mrc);
		return -ENOMEM;
	}

	fsk->ssk.msk.inode = SOCK_INODE(sock)->i_ino;
	fsk->tcp = sock;
	fsk->tcp_ops = mrc_inet_of(sk->sk_family)->tcp_ops;
	mrc_inner_init(&fsk->inner, mrc, sock);

	clear_bit(SOCK_SUPPORT_ZC, &sock->flags);
	mrc_compat_take_sol_socket(sock);
	__module_get(THIS_MODULE);
	RCU_INIT_POINTER(inet_csk(sk)->icsk_ulp_data, fsk);
	inet_csk(sk)->icsk_ulp_ops = &mrc_inet_ulp;
	return 0;
}

static int mrc_inet_init_sock(struct sock *sk)
{
	struct proto *tcp = mrc_inet_of(sk->sk_family)->tcp;
	int err;

	sk->sk_protocol = IPPROTO_TCP;
	sk->sk_prot = tcp;
	sk->sk_prot_creator = tcp;
	__module_get(tcp->owner);

	err = tcp->init(sk);
	if (!err)
		err = mrc_inet_attach(sk->sk_socket);

	/* sk_alloc() took this for our protocol, and sk_free() will now put TCP's. */
	module_put(THIS_MODULE);
	return err;
}

/* The TCP socket may live on as an orphan, which then needs nothing of this module. */
static int mrc_inet_release(struct socket *sock)
{
	struct mrc_fallback_sock *fsk;
	struct sock *sk = sock->sk;

	if (!sk)
		return 0;

	fsk = mrc_fallback_sk(sk);
	if (fsk) {
		mrc_fallback_free(fsk);
		lock_sock(sk);
		mrc_inet_forget(sk);
		release_sock(sk);
		module_put(THIS_MODULE);
	}
	return mrc_inet_of(sk->sk_family)->tcp_ops->release(sock);
}

/* A stream that is accepted gets a TCP socket that will never connect, as its outer half. */
static int mrc_inet_pair_up_child(struct sock *listener, struct socket *newsock, int kern)
{
	struct socket *donor;
	int err;

	err = __sock_create(sock_net(listener), listener->sk_family, SOCK_STREAM, IPPROTO_TCP,
			    &donor, kern);
	if (err)
		return err;

	sock_graft(donor->sk, newsock);
	donor->sk = NULL;
	sock_release(donor);

	newsock->state = SS_UNCONNECTED;
	newsock->sk->sk_ipv6only = listener->sk_ipv6only;
	return mrc_inet_attach(newsock);
}

static int mrc_inet_accept(struct socket *sock, struct socket *newsock,
			   struct proto_accept_arg *arg)
{
	return mrc_fallback_accept(sock, newsock, arg, mrc_inet_pair_up_child);
}

MRC_COMPAT_DEFINE_ACCEPT(mrc_inet_accept)

static int mrc_inet_set_rcvlowat(struct sock *sk, int value)
{
	return mrc_inet_of(sk->sk_family)->tcp_ops->set_rcvlowat(sk, value);
}

static void __maybe_unused mrc_inet_set_rcvbuf(struct sock *sk, int value)
{
	mrc_compat_set_rcvbuf(mrc_inet_of(sk->sk_family)->tcp_ops, sk, value);
}

static const struct proto_ops mrc_inet4_ops = {
	.family		= PF_INET,
	.release	= mrc_inet_release,
	.accept		= MRC_COMPAT_ACCEPT(mrc_inet_accept),
	.set_rcvlowat	= mrc_inet_set_rcvlowat,
	MRC_COMPAT_SET_RCVBUF(mrc_inet_set_rcvbuf)
	MRC_FALLBACK_COMMON_OPS,
};

static const struct proto_ops mrc_inet6_ops = {
	.family		= PF_INET6,
	.release	= mrc_inet_release,
	.accept		= MRC_COMPAT_ACCEPT(mrc_inet_accept),
	.set_rcvlowat	= mrc_inet_set_rcvlowat,
	MRC_COMPAT_SET_RCVBUF(mrc_inet_set_rcvbuf)
	MRC_FALLBACK_COMMON_OPS,
};

/* TCP's tables are not exported by every kernel, so they are taken from a socket. */
static int mrc_inet_prepare(struct mrc_inet *inet, const struct proto_ops *ops)
{
	struct socket *sample;
	int err;

	err = sock_create_kern(&init_net, ops->family, SOCK_STREAM, IPPROTO_TCP, &sample);
	if (err)
		return err;

	inet->tcp = sample->sk->sk_prot_creator;
	inet->tcp_ops = sample->ops;
	sock_release(sample);

	inet->proto = *inet->tcp;
	inet->proto.owner = THIS_MODULE;
	inet->proto.init = mrc_inet_init_sock;

	inet->protosw = (struct inet_protosw) {
		.type = SOCK_STREAM,
		.protocol = IPPROTO_MRC,
		.prot = &inet->proto,
		.ops = ops,
		.flags = INET_PROTOSW_ICSK,
	};
	return 0;
}

int mrc_fallback_init(void)
{
	int err;

	err = mrc_inet_prepare(&mrc_inet4, &mrc_inet4_ops);
	if (!err && ipv6_mod_enabled())
		err = mrc_inet_prepare(&mrc_inet6, &mrc_inet6_ops);
	if (!err)
		err = mrc_fallback_sock_init();
	if (err)
		return err;

	/* IPv4's entry comes last and goes first: the hook of "ip mrc cgroup" follows that one.
	 * Registering fails only for the number of a built-in protocol.
	 */
	if (mrc_inet6.tcp)
		inet6_register_protosw(&mrc_inet6.protosw);
	inet_register_protosw(&mrc_inet4.protosw);
	return 0;
}

void mrc_fallback_exit(void)
{
	inet_unregister_protosw(&mrc_inet4.protosw);
	if (mrc_inet6.tcp)
		inet6_unregister_protosw(&mrc_inet6.protosw);
	mrc_fallback_sock_exit();
}

MODULE_ALIAS_NET_PF_PROTO(PF_INET, IPPROTO_MRC);
MODULE_ALIAS_NET_PF_PROTO(PF_INET6, IPPROTO_MRC);
