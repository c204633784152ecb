/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What older kernels lack. Kbuild includes this first in every file, and sets
 * each MRC_HAVE_* flag to 0 or 1 by looking at the kernel's headers. Test only
 * those flags: an #ifdef silently turns false when a macro becomes an enumerator.
 */
#ifndef _MRC_COMPAT_COMPAT_H
#define _MRC_COMPAT_COMPAT_H

#if !MRC_HAVE_EVENTFD_SIGNAL_ONE
#include <linux/eventfd.h>
#define eventfd_signal(ctx)	eventfd_signal(ctx, 1)
#endif

#if !MRC_HAVE_HRTIMER_SETUP
#include <linux/hrtimer.h>

static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#if MRC_HAVE_NETDEV_LLTX
#define mrc_netdev_set_lltx(dev)	((dev)->lltx = true)
#else
#define mrc_netdev_set_lltx(dev)	((dev)->features |= NETIF_F_LLTX)
#endif

#if MRC_HAVE_NETDEV_NETNS_IMMUTABLE
#define mrc_netdev_set_netns_immutable(dev)	((dev)->netns_immutable = true)
#elif MRC_HAVE_NETDEV_NETNS_FIELD
#define mrc_netdev_set_netns_immutable(dev)	((dev)->netns_local = true)
#else
#define mrc_netdev_set_netns_immutable(dev)	((dev)->features |= NETIF_F_NETNS_LOCAL)
#endif

/* For a large variable on a hot path, which a hardened kernel would clear on every call. */
#if __has_attribute(uninitialized)
#define __mrc_uninitialized	__attribute__((uninitialized))
#else
#define __mrc_uninitialized
#endif

#if !MRC_HAVE_SK_UID
#define sk_uid(sk)		READ_ONCE((sk)->sk_uid)
#endif

#if !MRC_HAVE_SOCKADDR_UNSIZED
#define sockaddr_unsized	sockaddr
#endif

#if !MRC_HAVE_SYSTEM_PERCPU_WQ
#define system_percpu_wq	system_wq
#endif

#if !MRC_HAVE_WQ_PERCPU
#define WQ_PERCPU		0
#endif

#endif /* _MRC_COMPAT_COMPAT_H */
