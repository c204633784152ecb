/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the two kinds of profile share. */
#ifndef _MRC_NETLINK_PROFILE_H
#define _MRC_NETLINK_PROFILE_H

#include "fabric/profile.h"
#include "netlink/message.h"

/* Both sets of attributes start alike. */
#define MRC_A_PROFILE_ID	MRC_A_EV_PROFILE_ID
#define MRC_A_PROFILE_OWNER	MRC_A_EV_PROFILE_OWNER

/**
 * struct mrc_nl_profile_ops - one kind of profile
 * @kind: which
 * @notify_cmd: announces a new or changed one
 * @notify_del_cmd: announces a deleted one
 * @exclusive_attr: forbids replacing one
 * @fill: puts one
 * @size: the most that @fill puts for one
 */
struct mrc_nl_profile_ops {
	enum mrc_profile_kind kind;
	u8 notify_cmd;
	u8 notify_del_cmd;
	int exclusive_attr;
	mrc_nl_fill_t *fill;
	size_t (*size)(const struct mrc_profile *profile);
};

bool mrc_nl_profile_fill(struct sk_buff *skb, const struct mrc_profile *profile);
int mrc_nl_profile_get(struct genl_info *info, const struct mrc_nl_profile_ops *ops);
int mrc_nl_profile_del(struct genl_info *info, const struct mrc_nl_profile_ops *ops);
int mrc_nl_profile_dump(struct sk_buff *skb, struct netlink_callback *cb, struct mrc_dev *mdev,
			unsigned long *cursor, const struct mrc_nl_profile_ops *ops);

/* Gives @profile its id and owner from the request, and consumes it. */
int mrc_nl_profile_set(struct genl_info *info, const struct mrc_nl_profile_ops *ops,
		       struct mrc_profile *profile);

#endif /* _MRC_NETLINK_PROFILE_H */
