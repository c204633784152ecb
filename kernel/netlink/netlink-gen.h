/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause) */
/* Do not edit directly, auto-generated from: */
/*	Documentation/netlink/mrc.yaml */
/* YNL-GEN kernel header */

#ifndef _LINUX_MRC_GEN_H
#define _LINUX_MRC_GEN_H

#include <net/netlink.h>
#include <net/genetlink.h>

#include <uapi/linux/mrc_netlink.h>
#include <compat/genetlink.h>

/* Common nested types */
extern const struct nla_policy mrc_batch_probe_nl_policy[MRC_A_PROBE_PORT_STATUS + 1];
extern const struct nla_policy mrc_entry_nl_policy[MRC_A_ENTRY_SEGMENT + 1];
extern const struct nla_policy mrc_field_nl_policy[MRC_A_FIELD_PEER_OFFSET + 1];

/* Ops table for mrc */
extern const struct genl_split_ops mrc_nl_ops[29];

int mrc_nl_pre_doit(const struct genl_split_ops *ops, struct sk_buff *skb,
		    struct genl_info *info);
void
mrc_nl_post_doit(const struct genl_split_ops *ops, struct sk_buff *skb,
		 struct genl_info *info);
int mrc_nl_ev_profile_get_start(struct netlink_callback *cb);
int mrc_nl_conn_get_start(struct netlink_callback *cb);
int mrc_nl_stats_get_start(struct netlink_callback *cb);

int mrc_nl_dev_get_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_dev_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_dev_set_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_plane_get_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_plane_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_plane_set_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_plane_del_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_route_get_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_route_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_route_set_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_route_del_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_ev_profile_get_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_ev_profile_get_dumpit(struct sk_buff *skb,
				 struct netlink_callback *cb);
int mrc_nl_ev_profile_set_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_ev_profile_del_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_cc_profile_get_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_cc_profile_get_dumpit(struct sk_buff *skb,
				 struct netlink_callback *cb);
int mrc_nl_cc_profile_set_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_cc_profile_del_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_denial_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_denial_set_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_denial_del_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_path_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_path_resolve_dumpit(struct sk_buff *skb,
			       struct netlink_callback *cb);
int mrc_nl_conn_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_stats_get_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_stats_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_probe_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_listener_get_dumpit(struct sk_buff *skb,
			       struct netlink_callback *cb);

enum {
	MRC_NLGRP_CONFIG,
	MRC_NLGRP_PATHS,
};

#endif /* _LINUX_MRC_GEN_H */
