/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The TCP socket inside a fallback socket. */
#ifndef _MRC_SOCKET_FALLBACK_INNER_H
#define _MRC_SOCKET_FALLBACK_INNER_H

#include <net/sock.h>

/* SOL_SOCKET options. The core stores them in the outer socket, on Linux 6.1 without
 * calling the protocol, so they are compared before each use of the TCP socket.
 */
struct mrc_inner_settings {
	long sndtimeo;
	long rcvtimeo;
	unsigned long lingertime;
	int sndbuf;
	int rcvbuf;
	int rcvlowat;
	int ifindex;
	u32 priority;
	u32 mark;
	bool linger;
	bool keepalive;
	bool oobinline;
	bool reuse;
	bool reuseport;
	bool zerocopy;
};

/**
 * struct mrc_inner - a TCP socket that uses the wait queue of an outer socket
 * @sock: the TCP socket
 * @outer: the socket that the application sees
 * @settings: what @sock was last given; written under its lock
 * @error_report: TCP's own sk_error_report(), while ours replaces it
 * @error_shared: @outer has a copy of TCP's pending error; under TCP's sk_callback_lock
 * @loopback_only: @sock listens only on the loopback device
 */
struct mrc_inner {
	struct socket *sock;
	struct sock *outer;
	struct mrc_inner_settings settings;
	void (*error_report)(struct sock *sk);
	bool error_shared;
	bool loopback_only;
};

int mrc_inner_create(struct mrc_inner *inner, struct socket *outer, int family, int kern);
void mrc_inner_release(struct mrc_inner *inner);

/* Gives the TCP socket the outer socket's file, before connect or listen. Netfilter finds
 * the socket's owner there, and splice(2) finds O_NONBLOCK.
 */
void mrc_inner_share_file(struct mrc_inner *inner);

/* Brackets a call on the TCP socket. mrc_inner_leave() passes @ret through. */
struct socket *mrc_inner_enter(struct mrc_inner *inner);
int mrc_inner_leave(struct mrc_inner *inner, int ret);

__poll_t mrc_inner_poll(struct mrc_inner *inner);

/* Gives an accepted TCP socket the settings, which may have changed since its handshake. */
void mrc_inner_init_child(struct mrc_inner *inner, struct socket *child);

/* Sets whether TCP's errors show in the outer socket's SO_ERROR. A listener must not
 * share errors, because its children would inherit the sk_error_report() callback.
 */
void mrc_inner_share_errors(struct mrc_inner *inner, bool share);

#endif /* _MRC_SOCKET_FALLBACK_INNER_H */
