/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Who holds which port. Every function sleeps, and needs the socket lock. */
#ifndef _MRC_SOCKET_PORT_H
#define _MRC_SOCKET_PORT_H

#include "socket/address.h"
#include "transport/transport.h"

struct mrc_sock;

/**
 * struct mrc_binding - a socket's local address
 * @node: in the table of ports, while the socket holds one
 * @address: all zero until it is bound
 * @service: whose ports these are
 * @v6only: a wildcard @address leaves IPv4 to others
 * @listening: it takes connection requests
 */
struct mrc_binding {
	struct hlist_node node;
	struct mrc_address address;
	enum mrc_service service;
	bool v6only;
	bool listening;
};

/* All of bind(2) after mrc_address_parse(). Port 0 picks an ephemeral one. */
int mrc_port_bind(struct mrc_sock *msk, const struct mrc_address *address);

/* The same, without asking whether the address is ours or the port allowed. */
int mrc_port_claim(struct mrc_sock *msk, const struct mrc_address *address);

/* Gives up the port, if the socket holds one. Every socket's release calls it. */
void mrc_port_release(struct mrc_sock *msk);

/* Fails with -EADDRINUSE if a socket that shares the port already listens. */
int mrc_port_set_listening(struct mrc_sock *msk, bool listening);

#endif /* _MRC_SOCKET_PORT_H */
