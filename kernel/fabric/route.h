/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Routes: which profiles serve which peers. */
#ifndef _MRC_FABRIC_ROUTE_H
#define _MRC_FABRIC_ROUTE_H

#include "fabric/dev.h"

struct mrc_route_key {
	struct in6_addr prefix;
	u32 len;
};

/**
 * struct mrc_route - the profiles for the peers in one prefix
 * @rcu: for freeing
 * @node: in &mrc_route_table.hash
 * @index: its number in &mrc_route_table.list
 * @key: the prefix
 * @profiles: the id of its profile of each kind
 * @leaf: for the template
 * @owner: who made it; padded with zeros
 */
struct mrc_route {
	struct rcu_head rcu;
	struct rhash_head node;
	u32 index;
	struct mrc_route_key key;
	u32 profiles[MRC_PROFILE_KINDS];
	u32 leaf;
	char owner[MRC_OWNER_LEN + 1];
};

int mrc_routes_init(struct mrc_dev *mdev);
void mrc_routes_destroy(struct mrc_dev *mdev);

/* These need RTNL or RCU. */
struct mrc_route *mrc_route_find(struct mrc_dev *mdev, const struct mrc_route_key *key);
struct mrc_route *mrc_route_lookup(struct mrc_dev *mdev, const struct in6_addr *remote);

/* These need RTNL. Setting returns 1 if it changed anything, 0 if not, or an error. */
int mrc_route_set(struct mrc_dev *mdev, const struct mrc_route *route,
		  struct netlink_ext_ack *extack);
void mrc_route_del(struct mrc_dev *mdev, struct mrc_route *route);

#endif /* _MRC_FABRIC_ROUTE_H */
