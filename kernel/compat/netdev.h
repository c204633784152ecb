/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The instance lock of a net_device, which older kernels lack. */
#ifndef _MRC_COMPAT_NETDEV_H
#define _MRC_COMPAT_NETDEV_H

#include <linux/netdevice.h>

#if MRC_HAVE_NETDEV_LOCK_OPS
#include <net/netdev_lock.h>
#else
static inline void netdev_lock_ops(struct net_device *dev) {}
static inline void netdev_unlock_ops(struct net_device *dev) {}
#endif

#endif /* _MRC_COMPAT_NETDEV_H */
