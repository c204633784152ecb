// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Routes, in one hash table that is searched for each prefix length in use.
 * Fabrics are regular, so there are only a few.
 */

#include <linux/rhashtable.h>
#include <net/ipv6.h>

#include "fabric/profile.h"
#include "fabric/route.h"

static const struct rhashtable_params mrc_route_params = {
	.head_offset = offsetof(struct mrc_route, node),
	.key_offset = offsetof(struct mrc_route, key),
	.key_len = sizeof(struct mrc_route_key),
	.automatic_shrinking = true,
};

int mrc_routes_init(struct mrc_dev *mdev)
{
	xa_init_flags(&mdev->routes.list, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);
	return rhashtable_init(&mdev->routes.hash, &mrc_route_params);
}

static void mrc_route_free(void *route, void *unused)
{
	kfree(route);
}

void mrc_routes_destroy(struct mrc_dev *mdev)
{
	rhashtable_free_and_destroy(&mdev->routes.hash, mrc_route_free, NULL);
	xa_destroy(&mdev->routes.list);
}

struct mrc_route *mrc_route_find(struct mrc_dev *mdev, const struct mrc_route_key *key)
{
	return rhashtable_lookup_fast(&mdev->routes.hash, key, mrc_route_params);
}

struct mrc_route *mrc_route_lookup(struct mrc_dev *mdev, const struct in6_addr *remote)
{
	u32 shortest = ipv6_addr_v4mapped(remote) ? MRC_MAPPED_PREFIX_LEN : 0;
	u32 limit = MRC_PREFIX_LEN_MAX + 1;
	struct mrc_route_key key;
	struct mrc_route *route;

	for (; limit > shortest; limit = key.len) {
		key.len = find_last_bit(mdev->routes.lengths, limit);
		if (key.len == limit || key.len < shortest)
			break;

		ipv6_addr_prefix(&key.prefix, remote, key.len);
		route = mrc_route_find(mdev, &key);
		if (route)
			return route;
	}
	return NULL;
}

static int mrc_route_check(struct mrc_dev *mdev, const struct mrc_route *route,
			   struct netlink_ext_ack *extack)
{
	const struct mrc_ev_profile *ev = mrc_ev_profile_get(mdev, route->profiles[MRC_PROFILE_EV]);

	if (!ev) {
		NL_SET_ERR_MSG(extack, "there is no such EV profile");
		return -ENOENT;
	}
	if (!mrc_cc_profile_get(mdev, route->profiles[MRC_PROFILE_CC])) {
		NL_SET_ERR_MSG(extack, "there is no such congestion profile");
		return -ENOENT;
	}
	return mrc_ev_profile_check_route(ev, route, extack);
}

static int mrc_route_insert(struct mrc_route_table *table, struct mrc_route *route,
			    struct netlink_ext_ack *extack)
{
	int err = xa_alloc(&table->list, &route->index, NULL, XA_LIMIT(0, MRC_ROUTES_MAX - 1),
			   GFP_KERNEL);

	if (err == -EBUSY) {
		NL_SET_ERR_MSG(extack, "a device has at most 262144 routes");
		return -ENOSPC;
	}
	if (err)
		return err;

	err = rhashtable_insert_fast(&table->hash, &route->node, mrc_route_params);
	if (err) {
		xa_release(&table->list, route->index);
		return err;
	}
	if (!table->users[route->key.len]++)
		set_bit(route->key.len, table->lengths);
	return 0;
}

static bool mrc_route_equal(const struct mrc_route *a, const struct mrc_route *b)
{
	return !memcmp(a->profiles, b->profiles, sizeof(a->profiles)) && a->leaf == b->leaf &&
	       !strcmp(a->owner, b->owner);
}

int mrc_route_set(struct mrc_dev *mdev, const struct mrc_route *route,
		  struct netlink_ext_ack *extack)
{
	struct mrc_route *old = mrc_route_find(mdev, &route->key), *new;
	struct mrc_route_table *table = &mdev->routes;
	int err;

	err = mrc_route_check(mdev, route, extack);
	if (err || (old && mrc_route_equal(old, route)))
		return err;
	new = kmemdup(route, sizeof(*new), GFP_KERNEL_ACCOUNT);
	if (!new)
		return -ENOMEM;

	if (old) {
		new->index = old->index;
		err = rhashtable_replace_fast(&table->hash, &old->node, &new->node,
					      mrc_route_params);
	} else {
		err = mrc_route_insert(table, new, extack);
	}
	if (err) {
		kfree(new);
		return err;
	}

	/* The slot exists, so this cannot fail. */
	xa_store(&table->list, new->index, new, GFP_KERNEL);
	if (old)
		kfree_rcu(old, rcu);
	mrc_dev_reconfigure(mdev);
	return 1;
}

void mrc_route_del(struct mrc_dev *mdev, struct mrc_route *route)
{
	struct mrc_route_table *table = &mdev->routes;

	rhashtable_remove_fast(&table->hash, &route->node, mrc_route_params);
	xa_erase(&table->list, route->index);
	if (!--table->users[route->key.len])
		clear_bit(route->key.len, table->lengths);
	kfree_rcu(route, rcu);
	mrc_dev_reconfigure(mdev);
}
