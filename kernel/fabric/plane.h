/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Planes: the ordinary interfaces that carry a device's packets. */
#ifndef _MRC_FABRIC_PLANE_H
#define _MRC_FABRIC_PLANE_H

#include "fabric/dev.h"
#include "proto/plane_mask.h"

#define MRC_PLANE_ANY	(-1)

/**
 * struct mrc_plane_config - what an operator sets on a plane
 * @rcu: for freeing
 * @gateway: the next hop, or unspecified if peers are on-link
 * @rate_mbps: its rate, or 0 for the link's
 * @enabled: it may carry traffic
 */
struct mrc_plane_config {
	struct rcu_head rcu;
	struct in6_addr gateway;
	u32 rate_mbps;
	bool enabled;
};

/**
 * struct mrc_plane - one plane of a device
 * @mdev: that device
 * @link: its interface, which is ours until it unregisters
 * @config: its configuration
 * @index: its place in &mrc_dev.planes
 * @link_rate_mbps: the rate that ethtool last gave
 * @solicit_at: the earliest time to repeat a solicitation; updated racily
 * @solicit_gap_ns: the gap before that time
 * @strangers_until: when the look-ups for strangers would end, at their ration; racy too
 * @reported_at: when an MLD query was last answered, in jiffies; racy too
 * @groups: the multicast groups that it has joined
 * @base: the counters of its index when it was added
 */
struct mrc_plane {
	struct mrc_dev *mdev;
	struct net_device *link;
	struct mrc_plane_config __rcu *config;
	u8 index;
	u32 link_rate_mbps;
	ktime_t solicit_at;
	u32 solicit_gap_ns;
	ktime_t strangers_until;
	unsigned long reported_at;
	struct list_head groups;
	u64 base[MRC_PLANE_COUNTER_COUNT];
};

/* Told, under RTNL, that a plane has come or changed, or is about to go. */
typedef void mrc_plane_observer_t(const struct mrc_plane *plane, bool gone);

extern const struct mrc_plane_config mrc_plane_defaults;

static inline struct mrc_plane *mrc_plane_get(const struct mrc_dev *mdev, u8 index)
{
	return rcu_dereference_rtnl(mdev->planes[index]);
}

static inline const struct mrc_plane_config *mrc_plane_config(const struct mrc_plane *plane)
{
	return rcu_dereference_rtnl(plane->config);
}

static inline bool mrc_plane_has_carrier(const struct mrc_plane *plane)
{
	return netif_running(plane->link) && netif_carrier_ok(plane->link);
}

static inline void mrc_plane_count(const struct mrc_plane *plane, enum mrc_plane_counter counter,
				   u32 amount)
{
	this_cpu_add(plane->mdev->stats->planes[plane->index][counter], amount);
}

int mrc_plane_register(void);
void mrc_plane_unregister(void);
void mrc_planes_init(struct mrc_dev *mdev);
void mrc_plane_observe(mrc_plane_observer_t *observer);

/* These need RTNL or RCU. */
bool mrc_plane_ipv6_is_off(const struct mrc_plane *plane);
u8 mrc_plane_mask(const struct mrc_dev *mdev);
u32 mrc_plane_min_mtu(const struct mrc_dev *mdev, u8 mask);
u32 mrc_plane_rate_mbps(const struct mrc_plane *plane);
u64 mrc_plane_read(const struct mrc_plane *plane, enum mrc_plane_counter counter);

/* These need RTNL. */
struct mrc_plane *mrc_plane_of(const struct net_device *link);
int mrc_plane_add(struct mrc_dev *mdev, struct net_device *link, int index,
		  const struct mrc_plane_config *config, struct netlink_ext_ack *extack);
int mrc_plane_set(struct mrc_plane *plane, const struct mrc_plane_config *config);
void mrc_plane_del(struct mrc_plane *plane);
void mrc_plane_del_all(struct mrc_dev *mdev);

#endif /* _MRC_FABRIC_PLANE_H */
