// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What ethtool, and /sys/class/net, say of an mrc device. */

#include "fabric/dev.h"
#include "fabric/ethtool.h"

static void mrc_get_drvinfo(struct net_device *dev, struct ethtool_drvinfo *info)
{
	strscpy(info->driver, KBUILD_MODNAME, sizeof(info->driver));
}

/* As with a bond, the speed is the sum over the planes that can carry traffic. */
static int mrc_get_link_ksettings(struct net_device *dev, struct ethtool_link_ksettings *settings)
{
	struct mrc_dev *mdev = netdev_priv(dev);
	const struct mrc_plane *plane;
	unsigned long usable, i;
	u64 speed = 0;

	rcu_read_lock();
	usable = mrc_dev_planes(mdev);
	for_each_set_bit(i, &usable, MRC_MAX_PLANES) {
		plane = mrc_plane_get(mdev, i);
		if (plane)
			speed += mrc_plane_rate_mbps(plane);
	}
	rcu_read_unlock();

	settings->base.speed = speed ? min_t(u64, speed, INT_MAX) : SPEED_UNKNOWN;
	settings->base.duplex = speed ? DUPLEX_FULL : DUPLEX_UNKNOWN;
	settings->base.port = PORT_OTHER;
	return 0;
}

const struct ethtool_ops mrc_ethtool_ops = {
	.get_drvinfo		= mrc_get_drvinfo,
	.get_link		= ethtool_op_get_link,
	.get_link_ksettings	= mrc_get_link_ksettings,
};
