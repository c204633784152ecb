// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Paths: those that peers are using, and those that a peer would get. */

#include "fabric/address.h"
#include "fabric/encap.h"
#include "netlink/netlink.h"
#include "transport/inspect.h"

static bool mrc_nl_path_fill_config(struct sk_buff *skb, struct mrc_dev *mdev, const void *object)
{
	const struct mrc_path_info *info = object;
	const struct mrc_path *path = &info->path;
	u32 profile;

	rcu_read_lock();
	profile = mrc_path_ev_profile(mdev, &info->dest);
	rcu_read_unlock();

	return !(nla_put_in6_addr(skb, MRC_A_PATH_PEER, &info->dest.remote) ||
		 mrc_nl_put_address(skb, MRC_A_PATH_LOCAL, &info->dest.local) ||
		 nla_put_u32(skb, MRC_A_PATH_EV_PROFILE, profile) ||
		 nla_put_u8(skb, MRC_A_PATH_PLANE, path->plane) ||
		 nla_put_u32(skb, MRC_A_PATH_ENTROPY, path->entropy) ||
		 nla_put_u16(skb, MRC_A_PATH_VARIANTS, path->variants) ||
		 nla_put_u8(skb, MRC_A_PATH_ENCAP,
			    path->encap == MRC_ENCAP_LOOPBACK ? MRC_ENCAP_NONE : path->encap) ||
		 mrc_nl_put_address(skb, MRC_A_PATH_SID, &path->sid) ||
		 mrc_nl_put_address(skb, MRC_A_PATH_SEGMENT, &path->segment) ||
		 nla_put_u8(skb, MRC_A_PATH_STATE, info->state));
}

static bool mrc_nl_path_fill(struct sk_buff *skb, struct mrc_dev *mdev, const void *object)
{
	const struct mrc_path_info *info = object;

	return mrc_nl_path_fill_config(skb, mdev, info) &&
	       !((info->spare && nla_put_flag(skb, MRC_A_PATH_SPARE)) ||
		 nla_put_u64_64bit(skb, MRC_A_PATH_RTT_NS, info->rtt_ns, MRC_A_PATH_PAD) ||
		 nla_put_u64_64bit(skb, MRC_A_PATH_PACKETS, info->packets, MRC_A_PATH_PAD) ||
		 nla_put_u64_64bit(skb, MRC_A_PATH_LOSSES, info->losses, MRC_A_PATH_PAD));
}

static int mrc_nl_path_dump_one(void *page, const struct mrc_path_info *info)
{
	return mrc_nl_dump_one(page, info);
}

static int mrc_nl_path_dump(struct mrc_nl_page *page)
{
	const struct nlattr *peer = genl_info_dump(page->cb)->attrs[MRC_A_PATH_PEER];
	struct mrc_path_walk walk = {
		.remote = peer ? nla_data(peer) : NULL,
		.cursor = &page->cursor,
		.visit = mrc_nl_path_dump_one,
		.context = page,
	};

	return mrc_inspect_paths(page->mdev, &walk);
}

/* No table: peers come and go all the time, and a reader that retried would never finish. */
static const struct mrc_nl_kind mrc_nl_live_paths = {
	.fill = mrc_nl_path_fill,
	.dump = mrc_nl_path_dump,
};

void mrc_nl_path_notify(struct mrc_dev *mdev, const struct mrc_path_info *path)
{
	mrc_nl_notify(mdev, MRC_CMD_PATH_NTF, &mrc_nl_live_paths, path);
}

int mrc_nl_path_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mrc_nl_dump(skb, cb, &mrc_nl_live_paths);
}

/* Each page builds the list anew. The same configuration gives the same paths in the same order. */
static int mrc_nl_path_resolve(struct mrc_nl_page *page)
{
	struct nlattr **attrs = genl_info_dump(page->cb)->attrs;
	struct netlink_ext_ack *extack = page->cb->extack;
	struct mrc_path_info info = {
		.dest.remote = nla_get_in6_addr(attrs[MRC_A_PATH_PEER]),
		.dest.ev_profile = mrc_nl_u32(attrs[MRC_A_PATH_EV_PROFILE], 0),
	};
	struct mrc_path_list *list;
	int err = 0;

	rcu_read_lock();
	mrc_address_select(page->mdev, &info.dest.remote, &info.dest.local);
	rcu_read_unlock();

	list = mrc_path_list_build(page->mdev, &info.dest);
	if (list == ERR_PTR(-ENOENT))
		NL_SET_ERR_MSG_ATTR(extack, attrs[MRC_A_PATH_EV_PROFILE],
				    "no EV profile has this id");
	if (list == ERR_PTR(-ENETUNREACH))
		NL_SET_ERR_MSG(extack, "the planes and the EV profile give no path to this peer");
	if (IS_ERR(list))
		return PTR_ERR(list);

	for (; page->cursor < list->count; page->cursor++) {
		info.path = list->paths[page->cursor];
		info.state = info.path.denied ? MRC_EV_STATE_DENIED : MRC_EV_STATE_GOOD;
		err = mrc_nl_dump_one(page, &info);
		if (err)
			break;
	}
	mrc_path_list_free(list);
	return err;
}

static const struct mrc_nl_kind mrc_nl_resolved_paths = {
	.fill = mrc_nl_path_fill_config,
	.dump = mrc_nl_path_resolve,
	.table = MRC_TABLE_PATHS,
};

int mrc_nl_path_resolve_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct nlattr **attrs = genl_info_dump(cb)->attrs;

	if (NL_REQ_ATTR_CHECK(cb->extack, NULL, attrs, MRC_A_PATH_IFINDEX) ||
	    NL_REQ_ATTR_CHECK(cb->extack, NULL, attrs, MRC_A_PATH_PEER))
		return mrc_nl_refuse(cb->extack, NULL, -EINVAL,
				     "resolving paths needs a device's ifindex and a peer");
	return mrc_nl_dump(skb, cb, &mrc_nl_resolved_paths);
}
