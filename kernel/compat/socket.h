/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Socket operations that differ between kernels. */
#ifndef _MRC_COMPAT_SOCKET_H
#define _MRC_COMPAT_SOCKET_H

#include <linux/tcp.h>
#include <net/sock.h>

#if !MRC_HAVE_TCP_AO
#define TCP_AO_ADD_KEY	38
#define TCP_AO_INFO	40
#endif

#if !MRC_HAVE_LOCAL_PORT_RANGE
#define IP_LOCAL_PORT_RANGE	51
#endif

#if !MRC_HAVE_MEMCG_FROM_SK
static inline struct mem_cgroup *mem_cgroup_from_sk(const struct sock *sk)
{
	return sk->sk_memcg;
}
#endif

#if !MRC_HAVE_MEMCG_SK_PRESSURE
static inline bool mem_cgroup_sk_under_memory_pressure(const struct sock *sk)
{
	return mem_cgroup_under_socket_pressure(mem_cgroup_from_sk(sk));
}
#endif

#if !MRC_HAVE_ZEROCOPY_DEVMEM
#define msg_zerocopy_realloc(sk, size, uarg, devmem) \
	((void)(devmem), msg_zerocopy_realloc(sk, size, uarg))
#endif

/* Has setsockopt(2) pass SOL_SOCKET to the protocol too, which 6.1 cannot. */
static inline void mrc_compat_take_sol_socket(struct socket *sock)
{
#if MRC_HAVE_SOCK_CUSTOM_SOCKOPT
	set_bit(SOCK_CUSTOM_SOCKOPT, &sock->flags);
#endif
}

/* Newer kernels tell the protocol about SO_RCVBUF. */
#if MRC_HAVE_SET_RCVBUF
#define MRC_COMPAT_SET_RCVBUF(name)	.set_rcvbuf = name,
#else
#define MRC_COMPAT_SET_RCVBUF(...)
#endif

static inline void mrc_compat_set_rcvbuf(const struct proto_ops *ops, struct sock *sk, int value)
{
#if MRC_HAVE_SET_RCVBUF
	ops->set_rcvbuf(sk, value);
#endif
}

/* The arguments of accept became a structure in 6.10. */
#if MRC_HAVE_PROTO_ACCEPT_ARG

#define MRC_COMPAT_DEFINE_ACCEPT(...)
#define MRC_COMPAT_ACCEPT(name)	name

static inline int mrc_compat_accept(const struct proto_ops *ops, struct socket *sock,
				    struct socket *newsock, struct proto_accept_arg *arg)
{
	return ops->accept(sock, newsock, arg);
}

#else

struct proto_accept_arg {
	int flags;
	bool kern;
};

#define MRC_COMPAT_DEFINE_ACCEPT(name)							\
static int name##_compat(struct socket *sock, struct socket *newsock, int flags, bool kern) \
{											\
	return name(sock, newsock, &(struct proto_accept_arg) { flags, kern });		\
}

#define MRC_COMPAT_ACCEPT(name)	name##_compat

static inline int mrc_compat_accept(const struct proto_ops *ops, struct socket *sock,
				    struct socket *newsock, struct proto_accept_arg *arg)
{
	return ops->accept(sock, newsock, arg->flags, arg->kern);
}

#endif

#endif /* _MRC_COMPAT_SOCKET_H */
