// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Devices and their counters. */

#include "fabric/address.h"
#include "fabric/encap.h"
#include "fabric/plane.h"
#include "netlink/handlers.h"
#include "proto/wire.h"

#define MRC_NL_ADDRESSES_MAX	64	/* reported; rtnetlink lists them all */
#define MRC_NL_DEV_SIZE		(MRC_NL_SIZE + \
				 MRC_NL_ADDRESSES_MAX * nla_total_size(sizeof(struct in6_addr)))
#define MRC_NL_STATS_SIZE	(MRC_NL_SIZE + MRC_STATS_NAMED * 64)
#define MRC_POLICY_PKEY		NLA_POLICY_FULL_RANGE(NLA_U16, &mrc_nl_pkey_range)

struct mrc_nl_addresses {
	struct sk_buff *skb;
	unsigned int count;
	int err;
};

static __mrc_policy_range struct netlink_range_validation mrc_nl_pkey_range = {
	.min = MRC_PKEY_FULL + 1,
	.max = U16_MAX,
};

const struct nla_policy mrc_nl_dev_policy[MRC_A_DEV_MAX + 1] = {
	[MRC_A_DEV_IFINDEX]			= MRC_POLICY_IFINDEX,
	[MRC_A_DEV_UDP_PORT]			= NLA_POLICY_MIN(NLA_U16, 1),
	[MRC_A_DEV_DSCP_DATA]			= MRC_POLICY_DSCP,
	[MRC_A_DEV_DSCP_RETX]			= MRC_POLICY_DSCP,
	[MRC_A_DEV_DSCP_NO_TRIM]		= MRC_POLICY_DSCP,
	[MRC_A_DEV_DSCP_CONTROL]		= MRC_POLICY_DSCP,
	[MRC_A_DEV_DSCP_TRIMMED]		= MRC_POLICY_DSCP,
	[MRC_A_DEV_DSCP_TRIMMED_LAST_HOP]	= MRC_POLICY_DSCP,
	[MRC_A_DEV_LOCATOR]			= MRC_POLICY_ADDRESS,
	[MRC_A_DEV_LOCATOR_LEN]			= MRC_POLICY_PREFIX_LEN,
	[MRC_A_DEV_PKEY]			= MRC_POLICY_PKEY,
};

static const int mrc_nl_dscp_attrs[MRC_CLASS_COUNT] = {
	[MRC_CLASS_DATA]	= MRC_A_DEV_DSCP_DATA,
	[MRC_CLASS_RETX]	= MRC_A_DEV_DSCP_RETX,
	[MRC_CLASS_NO_TRIM]	= MRC_A_DEV_DSCP_NO_TRIM,
	[MRC_CLASS_CONTROL]	= MRC_A_DEV_DSCP_CONTROL,
};

static bool mrc_nl_dev_put_address(const struct in6_addr *address, void *data)
{
	struct mrc_nl_addresses *list = data;

	list->err = nla_put_in6_addr(list->skb, MRC_A_DEV_ADDRESS, address);
	return list->err || ++list->count == MRC_NL_ADDRESSES_MAX;
}

static bool mrc_nl_dev_fill(struct sk_buff *skb, struct mrc_dev *mdev, const void *unused)
{
	const struct mrc_settings *settings = rtnl_dereference(mdev->settings);
	struct mrc_nl_addresses addresses = { .skb = skb };
	unsigned int i;

	for (i = 0; i < MRC_CLASS_COUNT; i++) {
		if (nla_put_u8(skb, mrc_nl_dscp_attrs[i], settings->dscp[i]))
			return false;
	}

	rcu_read_lock();
	mrc_address_walk(mdev, mrc_nl_dev_put_address, &addresses);
	rcu_read_unlock();

	return !(addresses.err ||
		 nla_put_string(skb, MRC_A_DEV_IFNAME, mdev->dev->name) ||
		 nla_put_u16(skb, MRC_A_DEV_UDP_PORT, ntohs(settings->udp_port)) ||
		 nla_put_u16(skb, MRC_A_DEV_PKEY, settings->pkey) ||
		 nla_put_u8(skb, MRC_A_DEV_DSCP_TRIMMED, settings->dscp_trimmed) ||
		 nla_put_u8(skb, MRC_A_DEV_DSCP_TRIMMED_LAST_HOP,
			    settings->dscp_trimmed_last_hop) ||
		 nla_put_in6_addr(skb, MRC_A_DEV_LOCATOR, &settings->locator) ||
		 nla_put_u8(skb, MRC_A_DEV_LOCATOR_LEN, settings->locator_len) ||
		 nla_put_u32(skb, MRC_A_DEV_PLANES, mrc_plane_mask(mdev)) ||
		 nla_put_u32(skb, MRC_A_DEV_USABLE_PLANES, mrc_dev_planes(mdev)) ||
		 (MRC_HAS_SEG6 && nla_put_flag(skb, MRC_A_DEV_SEG6)));
}

int mrc_nl_dev_get(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_nl_message reply = { mrc_nl_dev_fill, mrc_nl_dev(info), NULL, MRC_NL_DEV_SIZE };

	return mrc_nl_reply(info, &reply);
}

static int mrc_nl_dev_dump_dev(struct sk_buff *skb, struct netlink_callback *cb,
			       struct mrc_dev *mdev, unsigned long *cursor)
{
	return mrc_nl_dump_one(skb, cb, mrc_nl_dev_fill, mdev, NULL);
}

int mrc_nl_dev_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mrc_nl_dump(skb, cb, mrc_nl_dev_dump_dev);
}

static int mrc_nl_dev_parse(struct genl_info *info, struct mrc_settings *settings)
{
	struct nlattr **attrs = info->attrs;
	unsigned int i;

	if (!attrs[MRC_A_DEV_LOCATOR] != !attrs[MRC_A_DEV_LOCATOR_LEN])
		return mrc_nl_refuse(info->extack, NULL, -EINVAL,
				     "a locator and its length go together");

	for (i = 0; i < MRC_CLASS_COUNT; i++)
		settings->dscp[i] = mrc_nl_u8(attrs[mrc_nl_dscp_attrs[i]], settings->dscp[i]);
	settings->dscp_trimmed = mrc_nl_u8(attrs[MRC_A_DEV_DSCP_TRIMMED], settings->dscp_trimmed);
	settings->dscp_trimmed_last_hop = mrc_nl_u8(attrs[MRC_A_DEV_DSCP_TRIMMED_LAST_HOP],
						    settings->dscp_trimmed_last_hop);
	if (attrs[MRC_A_DEV_UDP_PORT])
		settings->udp_port = htons(nla_get_u16(attrs[MRC_A_DEV_UDP_PORT]));
	if (attrs[MRC_A_DEV_PKEY])
		settings->pkey = nla_get_u16(attrs[MRC_A_DEV_PKEY]);
	mrc_nl_get_address(attrs[MRC_A_DEV_LOCATOR], &settings->locator);
	settings->locator_len = mrc_nl_u8(attrs[MRC_A_DEV_LOCATOR_LEN], settings->locator_len);

	return mrc_nl_check_prefix(attrs[MRC_A_DEV_LOCATOR], &settings->locator,
				   settings->locator_len, info->extack);
}

int mrc_nl_dev_set(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_dev *mdev = mrc_nl_dev(info);
	struct mrc_nl_message event = { mrc_nl_dev_fill, mdev, NULL, MRC_NL_DEV_SIZE };
	struct mrc_settings settings;
	int ret;

	memcpy(&settings, rtnl_dereference(mdev->settings), sizeof(settings));
	ret = mrc_nl_dev_parse(info, &settings) ?: mrc_dev_set(mdev, &settings, info->extack);
	if (ret > 0)
		mrc_nl_notify(MRC_NL_GROUP_CONFIG, MRC_CMD_DEV_NTF, &event);
	return min(ret, 0);
}

static bool mrc_nl_stats_fill(struct sk_buff *skb, struct mrc_dev *mdev, const void *unused)
{
	struct nlattr *nest;
	unsigned int i;

	for (i = 0; i < MRC_STATS_NAMED; i++) {
		nest = nla_nest_start(skb, MRC_A_STATS_COUNTER);
		if (!nest || nla_put_string(skb, MRC_A_COUNTER_NAME, mrc_stat_name(i)) ||
		    nla_put_u64_64bit(skb, MRC_A_COUNTER_VALUE, mrc_stat_read(mdev, i),
				      MRC_A_COUNTER_PAD))
			return false;
		nla_nest_end(skb, nest);
	}
	return true;
}

int mrc_nl_stats_get(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_dev *mdev = mrc_nl_dev(info);
	struct mrc_nl_message reply = { mrc_nl_stats_fill, mdev, NULL, MRC_NL_STATS_SIZE };

	return mrc_nl_reply(info, &reply);
}

static int mrc_nl_stats_dump_dev(struct sk_buff *skb, struct netlink_callback *cb,
				 struct mrc_dev *mdev, unsigned long *cursor)
{
	return mrc_nl_dump_one(skb, cb, mrc_nl_stats_fill, mdev, NULL);
}

int mrc_nl_stats_dump_start(struct netlink_callback *cb)
{
	cb->min_dump_alloc = MRC_NL_STATS_SIZE;
	return 0;
}

int mrc_nl_stats_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mrc_nl_dump(skb, cb, mrc_nl_stats_dump_dev);
}
