/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the handlers of every kind of object share. */
#ifndef _MRC_NETLINK_MESSAGE_H
#define _MRC_NETLINK_MESSAGE_H

#include <net/genetlink.h>

#include "fabric/dev.h"

/* The first attribute of every set. */
#define MRC_A_IFINDEX		MRC_A_DEV_IFINDEX

/* Room for any message but an EV profile, the counters or a batch of probes. */
#define MRC_NL_SIZE		512

#define MRC_POLICY_IFINDEX	NLA_POLICY_MIN(NLA_U32, 1)
#define MRC_POLICY_ADDRESS	NLA_POLICY_EXACT_LEN(sizeof(struct in6_addr))
#define MRC_POLICY_PREFIX_LEN	NLA_POLICY_MAX(NLA_U8, MRC_PREFIX_LEN_MAX)
#define MRC_POLICY_PLANE	NLA_POLICY_MAX(NLA_U8, MRC_MAX_PLANES - 1)
#define MRC_POLICY_DSCP		NLA_POLICY_MAX(NLA_U8, 63)
#define MRC_POLICY_ENCAP	NLA_POLICY_MAX(NLA_U8, MRC_ENCAP_SEG6_REDUCED)
#define MRC_POLICY_OWNER	{ .type = NLA_NUL_STRING, .len = MRC_OWNER_LEN }

enum mrc_nl_group {
	MRC_NL_GROUP_CONFIG,
	MRC_NL_GROUP_PATHS,
};

/* Puts the attributes of @object, other than the ifindex. Returns false if full. */
typedef bool mrc_nl_fill_t(struct sk_buff *skb, struct mrc_dev *mdev, const void *object);

/**
 * struct mrc_nl_message - a message to be written
 * @fill: writes it
 * @mdev: the device that it is about, or NULL if @fill puts the ifindex
 * @object: for @fill
 * @size: the most that @fill puts, or 0 for %MRC_NL_SIZE
 */
struct mrc_nl_message {
	mrc_nl_fill_t *fill;
	struct mrc_dev *mdev;
	const void *object;
	size_t size;
};

/* Puts a device's objects from *@cursor on, which starts as 0, and advances it. */
typedef int mrc_nl_dump_t(struct sk_buff *skb, struct netlink_callback *cb, struct mrc_dev *mdev,
			  unsigned long *cursor);

extern struct genl_family mrc_nl_family;

/* The device that a request names. Its handler runs under RTNL, unless it probes. */
static inline struct mrc_dev *mrc_nl_dev(const struct genl_info *info)
{
	return info->user_ptr[0];
}

struct mrc_dev *mrc_nl_find_dev(struct net *net, const struct nlattr *ifindex,
				struct netlink_ext_ack *extack);

int mrc_nl_reply(struct genl_info *info, const struct mrc_nl_message *message);
void mrc_nl_notify(enum mrc_nl_group group, u8 cmd, const struct mrc_nl_message *message);
void mrc_nl_tell(u32 portid, u8 cmd, const struct mrc_nl_message *message);

/* Runs @dump, under RTNL, for the device that the request names or else for all. */
int mrc_nl_dump(struct sk_buff *skb, struct netlink_callback *cb, mrc_nl_dump_t *dump);

/* The same, but refuses the attribute @key, which the policy has for getting one object. */
int mrc_nl_dump_keyless(struct sk_buff *skb, struct netlink_callback *cb, int key,
			mrc_nl_dump_t *dump);

int mrc_nl_dump_one(struct sk_buff *skb, struct netlink_callback *cb, mrc_nl_fill_t *fill,
		    struct mrc_dev *mdev, const void *object);

/* Sets the extended ACK and returns @err. */
int mrc_nl_refuse(struct netlink_ext_ack *extack, const struct nlattr *attr, int err,
		  const char *why);

/* Fails if the request has the flag @attr and its object @exists. */
int mrc_nl_check_exclusive(struct genl_info *info, int attr, bool exists);

/* Each of these leaves its output alone if @attr is absent. */
int mrc_nl_get_text(const struct nlattr *attr, char *text, size_t size,
		    struct netlink_ext_ack *extack);
void mrc_nl_get_address(const struct nlattr *attr, struct in6_addr *address);
int mrc_nl_check_prefix(const struct nlattr *attr, const struct in6_addr *prefix, u8 len,
			struct netlink_ext_ack *extack);

static inline u32 mrc_nl_u32(const struct nlattr *attr, u32 absent)
{
	return attr ? nla_get_u32(attr) : absent;
}

static inline u16 mrc_nl_u16(const struct nlattr *attr, u16 absent)
{
	return attr ? nla_get_u16(attr) : absent;
}

static inline u8 mrc_nl_u8(const struct nlattr *attr, u8 absent)
{
	return attr ? nla_get_u8(attr) : absent;
}

/* These put nothing for an empty string or an unspecified address. */
int mrc_nl_put_text(struct sk_buff *skb, int type, const char *text);
int mrc_nl_put_address(struct sk_buff *skb, int type, const struct in6_addr *address);

/* For attributes that repeat: how many a request has, and the one after @attr,
 * or the first after NULL.
 */
unsigned int mrc_nl_count(const struct genl_info *info, int type);
struct nlattr *mrc_nl_next(const struct genl_info *info, int type, struct nlattr *attr);

#endif /* _MRC_NETLINK_MESSAGE_H */
