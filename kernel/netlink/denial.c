// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Denials. */

#include <net/ipv6.h>

#include "fabric/denial.h"
#include "netlink/handlers.h"

const struct nla_policy mrc_nl_denial_policy[MRC_A_DENIAL_MAX + 1] = {
	[MRC_A_DENIAL_IFINDEX]		= MRC_POLICY_IFINDEX,
	[MRC_A_DENIAL_ID]		= { .type = NLA_U32 },
	[MRC_A_DENIAL_OWNER]		= MRC_POLICY_OWNER,
	[MRC_A_DENIAL_REASON]		= { .type = NLA_NUL_STRING, .len = MRC_REASON_LEN },
	[MRC_A_DENIAL_PLANE]		= MRC_POLICY_PLANE,
	[MRC_A_DENIAL_USID]		= NLA_POLICY_MIN(NLA_U16, 1),
	[MRC_A_DENIAL_NEXT_USID]	= NLA_POLICY_MIN(NLA_U16, 1),
	[MRC_A_DENIAL_SID]		= MRC_POLICY_ADDRESS,
	[MRC_A_DENIAL_SID_MASK]		= MRC_POLICY_ADDRESS,
	[MRC_A_DENIAL_ENTROPY]		= { .type = NLA_U32 },
	[MRC_A_DENIAL_ENTROPY_MASK]	= { .type = NLA_U32 },
	[MRC_A_DENIAL_EV_PROFILE]	= { .type = NLA_U32 },
	[MRC_A_DENIAL_PEER]		= MRC_POLICY_ADDRESS,
	[MRC_A_DENIAL_PEER_LEN]		= MRC_POLICY_PREFIX_LEN,
	[MRC_A_DENIAL_EXCLUSIVE]	= { .type = NLA_FLAG },
};

/* Each condition's attribute, and the one that may qualify it. */
static const struct {
	u16 condition;
	u8 attr;
	u8 qualifier;
} mrc_nl_conditions[] = {
	{ MRC_DENY_PLANE,	MRC_A_DENIAL_PLANE },
	{ MRC_DENY_USID,	MRC_A_DENIAL_USID,	MRC_A_DENIAL_NEXT_USID },
	{ MRC_DENY_SID,		MRC_A_DENIAL_SID,	MRC_A_DENIAL_SID_MASK },
	{ MRC_DENY_ENTROPY,	MRC_A_DENIAL_ENTROPY,	MRC_A_DENIAL_ENTROPY_MASK },
	{ MRC_DENY_EV_PROFILE,	MRC_A_DENIAL_EV_PROFILE },
	{ MRC_DENY_PEER,	MRC_A_DENIAL_PEER,	MRC_A_DENIAL_PEER_LEN },
};

static bool mrc_nl_denial_fill(struct sk_buff *skb, struct mrc_dev *mdev, const void *object)
{
	const struct mrc_denial *denial = object;
	const struct mrc_denial_key *key = &denial->key;
	u16 has = key->conditions;

	if (nla_put_u32(skb, MRC_A_DENIAL_ID, denial->id) ||
	    mrc_nl_put_text(skb, MRC_A_DENIAL_OWNER, key->owner) ||
	    mrc_nl_put_text(skb, MRC_A_DENIAL_REASON, denial->reason) ||
	    (key->usid && nla_put_u16(skb, MRC_A_DENIAL_USID, key->usid)) ||
	    (key->next_usid && nla_put_u16(skb, MRC_A_DENIAL_NEXT_USID, key->next_usid)))
		return false;
	if ((has & MRC_DENY_PLANE) && nla_put_u8(skb, MRC_A_DENIAL_PLANE, key->plane))
		return false;
	if ((has & MRC_DENY_SID) &&
	    (nla_put_in6_addr(skb, MRC_A_DENIAL_SID, &key->sid) ||
	     nla_put_in6_addr(skb, MRC_A_DENIAL_SID_MASK, &key->sid_mask)))
		return false;
	if ((has & MRC_DENY_ENTROPY) &&
	    (nla_put_u32(skb, MRC_A_DENIAL_ENTROPY, key->entropy) ||
	     nla_put_u32(skb, MRC_A_DENIAL_ENTROPY_MASK, key->entropy_mask)))
		return false;
	if ((has & MRC_DENY_PEER) &&
	    (nla_put_in6_addr(skb, MRC_A_DENIAL_PEER, &key->peer) ||
	     nla_put_u8(skb, MRC_A_DENIAL_PEER_LEN, key->peer_len)))
		return false;
	return !(has & MRC_DENY_EV_PROFILE) ||
	       !nla_put_u32(skb, MRC_A_DENIAL_EV_PROFILE, key->ev_profile);
}

static int mrc_nl_denial_dump_dev(struct sk_buff *skb, struct netlink_callback *cb,
				  struct mrc_dev *mdev, unsigned long *cursor)
{
	const struct mrc_denial *denial;

	list_for_each_entry(denial, &mdev->denials.list, node) {
		if (denial->id < *cursor)
			continue;
		*cursor = denial->id;
		if (mrc_nl_dump_one(skb, cb, mrc_nl_denial_fill, mdev, denial))
			return -EMSGSIZE;
	}
	return 0;
}

int mrc_nl_denial_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mrc_nl_dump(skb, cb, mrc_nl_denial_dump_dev);
}

static int mrc_nl_denial_parse_conditions(struct genl_info *info, struct mrc_denial_key *key)
{
	const struct nlattr *qualifier;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(mrc_nl_conditions); i++) {
		qualifier = info->attrs[mrc_nl_conditions[i].qualifier];
		if (info->attrs[mrc_nl_conditions[i].attr])
			key->conditions |= mrc_nl_conditions[i].condition;
		else if (qualifier)
			return mrc_nl_refuse(info->extack, qualifier, -EINVAL,
					     "a mask, length or next uSID has nothing to apply to");
	}
	if (!key->conditions)
		return mrc_nl_refuse(info->extack, NULL, -EINVAL,
				     "a denial needs at least one condition");
	return 0;
}

/* @key starts as zeros. Bits outside a mask are cleared, so that keys compare. */
static int mrc_nl_denial_parse_key(struct genl_info *info, struct mrc_denial_key *key)
{
	struct nlattr **attrs = info->attrs;
	unsigned int i;

	key->plane = mrc_nl_u8(attrs[MRC_A_DENIAL_PLANE], 0);
	key->usid = mrc_nl_u16(attrs[MRC_A_DENIAL_USID], 0);
	key->next_usid = mrc_nl_u16(attrs[MRC_A_DENIAL_NEXT_USID], 0);
	key->ev_profile = mrc_nl_u32(attrs[MRC_A_DENIAL_EV_PROFILE], 0);

	if (attrs[MRC_A_DENIAL_SID]) {
		key->sid = nla_get_in6_addr(attrs[MRC_A_DENIAL_SID]);
		memset(&key->sid_mask, 0xff, sizeof(key->sid_mask));
		mrc_nl_get_address(attrs[MRC_A_DENIAL_SID_MASK], &key->sid_mask);
		for (i = 0; i < ARRAY_SIZE(key->sid.s6_addr32); i++)
			key->sid.s6_addr32[i] &= key->sid_mask.s6_addr32[i];
	}
	if (attrs[MRC_A_DENIAL_ENTROPY]) {
		key->entropy_mask = mrc_nl_u32(attrs[MRC_A_DENIAL_ENTROPY_MASK], U32_MAX);
		key->entropy = nla_get_u32(attrs[MRC_A_DENIAL_ENTROPY]) & key->entropy_mask;
	}
	if (attrs[MRC_A_DENIAL_PEER]) {
		key->peer = nla_get_in6_addr(attrs[MRC_A_DENIAL_PEER]);
		key->peer_len = mrc_nl_u8(attrs[MRC_A_DENIAL_PEER_LEN], MRC_PREFIX_LEN_MAX);
	}

	return mrc_nl_denial_parse_conditions(info, key) ?:
	       mrc_nl_check_prefix(attrs[MRC_A_DENIAL_PEER], &key->peer, key->peer_len,
				   info->extack) ?:
	       mrc_nl_get_text(attrs[MRC_A_DENIAL_OWNER], key->owner, sizeof(key->owner),
			       info->extack);
}

int mrc_nl_denial_set(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_dev *mdev = mrc_nl_dev(info);
	struct mrc_denial denial = {};
	struct mrc_nl_message event = { mrc_nl_denial_fill, mdev, &denial };
	int ret;

	if (info->attrs[MRC_A_DENIAL_ID])
		return mrc_nl_refuse(info->extack, info->attrs[MRC_A_DENIAL_ID], -EINVAL,
				     "the kernel chooses a denial's id");

	ret = mrc_nl_denial_parse_key(info, &denial.key) ?:
	      mrc_nl_get_text(info->attrs[MRC_A_DENIAL_REASON], denial.reason,
			      sizeof(denial.reason), info->extack) ?:
	      mrc_nl_check_exclusive(info, MRC_A_DENIAL_EXCLUSIVE,
				     mrc_denial_find(mdev, &denial.key)) ?:
	      mrc_denial_set(mdev, &denial, info->extack);
	if (ret > 0)
		mrc_nl_notify(MRC_NL_GROUP_CONFIG, MRC_CMD_DENIAL_NTF, &event);
	return min(ret, 0);
}

int mrc_nl_denial_del(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_nl_message event = { mrc_nl_denial_fill, mrc_nl_dev(info) };
	const struct nlattr *id = info->attrs[MRC_A_DENIAL_ID];
	struct mrc_denial_key key = {};
	struct mrc_denial *denial;
	int err;

	err = id ? 0 : mrc_nl_denial_parse_key(info, &key);
	if (err)
		return err;
	denial = id ? mrc_denial_get(event.mdev, nla_get_u32(id)) :
		      mrc_denial_find(event.mdev, &key);
	if (!denial)
		return mrc_nl_refuse(info->extack, id, -ENOENT, "there is no such denial");

	event.object = denial;
	mrc_nl_notify(MRC_NL_GROUP_CONFIG, MRC_CMD_DENIAL_DEL_NTF, &event);
	mrc_denial_del(event.mdev, denial);
	return 0;
}
