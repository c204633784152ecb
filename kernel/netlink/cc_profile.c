// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Congestion profiles. */

#include "netlink/handlers.h"
#include "netlink/profile.h"

#define MRC_NSCC_AT(member)	offsetof(struct mrc_nscc_profile, member)
#define MRC_POLICY_TIME		NLA_POLICY_FULL_RANGE(NLA_U32, &mrc_nl_time_range)
#define MRC_POLICY_BYTES	NLA_POLICY_FULL_RANGE(NLA_U32, &mrc_nl_bytes_range)

static __mrc_policy_range struct netlink_range_validation mrc_nl_time_range = {
	.max = MRC_NSCC_TIME_MAX,
};

static __mrc_policy_range struct netlink_range_validation mrc_nl_bytes_range = {
	.max = MRC_NSCC_BYTES_MAX,
};

static __mrc_policy_range struct netlink_range_validation mrc_nl_fi_scale_range = {
	.max = 64 * MRC_NSCC_ONE,
};

const struct nla_policy mrc_nl_cc_profile_policy[MRC_A_CC_PROFILE_MAX + 1] = {
	[MRC_A_CC_PROFILE_IFINDEX]		= MRC_POLICY_IFINDEX,
	[MRC_A_CC_PROFILE_ID]			= { .type = NLA_U32 },
	[MRC_A_CC_PROFILE_OWNER]		= MRC_POLICY_OWNER,
	[MRC_A_CC_PROFILE_BASE_RTT_NS]		= MRC_POLICY_TIME,
	[MRC_A_CC_PROFILE_TARGET_DELAY_NS]	= MRC_POLICY_TIME,
	[MRC_A_CC_PROFILE_QA_THRESHOLD_NS]	= MRC_POLICY_TIME,
	[MRC_A_CC_PROFILE_ADJUST_PERIOD_NS]	= MRC_POLICY_TIME,
	[MRC_A_CC_PROFILE_ADJUST_BYTES]		= MRC_POLICY_BYTES,
	[MRC_A_CC_PROFILE_MAX_CWND]		= MRC_POLICY_BYTES,
	[MRC_A_CC_PROFILE_FI]			= MRC_POLICY_BYTES,
	[MRC_A_CC_PROFILE_ETA]			= MRC_POLICY_BYTES,
	[MRC_A_CC_PROFILE_FI_SCALE]		= NLA_POLICY_FULL_RANGE(NLA_U32,
									&mrc_nl_fi_scale_range),
	[MRC_A_CC_PROFILE_GAMMA]		= NLA_POLICY_MAX(NLA_U32, MRC_NSCC_ONE),
	[MRC_A_CC_PROFILE_MAX_MD_JUMP]		= NLA_POLICY_MAX(NLA_U32, MRC_NSCC_ONE),
	[MRC_A_CC_PROFILE_QA_GATE]		= NLA_POLICY_MAX(NLA_U8, MRC_NSCC_QA_GATE_MAX),
	[MRC_A_CC_PROFILE_DISABLE_QA]		= { .type = NLA_FLAG },
	[MRC_A_CC_PROFILE_EXCLUSIVE]		= { .type = NLA_FLAG },
};

/* The settings that are a u32. */
static const struct {
	u8 attr;
	u8 offset;
} mrc_nl_cc_settings[] = {
	{ MRC_A_CC_PROFILE_BASE_RTT_NS,		MRC_NSCC_AT(base_rtt_ns) },
	{ MRC_A_CC_PROFILE_TARGET_DELAY_NS,	MRC_NSCC_AT(target_delay_ns) },
	{ MRC_A_CC_PROFILE_QA_THRESHOLD_NS,	MRC_NSCC_AT(qa_threshold_ns) },
	{ MRC_A_CC_PROFILE_ADJUST_PERIOD_NS,	MRC_NSCC_AT(adjust_period_ns) },
	{ MRC_A_CC_PROFILE_ADJUST_BYTES,	MRC_NSCC_AT(adjust_bytes) },
	{ MRC_A_CC_PROFILE_MAX_CWND,		MRC_NSCC_AT(max_cwnd) },
	{ MRC_A_CC_PROFILE_FI,			MRC_NSCC_AT(fi) },
	{ MRC_A_CC_PROFILE_ETA,			MRC_NSCC_AT(eta) },
	{ MRC_A_CC_PROFILE_FI_SCALE,		MRC_NSCC_AT(fi_scale) },
	{ MRC_A_CC_PROFILE_GAMMA,		MRC_NSCC_AT(gamma) },
	{ MRC_A_CC_PROFILE_MAX_MD_JUMP,		MRC_NSCC_AT(max_md_jump) },
};

static bool mrc_nl_cc_profile_fill(struct sk_buff *skb, struct mrc_dev *mdev, const void *object)
{
	const struct mrc_cc_profile *profile = object;
	const struct mrc_nscc_profile *nscc = &profile->nscc;
	unsigned int i;
	u32 value;

	if (!mrc_nl_profile_fill(skb, &profile->head))
		return false;

	for (i = 0; i < ARRAY_SIZE(mrc_nl_cc_settings); i++) {
		value = *(const u32 *)((const u8 *)nscc + mrc_nl_cc_settings[i].offset);
		if (value && nla_put_u32(skb, mrc_nl_cc_settings[i].attr, value))
			return false;
	}
	return !((nscc->qa_gate && nla_put_u8(skb, MRC_A_CC_PROFILE_QA_GATE, nscc->qa_gate)) ||
		 (nscc->disable_qa && nla_put_flag(skb, MRC_A_CC_PROFILE_DISABLE_QA)));
}

static const struct mrc_nl_profile_ops mrc_nl_cc_profile_ops = {
	.kind = MRC_PROFILE_CC,
	.notify_cmd = MRC_CMD_CC_PROFILE_NTF,
	.notify_del_cmd = MRC_CMD_CC_PROFILE_DEL_NTF,
	.exclusive_attr = MRC_A_CC_PROFILE_EXCLUSIVE,
	.fill = mrc_nl_cc_profile_fill,
};

int mrc_nl_cc_profile_set(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_cc_profile *profile = mrc_cc_profile_alloc();
	struct nlattr **attrs = info->attrs;
	unsigned int i;
	u32 *value;

	if (!profile)
		return -ENOMEM;

	for (i = 0; i < ARRAY_SIZE(mrc_nl_cc_settings); i++) {
		value = (u32 *)((u8 *)&profile->nscc + mrc_nl_cc_settings[i].offset);
		*value = mrc_nl_u32(attrs[mrc_nl_cc_settings[i].attr], 0);
	}
	profile->nscc.qa_gate = mrc_nl_u8(attrs[MRC_A_CC_PROFILE_QA_GATE], 0);
	profile->nscc.disable_qa = nla_get_flag(attrs[MRC_A_CC_PROFILE_DISABLE_QA]);
	return mrc_nl_profile_set(info, &mrc_nl_cc_profile_ops, &profile->head);
}

int mrc_nl_cc_profile_get(struct sk_buff *skb, struct genl_info *info)
{
	return mrc_nl_profile_get(info, &mrc_nl_cc_profile_ops);
}

int mrc_nl_cc_profile_del(struct sk_buff *skb, struct genl_info *info)
{
	return mrc_nl_profile_del(info, &mrc_nl_cc_profile_ops);
}

static int mrc_nl_cc_profile_dump_dev(struct sk_buff *skb, struct netlink_callback *cb,
				      struct mrc_dev *mdev, unsigned long *cursor)
{
	return mrc_nl_profile_dump(skb, cb, mdev, cursor, &mrc_nl_cc_profile_ops);
}

int mrc_nl_cc_profile_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mrc_nl_dump_keyless(skb, cb, MRC_A_CC_PROFILE_ID, mrc_nl_cc_profile_dump_dev);
}
