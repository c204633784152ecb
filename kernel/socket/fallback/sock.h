/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The fallback socket: a stream over MRC where the peer has it, and over TCP otherwise.
 *
 * It is a pair of sockets, an MRC stream and a TCP socket. Both get every address and option,
 * so that connect() can choose either, and both listen. The program holds the outer one, which
 * is all that the core, BPF and security modules see: the stream under AF_MRC, and the TCP
 * socket under IPPROTO_MRC.
 *
 * The stream's socket lock guards the pair. It nests outside the TCP socket's lock, and is
 * never held while the TCP socket blocks.
 */
#ifndef _MRC_SOCKET_FALLBACK_SOCK_H
#define _MRC_SOCKET_FALLBACK_SOCK_H

#include <net/inet_connection_sock.h>

#include "compat/socket.h"
#include "socket/fallback/inner.h"
#include "socket/stream/sock.h"

/**
 * struct mrc_attempt - the MRC handshake of a connect()
 * @peer: the address given to connect()
 * @ifindex: the device that leads there, or 0
 * @asked_ns: when the latest question was put to the peer, by MRC or by the scout
 * @rtt_ns: how long the scout's answer took
 * @scout: asks by TCP, while MRC is silent
 * @silence: the MRC_FALLBACK_* reason that a timeout would mean
 */
struct mrc_attempt {
	struct mrc_sockaddr peer;
	int ifindex;
	u64 asked_ns;
	u64 rtt_ns;
	struct socket *scout;
	u8 silence;
};

/**
 * struct mrc_fallback_sock - a fallback socket
 * @ssk: the MRC stream
 * @mrc: the socket of @ssk
 * @tcp: the TCP socket
 * @tcp_ops: TCP's own operations, which @tcp has only if it is the inner socket
 * @inner: whichever of the two the program does not hold
 * @watch: follows @attempt, and turns to TCP
 * @attempt: the latest handshake
 * @reason: why the connection uses TCP, as an MRC_FALLBACK_*; may be read without the lock
 * @strict: %MRC_SO_STRICT
 * @tcp_first: alternates, so that accept() serves the two accept queues in turn
 */
struct mrc_fallback_sock {
	struct mrc_stream_sock ssk;
	struct socket *mrc;
	struct socket *tcp;
	const struct proto_ops *tcp_ops;
	struct mrc_inner inner;
	struct delayed_work watch;
	struct mrc_attempt attempt;
	u8 reason;
	bool strict;
	bool tcp_first;
};

/* The pair to which @sk belongs. @sk is the outer socket, or the stream. */
static inline struct mrc_fallback_sock *mrc_fallback_sk(struct sock *sk)
{
	if (sk->sk_family == PF_MRC)
		return container_of(sk, struct mrc_fallback_sock, ssk.msk.sk);
	return rcu_dereference_protected(inet_csk(sk)->icsk_ulp_data, true);
}

static inline struct sock *mrc_fallback_stream_sk(struct mrc_fallback_sock *fsk)
{
	return &fsk->ssk.msk.sk;
}

static inline bool mrc_fallback_on_tcp(const struct mrc_fallback_sock *fsk)
{
	return READ_ONCE(fsk->reason) != MRC_FALLBACK_NONE;
}

/* These return one of the pair, ready for a call. That socket must not be locked. */
static inline struct socket *mrc_fallback_mrc(struct mrc_fallback_sock *fsk)
{
	return mrc_inner_enter(&fsk->inner, fsk->mrc);
}

static inline struct socket *mrc_fallback_tcp(struct mrc_fallback_sock *fsk)
{
	return mrc_inner_enter(&fsk->inner, fsk->tcp);
}

/* connect.c */
int mrc_fallback_connect(struct socket *sock, struct sockaddr_unsized *uaddr, int len, int flags);
void mrc_fallback_state_change(struct sock *sk);
void mrc_fallback_watch(struct work_struct *work);

/* Counts a connection on TCP at the device @ifindex, or else at the namespace's first. */
void mrc_fallback_count(struct net *net, int ifindex, u8 reason);

/* listen.c */
int mrc_fallback_bind(struct socket *sock, struct sockaddr_unsized *uaddr, int len);
int mrc_fallback_listen(struct socket *sock, int backlog);

/* @pair_up makes @newsock, which has no sock yet, a fallback socket like @listener. */
int mrc_fallback_accept(struct socket *sock, struct socket *newsock, struct proto_accept_arg *arg,
			int (*pair_up)(struct sock *listener, struct socket *newsock, int kern));

/* options.c */
int mrc_fallback_setsockopt(struct socket *sock, int level, int name, sockptr_t optval,
			    unsigned int optlen);
int mrc_fallback_getsockopt(struct socket *sock, int level, int name, char __user *optval,
			    int __user *optlen);

/* sock.c */
int mrc_fallback_getname(struct socket *sock, struct sockaddr *uaddr, int peer);
__poll_t mrc_fallback_poll(struct file *file, struct socket *sock, poll_table *wait);
int mrc_fallback_ioctl(struct socket *sock, unsigned int cmd, unsigned long arg);
int mrc_fallback_shutdown(struct socket *sock, int how);
int mrc_fallback_sendmsg(struct socket *sock, struct msghdr *msg, size_t len);
int mrc_fallback_recvmsg(struct socket *sock, struct msghdr *msg, size_t len, int flags);
ssize_t mrc_fallback_splice_read(struct socket *sock, loff_t *ppos, struct pipe_inode_info *pipe,
				 size_t len, unsigned int flags);

/* The members of &struct proto_ops that are the same in every address family. */
#define MRC_FALLBACK_COMMON_OPS				\
	.owner		= THIS_MODULE,			\
	.bind		= mrc_fallback_bind,		\
	.connect	= mrc_fallback_connect,		\
	.socketpair	= sock_no_socketpair,		\
	.getname	= mrc_fallback_getname,		\
	.poll		= mrc_fallback_poll,		\
	.ioctl		= mrc_fallback_ioctl,		\
	.listen		= mrc_fallback_listen,		\
	.shutdown	= mrc_fallback_shutdown,	\
	.setsockopt	= mrc_fallback_setsockopt,	\
	.getsockopt	= mrc_fallback_getsockopt,	\
	.sendmsg	= mrc_fallback_sendmsg,		\
	.recvmsg	= mrc_fallback_recvmsg,		\
	.mmap		= sock_no_mmap,			\
	.splice_read	= mrc_fallback_splice_read

/* Grafts a new stream to @mrc. The caller adds the TCP socket. */
struct mrc_fallback_sock *mrc_fallback_alloc(struct net *net, struct socket *mrc, int family,
					     int kern);

/* Closes the stream and the inner socket, and frees @fsk. */
void mrc_fallback_free(struct mrc_fallback_sock *fsk);

int mrc_fallback_sock_init(void);
void mrc_fallback_sock_exit(void);

#ifdef CONFIG_MRC_FALLBACK
int mrc_fallback_create(struct net *net, struct socket *sock, int protocol, int kern);

/* inet.c */
int mrc_fallback_init(void);
void mrc_fallback_exit(void);
#else
static inline int mrc_fallback_init(void) { return 0; }
static inline void mrc_fallback_exit(void) { }

static inline int mrc_fallback_create(struct net *net, struct socket *sock, int protocol, int kern)
{
	return -EPROTONOSUPPORT;
}
#endif

#endif /* _MRC_SOCKET_FALLBACK_SOCK_H */
