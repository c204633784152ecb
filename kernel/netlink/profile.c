// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What the two kinds of profile share. */

#include "netlink/profile.h"

bool mrc_nl_profile_fill(struct sk_buff *skb, const struct mrc_profile *profile)
{
	return !nla_put_u32(skb, MRC_A_PROFILE_ID, profile->id) &&
	       !mrc_nl_put_text(skb, MRC_A_PROFILE_OWNER, profile->owner);
}

static struct mrc_nl_message mrc_nl_profile_message(struct genl_info *info,
						    const struct mrc_nl_profile_ops *ops,
						    const struct mrc_profile *profile)
{
	return (struct mrc_nl_message) {
		.fill = ops->fill,
		.mdev = mrc_nl_dev(info),
		.object = profile,
		.size = ops->size ? ops->size(profile) : 0,
	};
}

static int mrc_nl_profile_id(struct genl_info *info, u32 *id)
{
	if (!info->attrs[MRC_A_PROFILE_ID])
		return mrc_nl_refuse(info->extack, NULL, -EINVAL, "the request names no profile");
	*id = nla_get_u32(info->attrs[MRC_A_PROFILE_ID]);
	return 0;
}

static struct mrc_profile *mrc_nl_profile_find(struct genl_info *info, enum mrc_profile_kind kind)
{
	u32 id = 0;
	int err = mrc_nl_profile_id(info, &id);

	if (err)
		return ERR_PTR(err);
	return mrc_profile_get(mrc_nl_dev(info), kind, id) ?:
	       ERR_PTR(mrc_nl_refuse(info->extack, info->attrs[MRC_A_PROFILE_ID], -ENOENT,
				     "there is no such profile"));
}

static void mrc_nl_profile_notify(struct genl_info *info, const struct mrc_nl_profile_ops *ops,
				  const struct mrc_profile *profile, u8 cmd)
{
	struct mrc_nl_message event = mrc_nl_profile_message(info, ops, profile);

	mrc_nl_notify(MRC_NL_GROUP_CONFIG, cmd, &event);
}

int mrc_nl_profile_get(struct genl_info *info, const struct mrc_nl_profile_ops *ops)
{
	struct mrc_profile *profile = mrc_nl_profile_find(info, ops->kind);
	struct mrc_nl_message reply;

	if (IS_ERR(profile))
		return PTR_ERR(profile);
	reply = mrc_nl_profile_message(info, ops, profile);
	return mrc_nl_reply(info, &reply);
}

int mrc_nl_profile_dump(struct sk_buff *skb, struct netlink_callback *cb, struct mrc_dev *mdev,
			unsigned long *cursor, const struct mrc_nl_profile_ops *ops)
{
	const struct mrc_profile *profile;
	unsigned long id;

	xa_for_each_start(&mdev->profiles[ops->kind], id, profile, *cursor) {
		*cursor = id;
		if (mrc_nl_dump_one(skb, cb, ops->fill, mdev, profile))
			return -EMSGSIZE;
	}
	return 0;
}

int mrc_nl_profile_set(struct genl_info *info, const struct mrc_nl_profile_ops *ops,
		       struct mrc_profile *profile)
{
	struct mrc_dev *mdev = mrc_nl_dev(info);
	int ret;

	ret = mrc_nl_profile_id(info, &profile->id) ?:
	      mrc_nl_get_text(info->attrs[MRC_A_PROFILE_OWNER], profile->owner,
			      sizeof(profile->owner), info->extack) ?:
	      mrc_nl_check_exclusive(info, ops->exclusive_attr,
				     mrc_profile_get(mdev, ops->kind, profile->id));
	if (ret) {
		kvfree(profile);
		return ret;
	}

	ret = mrc_profile_set(mdev, profile, info->extack);
	if (ret > 0)
		mrc_nl_profile_notify(info, ops, profile, ops->notify_cmd);
	return min(ret, 0);
}

int mrc_nl_profile_del(struct genl_info *info, const struct mrc_nl_profile_ops *ops)
{
	struct mrc_profile *profile = mrc_nl_profile_find(info, ops->kind);
	struct mrc_dev *mdev = mrc_nl_dev(info);
	int ret;

	if (IS_ERR(profile))
		return PTR_ERR(profile);

	if (!profile->id) {
		ret = mrc_profile_reset(mdev, ops->kind);
		if (ret > 0)
			mrc_nl_profile_notify(info, ops, mrc_profile_get(mdev, ops->kind, 0),
					      ops->notify_cmd);
		return min(ret, 0);
	}

	if (mrc_profile_is_used(mdev, profile))
		return mrc_nl_refuse(info->extack, info->attrs[MRC_A_PROFILE_ID], -EBUSY,
				     "a route still uses this profile");
	mrc_nl_profile_notify(info, ops, profile, ops->notify_del_cmd);
	mrc_profile_del(mdev, profile);
	return 0;
}
