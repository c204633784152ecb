/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* SOCK_STREAM: the socket interface to a stream. */
#ifndef _MRC_SOCKET_STREAM_SOCK_H
#define _MRC_SOCKET_STREAM_SOCK_H

#include "socket/stream/stream.h"

/**
 * struct mrc_tcp_options - the SOL_TCP options that a stream socket supports
 * @keepidle: TCP_KEEPIDLE, in seconds
 * @keepintvl: TCP_KEEPINTVL; only stored
 * @keepcnt: TCP_KEEPCNT; only stored
 * @user_timeout: TCP_USER_TIMEOUT, which sets %MRC_SO_TIMEOUT
 * @nodelay: TCP_NODELAY; only stored, as there is no Nagle's algorithm to disable
 * @cork: TCP_CORK
 */
struct mrc_tcp_options {
	u32 keepidle;
	u32 keepintvl;
	u32 keepcnt;
	u32 user_timeout;
	bool nodelay;
	bool cork;
};

/**
 * struct mrc_stream_sock - a stream socket, under its socket lock
 * @msk: the common part
 * @owned: the stream, connected or not, which the socket must close
 * @stream: NULL until @owned has connected, and equal to @owned from then on. Read
 *	without the lock by mrc_stream_sock_stream().
 * @family: the family of the socket's addresses
 * @tcp: the SOL_TCP options
 */
struct mrc_stream_sock {
	struct mrc_sock msk;
	struct mrc_stream *owned;
	struct mrc_stream *stream;
	int family;
	struct mrc_tcp_options tcp;
};

static inline struct mrc_stream_sock *mrc_stream_sk(struct sock *sk)
{
	return container_of(sk, struct mrc_stream_sock, msk.sk);
}

static inline struct mrc_stream *mrc_stream_sock_stream(struct sock *sk)
{
	/* Pairs with mrc_stream_sock_state_change(). */
	return smp_load_acquire(&mrc_stream_sk(sk)->stream);
}

static inline int mrc_stream_sock_state(const struct sock *sk)
{
	/* The stream, error and shutdown that go with a state are stored before the state. */
	return smp_load_acquire(&sk->sk_state);
}

/* Whether @direction is shut down. If an error was the cause, sk_err is visible afterwards. */
static inline bool mrc_stream_sock_shut(const struct sock *sk, u8 direction)
{
	bool shut = READ_ONCE(sk->sk_shutdown) & direction;

	smp_rmb(); /* pairs with mrc_stream_sock_state_change() */
	return shut;
}

/* options.c */
void mrc_stream_options_init(struct sock *sk);
void mrc_stream_keepalive(struct sock *sk, int on);
int mrc_stream_setsockopt(struct socket *sock, int level, int name, sockptr_t optval,
			  unsigned int optlen);
int mrc_stream_getsockopt(struct socket *sock, int level, int name, char __user *optval,
			  int __user *optlen);

/* listen.c, with the socket lock held. mrc_stream_listen_wait() sleeps until @polled
 * is readable. mrc_stream_listen_take() moves the oldest stream of the accept queue
 * to the new socket @child.
 */
int mrc_stream_listen_start(struct socket *sock, int backlog);
void mrc_stream_listen_stop(struct sock *sk);
int mrc_stream_listen_wait(struct sock *sk, struct socket *polled, long *timeo);
void mrc_stream_listen_take(struct sock *sk, struct sock *child);

/* io.c */

/* With the socket lock held: waits for the handshake to end, in success or failure. */
int mrc_stream_wait_connect(struct sock *sk, long *timeo);

/* Asks for sk_write_space() to be called when there is room to write. */
void mrc_stream_sock_want_space(struct sock *sk);

int mrc_stream_sendmsg(struct socket *sock, struct msghdr *msg, size_t len);
int mrc_stream_recvmsg(struct socket *sock, struct msghdr *msg, size_t len, int flags);
ssize_t mrc_stream_splice_read(struct socket *sock, loff_t *ppos, struct pipe_inode_info *pipe,
			       size_t len, unsigned int flags);

/* sock.c */
int mrc_stream_sock_init(void);
void mrc_stream_sock_exit(void);
int mrc_stream_sock_create(struct net *net, struct socket *sock, int kern);

/* Completes and registers @proto, whose objects start with a &struct mrc_stream_sock. */
int mrc_stream_proto_register(struct proto *proto);
struct mrc_stream_sock *mrc_stream_sock_alloc(struct net *net, struct socket *sock,
					      struct proto *proto, int kern);

/* The socket's sk_state_change(): copies the stream's state to @sk, and wakes waiters.
 * If the socket has a stream, the caller holds the stream's lock.
 */
void mrc_stream_sock_state_change(struct sock *sk);

/* The steps of connect(2), with the socket lock held. mrc_stream_connect_finish() waits
 * for the handshake as @flags allow, and returns @pending if the handshake has not ended.
 * mrc_stream_sock_disconnect() returns the socket to the unconnected state.
 */
int mrc_stream_connect_start(struct socket *sock, const struct mrc_sockaddr *peer);
int mrc_stream_connect_finish(struct socket *sock, int flags, int pending);
void mrc_stream_sock_disconnect(struct socket *sock);

int mrc_stream_sock_release(struct socket *sock);
int mrc_stream_sock_getname(struct socket *sock, struct sockaddr *uaddr, int peer);
__poll_t mrc_stream_sock_poll(struct file *file, struct socket *sock, poll_table *wait);
int mrc_stream_sock_ioctl(struct socket *sock, unsigned int cmd, unsigned long arg);
int mrc_stream_sock_shutdown(struct socket *sock, int how);

#endif /* _MRC_SOCKET_STREAM_SOCK_H */
