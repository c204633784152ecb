// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The "mrc" generic netlink family: its commands and groups. */

#include <linux/module.h>

#include "fabric/plane.h"
#include "netlink/handlers.h"
#include "netlink/netlink.h"
#include "transport/inspect.h"

/* The handler finds its device by itself, and never waits for RTNL. */
#define MRC_NL_NO_RTNL	BIT(0)

static_assert(MRC_PLANES_MAX == MRC_MAX_PLANES);
static_assert(MRC_EVS_MAX == MRC_MAX_EVS && MRC_EVS_MAX + MRC_SPARES_MAX == MRC_MAX_PATHS);

const struct nla_policy mrc_nl_ifindex_policy[MRC_A_IFINDEX + 1] = {
	[MRC_A_IFINDEX] = MRC_POLICY_IFINDEX,
};

static int mrc_nl_pre_doit(const struct genl_split_ops *ops, struct sk_buff *skb,
			   struct genl_info *info)
{
	struct mrc_dev *mdev;

	if (ops->internal_flags & MRC_NL_NO_RTNL)
		return 0;

	rtnl_lock();
	mdev = mrc_nl_find_dev(genl_info_net(info), info->attrs[MRC_A_IFINDEX], info->extack);
	if (IS_ERR(mdev)) {
		rtnl_unlock();
		return PTR_ERR(mdev);
	}
	info->user_ptr[0] = mdev;
	return 0;
}

static void mrc_nl_post_doit(const struct genl_split_ops *ops, struct sk_buff *skb,
			     struct genl_info *info)
{
	if (!(ops->internal_flags & MRC_NL_NO_RTNL))
		rtnl_unlock();
}

/* The attributes that identify an object come first, so a GET or DEL takes the
 * start of the policy of its SET.
 */
static const struct genl_ops mrc_nl_ops[] = {
	{
		.cmd = MRC_CMD_DEV_GET,
		.doit = mrc_nl_dev_get,
		.dumpit = mrc_nl_dev_dump,
		.policy = mrc_nl_ifindex_policy,
		.maxattr = MRC_A_IFINDEX,
	},
	{
		.cmd = MRC_CMD_DEV_SET,
		.doit = mrc_nl_dev_set,
		.policy = mrc_nl_dev_policy,
		.maxattr = MRC_A_DEV_MAX,
		.flags = GENL_UNS_ADMIN_PERM,
	},
	{
		.cmd = MRC_CMD_PLANE_GET,
		.doit = mrc_nl_plane_get,
		.dumpit = mrc_nl_plane_dump,
		.policy = mrc_nl_plane_policy,
		.maxattr = MRC_A_PLANE_INDEX,
	},
	{
		.cmd = MRC_CMD_PLANE_SET,
		.doit = mrc_nl_plane_set,
		.policy = mrc_nl_plane_policy,
		.maxattr = MRC_A_PLANE_MAX,
		.flags = GENL_UNS_ADMIN_PERM,
	},
	{
		.cmd = MRC_CMD_PLANE_DEL,
		.doit = mrc_nl_plane_del,
		.policy = mrc_nl_plane_policy,
		.maxattr = MRC_A_PLANE_INDEX,
		.flags = GENL_UNS_ADMIN_PERM,
	},
	{
		.cmd = MRC_CMD_ROUTE_GET,
		.doit = mrc_nl_route_get,
		.dumpit = mrc_nl_route_dump,
		.policy = mrc_nl_route_policy,
		.maxattr = MRC_A_ROUTE_PREFIX,
	},
	{
		.cmd = MRC_CMD_ROUTE_SET,
		.doit = mrc_nl_route_set,
		.policy = mrc_nl_route_policy,
		.maxattr = MRC_A_ROUTE_MAX,
		.flags = GENL_UNS_ADMIN_PERM,
	},
	{
		.cmd = MRC_CMD_ROUTE_DEL,
		.doit = mrc_nl_route_del,
		.policy = mrc_nl_route_policy,
		.maxattr = MRC_A_ROUTE_PREFIX_LEN,
		.flags = GENL_UNS_ADMIN_PERM,
	},
	{
		.cmd = MRC_CMD_EV_PROFILE_GET,
		.doit = mrc_nl_ev_profile_get,
		.start = mrc_nl_ev_profile_dump_start,
		.dumpit = mrc_nl_ev_profile_dump,
		.policy = mrc_nl_ev_profile_policy,
		.maxattr = MRC_A_EV_PROFILE_ID,
	},
	{
		.cmd = MRC_CMD_EV_PROFILE_SET,
		.doit = mrc_nl_ev_profile_set,
		.policy = mrc_nl_ev_profile_policy,
		.maxattr = MRC_A_EV_PROFILE_MAX,
		.flags = GENL_UNS_ADMIN_PERM,
	},
	{
		.cmd = MRC_CMD_EV_PROFILE_DEL,
		.doit = mrc_nl_ev_profile_del,
		.policy = mrc_nl_ev_profile_policy,
		.maxattr = MRC_A_EV_PROFILE_ID,
		.flags = GENL_UNS_ADMIN_PERM,
	},
	{
		.cmd = MRC_CMD_CC_PROFILE_GET,
		.doit = mrc_nl_cc_profile_get,
		.dumpit = mrc_nl_cc_profile_dump,
		.policy = mrc_nl_cc_profile_policy,
		.maxattr = MRC_A_CC_PROFILE_ID,
	},
	{
		.cmd = MRC_CMD_CC_PROFILE_SET,
		.doit = mrc_nl_cc_profile_set,
		.policy = mrc_nl_cc_profile_policy,
		.maxattr = MRC_A_CC_PROFILE_MAX,
		.flags = GENL_UNS_ADMIN_PERM,
	},
	{
		.cmd = MRC_CMD_CC_PROFILE_DEL,
		.doit = mrc_nl_cc_profile_del,
		.policy = mrc_nl_cc_profile_policy,
		.maxattr = MRC_A_CC_PROFILE_ID,
		.flags = GENL_UNS_ADMIN_PERM,
	},
	{
		.cmd = MRC_CMD_DENIAL_GET,
		.dumpit = mrc_nl_denial_dump,
		.policy = mrc_nl_ifindex_policy,
		.maxattr = MRC_A_IFINDEX,
	},
	{
		.cmd = MRC_CMD_DENIAL_SET,
		.doit = mrc_nl_denial_set,
		.policy = mrc_nl_denial_policy,
		.maxattr = MRC_A_DENIAL_MAX,
		.flags = GENL_UNS_ADMIN_PERM,
	},
	{
		.cmd = MRC_CMD_DENIAL_DEL,
		.doit = mrc_nl_denial_del,
		.policy = mrc_nl_denial_policy,
		.maxattr = MRC_A_DENIAL_PEER_LEN,
		.flags = GENL_UNS_ADMIN_PERM,
	},
	{
		.cmd = MRC_CMD_PATH_GET,
		.dumpit = mrc_nl_path_dump,
		.policy = mrc_nl_path_policy,
		.maxattr = MRC_A_PATH_PEER,
	},
	{
		.cmd = MRC_CMD_PATH_RESOLVE,
		.dumpit = mrc_nl_path_resolve,
		.policy = mrc_nl_resolve_policy,
		.maxattr = MRC_A_PATH_EV_PROFILE,
	},
	{
		.cmd = MRC_CMD_CONN_GET,
		.start = mrc_nl_conn_dump_start,
		.dumpit = mrc_nl_conn_dump,
		.policy = mrc_nl_ifindex_policy,
		.maxattr = MRC_A_IFINDEX,
	},
	{
		.cmd = MRC_CMD_STATS_GET,
		.doit = mrc_nl_stats_get,
		.start = mrc_nl_stats_dump_start,
		.dumpit = mrc_nl_stats_dump,
		.policy = mrc_nl_ifindex_policy,
		.maxattr = MRC_A_IFINDEX,
	},
	{
		.cmd = MRC_CMD_PROBE,
		.doit = mrc_nl_probe,
		.policy = mrc_nl_batch_policy,
		.maxattr = MRC_A_BATCH_MAX,
		.flags = GENL_UNS_ADMIN_PERM,
		.internal_flags = MRC_NL_NO_RTNL,
	},
};

static const struct genl_multicast_group mrc_nl_groups[] = {
	[MRC_NL_GROUP_CONFIG] = { .name = MRC_MCGRP_CONFIG },
	[MRC_NL_GROUP_PATHS] = { .name = MRC_MCGRP_PATHS },
};

struct genl_family mrc_nl_family __ro_after_init = {
	.name		= MRC_FAMILY_NAME,
	.version	= MRC_FAMILY_VERSION,
	.module		= THIS_MODULE,
	.netnsok	= true,
	.parallel_ops	= true,
	.pre_doit	= mrc_nl_pre_doit,
	.post_doit	= mrc_nl_post_doit,
	.ops		= mrc_nl_ops,
	.n_ops		= ARRAY_SIZE(mrc_nl_ops),
	.mcgrps		= mrc_nl_groups,
	.n_mcgrps	= ARRAY_SIZE(mrc_nl_groups),
};

int mrc_netlink_init(void)
{
	int err = genl_register_family(&mrc_nl_family);

	if (err)
		return err;
	mrc_plane_observe(mrc_nl_plane_notify);
	mrc_inspect_observe(mrc_nl_path_notify);
	return 0;
}

void mrc_netlink_exit(void)
{
	mrc_inspect_observe(NULL);
	mrc_plane_observe(NULL);
	genl_unregister_family(&mrc_nl_family);
}

MODULE_ALIAS_GENL_FAMILY(MRC_FAMILY_NAME);
