// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Enslaves interfaces as planes, and handles link and address events for them. */

#include <linux/ethtool.h>
#include <linux/if_arp.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>

#include "fabric/change.h"
#include "fabric/datapath.h"
#include "fabric/neigh/neigh.h"
#include "fabric/plane.h"

/* The rate of a link that reports no speed. */
#define MRC_PLANE_DEFAULT_MBPS	SPEED_10000

const struct mrc_plane_config mrc_plane_defaults = { .enabled = true };

static struct workqueue_struct *mrc_planes_wq;
static mrc_plane_observer_t *mrc_plane_observer;	/* under RTNL */

void mrc_plane_observe(mrc_plane_observer_t *observer)
{
	rtnl_lock();
	mrc_plane_observer = observer;
	rtnl_unlock();
}

static void mrc_plane_notify(const struct mrc_plane *plane, bool gone)
{
	if (mrc_plane_observer)
		mrc_plane_observer(plane, gone);
}

u64 mrc_plane_read(const struct mrc_plane *plane, enum mrc_plane_counter counter)
{
	return mrc_stat_read_plane(plane->mdev, plane->index, counter) - plane->base[counter];
}

struct mrc_plane *mrc_plane_of(const struct net_device *link)
{
	if (rcu_access_pointer(link->rx_handler) != mrc_rx_handler)
		return NULL;
	return rtnl_dereference(link->rx_handler_data);
}

/* Returns whether the rate changed. A link without carrier keeps its last rate.
 * Not for notifiers: ethtool takes the instance lock of the link and of any device
 * below the link, and a notifier can run with one of those locks held.
 */
static bool mrc_plane_read_rate(struct mrc_plane *plane)
{
	struct ethtool_link_ksettings settings;
	u32 rate;

	if (!netif_running(plane->link) || __ethtool_get_link_ksettings(plane->link, &settings))
		return false;

	rate = settings.base.speed;
	if (!rate || rate == (u32)SPEED_UNKNOWN || rate == plane->link_rate_mbps)
		return false;
	WRITE_ONCE(plane->link_rate_mbps, rate);
	return true;
}

static void mrc_plane_changed(struct mrc_plane *plane, bool affects_paths)
{
	struct mrc_dev *mdev = plane->mdev;

	mrc_queue_configure(plane);
	if (affects_paths)
		mrc_dev_reconfigure(mdev, NULL);
	mrc_resolve_link_changed(plane);
	mrc_change_carrier(mdev);
	mrc_plane_notify(plane, false);
}

/* Queues @work with a reference to the device, which the work function drops. */
static void mrc_planes_queue_work(struct mrc_dev *mdev, struct work_struct *work)
{
	dev_hold(mdev->dev);
	if (!queue_work(mrc_planes_wq, work))
		dev_put(mdev->dev);
}

static void mrc_planes_rate_work(struct work_struct *work)
{
	struct mrc_dev *mdev = container_of(work, struct mrc_dev, rate_work);
	struct mrc_plane *plane;
	u8 i;

	rtnl_lock();
	for (i = 0; i < MRC_MAX_PLANES; i++) {
		plane = mrc_plane_get(mdev, i);
		if (plane && mrc_plane_read_rate(plane)) {
			mrc_queue_configure(plane);
			mrc_dev_reconfigure(mdev, NULL);
			mrc_plane_notify(plane, false);
		}
	}
	dev_put(mdev->dev);
	rtnl_unlock();
}

static void mrc_planes_address_work(struct work_struct *work)
{
	struct mrc_dev *mdev = container_of(work, struct mrc_dev, address_work);
	struct mrc_plane *plane;
	u8 i;

	rtnl_lock();
	for (i = 0; i < MRC_MAX_PLANES; i++) {
		plane = mrc_plane_get(mdev, i);
		if (plane) {
			mrc_groups_sync(plane);
			mrc_resolve_link_changed(plane);
		}
	}
	/* A peer's address may have become ours, or the reverse. */
	mrc_dev_reconfigure(mdev, NULL);
	dev_put(mdev->dev);
	rtnl_unlock();
}

void mrc_planes_update_addresses(struct mrc_dev *mdev)
{
	mrc_planes_queue_work(mdev, &mdev->address_work);
}

void mrc_planes_init(struct mrc_dev *mdev)
{
	INIT_WORK(&mdev->rate_work, mrc_planes_rate_work);
	INIT_WORK(&mdev->address_work, mrc_planes_address_work);
}

#define MRC_RELEASE_LINK	"; release it with \"ip link set LINK nomaster\""

static int mrc_plane_check_master(struct net_device *link, struct netlink_ext_ack *extack)
{
	if (netif_is_bond_slave(link))
		NL_SET_ERR_MSG(extack, "the interface already belongs to a bond" MRC_RELEASE_LINK);
	else if (netif_is_bridge_port(link))
		NL_SET_ERR_MSG(extack,
			       "the interface already belongs to a bridge" MRC_RELEASE_LINK);
	else if (mrc_plane_of(link))
		NL_SET_ERR_MSG(extack, "the interface is already a plane" MRC_RELEASE_LINK);
	else if (netif_is_l3_slave(link))
		NL_SET_ERR_MSG(extack,
			       "the interface is in a VRF; put the mrc device there in its place");
	else if (netdev_master_upper_dev_get(link))
		NL_SET_ERR_MSG(extack, "the interface already has a master" MRC_RELEASE_LINK);
	else if (netdev_is_rx_handler_busy(link))
		NL_SET_ERR_MSG(extack,
			       "a macvlan, ipvlan or the like already receives on the interface; add another macvlan to the interface, and make that the plane");
	else
		return 0;
	return -EBUSY;
}

static int mrc_plane_check_link(struct net_device *link, struct netlink_ext_ack *extack)
{
	if (link->type != ARPHRD_ETHER || link->addr_len != ETH_ALEN) {
		NL_SET_ERR_MSG(extack,
			       "a plane must be an Ethernet interface; use a NIC, or a VLAN, macvlan or veth");
		return -EINVAL;
	}
	if (link->mtu < IPV6_MIN_MTU) {
		NL_SET_ERR_MSG(extack,
			       "a plane needs an MTU of at least 1280; raise it with \"ip link set LINK mtu\"");
		return -EINVAL;
	}
	return mrc_plane_check_master(link, extack);
}

static int mrc_plane_choose_index(struct mrc_dev *mdev, int index, struct netlink_ext_ack *extack)
{
	u8 mask = mrc_plane_mask(mdev);

	if (index == MRC_PLANE_ANY)
		index = ffz(mask);

	if (index >= MRC_MAX_PLANES) {
		NL_SET_ERR_MSG(extack,
			       "a device has at most 8 planes; delete one, or add another mrc device");
		return -ENOSPC;
	}
	return index;
}

static void mrc_plane_free(struct mrc_plane *plane)
{
	kfree(rcu_access_pointer(plane->config));
	kfree(plane);
}

static struct mrc_plane *mrc_plane_alloc(struct mrc_dev *mdev, struct net_device *link, u8 index,
					 const struct mrc_plane_config *config)
{
	struct mrc_plane *plane = kzalloc(sizeof(*plane), GFP_KERNEL_ACCOUNT);
	struct mrc_plane_config *copy = kmemdup(config, sizeof(*config), GFP_KERNEL_ACCOUNT);
	unsigned int i;

	if (!plane || !copy) {
		kfree(plane);
		kfree(copy);
		return NULL;
	}

	RCU_INIT_POINTER(plane->config, copy);
	plane->mdev = mdev;
	plane->link = link;
	plane->index = index;
	plane->link_rate_mbps = MRC_PLANE_DEFAULT_MBPS;
	INIT_LIST_HEAD(&plane->groups);
	for (i = 0; i < MRC_PLANE_COUNTER_COUNT; i++)
		plane->base[i] = mrc_stat_read_plane(mdev, index, i);
	mrc_plane_read_rate(plane);
	return plane;
}

/* @index is free, or %MRC_PLANE_ANY. */
int mrc_plane_add(struct mrc_dev *mdev, struct net_device *link, int index,
		  const struct mrc_plane_config *config, struct netlink_ext_ack *extack)
{
	struct mrc_plane *plane;
	int err;

	err = mrc_plane_check_link(link, extack);
	if (err)
		return err;
	index = mrc_plane_choose_index(mdev, index, extack);
	if (index < 0)
		return index;
	plane = mrc_plane_alloc(mdev, link, index, config);
	if (!plane)
		return -ENOMEM;

	err = netdev_master_upper_dev_link(link, mdev->dev, NULL, NULL, extack);
	if (err)
		goto err_free;
	err = netdev_rx_handler_register(link, mrc_rx_handler, plane);
	if (err)
		goto err_unlink;

	rcu_assign_pointer(mdev->planes[index], plane);
	mrc_offload_attach(plane);
	mrc_groups_sync(plane);
	mrc_plane_changed(plane, true);
	return 0;

err_unlink:
	netdev_upper_dev_unlink(link, mdev->dev);
err_free:
	mrc_plane_free(plane);
	return err;
}

int mrc_plane_set(struct mrc_plane *plane, const struct mrc_plane_config *config)
{
	struct mrc_plane_config *old = rtnl_dereference(plane->config), *new;

	if (ipv6_addr_equal(&old->gateway, &config->gateway) &&
	    old->rate_mbps == config->rate_mbps && old->enabled == config->enabled)
		return 0;

	new = kmemdup(config, sizeof(*new), GFP_KERNEL_ACCOUNT);
	if (!new)
		return -ENOMEM;
	rcu_assign_pointer(plane->config, new);
	kfree_rcu(old, rcu);
	mrc_plane_changed(plane, true);
	return 0;
}

void mrc_plane_del(struct mrc_plane *plane)
{
	struct mrc_dev *mdev = plane->mdev;

	mrc_plane_notify(plane, true);
	RCU_INIT_POINTER(mdev->planes[plane->index], NULL);
	mrc_change_carrier(mdev);

	/* This waits for an RCU grace period, so senders have finished with the plane too. */
	netdev_rx_handler_unregister(plane->link);
	mrc_groups_leave(plane);
	netdev_upper_dev_unlink(plane->link, mdev->dev);
	mrc_offload_detach(plane);
	mrc_plane_free(plane);
	mrc_dev_reconfigure(mdev, NULL);
}

void mrc_plane_del_all(struct mrc_dev *mdev)
{
	u8 i;

	for (i = 0; i < MRC_MAX_PLANES; i++) {
		if (mrc_plane_get(mdev, i))
			mrc_plane_del(mrc_plane_get(mdev, i));
	}
}

/* The instance lock of the link, or of a device below it, may or may not be held
 * here. So the only driver operations that this may reach are transmitting and
 * changing the multicast filter, neither of which takes that lock. The exception is
 * NETDEV_UNREGISTER, which comes without the lock.
 */
static int mrc_plane_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct mrc_plane *plane = mrc_plane_of(netdev_notifier_info_to_dev(info));

	if (!plane)
		return NOTIFY_DONE;

	switch (event) {
	case NETDEV_UP:
	case NETDEV_CHANGE:
		mrc_planes_queue_work(plane->mdev, &plane->mdev->rate_work);
		fallthrough;
	case NETDEV_DOWN:
	case NETDEV_CHANGEADDR:
	case NETDEV_CHANGENAME:
		mrc_plane_changed(plane, false);
		break;
	case NETDEV_CHANGEMTU:
		mrc_groups_sync(plane);
		mrc_plane_changed(plane, true);
		break;
	case NETDEV_UNREGISTER:
		mrc_plane_del(plane);
		break;
	case NETDEV_PRE_TYPE_CHANGE:
		return NOTIFY_BAD;
	}
	return NOTIFY_DONE;
}

/* Runs after IPv6's notifier, which creates and destroys the inet6_dev that groups need. */
static struct notifier_block mrc_plane_notifier = {
	.notifier_call = mrc_plane_event,
	.priority = -1,
};

static int mrc_planes_address_changed(struct net_device *dev)
{
	struct mrc_dev *mdev = mrc_dev_from_netdev(dev);

	if (mdev && READ_ONCE(dev->reg_state) == NETREG_REGISTERED)
		mrc_planes_update_addresses(mdev);
	return NOTIFY_DONE;
}

static int mrc_planes_inet_event(struct notifier_block *block, unsigned long event, void *ifa)
{
	return mrc_planes_address_changed(((struct in_ifaddr *)ifa)->ifa_dev->dev);
}

static int mrc_planes_inet6_event(struct notifier_block *block, unsigned long event, void *ifa)
{
	return mrc_planes_address_changed(((struct inet6_ifaddr *)ifa)->idev->dev);
}

static struct notifier_block mrc_planes_inet_notifier = {
	.notifier_call = mrc_planes_inet_event,
};

static struct notifier_block mrc_planes_inet6_notifier = {
	.notifier_call = mrc_planes_inet6_event,
};

int mrc_planes_register(void)
{
	int err;

	mrc_planes_wq = alloc_workqueue("mrc-dev", WQ_PERCPU, 0);
	if (!mrc_planes_wq)
		return -ENOMEM;

	err = register_netdevice_notifier(&mrc_plane_notifier);
	if (err) {
		destroy_workqueue(mrc_planes_wq);
		return err;
	}

	/* These fail only for a block that is already registered. */
	register_inetaddr_notifier(&mrc_planes_inet_notifier);
	register_inet6addr_notifier(&mrc_planes_inet6_notifier);
	return 0;
}

void mrc_planes_unregister(void)
{
	unregister_inet6addr_notifier(&mrc_planes_inet6_notifier);
	unregister_inetaddr_notifier(&mrc_planes_inet_notifier);
	unregister_netdevice_notifier(&mrc_plane_notifier);
	destroy_workqueue(mrc_planes_wq);
}
