// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Replies, notifications and dumps, and the reading of common attributes. */

#include <net/ipv6.h>
#include <net/sock.h>

#include "netlink/message.h"

struct mrc_nl_dump_state {
	unsigned long cursor;
	int ifindex;
};

int mrc_nl_refuse(struct netlink_ext_ack *extack, const struct nlattr *attr, int err,
		  const char *why)
{
	if (extack)
		extack->_msg = why;
	if (attr)
		NL_SET_BAD_ATTR(extack, attr);
	return err;
}

struct mrc_dev *mrc_nl_find_dev(struct net *net, const struct nlattr *ifindex,
				struct netlink_ext_ack *extack)
{
	const char *why = "the request names no device";
	struct mrc_dev *mdev;
	int err = -EINVAL;

	if (ifindex) {
		list_for_each_entry_rcu(mdev, mrc_dev_list(net), node, lockdep_rtnl_is_held()) {
			if (mdev->dev->ifindex == nla_get_u32(ifindex))
				return mdev;
		}
		why = "there is no mrc device with this index";
		err = -ENODEV;
	}
	return ERR_PTR(mrc_nl_refuse(extack, ifindex, err, why));
}

static int mrc_nl_put(struct sk_buff *skb, u32 portid, u32 seq, int flags, u8 cmd,
		      const struct mrc_nl_message *message)
{
	void *header = genlmsg_put(skb, portid, seq, &mrc_nl_family, flags, cmd);
	struct mrc_dev *mdev = message->mdev;

	if (!header)
		return -EMSGSIZE;
	if ((mdev && nla_put_u32(skb, MRC_A_IFINDEX, mdev->dev->ifindex)) ||
	    !message->fill(skb, mdev, message->object)) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

static struct sk_buff *mrc_nl_build(u32 portid, u32 seq, u8 cmd,
				    const struct mrc_nl_message *message, gfp_t gfp)
{
	struct sk_buff *skb = genlmsg_new(message->size ?: MRC_NL_SIZE, gfp);

	if (skb && WARN_ON_ONCE(mrc_nl_put(skb, portid, seq, 0, cmd, message))) {
		nlmsg_free(skb);
		return NULL;
	}
	return skb;
}

int mrc_nl_reply(struct genl_info *info, const struct mrc_nl_message *message)
{
	struct sk_buff *skb;

	skb = mrc_nl_build(info->snd_portid, info->snd_seq, info->genlhdr->cmd, message,
			   GFP_KERNEL);
	return skb ? genlmsg_reply(skb, info) : -ENOMEM;
}

/* Paths change under a spinlock; configuration does not. */
void mrc_nl_notify(enum mrc_nl_group group, u8 cmd, const struct mrc_nl_message *message)
{
	gfp_t gfp = group == MRC_NL_GROUP_PATHS ? GFP_ATOMIC | __GFP_NOWARN : GFP_KERNEL;
	struct net *net = dev_net(message->mdev->dev);
	struct sk_buff *skb;

	/* A dying namespace may have closed its netlink socket already. */
	if (!check_net(net) || !genl_has_listeners(&mrc_nl_family, net, group))
		return;

	skb = mrc_nl_build(0, 0, cmd, message, gfp);
	if (skb)
		genlmsg_multicast_netns(&mrc_nl_family, net, skb, 0, group, gfp);
	else
		genl_set_err(&mrc_nl_family, net, 0, group, -ENOBUFS);
}

void mrc_nl_tell(u32 portid, u8 cmd, const struct mrc_nl_message *message)
{
	struct net *net = maybe_get_net(dev_net(message->mdev->dev));
	struct sk_buff *skb;

	if (!net)
		return;
	skb = mrc_nl_build(0, 0, cmd, message, GFP_ATOMIC | __GFP_NOWARN);
	if (skb)
		genlmsg_unicast(net, skb, portid);
	put_net(net);
}

int mrc_nl_dump_one(struct sk_buff *skb, struct netlink_callback *cb, mrc_nl_fill_t *fill,
		    struct mrc_dev *mdev, const void *object)
{
	const struct mrc_nl_message message = { .fill = fill, .mdev = mdev, .object = object };
	const struct genlmsghdr *request = nlmsg_data(cb->nlh);

	return mrc_nl_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, NLM_F_MULTI,
			  request->cmd, &message);
}

static struct mrc_dev *mrc_nl_dev_from(struct net *net, int ifindex)
{
	struct mrc_dev *mdev, *first = NULL;

	list_for_each_entry(mdev, mrc_dev_list(net), node) {
		if (mdev->dev->ifindex >= ifindex &&
		    (!first || mdev->dev->ifindex < first->dev->ifindex))
			first = mdev;
	}
	return first;
}

static int mrc_nl_dump_all(struct sk_buff *skb, struct netlink_callback *cb, mrc_nl_dump_t *dump)
{
	struct mrc_nl_dump_state *state = (struct mrc_nl_dump_state *)cb->ctx;
	struct mrc_dev *mdev;
	int err;

	while ((mdev = mrc_nl_dev_from(sock_net(skb->sk), state->ifindex))) {
		if (state->ifindex != mdev->dev->ifindex)
			state->cursor = 0;
		state->ifindex = mdev->dev->ifindex;

		err = dump(skb, cb, mdev, &state->cursor);
		if (err || state->ifindex == INT_MAX)
			return err;
		state->ifindex++;
		state->cursor = 0;
	}
	return 0;
}

int mrc_nl_dump(struct sk_buff *skb, struct netlink_callback *cb, mrc_nl_dump_t *dump)
{
	struct mrc_nl_dump_state *state = (struct mrc_nl_dump_state *)cb->ctx;
	const struct nlattr *ifindex = genl_info_dump(cb)->attrs[MRC_A_IFINDEX];
	struct mrc_dev *mdev;
	int err;

	rtnl_lock();
	if (ifindex) {
		mdev = mrc_nl_find_dev(sock_net(skb->sk), ifindex, cb->extack);
		err = IS_ERR(mdev) ? PTR_ERR(mdev) : dump(skb, cb, mdev, &state->cursor);
	} else {
		err = mrc_nl_dump_all(skb, cb, dump);
	}
	rtnl_unlock();

	return err == -EMSGSIZE && skb->len ? skb->len : err;
}

int mrc_nl_dump_keyless(struct sk_buff *skb, struct netlink_callback *cb, int key,
			mrc_nl_dump_t *dump)
{
	const struct nlattr *attr = genl_info_dump(cb)->attrs[key];

	if (attr)
		return mrc_nl_refuse(cb->extack, attr, -EINVAL, "this dump takes only a device");
	return mrc_nl_dump(skb, cb, dump);
}

int mrc_nl_check_exclusive(struct genl_info *info, int attr, bool exists)
{
	if (exists && info->attrs[attr])
		return mrc_nl_refuse(info->extack, NULL, -EEXIST, "it exists already");
	return 0;
}

int mrc_nl_get_text(const struct nlattr *attr, char *text, size_t size,
		    struct netlink_ext_ack *extack)
{
	const u8 *c;

	if (!attr)
		return 0;
	for (c = nla_data(attr); *c; c++) {
		if (*c < ' ' || *c == 0x7f)
			return mrc_nl_refuse(extack, attr, -EINVAL,
					     "the text holds a control character");
	}
	strscpy_pad(text, nla_data(attr), size);
	return 0;
}

void mrc_nl_get_address(const struct nlattr *attr, struct in6_addr *address)
{
	if (attr)
		*address = nla_get_in6_addr(attr);
}

int mrc_nl_check_prefix(const struct nlattr *attr, const struct in6_addr *prefix, u8 len,
			struct netlink_ext_ack *extack)
{
	struct in6_addr masked;

	ipv6_addr_prefix(&masked, prefix, len);
	if (!ipv6_addr_equal(&masked, prefix))
		return mrc_nl_refuse(extack, attr, -EINVAL,
				     "the prefix has bits set beyond its length");
	return 0;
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
