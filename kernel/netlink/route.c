// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Routes. */

#include "fabric/route.h"
#include "netlink/handlers.h"

const struct nla_policy mrc_nl_route_policy[MRC_A_ROUTE_MAX + 1] = {
	[MRC_A_ROUTE_IFINDEX]		= MRC_POLICY_IFINDEX,
	[MRC_A_ROUTE_PREFIX]		= MRC_POLICY_ADDRESS,
	[MRC_A_ROUTE_PREFIX_LEN]	= MRC_POLICY_PREFIX_LEN,
	[MRC_A_ROUTE_EV_PROFILE]	= { .type = NLA_U32 },
	[MRC_A_ROUTE_CC_PROFILE]	= { .type = NLA_U32 },
	[MRC_A_ROUTE_LEAF]		= { .type = NLA_U32 },
	[MRC_A_ROUTE_OWNER]		= MRC_POLICY_OWNER,
	[MRC_A_ROUTE_EXCLUSIVE]		= { .type = NLA_FLAG },
};

static bool mrc_nl_route_fill(struct sk_buff *skb, struct mrc_dev *mdev, const void *object)
{
	const struct mrc_route *route = object;

	return !(nla_put_in6_addr(skb, MRC_A_ROUTE_PREFIX, &route->key.prefix) ||
		 nla_put_u8(skb, MRC_A_ROUTE_PREFIX_LEN, route->key.len) ||
		 nla_put_u32(skb, MRC_A_ROUTE_EV_PROFILE, route->profiles[MRC_PROFILE_EV]) ||
		 nla_put_u32(skb, MRC_A_ROUTE_CC_PROFILE, route->profiles[MRC_PROFILE_CC]) ||
		 nla_put_u32(skb, MRC_A_ROUTE_LEAF, route->leaf) ||
		 mrc_nl_put_text(skb, MRC_A_ROUTE_OWNER, route->owner));
}

int mrc_nl_route_get(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_nl_message reply = { mrc_nl_route_fill, mrc_nl_dev(info) };
	const struct nlattr *prefix = info->attrs[MRC_A_ROUTE_PREFIX];
	struct in6_addr remote;

	if (!prefix)
		return mrc_nl_refuse(info->extack, NULL, -EINVAL, "the request names no address");
	remote = nla_get_in6_addr(prefix);

	reply.object = mrc_route_lookup(reply.mdev, &remote);
	if (!reply.object)
		return mrc_nl_refuse(info->extack, prefix, -ENOENT, "no route covers this address");
	return mrc_nl_reply(info, &reply);
}

static int mrc_nl_route_dump_dev(struct sk_buff *skb, struct netlink_callback *cb,
				 struct mrc_dev *mdev, unsigned long *cursor)
{
	const struct mrc_route *route;

	for (; (route = xa_find(&mdev->routes.list, cursor, ULONG_MAX, XA_PRESENT)); ++*cursor) {
		if (mrc_nl_dump_one(skb, cb, mrc_nl_route_fill, mdev, route))
			return -EMSGSIZE;
	}
	return 0;
}

int mrc_nl_route_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mrc_nl_dump_keyless(skb, cb, MRC_A_ROUTE_PREFIX, mrc_nl_route_dump_dev);
}

static int mrc_nl_route_parse_key(struct genl_info *info, struct mrc_route_key *key)
{
	struct nlattr **attrs = info->attrs;

	if (!attrs[MRC_A_ROUTE_PREFIX] || !attrs[MRC_A_ROUTE_PREFIX_LEN])
		return mrc_nl_refuse(info->extack, NULL, -EINVAL,
				     "a route needs a prefix and its length");

	key->prefix = nla_get_in6_addr(attrs[MRC_A_ROUTE_PREFIX]);
	key->len = nla_get_u8(attrs[MRC_A_ROUTE_PREFIX_LEN]);
	return mrc_nl_check_prefix(attrs[MRC_A_ROUTE_PREFIX], &key->prefix, key->len, info->extack);
}

int mrc_nl_route_set(struct sk_buff *skb, struct genl_info *info)
{
	struct nlattr **attrs = info->attrs;
	struct mrc_dev *mdev = mrc_nl_dev(info);
	struct mrc_route route = {
		.profiles[MRC_PROFILE_EV] = mrc_nl_u32(attrs[MRC_A_ROUTE_EV_PROFILE], 0),
		.profiles[MRC_PROFILE_CC] = mrc_nl_u32(attrs[MRC_A_ROUTE_CC_PROFILE], 0),
		.leaf = mrc_nl_u32(attrs[MRC_A_ROUTE_LEAF], 0),
	};
	struct mrc_nl_message event = { mrc_nl_route_fill, mdev, &route };
	int ret;

	ret = mrc_nl_route_parse_key(info, &route.key) ?:
	      mrc_nl_get_text(attrs[MRC_A_ROUTE_OWNER], route.owner, sizeof(route.owner),
			      info->extack) ?:
	      mrc_nl_check_exclusive(info, MRC_A_ROUTE_EXCLUSIVE,
				     mrc_route_find(mdev, &route.key)) ?:
	      mrc_route_set(mdev, &route, info->extack);
	if (ret > 0)
		mrc_nl_notify(MRC_NL_GROUP_CONFIG, MRC_CMD_ROUTE_NTF, &event);
	return min(ret, 0);
}

int mrc_nl_route_del(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_nl_message event = { mrc_nl_route_fill, mrc_nl_dev(info) };
	struct mrc_route_key key;
	struct mrc_route *route;
	int err;

	err = mrc_nl_route_parse_key(info, &key);
	if (err)
		return err;
	route = mrc_route_find(event.mdev, &key);
	if (!route)
		return mrc_nl_refuse(info->extack, NULL, -ENOENT, "there is no such route");

	event.object = route;
	mrc_nl_notify(MRC_NL_GROUP_CONFIG, MRC_CMD_ROUTE_DEL_NTF, &event);
	mrc_route_del(event.mdev, route);
	return 0;
}
