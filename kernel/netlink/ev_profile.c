// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* EV profiles. */

#include "fabric/encap.h"
#include "netlink/handlers.h"
#include "netlink/profile.h"

#define MRC_NL_NEST_SIZE	64	/* room for a field or an entry */

static const struct nla_policy mrc_nl_field_policy[MRC_A_FIELD_MAX + 1] = {
	[MRC_A_FIELD_SOURCE]		= NLA_POLICY_MAX(NLA_U8, MRC_FIELD_SOURCE_PEER),
	[MRC_A_FIELD_OFFSET]		= { .type = NLA_U8 },
	[MRC_A_FIELD_WIDTH]		= NLA_POLICY_RANGE(NLA_U8, 1, 32),
	[MRC_A_FIELD_BASE]		= { .type = NLA_U32 },
	[MRC_A_FIELD_COUNT]		= NLA_POLICY_MIN(NLA_U32, 1),
	[MRC_A_FIELD_PEER_OFFSET]	= NLA_POLICY_MAX(NLA_U8, 127),
};

static const struct nla_policy mrc_nl_entry_policy[MRC_A_ENTRY_MAX + 1] = {
	[MRC_A_ENTRY_PLANE]	= MRC_POLICY_PLANE,
	[MRC_A_ENTRY_ENTROPY]	= { .type = NLA_U32 },
	[MRC_A_ENTRY_SID]	= MRC_POLICY_ADDRESS,
	[MRC_A_ENTRY_SEGMENT]	= MRC_POLICY_ADDRESS,
};

const struct nla_policy mrc_nl_ev_profile_policy[MRC_A_EV_PROFILE_MAX + 1] = {
	[MRC_A_EV_PROFILE_IFINDEX]	= MRC_POLICY_IFINDEX,
	[MRC_A_EV_PROFILE_ID]		= { .type = NLA_U32 },
	[MRC_A_EV_PROFILE_OWNER]	= MRC_POLICY_OWNER,
	[MRC_A_EV_PROFILE_TYPE]		= NLA_POLICY_MAX(NLA_U8, MRC_EV_TYPE_SRV6),
	[MRC_A_EV_PROFILE_ENCAP]	= MRC_POLICY_ENCAP,
	[MRC_A_EV_PROFILE_EVS]		= NLA_POLICY_RANGE(NLA_U16, 1, MRC_EVS_MAX),
	[MRC_A_EV_PROFILE_SPARES]	= NLA_POLICY_MAX(NLA_U16, MRC_SPARES_MAX),
	[MRC_A_EV_PROFILE_MIN_ACTIVE]	= NLA_POLICY_MAX(NLA_U16, MRC_EVS_MAX),
	[MRC_A_EV_PROFILE_ENTROPY]	= { .type = NLA_U32 },
	[MRC_A_EV_PROFILE_SID]		= MRC_POLICY_ADDRESS,
	[MRC_A_EV_PROFILE_SEGMENT]	= MRC_POLICY_ADDRESS,
	[MRC_A_EV_PROFILE_BLOCK_LEN]	= NLA_POLICY_RANGE(NLA_U8, 16, 112),
	[MRC_A_EV_PROFILE_FIELD]	= NLA_POLICY_NESTED(mrc_nl_field_policy),
	[MRC_A_EV_PROFILE_ENTRY]	= NLA_POLICY_NESTED(mrc_nl_entry_policy),
	[MRC_A_EV_PROFILE_EXCLUSIVE]	= { .type = NLA_FLAG },
};

/* A template and an entry have the same three attributes, in the same order. */
enum { MRC_NL_ENTROPY, MRC_NL_SID, MRC_NL_SEGMENT };

static bool mrc_nl_put_path(struct sk_buff *skb, int first, const struct mrc_ev_entry *entry)
{
	return !((entry->has_entropy && nla_put_u32(skb, first + MRC_NL_ENTROPY, entry->entropy)) ||
		 mrc_nl_put_address(skb, first + MRC_NL_SID, &entry->sids[0]) ||
		 mrc_nl_put_address(skb, first + MRC_NL_SEGMENT, &entry->sids[1]));
}

static bool mrc_nl_put_entry(struct sk_buff *skb, const struct mrc_ev_entry *entry)
{
	struct nlattr *nest = nla_nest_start(skb, MRC_A_EV_PROFILE_ENTRY);

	if (!nest || nla_put_u8(skb, MRC_A_ENTRY_PLANE, entry->plane) ||
	    !mrc_nl_put_path(skb, MRC_A_ENTRY_ENTROPY, entry))
		return false;
	nla_nest_end(skb, nest);
	return true;
}

static bool mrc_nl_put_field(struct sk_buff *skb, const struct mrc_field *field)
{
	struct nlattr *nest = nla_nest_start(skb, MRC_A_EV_PROFILE_FIELD);

	if (!nest || nla_put_u8(skb, MRC_A_FIELD_SOURCE, field->source) ||
	    nla_put_u8(skb, MRC_A_FIELD_OFFSET, field->offset) ||
	    nla_put_u8(skb, MRC_A_FIELD_WIDTH, field->width) ||
	    nla_put_u32(skb, MRC_A_FIELD_BASE, field->base) ||
	    (field->count && nla_put_u32(skb, MRC_A_FIELD_COUNT, field->count)) ||
	    (field->source == MRC_FIELD_SOURCE_PEER &&
	     nla_put_u8(skb, MRC_A_FIELD_PEER_OFFSET, field->peer_offset)))
		return false;
	nla_nest_end(skb, nest);
	return true;
}

static bool mrc_nl_ev_profile_fill(struct sk_buff *skb, struct mrc_dev *mdev, const void *object)
{
	const struct mrc_ev_profile *profile = object;
	u32 i;

	if (!mrc_nl_profile_fill(skb, &profile->head) ||
	    nla_put_u8(skb, MRC_A_EV_PROFILE_TYPE, profile->type) ||
	    nla_put_u8(skb, MRC_A_EV_PROFILE_ENCAP, profile->encap) ||
	    nla_put_u16(skb, MRC_A_EV_PROFILE_EVS, profile->evs) ||
	    nla_put_u16(skb, MRC_A_EV_PROFILE_SPARES, profile->spares) ||
	    nla_put_u16(skb, MRC_A_EV_PROFILE_MIN_ACTIVE, profile->min_active) ||
	    (profile->type == MRC_EV_TYPE_SRV6 &&
	     nla_put_u8(skb, MRC_A_EV_PROFILE_BLOCK_LEN, profile->block_len)) ||
	    !mrc_nl_put_path(skb, MRC_A_EV_PROFILE_ENTROPY, &profile->pattern))
		return false;

	for (i = 0; i < profile->fields.count; i++) {
		if (!mrc_nl_put_field(skb, &profile->fields.fields[i]))
			return false;
	}
	for (i = 0; i < profile->entry_count; i++) {
		if (!mrc_nl_put_entry(skb, &profile->entries[i]))
			return false;
	}
	return true;
}

static size_t mrc_nl_ev_profile_size(const struct mrc_profile *head)
{
	const struct mrc_ev_profile *profile = container_of(head, struct mrc_ev_profile, head);

	return MRC_NL_SIZE + (profile->fields.count + profile->entry_count) * MRC_NL_NEST_SIZE;
}

static const struct mrc_nl_profile_ops mrc_nl_ev_profile_ops = {
	.kind = MRC_PROFILE_EV,
	.notify_cmd = MRC_CMD_EV_PROFILE_NTF,
	.notify_del_cmd = MRC_CMD_EV_PROFILE_DEL_NTF,
	.exclusive_attr = MRC_A_EV_PROFILE_EXCLUSIVE,
	.fill = mrc_nl_ev_profile_fill,
	.size = mrc_nl_ev_profile_size,
};

/* The parsers below return why they refuse, or NULL. */

static const char *mrc_nl_parse_settings(struct mrc_ev_profile *profile, struct nlattr **attrs)
{
	u8 type = mrc_nl_u8(attrs[MRC_A_EV_PROFILE_TYPE], MRC_EV_TYPE_ECMP);
	bool srv6 = type == MRC_EV_TYPE_SRV6;

	profile->type = type;
	profile->encap = mrc_nl_u8(attrs[MRC_A_EV_PROFILE_ENCAP],
				   srv6 ? MRC_ENCAP_SEG6 : MRC_ENCAP_NONE);
	profile->evs = mrc_nl_u16(attrs[MRC_A_EV_PROFILE_EVS],
				  type == MRC_EV_TYPE_ECMP ? MRC_ECMP_EVS_DEFAULT : MRC_EVS_MAX);
	profile->spares = mrc_nl_u16(attrs[MRC_A_EV_PROFILE_SPARES], profile->evs / 2);
	profile->min_active = mrc_nl_u16(attrs[MRC_A_EV_PROFILE_MIN_ACTIVE], profile->min_active);
	profile->block_len = mrc_nl_u8(attrs[MRC_A_EV_PROFILE_BLOCK_LEN], profile->block_len);

	if (srv6 ? profile->encap == MRC_ENCAP_NONE : profile->encap != MRC_ENCAP_NONE)
		return "an SRv6 profile needs an encapsulation, and no other takes one";
	if (profile->encap == MRC_ENCAP_SEG6 && !MRC_HAS_SEG6)
		return "this kernel lacks CONFIG_IPV6_SEG6_LWTUNNEL; use seg6-reduced";
	if (profile->spares > profile->evs / 2)
		return "there can be at most half as many spares as EVs";
	if (profile->min_active > profile->evs)
		return "the floor of active paths is above the number of EVs";
	if (profile->block_len % 16)
		return "the length of the block must be a multiple of 16";
	return NULL;
}

static const char *mrc_nl_parse_path(const struct mrc_ev_profile *profile,
				     struct mrc_ev_entry *entry, struct nlattr **attrs)
{
	entry->has_entropy = attrs[MRC_NL_ENTROPY];
	entry->entropy = mrc_nl_u32(attrs[MRC_NL_ENTROPY], 0);
	mrc_nl_get_address(attrs[MRC_NL_SID], &entry->sids[0]);
	mrc_nl_get_address(attrs[MRC_NL_SEGMENT], &entry->sids[1]);

	if (profile->type != MRC_EV_TYPE_SRV6)
		return attrs[MRC_NL_SID] || attrs[MRC_NL_SEGMENT] ?
		       "only an SRv6 profile takes SIDs" : NULL;
	if (ipv6_addr_any(&entry->sids[0]))
		return "an SRv6 path needs a SID";
	if (ipv6_addr_is_multicast(&entry->sids[0]) || ipv6_addr_v4mapped(&entry->sids[0]))
		return "a SID must be a unicast IPv6 address";
	return NULL;
}

static const char *mrc_nl_parse_pattern(struct mrc_ev_profile *profile, struct nlattr **attrs)
{
	struct nlattr **path = attrs + MRC_A_EV_PROFILE_ENTROPY;

	if (profile->entry_count)
		return path[MRC_NL_ENTROPY] || path[MRC_NL_SID] || path[MRC_NL_SEGMENT] ?
		       "a profile has a template or a list, not both" : NULL;
	if (profile->type != MRC_EV_TYPE_STRUCTURED && path[MRC_NL_ENTROPY])
		return "only a structured profile has a template for the EV";
	return mrc_nl_parse_path(profile, &profile->pattern, path);
}

static const char *mrc_nl_parse_entry(struct mrc_ev_profile *profile, u32 index,
				      const struct nlattr *nest)
{
	struct mrc_ev_entry *entry = &profile->entries[index];
	struct nlattr *attrs[MRC_A_ENTRY_MAX + 1];

	if (nla_parse_nested(attrs, MRC_A_ENTRY_MAX, nest, NULL, NULL) || !attrs[MRC_A_ENTRY_PLANE])
		return "an entry needs a plane";
	if (profile->type != MRC_EV_TYPE_SRV6 && !attrs[MRC_A_ENTRY_ENTROPY])
		return "an entry needs an EV";

	entry->plane = nla_get_u8(attrs[MRC_A_ENTRY_PLANE]);
	return mrc_nl_parse_path(profile, entry, attrs + MRC_A_ENTRY_ENTROPY);
}

static u32 mrc_nl_template_bits(const struct mrc_ev_profile *profile)
{
	const struct mrc_ev_entry *entries = profile->entry_count ? profile->entries :
								    &profile->pattern;
	u32 i;

	if (profile->type == MRC_EV_TYPE_STRUCTURED)
		return BITS_PER_TYPE(u32);
	for (i = 0; i < max_t(u32, profile->entry_count, 1); i++) {
		if (ipv6_addr_any(&entries[i].sids[1]))
			return BITS_PER_TYPE(entries->sids[0]);
	}
	return BITS_PER_TYPE(entries->sids);
}

static const char *mrc_nl_parse_field(struct mrc_ev_profile *profile, const struct nlattr *nest)
{
	struct nlattr *attrs[MRC_A_FIELD_MAX + 1];
	struct mrc_field field;
	const char *why;

	if (profile->type == MRC_EV_TYPE_ECMP)
		return "an ECMP profile has no fields";
	if (nla_parse_nested(attrs, MRC_A_FIELD_MAX, nest, NULL, NULL) ||
	    !attrs[MRC_A_FIELD_SOURCE] || !attrs[MRC_A_FIELD_OFFSET] || !attrs[MRC_A_FIELD_WIDTH])
		return "a field needs a source, an offset and a width";

	field.source = nla_get_u8(attrs[MRC_A_FIELD_SOURCE]);
	field.offset = nla_get_u8(attrs[MRC_A_FIELD_OFFSET]);
	field.width = nla_get_u8(attrs[MRC_A_FIELD_WIDTH]);
	field.base = mrc_nl_u32(attrs[MRC_A_FIELD_BASE], 0);
	field.count = mrc_nl_u32(attrs[MRC_A_FIELD_COUNT], 0);
	field.peer_offset = mrc_nl_u8(attrs[MRC_A_FIELD_PEER_OFFSET], 0);

	if (field.source == MRC_FIELD_SOURCE_PEER ? !attrs[MRC_A_FIELD_PEER_OFFSET] :
						    field.peer_offset)
		return "a peer field needs a peer offset, and no other takes one";
	if (field.source == MRC_FIELD_SOURCE_UPLINK && profile->entry_count)
		return "a profile with a list has no uplink fields";

	why = mrc_template_add(&profile->fields, &field, mrc_nl_template_bits(profile));
	if (!why && profile->type == MRC_EV_TYPE_SRV6 &&
	    mrc_template_ways(&profile->fields) > MRC_SRV6_WAYS_MAX)
		return "the uplinks have more than 65536 combinations";
	return why;
}

static int mrc_nl_ev_profile_parse(struct genl_info *info, struct mrc_ev_profile *profile)
{
	struct nlattr *nest = NULL;
	const char *why;
	u32 index = 0;

	why = mrc_nl_parse_settings(profile, info->attrs) ?:
	      mrc_nl_parse_pattern(profile, info->attrs);
	while (!why && (nest = mrc_nl_next(info, MRC_A_EV_PROFILE_ENTRY, nest)))
		why = mrc_nl_parse_entry(profile, index++, nest);
	while (!why && (nest = mrc_nl_next(info, MRC_A_EV_PROFILE_FIELD, nest)))
		why = mrc_nl_parse_field(profile, nest);

	return why ? mrc_nl_refuse(info->extack, nest, -EINVAL, why) : 0;
}

int mrc_nl_ev_profile_set(struct sk_buff *skb, struct genl_info *info)
{
	unsigned int entries = mrc_nl_count(info, MRC_A_EV_PROFILE_ENTRY);
	struct mrc_ev_profile *profile;
	int err;

	if (entries > MRC_MAX_PATHS)
		return mrc_nl_refuse(info->extack, NULL, -E2BIG, "a list has at most 384 entries");
	profile = mrc_ev_profile_alloc(entries);
	if (!profile)
		return -ENOMEM;

	err = mrc_nl_ev_profile_parse(info, profile);
	if (err) {
		kvfree(profile);
		return err;
	}
	return mrc_nl_profile_set(info, &mrc_nl_ev_profile_ops, &profile->head);
}

int mrc_nl_ev_profile_get(struct sk_buff *skb, struct genl_info *info)
{
	return mrc_nl_profile_get(info, &mrc_nl_ev_profile_ops);
}

int mrc_nl_ev_profile_del(struct sk_buff *skb, struct genl_info *info)
{
	return mrc_nl_profile_del(info, &mrc_nl_ev_profile_ops);
}

static int mrc_nl_ev_profile_dump_dev(struct sk_buff *skb, struct netlink_callback *cb,
				      struct mrc_dev *mdev, unsigned long *cursor)
{
	return mrc_nl_profile_dump(skb, cb, mdev, cursor, &mrc_nl_ev_profile_ops);
}

int mrc_nl_ev_profile_dump_start(struct netlink_callback *cb)
{
	cb->min_dump_alloc = MRC_NL_SIZE + (MRC_FIELDS_MAX + MRC_MAX_PATHS) * MRC_NL_NEST_SIZE;
	return 0;
}

int mrc_nl_ev_profile_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mrc_nl_dump_keyless(skb, cb, MRC_A_EV_PROFILE_ID, mrc_nl_ev_profile_dump_dev);
}
