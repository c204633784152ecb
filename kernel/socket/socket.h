/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The AF_MRC family, and what its socket types have in common. */
#ifndef _MRC_SOCKET_SOCKET_H
#define _MRC_SOCKET_SOCKET_H

#include <net/sock.h>
#include <net/tcp_states.h>

#include "socket/address.h"
#include "socket/options.h"
#include "socket/port.h"

/**
 * struct mrc_sock - the start of every AF_MRC socket
 * @sk: the socket, whose lock guards the rest
 * @binding: its local address and port
 * @options: its settings
 * @listener: takes requests while it listens
 * @backlog_lock: guards @backlog and sk_ack_backlog
 * @backlog: what waits for accept()
 */
struct mrc_sock {
	struct sock sk;
	struct mrc_binding binding;
	struct mrc_options options;
	struct mrc_listener listener;
	spinlock_t backlog_lock;	/* process context only */
	struct list_head backlog;
};

static inline struct mrc_sock *mrc_sk(struct sock *sk)
{
	return container_of(sk, struct mrc_sock, sk);
}

int mrc_socket_init(void);
void mrc_socket_exit(void);

/* Allocates an unbound socket with default options, and grafts it to @sock. The
 * objects of @proto start with a &struct mrc_sock.
 */
struct mrc_sock *mrc_sock_alloc(struct net *net, struct socket *sock, struct proto *proto,
				enum mrc_service service, int kern);

/* Gives an accepted socket the listener's options, SOL_SOCKET's too, and the
 * local address of @qp. It holds no port.
 */
void mrc_sock_inherit(struct mrc_sock *msk, struct mrc_sock *listener, const struct mrc_qp *qp);

/* Gives an idle @qp the socket's options, owner and device. */
void mrc_sock_configure(struct mrc_sock *msk, struct mrc_qp *qp);

/* Configures an idle @qp, binds the socket if need be, and starts the handshake. */
int mrc_sock_connect(struct mrc_sock *msk, struct mrc_qp *qp, const struct mrc_address *peer);

/* Binds the socket if need be, and starts its listener. One that listens already
 * only takes the new @backlog.
 */
int mrc_sock_listen(struct mrc_sock *msk, int backlog,
		    int (*offer)(struct mrc_listener *listener, struct mrc_request *request));

/* Nothing joins the backlog after this. The caller empties it. */
void mrc_sock_unlisten(struct mrc_sock *msk);

/* Adds to the backlog, and takes the oldest from it or else returns NULL. */
void mrc_sock_enqueue(struct mrc_sock *msk, struct list_head *node);
struct list_head *mrc_sock_dequeue(struct mrc_sock *msk);

/* Sleeps, without the socket lock, until @ready. Fails with -EAGAIN when @timeo has
 * run out, or with the error for a signal.
 */
int mrc_sock_wait(struct sock *sk, long *timeo, bool (*ready)(struct sock *sk, const void *arg),
		  const void *arg);

/* The address of one end. @qp is the socket's if it has left the idle state, and
 * otherwise NULL. Fails with -ENOTCONN.
 */
int mrc_sock_name(struct mrc_sock *msk, const struct mrc_qp *qp, bool peer,
		  struct mrc_address *address);

#endif /* _MRC_SOCKET_SOCKET_H */
