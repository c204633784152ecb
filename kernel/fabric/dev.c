// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The state of an mrc device: accessors for it and its planes, and its settings. */

#include <net/addrconf.h>
#include <net/netns/generic.h>

#include "fabric/change.h"
#include "fabric/dev.h"
#include "proto/overhead.h"

const struct device_type mrc_device_type = {
	.name = MRC_LINK_KIND,
};

static unsigned int mrc_dev_net_id __read_mostly;

struct list_head *mrc_dev_list(const struct net *net)
{
	return net_generic(net, mrc_dev_net_id);
}

struct mrc_dev *mrc_dev_first(const struct net *net)
{
	return list_first_or_null_rcu(mrc_dev_list(net), struct mrc_dev, node);
}

static int __net_init mrc_dev_net_init(struct net *net)
{
	INIT_LIST_HEAD(mrc_dev_list(net));
	return 0;
}

struct pernet_operations mrc_dev_net_ops = {
	.init	= mrc_dev_net_init,
	.id	= &mrc_dev_net_id,
	.size	= sizeof(struct list_head),
};

struct mrc_dev *mrc_dev_from_netdev(const struct net_device *dev)
{
	return dev->dev.type == &mrc_device_type ? netdev_priv(dev) : NULL;
}

struct mrc_dev *mrc_dev_by_index(struct net *net, int ifindex)
{
	struct net_device *dev = dev_get_by_index_rcu(net, ifindex);

	return dev ? mrc_dev_from_netdev(dev) : NULL;
}

struct net_device *mrc_dev_netdev(const struct mrc_dev *mdev)
{
	return mdev->dev;
}

void *mrc_dev_transport(const struct mrc_dev *mdev)
{
	return mdev->transport;
}

u16 mrc_dev_pkey(const struct mrc_dev *mdev)
{
	return rcu_dereference(mdev->settings)->pkey;
}

/* As in InfiniBand, a full member of a partition accepts full and limited members. */
bool mrc_dev_in_partition(const struct mrc_dev *mdev, u16 pkey)
{
	return (pkey | MRC_PKEY_FULL) == mrc_dev_pkey(mdev);
}

/* Reads the carrier directly, because linkwatch can delay its events by a second. */
u8 mrc_dev_planes(const struct mrc_dev *mdev)
{
	const struct mrc_plane *plane;
	u8 i, mask = 0;

	if (!netif_running(mdev->dev))
		return 0;

	for (i = 0; i < MRC_MAX_PLANES; i++) {
		plane = mrc_plane_get(mdev, i);
		if (plane && mrc_plane_config(plane)->enabled && mrc_plane_has_carrier(plane))
			mask |= BIT(i);
	}
	return mask & ~READ_ONCE(mdev->denials.planes);
}

/* Whether the IPv6 stack neither sends nor receives on the link. */
bool mrc_plane_ipv6_is_off(const struct mrc_plane *plane)
{
	const struct inet6_dev *idev = __in6_dev_get(plane->link);

	return !idev || READ_ONCE(idev->cnf.disable_ipv6);
}

u8 mrc_plane_mask(const struct mrc_dev *mdev)
{
	u8 i, mask = 0;

	for (i = 0; i < MRC_MAX_PLANES; i++) {
		if (rcu_access_pointer(mdev->planes[i]))
			mask |= BIT(i);
	}
	return mask;
}

u32 mrc_plane_min_mtu(const struct mrc_dev *mdev, u8 mask)
{
	const struct mrc_plane *plane;
	u32 mtu = 0;
	u8 i;

	for (i = 0; i < MRC_MAX_PLANES; i++) {
		plane = mrc_plane_get(mdev, i);
		if (plane && (mask & BIT(i)))
			mtu = min_not_zero(mtu, READ_ONCE(plane->link->mtu));
	}
	return mtu ?: ETH_DATA_LEN;
}

u32 mrc_plane_rate_mbps(const struct mrc_plane *plane)
{
	return mrc_plane_config(plane)->rate_mbps ?: READ_ONCE(plane->link_rate_mbps);
}

int mrc_dev_set(struct mrc_dev *mdev, const struct mrc_settings *settings,
		struct netlink_ext_ack *extack)
{
	struct mrc_settings *old = rtnl_dereference(mdev->settings), *new;
	const size_t start = offsetofend(struct mrc_settings, rcu);

	if (memchr(settings->dscp, settings->dscp_trimmed, MRC_CLASS_COUNT) ||
	    memchr(settings->dscp, settings->dscp_trimmed_last_hop, MRC_CLASS_COUNT)) {
		NL_SET_ERR_MSG(extack, "cannot send with a DSCP that marks trimmed packets");
		return -EINVAL;
	}
	if (!memcmp((u8 *)old + start, (const u8 *)settings + start, sizeof(*old) - start))
		return 0;

	new = kmemdup(settings, sizeof(*new), GFP_KERNEL_ACCOUNT);
	if (!new)
		return -ENOMEM;
	rcu_assign_pointer(mdev->settings, new);
	kfree_rcu(old, rcu);
	return 1;
}

/* The MTU is the most that every plane can carry, unless the user set it lower.
 * It never falls below IPV6_MIN_MTU, where IPv6 would delete the device's addresses.
 */
static void mrc_dev_update_mtu(struct mrc_dev *mdev)
{
	struct net_device *dev = mdev->dev;
	unsigned int mtu = mrc_plane_min_mtu(mdev, U8_MAX);
	bool follow = dev->mtu == dev->max_mtu;

	if (mdev->srv6_profiles)
		mtu -= min_t(unsigned int, mtu, mrc_encap_len(MRC_ENCAP_SEG6, true));
	dev->max_mtu = max_t(unsigned int, mtu, IPV6_MIN_MTU);

	if (dev->mtu != dev->max_mtu && (follow || dev->mtu > dev->max_mtu) &&
	    !dev_set_mtu(dev, dev->max_mtu))
		netdev_state_change(dev);
}

void mrc_dev_reconfigure(struct mrc_dev *mdev, const struct mrc_change *change)
{
	ASSERT_RTNL();

	if (mdev->dev->reg_state != NETREG_REGISTERED)
		return;
	mdev->generation[MRC_TABLE_PATHS]++;
	mrc_dev_update_mtu(mdev);
	mrc_change_paths(mdev, change);
}
