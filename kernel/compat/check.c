// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Fails to compile if a probe of Kbuild.include gave the wrong answer, either way. */

#include <linux/crc32.h>
#include <linux/eventfd.h>
#include <linux/hrtimer.h>
#include <linux/netdevice.h>
#include <linux/tcp.h>
#include <linux/workqueue.h>
#include <net/genetlink.h>
#include <net/sock.h>
#include <net/tcp.h>

/* The _1 forms compile only if the name is declared, and the _0 forms only if it is not. */
#define MRC_NAME_1(name)	static_assert(sizeof(typeof(name) *))
#define MRC_NAME_0(name)	static char name[1] __maybe_unused
#define MRC_STRUCT_1(tag)	static_assert(sizeof(struct tag))
#define MRC_STRUCT_0(tag)	struct tag { int unused; }

#define MRC_CHECK_NAME(have, name)	__PASTE(MRC_NAME_, have)(name)
#define MRC_CHECK_STRUCT(have, tag)	__PASTE(MRC_STRUCT_, have)(tag)
#define MRC_CHECK_TYPE(have, what, type) static_assert((have) == __same_type(what, type))

MRC_CHECK_NAME(MRC_HAVE_CRC32_OPTIMIZATIONS, crc32_optimizations);
MRC_CHECK_NAME(MRC_HAVE_GENL_INFO_DUMP, genl_info_dump);
MRC_CHECK_NAME(MRC_HAVE_HRTIMER_SETUP, hrtimer_setup);
MRC_CHECK_NAME(MRC_HAVE_MEMCG_FROM_SK, mem_cgroup_from_sk);
MRC_CHECK_NAME(MRC_HAVE_MEMCG_SK_PRESSURE, mem_cgroup_sk_under_memory_pressure);
MRC_CHECK_NAME(MRC_HAVE_NETDEV_LOCK_OPS, netdev_lock_ops);
MRC_CHECK_NAME(MRC_HAVE_SET_RCVBUF, tcp_set_rcvbuf);
MRC_CHECK_NAME(MRC_HAVE_SK_UID, sk_uid);
MRC_CHECK_NAME(MRC_HAVE_SOCK_CUSTOM_SOCKOPT, SOCK_CUSTOM_SOCKOPT);
MRC_CHECK_NAME(MRC_HAVE_SYSTEM_PERCPU_WQ, system_percpu_wq);
MRC_CHECK_NAME(MRC_HAVE_TCP_AO, TCP_AO_ADD_KEY);
MRC_CHECK_NAME(MRC_HAVE_WQ_PERCPU, WQ_PERCPU);

MRC_CHECK_STRUCT(MRC_HAVE_GENL_SPLIT_OPS, genl_split_ops);
MRC_CHECK_STRUCT(MRC_HAVE_PROTO_ACCEPT_ARG, proto_accept_arg);
MRC_CHECK_STRUCT(MRC_HAVE_SOCKADDR_UNSIZED, sockaddr_unsized);

#if defined(NL_SET_ERR_MSG_FMT) != MRC_HAVE_EXTACK_FMT
#error MRC_HAVE_EXTACK_FMT is wrong
#endif

#if defined(IP_LOCAL_PORT_RANGE) != MRC_HAVE_LOCAL_PORT_RANGE
#error MRC_HAVE_LOCAL_PORT_RANGE is wrong
#endif

MRC_CHECK_TYPE(MRC_HAVE_CONST_POLICY_RANGE, ((struct nla_policy *)0)->range,
	       const struct netlink_range_validation *);
MRC_CHECK_TYPE(MRC_HAVE_EVENTFD_SIGNAL_ONE, eventfd_signal, void (struct eventfd_ctx *));
MRC_CHECK_TYPE(MRC_HAVE_ZEROCOPY_DEVMEM, msg_zerocopy_realloc,
	       struct ubuf_info *(struct sock *, size_t, struct ubuf_info *, bool));

/* A member cannot be shown to be absent, but what it replaced can be shown to exist. */
#define MRC_NETDEV_HAS(bit)	MRC_NAME_1((struct net_device) { .bit = 1 })

#if MRC_HAVE_NETDEV_LLTX
MRC_NETDEV_HAS(lltx);
#else
MRC_NAME_1(NETIF_F_LLTX);
#endif

#if MRC_HAVE_NETDEV_NETNS_IMMUTABLE
static_assert(MRC_HAVE_NETDEV_NETNS_FIELD);
MRC_NETDEV_HAS(netns_immutable);
#elif MRC_HAVE_NETDEV_NETNS_FIELD
MRC_NETDEV_HAS(netns_local);
#else
MRC_NAME_1(NETIF_F_NETNS_LOCAL);
#endif
