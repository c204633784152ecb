// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Fabric addresses, and the choice of a device for a peer. */

#include <linux/inetdevice.h>
#include <net/addrconf.h>
#include <net/ip6_route.h>
#include <net/route.h>

#include "fabric/address.h"
#include "fabric/route.h"

struct mrc_selection {
	const struct in6_addr *remote;
	struct in6_addr local;
	int common_bits;
};

bool mrc_address_walk(const struct mrc_dev *mdev,
		      bool (*visit)(const struct in6_addr *address, void *data), void *data)
{
	const struct in_device *inet = __in_dev_get_rcu(mdev->dev);
	const struct inet6_dev *inet6 = __in6_dev_get(mdev->dev);
	const struct inet6_ifaddr *ifa6;
	const struct in_ifaddr *ifa;
	struct in6_addr mapped;

	if (inet6) {
		list_for_each_entry_rcu(ifa6, &inet6->addr_list, if_list) {
			if (ifa6->scope != IFA_LINK && visit(&ifa6->addr, data))
				return true;
		}
	}
	if (inet) {
		in_dev_for_each_ifa_rcu(ifa, inet) {
			ipv6_addr_set_v4mapped(ifa->ifa_local, &mapped);
			if (visit(&mapped, data))
				return true;
		}
	}
	return false;
}

static bool mrc_address_matches(const struct in6_addr *address, void *wanted)
{
	return ipv6_addr_equal(address, wanted);
}

bool mrc_address_is_local(const struct mrc_dev *mdev, const struct in6_addr *address)
{
	return mrc_address_walk(mdev, mrc_address_matches, (void *)address);
}

bool mrc_address_is_unicast(const struct in6_addr *address)
{
	__be32 ipv4 = address->s6_addr32[3];

	if (ipv6_addr_v4mapped(address))
		return !ipv4_is_zeronet(ipv4) && !ipv4_is_loopback(ipv4) &&
		       !ipv4_is_multicast(ipv4) && !ipv4_is_lbcast(ipv4);
	return !ipv6_addr_any(address) && !ipv6_addr_loopback(address) &&
	       !ipv6_addr_is_multicast(address);
}

static bool mrc_address_consider(const struct in6_addr *address, void *data)
{
	struct mrc_selection *best = data;
	int common_bits = ipv6_addr_diff(address, best->remote);

	if (ipv6_addr_v4mapped(address) == ipv6_addr_v4mapped(best->remote) &&
	    common_bits > best->common_bits) {
		best->local = *address;
		best->common_bits = common_bits;
	}
	return false;
}

bool mrc_address_select(const struct mrc_dev *mdev, const struct in6_addr *remote,
			struct in6_addr *local)
{
	struct mrc_selection best = { .remote = remote, .common_bits = -1 };

	mrc_address_walk(mdev, mrc_address_consider, &best);
	if (best.common_bits < 0)
		return false;
	*local = best.local;
	return true;
}

struct mrc_dev *mrc_dev_by_address(struct net *net, const struct in6_addr *local)
{
	struct mrc_dev *mdev;

	list_for_each_entry_rcu(mdev, mrc_dev_list(net), node) {
		if (mrc_address_is_local(mdev, local))
			return mdev;
	}
	return NULL;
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

bool mrc_address_is_peer(struct mrc_dev *mdev, const struct in6_addr *remote)
{
	struct mrc_dest dest = { .remote = *remote };

	return mrc_route_lookup(mdev, remote) ||
	       mrc_dev_by_ip_route(dev_net(mdev->dev), 0, &dest) == mdev;
}

static bool mrc_dev_is_eligible(const struct mrc_dev *mdev, int ifindex,
				const struct mrc_dest *dest)
{
	return netif_running(mdev->dev) && (!ifindex || ifindex == mdev->dev->ifindex) &&
	       (ipv6_addr_any(&dest->local) || mrc_address_is_local(mdev, &dest->local));
}

/* The device that has the address itself, or else the longest route to it. */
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

	mdev = mrc_dev_by_route(net, ifindex, dest) ?: mrc_dev_by_ip_route(net, ifindex, dest);
	if (!mdev || !mrc_dev_is_eligible(mdev, ifindex, dest))
		return ERR_PTR(-ENETUNREACH);

	if (ipv6_addr_any(&dest->local) && !mrc_address_select(mdev, &dest->remote, &dest->local))
		return ERR_PTR(-EADDRNOTAVAIL);
	return mdev;
}
