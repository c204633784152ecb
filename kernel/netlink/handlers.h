/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The policies and handlers of each kind of object. */
#ifndef _MRC_NETLINK_HANDLERS_H
#define _MRC_NETLINK_HANDLERS_H

#include "netlink/message.h"

struct mrc_path_info;
struct mrc_plane;

extern const struct nla_policy mrc_nl_ifindex_policy[MRC_A_IFINDEX + 1];

extern const struct nla_policy mrc_nl_dev_policy[MRC_A_DEV_MAX + 1];
int mrc_nl_dev_get(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_dev_dump(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_dev_set(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_stats_get(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_stats_dump(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_stats_dump_start(struct netlink_callback *cb);

extern const struct nla_policy mrc_nl_plane_policy[MRC_A_PLANE_MAX + 1];
int mrc_nl_plane_get(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_plane_dump(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_plane_set(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_plane_del(struct sk_buff *skb, struct genl_info *info);
void mrc_nl_plane_notify(const struct mrc_plane *plane, bool gone);

extern const struct nla_policy mrc_nl_route_policy[MRC_A_ROUTE_MAX + 1];
int mrc_nl_route_get(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_route_dump(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_route_set(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_route_del(struct sk_buff *skb, struct genl_info *info);

extern const struct nla_policy mrc_nl_ev_profile_policy[MRC_A_EV_PROFILE_MAX + 1];
int mrc_nl_ev_profile_get(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_ev_profile_dump(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_ev_profile_dump_start(struct netlink_callback *cb);
int mrc_nl_ev_profile_set(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_ev_profile_del(struct sk_buff *skb, struct genl_info *info);

extern const struct nla_policy mrc_nl_cc_profile_policy[MRC_A_CC_PROFILE_MAX + 1];
int mrc_nl_cc_profile_get(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_cc_profile_dump(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_cc_profile_set(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_cc_profile_del(struct sk_buff *skb, struct genl_info *info);

extern const struct nla_policy mrc_nl_denial_policy[MRC_A_DENIAL_MAX + 1];
int mrc_nl_denial_dump(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_denial_set(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_denial_del(struct sk_buff *skb, struct genl_info *info);

extern const struct nla_policy mrc_nl_path_policy[MRC_A_PATH_PEER + 1];
extern const struct nla_policy mrc_nl_resolve_policy[MRC_A_PATH_EV_PROFILE + 1];
int mrc_nl_path_dump(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_path_resolve(struct sk_buff *skb, struct netlink_callback *cb);
void mrc_nl_path_notify(struct mrc_dev *mdev, const struct mrc_path_info *path);

int mrc_nl_conn_dump(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_conn_dump_start(struct netlink_callback *cb);

extern const struct nla_policy mrc_nl_batch_policy[MRC_A_BATCH_MAX + 1];
int mrc_nl_probe(struct sk_buff *skb, struct genl_info *info);

#endif /* _MRC_NETLINK_HANDLERS_H */
