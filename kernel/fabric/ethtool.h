/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What ethtool, and /sys/class/net, say of an mrc device. */
#ifndef _MRC_FABRIC_ETHTOOL_H
#define _MRC_FABRIC_ETHTOOL_H

#include <linux/ethtool.h>

extern const struct ethtool_ops mrc_ethtool_ops;

#endif /* _MRC_FABRIC_ETHTOOL_H */
