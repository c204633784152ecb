// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* MRC routes, and the choice of a device for a peer.
 *
 * A device's routes are in one hash table, which a lookup searches once for each prefix
 * length in use. A fabric's addressing is regular, so there are few lengths.
 */

#include <linux/rhashtable.h>
#include <net/ip6_route.h>
#include <net/l3mdev.h>
#include <net/route.h>

#include "fabric/address.h"
#include "fabric/change.h"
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

static void mrc_route_changed(struct mrc_dev *mdev, const struct mrc_route *route)
{
	const struct mrc_change change = { .kind = MRC_CHANGE_ROUTE, .route = route->key };

	mrc_dev_reconfigure(mdev, &change);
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
	mrc_route_changed(mdev, new);
	return 1;
}

void mrc_route_del(struct mrc_dev *mdev, struct mrc_route *route)
{
	struct mrc_route_table *table = &mdev->routes;

	rhashtable_remove_fast(&table->hash, &route->node, mrc_route_params);
	xa_erase(&table->list, route->index);
	if (!--table->users[route->key.len])
		clear_bit(route->key.len, table->lengths);
	mrc_route_changed(mdev, route);
	kfree_rcu(route, rcu);
}

static struct dst_entry *mrc_ip_route(struct net *net, int ifindex, const struct mrc_dest *dest)
{
	struct flowi6 flow6 = {
		.flowi6_oif = ifindex,
		.saddr = dest->local,
		.daddr = dest->remote,
	};
	struct flowi4 flow4 = {
		.flowi4_oif = ifindex,
		.saddr = dest->local.s6_addr32[3],
		.daddr = dest->remote.s6_addr32[3],
	};
	struct rtable *route;

	if (!ipv6_addr_v4mapped(&dest->remote))
		return ipv6_mod_enabled() ? ip6_route_output(net, NULL, &flow6) : NULL;

	route = __ip_route_output_key(net, &flow4);
	return IS_ERR(route) ? NULL : &route->dst;
}

/* The mrc device by which the IP routing table would send, or NULL. */
static struct mrc_dev *mrc_dev_by_ip_route(struct net *net, int ifindex,
					   const struct mrc_dest *dest)
{
	struct dst_entry *dst = mrc_ip_route(net, ifindex, dest);
	struct mrc_dev *mdev = NULL;

	if (dst && !dst->error)
		mdev = mrc_dev_from_netdev(READ_ONCE(dst->dev));
	dst_release(dst);
	return mdev;
}

bool mrc_route_reaches(struct mrc_dev *mdev, const struct in6_addr *remote)
{
	struct mrc_dest dest = { .remote = *remote };

	return mrc_route_lookup(mdev, remote) ||
	       mrc_dev_by_ip_route(dev_net(mdev->dev), l3mdev_master_ifindex_rcu(mdev->dev),
				   &dest) == mdev;
}

bool mrc_dev_matches(const struct mrc_dev *mdev, int ifindex)
{
	int vrf = l3mdev_master_ifindex_rcu(mdev->dev) ?: MRC_IFINDEX_NO_VRF;

	return !ifindex || ifindex == mdev->dev->ifindex || ifindex == vrf;
}

static bool mrc_dev_is_eligible(const struct mrc_dev *mdev, int ifindex,
				const struct mrc_dest *dest)
{
	return netif_running(mdev->dev) && mrc_dev_matches(mdev, ifindex) &&
	       (ipv6_addr_any(&dest->local) || mrc_address_is_local(mdev, &dest->local));
}

/* The device that has @dest->remote as its own address, or else the longest route to it. */
static struct mrc_dev *mrc_dev_by_route(struct net *net, int ifindex, const struct mrc_dest *dest)
{
	struct mrc_dev *mdev, *best = NULL;
	const struct mrc_route *route;
	int best_len = -1;

	list_for_each_entry_rcu(mdev, mrc_dev_list(net), node) {
		if (!mrc_dev_is_eligible(mdev, ifindex, dest))
			continue;
		if (mrc_address_is_local(mdev, &dest->remote))
			return mdev;

		route = mrc_route_lookup(mdev, &dest->remote);
		if (route && (int)route->key.len > best_len) {
			best = mdev;
			best_len = route->key.len;
		}
	}
	return best;
}

/* A device to which the routing table of its own VRF leads. */
static struct mrc_dev *mrc_dev_by_vrf_route(struct net *net, const struct mrc_dest *dest)
{
	struct mrc_dev *mdev;

	list_for_each_entry_rcu(mdev, mrc_dev_list(net), node) {
		if (netif_is_l3_slave(mdev->dev) && mrc_dev_is_eligible(mdev, 0, dest) &&
		    mrc_route_reaches(mdev, &dest->remote))
			return mdev;
	}
	return NULL;
}

struct mrc_dev *mrc_dev_route(struct net *net, int ifindex, struct mrc_dest *dest)
{
	struct mrc_dev *mdev;

	if (!mrc_address_is_unicast(&dest->remote))
		return ERR_PTR(-ENETUNREACH);
	if (ipv6_addr_v4mapped(&dest->local) && !dest->local.s6_addr32[3])
		dest->local = in6addr_any;
	if (!ipv6_addr_any(&dest->local) &&
	    (ipv6_addr_v4mapped(&dest->local) != ipv6_addr_v4mapped(&dest->remote) ||
	     !mrc_dev_by_address(net, &dest->local)))
		return ERR_PTR(-EADDRNOTAVAIL);

	mdev = mrc_dev_by_route(net, ifindex, dest);
	if (!mdev)
		mdev = mrc_dev_by_ip_route(net, max(ifindex, 0), dest);
	if (!mdev && !ifindex)
		mdev = mrc_dev_by_vrf_route(net, dest);
	if (!mdev || !mrc_dev_is_eligible(mdev, ifindex, dest))
		return ERR_PTR(-ENETUNREACH);

	if (ipv6_addr_any(&dest->local) && !mrc_address_select(mdev, &dest->remote, &dest->local))
		return ERR_PTR(-EADDRNOTAVAIL);
	return mdev;
}
