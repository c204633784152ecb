/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The fallback mode of SOCK_STREAM: MRC where it reaches, and otherwise TCP. */
#ifndef _MRC_SOCKET_FALLBACK_H
#define _MRC_SOCKET_FALLBACK_H

#include <linux/net.h>

int mrc_fallback_init(void);
void mrc_fallback_exit(void);
int mrc_fallback_create(struct net *net, struct socket *sock, int protocol, int kern);

#endif /* _MRC_SOCKET_FALLBACK_H */
