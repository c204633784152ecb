/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What all AF_MRC socket types share: addresses, options, ports and the accept queue. */
#ifndef _MRC_SOCKET_SOCKET_H
#define _MRC_SOCKET_SOCKET_H

#include <linux/mrc.h>
#include <net/ipv6.h>
#include <net/sock.h>
#include <net/tcp_states.h>

#include "cm/cm.h"

/**
 * struct mrc_sockaddr - a socket address, independent of the family it was given in
 * @addr: IPv6, or mapped IPv4. :: is any address, and ::ffff:0.0.0.0 any IPv4 address.
 * @port: in host order
 * @ifindex: the device, or 0 for any
 */
struct mrc_sockaddr {
	struct in6_addr addr;
	u16 port;
	int ifindex;
};

/**
 * struct mrc_binding - a socket's local address
 * @node: in the port table, while the socket holds a port
 * @address: all zero until the socket is bound. The port is 0 while the socket holds none.
 * @peer: if connect() picked the port, the peer; otherwise all zero
 * @range: IP_LOCAL_PORT_RANGE
 * @service: the socket type; each has a port space of its own
 * @v6only: a wildcard @address does not cover IPv4
 * @no_port: IP_BIND_ADDRESS_NO_PORT
 * @listening: the socket takes connection requests
 */
struct mrc_binding {
	struct hlist_node node;
	struct mrc_sockaddr address;
	struct mrc_sockaddr peer;
	u32 range;
	enum mrc_service service;
	bool v6only;
	bool no_port;
	bool listening;
};

/* The SOL_MRC options, indexed by MRC_SO_*. A listener's are read without the socket lock. */
struct mrc_options {
	u32 value[MRC_SO_BACK_PRESSURE + 1];
};

/**
 * struct mrc_sock - the first member of every AF_MRC socket
 * @sk: the socket, whose lock guards the other fields
 * @inode: the number of the inode by which programs hold the socket
 * @keeps_to_vrf: like TCP, the socket uses a device in a VRF only if it is bound to one of them
 * @binding: the local address and port
 * @options: the SOL_MRC options
 * @listener: receives connection requests while the socket listens
 * @backlog_lock: guards @backlog and sk_ack_backlog
 * @backlog: the accept queue; each socket type has its own kind of entry
 */
struct mrc_sock {
	struct sock sk;
	u64 inode;
	bool keeps_to_vrf;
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

/* The device or VRF that the socket is bound to, or 0. */
static inline int mrc_sock_ifindex(const struct mrc_sock *msk)
{
	return msk->binding.address.ifindex ?: READ_ONCE(msk->sk.sk_bound_dev_if);
}

static inline bool mrc_sockaddr_is_any(const struct mrc_sockaddr *address)
{
	return ipv6_addr_any(&address->addr) ||
	       (ipv6_addr_v4mapped(&address->addr) && !address->addr.s6_addr32[3]);
}

/* sockaddr.c. @family is AF_MRC, AF_INET or AF_INET6. mrc_sockaddr_format() returns the
 * length of @uaddr.
 */
int mrc_sockaddr_parse(struct mrc_sockaddr *address, int family,
		       const struct sockaddr_unsized *uaddr, int len);
int mrc_sockaddr_format(const struct mrc_sockaddr *address, int family, struct sockaddr *uaddr);

/* Checks that @address is a wildcard, or belongs to an MRC device of @net. */
int mrc_sockaddr_check_local(const struct mrc_sockaddr *address, struct net *net);

/* options.c */
void mrc_options_init(struct mrc_options *options);
void mrc_options_apply(const struct mrc_options *options, struct mrc_qp *qp, int ifindex);

/* These need the socket lock, and fail with -ENOPROTOOPT for an unknown @name. @qp may
 * be NULL. Each change is applied to an idle @qp at once.
 */
int mrc_options_set(struct mrc_options *options, struct mrc_qp *qp, int name, sockptr_t optval,
		    unsigned int optlen);
int mrc_options_get(const struct mrc_options *options, struct mrc_qp *qp, int name,
		    char __user *optval, int __user *optlen);

/* Reads the __u32 argument of setsockopt(2). */
int mrc_option_read(u32 *value, sockptr_t optval, unsigned int optlen);

/* Answers getsockopt(2) with as much of @value as the caller has room for. */
int mrc_option_write(const void *value, size_t size, char __user *optval, int __user *optlen);

/* port.c. These sleep, and need the socket lock. Port 0 picks an ephemeral port.
 * mrc_port_bind() first checks that the address is local and the port permitted, and heeds
 * IP_BIND_ADDRESS_NO_PORT.
 */
int mrc_port_reserve(struct mrc_sock *msk, const struct mrc_sockaddr *address);
int mrc_port_bind(struct mrc_sock *msk, const struct mrc_sockaddr *address);

/* Gives a socket that is not bound to a port one that no other connection to @peer has.
 * mrc_port_disconnect() takes such a port back.
 */
int mrc_port_connect(struct mrc_sock *msk, const struct mrc_sockaddr *peer);
void mrc_port_disconnect(struct mrc_sock *msk);

/* Gives up the address, and the port if the socket holds one. */
void mrc_port_release(struct mrc_sock *msk);

/* Fails with -EADDRINUSE if a socket that shares the port already listens. */
int mrc_port_set_listening(struct mrc_sock *msk, bool listening);

/* socket.c */

/* Allocates an unbound socket with default options, and grafts it to @sock. The
 * objects of @proto start with a &struct mrc_sock.
 */
struct mrc_sock *mrc_sock_alloc(struct net *net, struct socket *sock, struct proto *proto,
				enum mrc_service service, int kern);

/* Gives an accepted socket the listener's SOL_MRC and SOL_SOCKET options, and the
 * local address of @qp. An accepted socket is not entered in the port table.
 */
void mrc_sock_inherit(struct mrc_sock *msk, struct mrc_sock *listener, const struct mrc_qp *qp);

/* Gives an idle @qp the socket's options, owner and device; or if it has none, @ifindex. */
void mrc_sock_configure(struct mrc_sock *msk, struct mrc_qp *qp, int ifindex);

/* Configures an idle @qp, binds the socket if it is unbound, and starts the handshake. */
int mrc_sock_connect(struct mrc_sock *msk, struct mrc_qp *qp, const struct mrc_sockaddr *peer);

/* Binds the socket if it is unbound, and starts its listener, which passes each request
 * to @offer. On a socket that already listens, only @backlog changes.
 */
int mrc_sock_listen(struct mrc_sock *msk, int backlog,
		    int (*offer)(struct mrc_listener *listener, struct mrc_request *request));

/* Stops the listener. The caller then empties the accept queue. */
void mrc_sock_unlisten(struct mrc_sock *msk);

/* The accept queue. mrc_sock_dequeue() returns the oldest entry, or NULL. */
void mrc_sock_enqueue(struct mrc_sock *msk, struct list_head *node);
struct list_head *mrc_sock_dequeue(struct mrc_sock *msk);

/* Sleeps, with the socket lock dropped, until @ready returns true. Fails with -EAGAIN
 * when @timeo has run out, or with sock_intr_errno() on a signal.
 */
int mrc_sock_wait(struct sock *sk, long *timeo, bool (*ready)(struct sock *sk, const void *arg),
		  const void *arg);

/* The local or the peer's address. @qp is NULL while the socket has no queue pair, or
 * an idle one; asking for the peer then fails with -ENOTCONN.
 */
int mrc_sock_name(struct mrc_sock *msk, const struct mrc_qp *qp, bool peer,
		  struct mrc_sockaddr *address);

/* af_mrc.c */
int mrc_socket_init(void);
void mrc_socket_exit(void);

#endif /* _MRC_SOCKET_SOCKET_H */
