// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Replies, notifications and dumps, and the reading of common attributes. */

#include <linux/jhash.h>
#include <net/ipv6.h>
#include <net/sock.h>

#include "fabric/change.h"
#include "netlink/netlink.h"

/* Where the next page of a dump starts. */
struct mrc_nl_dump_state {
	unsigned long cursor;
	u32 ifindex;
};

static const struct genl_multicast_group mrc_nl_groups[] = {
	[MRC_NLGRP_CONFIG] = { .name = MRC_MCGRP_CONFIG },
	[MRC_NLGRP_PATHS] = { .name = MRC_MCGRP_PATHS },
};

/* mrc_netlink_init() adds the operations, whose handlers are built on this file. */
struct genl_family mrc_nl_family __ro_after_init = {
	.name		= MRC_FAMILY_NAME,
	.version	= MRC_FAMILY_VERSION,
	.module		= THIS_MODULE,
	.netnsok	= true,
	.parallel_ops	= true,
	.mcgrps		= mrc_nl_groups,
	.n_mcgrps	= ARRAY_SIZE(mrc_nl_groups),
};

struct mrc_dev *mrc_nl_find_dev(struct net *net, struct nlattr **attrs,
				struct netlink_ext_ack *extack)
{
	struct mrc_dev *mdev;

	if (NL_REQ_ATTR_CHECK(extack, NULL, attrs, MRC_A_IFINDEX)) {
		NL_SET_ERR_MSG(extack, "the device's ifindex is missing");
		return ERR_PTR(-EINVAL);
	}
	list_for_each_entry_rcu(mdev, mrc_dev_list(net), node, lockdep_rtnl_is_held()) {
		if (mdev->dev->ifindex == nla_get_u32(attrs[MRC_A_IFINDEX]))
			return mdev;
	}
	NL_SET_ERR_MSG_ATTR(extack, attrs[MRC_A_IFINDEX], "no mrc device has this ifindex");
	return ERR_PTR(-ENODEV);
}

int mrc_nl_pre_doit(const struct genl_split_ops *ops, struct sk_buff *skb, struct genl_info *info)
{
	rtnl_lock();
	info->user_ptr[0] = mrc_nl_find_dev(genl_info_net(info), info->attrs, info->extack);
	if (IS_ERR(info->user_ptr[0]))
		rtnl_unlock();
	return PTR_ERR_OR_ZERO(info->user_ptr[0]);
}

void mrc_nl_post_doit(const struct genl_split_ops *ops, struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_dev *mdev = info->user_ptr[0];

	/* A change is in force once it is acknowledged, but only its sender waits for that. */
	dev_hold(mdev->dev);
	rtnl_unlock();
	mrc_changes_flush(mdev);
	dev_put(mdev->dev);
}

/* Completes the message that genlmsg_put() returned @header for, or removes it. */
static int mrc_nl_fill(struct sk_buff *skb, void *header, struct mrc_dev *mdev,
		       const struct mrc_nl_kind *kind, const void *object)
{
	if (!header || (mdev && nla_put_u32(skb, MRC_A_IFINDEX, mdev->dev->ifindex)) ||
	    !kind->fill(skb, mdev, object)) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

static struct sk_buff *mrc_nl_build(struct mrc_dev *mdev, u32 portid, u32 seq, u8 cmd,
				    const struct mrc_nl_kind *kind, const void *object, gfp_t gfp)
{
	size_t size = MRC_NL_SIZE + (kind->extra_size ? kind->extra_size(object) : 0);
	struct sk_buff *skb = genlmsg_new(size, gfp);
	void *header;

	if (!skb)
		return NULL;
	header = genlmsg_put(skb, portid, seq, &mrc_nl_family, 0, cmd);
	if (WARN_ON_ONCE(mrc_nl_fill(skb, header, mdev, kind, object))) {
		nlmsg_free(skb);
		return NULL;
	}
	return skb;
}

int mrc_nl_reply(struct genl_info *info, const struct mrc_nl_kind *kind, const void *object)
{
	struct sk_buff *skb = mrc_nl_build(mrc_nl_dev(info), info->snd_portid, info->snd_seq,
					   info->genlhdr->cmd, kind, object, GFP_KERNEL);

	return skb ? genlmsg_reply(skb, info) : -ENOMEM;
}

void mrc_nl_unicast(struct mrc_dev *mdev, u32 portid, u8 cmd, const struct mrc_nl_kind *kind,
		    const void *object)
{
	struct net *net = maybe_get_net(dev_net(mdev->dev));
	struct sk_buff *skb;

	if (!net)
		return;
	skb = mrc_nl_build(mdev, 0, 0, cmd, kind, object, GFP_ATOMIC | __GFP_NOWARN);
	if (skb)
		genlmsg_unicast(net, skb, portid);
	put_net(net);
}

void mrc_nl_notify(struct mrc_dev *mdev, u8 cmd, const struct mrc_nl_kind *kind, const void *object)
{
	unsigned int group = kind->table ? MRC_NLGRP_CONFIG : MRC_NLGRP_PATHS;
	gfp_t gfp = kind->table ? GFP_KERNEL : GFP_ATOMIC | __GFP_NOWARN;
	struct net *net = dev_net(mdev->dev);
	struct sk_buff *skb;

	if (kind->table)
		mdev->generation[kind->table]++;

	/* A dying namespace may have closed its netlink socket already. */
	if (!check_net(net) || !genl_has_listeners(&mrc_nl_family, net, group))
		return;

	skb = mrc_nl_build(mdev, 0, 0, cmd, kind, object, gfp);
	if (skb)
		genlmsg_multicast_netns(&mrc_nl_family, net, skb, 0, group, gfp);
	else
		genl_set_err(&mrc_nl_family, net, 0, group, -ENOBUFS);
}

int mrc_nl_dump_one(struct mrc_nl_page *page, const void *object)
{
	const struct genlmsghdr *request = nlmsg_data(page->cb->nlh);
	void *header = genlmsg_put(page->skb, NETLINK_CB(page->cb->skb).portid,
				   page->cb->nlh->nlmsg_seq, &mrc_nl_family, NLM_F_MULTI,
				   request->cmd);
	int err = mrc_nl_fill(page->skb, header, page->mdev, page->kind, object);

	if (!err)
		genl_dump_check_consistent(page->cb, header);
	return err;
}

int mrc_nl_dump_xarray(struct mrc_nl_page *page, struct xarray *objects)
{
	const void *object;

	xa_for_each_start(objects, page->cursor, object, page->cursor) {
		if (mrc_nl_dump_one(page, object))
			return -EMSGSIZE;
	}
	return 0;
}

/* A number that changes with @table in @only, or else in any device, and when a device comes or
 * goes. It is never 0, which to netlink means that the dump is not checked.
 */
static u32 mrc_nl_generation(struct net *net, const struct mrc_dev *only, enum mrc_table table)
{
	struct mrc_dev *mdev;
	u32 hash = 0;

	list_for_each_entry(mdev, mrc_dev_list(net), node) {
		if (!only || mdev == only)
			hash = jhash_2words(mdev->dev->ifindex, mdev->generation[table], hash);
	}
	return hash ?: 1;
}

/* The device with the lowest ifindex from @ifindex on. */
static struct mrc_dev *mrc_nl_dev_from(struct net *net, u32 ifindex)
{
	struct mrc_dev *mdev, *first = NULL;

	list_for_each_entry(mdev, mrc_dev_list(net), node) {
		if (mdev->dev->ifindex >= ifindex &&
		    (!first || mdev->dev->ifindex < first->dev->ifindex))
			first = mdev;
	}
	return first;
}

static int mrc_nl_dump_devs(struct mrc_nl_page *page, struct mrc_nl_dump_state *state)
{
	struct nlattr **attrs = genl_info_dump(page->cb)->attrs;
	struct net *net = sock_net(page->skb->sk);
	struct mrc_dev *only = NULL;
	int err;

	if (attrs[MRC_A_IFINDEX])
		only = mrc_nl_find_dev(net, attrs, page->cb->extack);
	if (IS_ERR(only))
		return PTR_ERR(only);
	if (page->kind->table)
		page->cb->seq = mrc_nl_generation(net, only, page->kind->table);

	while ((page->mdev = only ?: mrc_nl_dev_from(net, state->ifindex))) {
		page->cursor = state->ifindex == page->mdev->dev->ifindex ? state->cursor : 0;
		err = page->kind->dump(page);
		state->ifindex = page->mdev->dev->ifindex;
		state->cursor = page->cursor;
		if (err || only)
			return err;
		state->ifindex++;
		state->cursor = 0;
	}
	return 0;
}

int mrc_nl_dump(struct sk_buff *skb, struct netlink_callback *cb, const struct mrc_nl_kind *kind)
{
	struct mrc_nl_page page = { .skb = skb, .cb = cb, .kind = kind };
	int err;

	rtnl_lock();
	err = mrc_nl_dump_devs(&page, (struct mrc_nl_dump_state *)cb->ctx);
	rtnl_unlock();

	return err == -EMSGSIZE && skb->len ? skb->len : err;
}

bool mrc_nl_get_text(const struct nlattr *attr, char *text, size_t size)
{
	const u8 *c;

	if (!attr)
		return true;
	for (c = nla_data(attr); *c; c++) {
		if (*c < ' ' || *c == 0x7f)
			return false;
	}
	strscpy_pad(text, nla_data(attr), size);
	return true;
}

void mrc_nl_get_address(const struct nlattr *attr, struct in6_addr *address)
{
	if (attr)
		*address = nla_get_in6_addr(attr);
}

bool mrc_nl_is_prefix(const struct in6_addr *prefix, u8 len)
{
	struct in6_addr masked;

	ipv6_addr_prefix(&masked, prefix, len);
	return ipv6_addr_equal(&masked, prefix);
}

int mrc_nl_put_text(struct sk_buff *skb, int type, const char *text)
{
	return *text ? nla_put_string(skb, type, text) : 0;
}

int mrc_nl_put_address(struct sk_buff *skb, int type, const struct in6_addr *address)
{
	return ipv6_addr_any(address) ? 0 : nla_put_in6_addr(skb, type, address);
}

struct nlattr *mrc_nl_next(const struct genl_info *info, int type, struct nlattr *attr)
{
	struct nlattr *first = nlmsg_attrdata(info->nlhdr, GENL_HDRLEN);
	int left = nlmsg_attrlen(info->nlhdr, GENL_HDRLEN);

	if (attr) {
		left -= (u8 *)attr - (u8 *)first;
		first = nla_next(attr, &left);
	}
	return nla_find(first, left, type);
}

unsigned int mrc_nl_count(const struct genl_info *info, int type)
{
	struct nlattr *attr = NULL;
	unsigned int count = 0;

	while ((attr = mrc_nl_next(info, type, attr)))
		count++;
	return count;
}
