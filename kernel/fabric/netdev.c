// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The mrc net_device: its creation, operations and deletion.
 *
 * This is the top of the fabric, so it also initialises the other parts.
 */

#include <linux/if_arp.h>
#include <linux/module.h>
#include <net/addrconf.h>
#include <net/dst_metadata.h>
#include <net/rtnetlink.h>

#include "compat/crc32.h"
#include "fabric/change.h"
#include "fabric/datapath.h"
#include "fabric/denial.h"
#include "fabric/encap.h"
#include "fabric/ethtool.h"
#include "fabric/inbox.h"
#include "fabric/plane.h"
#include "fabric/prober.h"
#include "fabric/profile.h"
#include "fabric/route.h"
#include "proto/wire.h"

static const struct mrc_settings mrc_default_settings = {
	.udp_port = htons(MRC_UDP_PORT),
	.pkey = MRC_PKEY_DEFAULT,
	.dscp = {
		[MRC_CLASS_DATA] = 10,
		[MRC_CLASS_RETX] = 12,
		[MRC_CLASS_NO_TRIM] = 0,
		[MRC_CLASS_CONTROL] = 48,
	},
	.dscp_trimmed = 49,
	.dscp_trimmed_last_hop = 50,
};

static const struct mrc_fabric_ops *mrc_registered_ops;

/* Also unwinds an mrc_dev_init() that failed after mrc_routes_init(). */
static void mrc_dev_free(struct net_device *dev)
{
	struct mrc_dev *mdev = netdev_priv(dev);

	mrc_queues_free(mdev);
	mrc_prober_destroy(mdev);
	mrc_inboxes_free(mdev);		/* waits for a grace period */
	mrc_denials_destroy(mdev);
	mrc_profiles_destroy(mdev);
	mrc_routes_destroy(mdev);
	if (mdev->seg6_dst)
		metadata_dst_free(mdev->seg6_dst);
	kfree(rcu_access_pointer(mdev->settings));
	free_percpu(mdev->stats);
}

static int mrc_dev_alloc(struct mrc_dev *mdev)
{
	struct mrc_settings *settings;

	settings = kmemdup(&mrc_default_settings, sizeof(*settings), GFP_KERNEL_ACCOUNT);
	RCU_INIT_POINTER(mdev->settings, settings);
	mdev->stats = alloc_percpu_gfp(struct mrc_stats, GFP_KERNEL_ACCOUNT);
	mdev->seg6_dst = metadata_dst_alloc(0, METADATA_HW_PORT_MUX, GFP_KERNEL_ACCOUNT);
	if (!settings || !mdev->stats || !mdev->seg6_dst)
		return -ENOMEM;

	mdev->seg6_dst->dst.dev = mdev->dev;
	return mrc_profiles_init(mdev);
}

static int mrc_dev_init(struct net_device *dev)
{
	struct mrc_dev *mdev = netdev_priv(dev);
	int err;

	mdev->dev = dev;
	mdev->ops = mrc_registered_ops;
	mdev->seed = get_random_u32();
	netdev_lockdep_set_classes(dev);

	err = mrc_routes_init(mdev);
	if (err)
		return err;
	mrc_changes_init(mdev);
	mrc_denials_init(mdev);
	mrc_planes_init(mdev);
	mrc_prober_init(mdev);

	err = mrc_dev_alloc(mdev);
	if (!err)
		err = mrc_queues_init(mdev);
	if (!err)
		err = mrc_inboxes_init(mdev, mrc_deliver);
	if (!err) {
		mdev->transport = mdev->ops->attach(mdev);
		err = PTR_ERR_OR_ZERO(mdev->transport);
	}
	if (err) {
		mrc_inboxes_stop(mdev);
		mrc_queues_stop(mdev);
		mrc_dev_free(dev);
		return err;
	}

	list_add_tail_rcu(&mdev->node, mrc_dev_list(dev_net(dev)));
	return 0;
}

/* The device is down by now, so it sends no IP and loops nothing back. */
static void mrc_dev_uninit(struct net_device *dev)
{
	struct mrc_dev *mdev = netdev_priv(dev);

	WRITE_ONCE(mdev->dead, true);
	list_del_rcu(&mdev->node);
	mrc_plane_del_all(mdev);
	synchronize_net();

	mrc_inboxes_stop(mdev);
	mrc_prober_cancel(mdev);
	mrc_changes_destroy(mdev);
	mdev->ops->detach(mdev);
	mrc_queues_stop(mdev);
	synchronize_net();
}

static int mrc_dev_open(struct net_device *dev)
{
	struct inet6_dev *idev = __in6_dev_get(dev);
	struct mrc_dev *mdev = netdev_priv(dev);

	/* The device has no link layer, so it needs no link-local address. The source address
	 * must be one of its own, which also saves seg6 from searching every interface.
	 */
	if (idev) {
		WRITE_ONCE(idev->cnf.addr_gen_mode, IN6_ADDR_GEN_MODE_NONE);
		WRITE_ONCE(idev->cnf.use_oif_addrs_only, 1);
	}

	mrc_planes_update_addresses(mdev);
	mrc_change_carrier(mdev);
	return 0;
}

static int mrc_dev_stop(struct net_device *dev)
{
	struct mrc_dev *mdev = netdev_priv(dev);

	mrc_change_carrier(mdev);
	return 0;
}

static void mrc_dev_get_stats64(struct net_device *dev, struct rtnl_link_stats64 *stats)
{
	struct mrc_dev *mdev = netdev_priv(dev);
	u8 i;

	for (i = 0; i < MRC_MAX_PLANES; i++) {
		stats->tx_packets += mrc_stat_read_plane(mdev, i, MRC_PLANE_TX_PACKETS);
		stats->tx_bytes += mrc_stat_read_plane(mdev, i, MRC_PLANE_TX_BYTES);
		stats->tx_dropped += mrc_stat_read_plane(mdev, i, MRC_PLANE_TX_DROPPED);
		stats->rx_packets += mrc_stat_read_plane(mdev, i, MRC_PLANE_RX_PACKETS);
		stats->rx_bytes += mrc_stat_read_plane(mdev, i, MRC_PLANE_RX_BYTES);
	}
	stats->rx_crc_errors = mrc_stat_read(mdev, MRC_COUNTER_COUNT + MRC_DROP_BAD_ICRC);
	stats->rx_errors = stats->rx_crc_errors;
}

static int mrc_dev_add_slave(struct net_device *dev, struct net_device *link,
			     struct netlink_ext_ack *extack)
{
	return mrc_plane_add(netdev_priv(dev), link, MRC_PLANE_ANY, &mrc_plane_defaults, extack);
}

static int mrc_dev_del_slave(struct net_device *dev, struct net_device *link)
{
	struct mrc_plane *plane = mrc_plane_of(link);

	if (!plane || plane->mdev->dev != dev)
		return -EINVAL;
	mrc_plane_del(plane);
	return 0;
}

static const struct net_device_ops mrc_netdev_ops = {
	.ndo_init	 = mrc_dev_init,
	.ndo_uninit	 = mrc_dev_uninit,
	.ndo_open	 = mrc_dev_open,
	.ndo_stop	 = mrc_dev_stop,
	.ndo_start_xmit	 = mrc_ip_xmit,
	.ndo_get_stats64 = mrc_dev_get_stats64,
	.ndo_add_slave	 = mrc_dev_add_slave,
	.ndo_del_slave	 = mrc_dev_del_slave,
};

static void mrc_dev_setup(struct net_device *dev)
{
	SET_NETDEV_DEVTYPE(dev, &mrc_device_type);
	dev->netdev_ops = &mrc_netdev_ops;
	dev->ethtool_ops = &mrc_ethtool_ops;
	dev->needs_free_netdev = true;
	dev->priv_destructor = mrc_dev_free;

	dev->type = ARPHRD_NONE;
	dev->flags = IFF_NOARP;
	dev->priv_flags |= IFF_NO_QUEUE;
	dev->needed_headroom = MRC_LINK_HEADROOM + MRC_ENCAP_MAX;
	dev->mtu = ETH_DATA_LEN;
	dev->min_mtu = IPV6_MIN_MTU;
	dev->max_mtu = ETH_DATA_LEN;
	dev->features = NETIF_F_SG | NETIF_F_HIGHDMA;
	mrc_netdev_set_lltx(dev);
	mrc_netdev_set_netns_immutable(dev);
}

static int mrc_dev_validate(struct nlattr *tb[], struct nlattr *data[],
			    struct netlink_ext_ack *extack)
{
	if (tb[IFLA_ADDRESS]) {
		NL_SET_ERR_MSG_ATTR(extack, tb[IFLA_ADDRESS], "an mrc device has no MAC address");
		return -EINVAL;
	}
	return 0;
}

static struct rtnl_link_ops mrc_link_ops __read_mostly = {
	.kind		= MRC_LINK_KIND,
	.priv_size	= sizeof(struct mrc_dev),
	.setup		= mrc_dev_setup,
	.validate	= mrc_dev_validate,
};

int mrc_fabric_init(const struct mrc_fabric_ops *ops)
{
	int err;

	mrc_registered_ops = ops;
	mrc_crc32_init();

	err = mrc_helpers_init();
	if (err)
		goto err_crc;
	err = register_pernet_subsys(&mrc_dev_net_ops);
	if (err)
		goto err_helpers;
	err = mrc_planes_register();
	if (err)
		goto err_pernet;
	err = rtnl_link_register(&mrc_link_ops);
	if (err)
		goto err_planes;
	return 0;

err_planes:
	mrc_planes_unregister();
err_pernet:
	unregister_pernet_subsys(&mrc_dev_net_ops);
err_helpers:
	mrc_helpers_exit();
err_crc:
	mrc_crc32_exit();
	return err;
}

void mrc_fabric_exit(void)
{
	rtnl_link_unregister(&mrc_link_ops);
	mrc_planes_unregister();
	unregister_pernet_subsys(&mrc_dev_net_ops);
	mrc_helpers_exit();
	mrc_crc32_exit();

	/* sock_wfree() calls mrc_queue_write_space() outside RCU. */
	synchronize_rcu_tasks();
}

MODULE_ALIAS_RTNL_LINK(MRC_LINK_KIND);
