// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Keeps each plane in the solicited-node group of each fabric address.
 *
 * The addresses are on the mrc device, so IPv6 does not do this for the planes,
 * and their filters and snooping switches would keep solicitations from us.
 */

#include <linux/inetdevice.h>
#include <net/addrconf.h>

#include "fabric/address.h"
#include "fabric/groups.h"
#include "fabric/resolve.h"

struct mrc_group {
	struct list_head node;
	struct in6_addr address;	/* of the device, not of the group */
	bool joined;
};

static void mrc_group_free(struct mrc_plane *plane, struct mrc_group *group)
{
	struct in6_addr multicast;

	addrconf_addr_solict_mult(&group->address, &multicast);
	if (group->joined)
		ipv6_dev_mc_dec(plane->link, &multicast);
	list_del(&group->node);
	kfree(group);
}

/* Joining sleeps, so the walk only takes notes. */
static bool mrc_group_note(const struct in6_addr *address, void *data)
{
	struct mrc_plane *plane = data;
	struct mrc_group *group;

	if (ipv6_addr_v4mapped(address))
		return false;
	list_for_each_entry(group, &plane->groups, node) {
		if (ipv6_addr_equal(&group->address, address))
			return false;
	}

	group = kzalloc(sizeof(*group), GFP_ATOMIC | __GFP_ACCOUNT);
	if (group) {
		group->address = *address;
		list_add(&group->node, &plane->groups);
	}
	return false;
}

void mrc_groups_sync(struct mrc_plane *plane)
{
	struct mrc_group *group, *next;
	struct in6_addr multicast;
	bool wanted;

	ASSERT_RTNL();

	rcu_read_lock();
	mrc_address_walk(plane->mdev, mrc_group_note, plane);
	rcu_read_unlock();

	list_for_each_entry_safe(group, next, &plane->groups, node) {
		rcu_read_lock();
		wanted = mrc_address_is_local(plane->mdev, &group->address);
		rcu_read_unlock();

		/* A link whose MTU is too small loses IPv6, and its groups with it. */
		addrconf_addr_solict_mult(&group->address, &multicast);
		if (!wanted || !__in6_dev_get(plane->link))
			mrc_group_free(plane, group);
		else if (!group->joined)
			group->joined = !ipv6_dev_mc_inc(plane->link, &multicast);
	}
}

void mrc_groups_leave(struct mrc_plane *plane)
{
	struct mrc_group *group, *next;

	list_for_each_entry_safe(group, next, &plane->groups, node)
		mrc_group_free(plane, group);
}

static void mrc_groups_work(struct work_struct *work)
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
	mrc_dev_reconfigure(mdev);
	dev_put(mdev->dev);
	rtnl_unlock();
}

void mrc_groups_init(struct mrc_dev *mdev)
{
	INIT_WORK(&mdev->address_work, mrc_groups_work);
}

void mrc_groups_refresh(struct mrc_dev *mdev)
{
	mrc_dev_queue_work(mdev, &mdev->address_work);
}

static int mrc_groups_address_changed(struct net_device *dev)
{
	struct mrc_dev *mdev = mrc_dev_from_netdev(dev);

	if (mdev && READ_ONCE(dev->reg_state) == NETREG_REGISTERED)
		mrc_groups_refresh(mdev);
	return NOTIFY_DONE;
}

static int mrc_groups_inet_event(struct notifier_block *block, unsigned long event, void *ifa)
{
	return mrc_groups_address_changed(((struct in_ifaddr *)ifa)->ifa_dev->dev);
}

static int mrc_groups_inet6_event(struct notifier_block *block, unsigned long event, void *ifa)
{
	return mrc_groups_address_changed(((struct inet6_ifaddr *)ifa)->idev->dev);
}

static struct notifier_block mrc_groups_inet_notifier = {
	.notifier_call = mrc_groups_inet_event,
};

static struct notifier_block mrc_groups_inet6_notifier = {
	.notifier_call = mrc_groups_inet6_event,
};

void mrc_groups_register(void)
{
	/* These fail only for a block that is already registered. */
	register_inetaddr_notifier(&mrc_groups_inet_notifier);
	register_inet6addr_notifier(&mrc_groups_inet6_notifier);
}

void mrc_groups_unregister(void)
{
	unregister_inet6addr_notifier(&mrc_groups_inet6_notifier);
	unregister_inetaddr_notifier(&mrc_groups_inet_notifier);
}
