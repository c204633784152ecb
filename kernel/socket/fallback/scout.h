/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Finds out whether a peer answers TCP, without its server seeing a connection. */
#ifndef _MRC_SOCKET_FALLBACK_SCOUT_H
#define _MRC_SOCKET_FALLBACK_SCOUT_H

#include <net/sock.h>

/* Sends a SYN to @peer as the TCP socket @model would, and runs @work if the peer answers.
 * Returns the scout, or NULL.
 */
struct socket *mrc_scout_start(struct sock *model, struct sockaddr_storage *peer, int len,
			       struct delayed_work *work);

/* 0 if the peer has answered, -EINPROGRESS if it still may, and otherwise an error. */
int mrc_scout_result(const struct socket *scout);

/* @scout may be NULL. */
void mrc_scout_end(struct socket *scout);

#endif /* _MRC_SOCKET_FALLBACK_SCOUT_H */
