/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The socket of a fallback pair that the program does not hold. */
#ifndef _MRC_SOCKET_FALLBACK_INNER_H
#define _MRC_SOCKET_FALLBACK_INNER_H

#include <net/sock.h>

/* SOL_SOCKET options. The core stores them in the outer socket, on Linux 6.1 without
 * calling the protocol, so they are compared before each use of the inner socket.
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
 * struct mrc_inner - a socket that uses the wait queue of an outer socket
 * @sock: the inner socket
 * @outer: the socket that the application sees
 * @settings: what @sock was last given; written under its lock
 * @error_report: the own sk_error_report() of @sock, while ours replaces it
 * @error_shared: @outer has a copy of the pending error; under the sk_callback_lock of @sock
 * @keep_ifindex: @sock no longer follows the device that @outer is bound to
 */
struct mrc_inner {
	struct socket *sock;
	struct sock *outer;
	struct mrc_inner_settings settings;
	void (*error_report)(struct sock *sk);
	bool error_shared;
	bool keep_ifindex;
};

/* Takes over @sock, which is new and has no file. A stream shares its errors from the start. */
void mrc_inner_init(struct mrc_inner *inner, struct socket *sock, struct socket *outer);
void mrc_inner_release(struct mrc_inner *inner);

/* Gives the inner socket the outer socket's file, once that has one. Netfilter finds the
 * socket's owner there, and splice(2) finds O_NONBLOCK.
 */
void mrc_inner_share_file(struct mrc_inner *inner);

/* Bracket a call on @sock, which is either of the pair, and pass @sock and @ret through. */
struct socket *mrc_inner_enter(struct mrc_inner *inner, struct socket *sock);
int mrc_inner_leave(struct mrc_inner *inner, int ret);

/* The part of mrc_inner_enter() that poll() needs, and that does not sleep. */
void mrc_inner_prepare_poll(struct mrc_inner *inner);

/* Gives an accepted TCP socket the listener's settings of this moment. */
void mrc_inner_init_child(struct mrc_inner *inner, struct socket *child);

/* Sets whether the inner socket's errors show in the outer's SO_ERROR. A TCP listener must
 * not share errors, because its children would inherit the sk_error_report() callback.
 */
void mrc_inner_share_errors(struct mrc_inner *inner, bool share);

#endif /* _MRC_SOCKET_FALLBACK_INNER_H */
