// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Batches of probes. */

#include "fabric/address.h"
#include "fabric/encap.h"
#include "fabric/prober.h"
#include "netlink/netlink.h"
#include "proto/wire.h"

#define MRC_NL_RESULT_SIZE	40
#define MRC_NL_PROBE_ENTROPY	0xc000

static bool mrc_nl_put_result(struct sk_buff *skb, const struct mrc_probe *probe)
{
	struct nlattr *nest = nla_nest_start(skb, MRC_A_BATCH_RESULT);

	if (!nest || nla_put_u32(skb, MRC_A_RESULT_ERROR, -probe->error))
		return false;
	if (!probe->error &&
	    (nla_put_u8(skb, MRC_A_RESULT_PLANE, probe->rx_plane) ||
	     nla_put_u64_64bit(skb, MRC_A_RESULT_RTT_NS, probe->rtt_ns, MRC_A_RESULT_PAD)))
		return false;
	nla_nest_end(skb, nest);
	return true;
}

static bool mrc_nl_batch_fill(struct sk_buff *skb, struct mrc_dev *mdev, const void *object)
{
	const struct mrc_probe_batch *batch = object;
	u32 i;

	if (nla_put_u64_64bit(skb, MRC_A_BATCH_COOKIE, batch->cookie, MRC_A_BATCH_PAD))
		return false;
	for (i = 0; i < batch->count; i++) {
		if (!mrc_nl_put_result(skb, &batch->probes[i]))
			return false;
	}
	return true;
}

static size_t mrc_nl_batch_size(const void *object)
{
	const struct mrc_probe_batch *batch = object;

	return batch->count * MRC_NL_RESULT_SIZE;
}

static const struct mrc_nl_kind mrc_nl_batches = {
	.fill = mrc_nl_batch_fill,
	.extra_size = mrc_nl_batch_size,
};

static void mrc_nl_batch_report(const struct mrc_probe_batch *batch)
{
	mrc_nl_unicast(batch->mdev, batch->portid, MRC_CMD_PROBE_NTF, &mrc_nl_batches, batch);
}

static int mrc_nl_probe_parse_path(struct genl_info *info, struct nlattr **attrs,
				   struct mrc_path *path)
{
	bool has_sid = attrs[MRC_A_PROBE_SID];

	path->plane = nla_get_u8(attrs[MRC_A_PROBE_PLANE]);
	path->entropy = mrc_nl_u32(attrs[MRC_A_PROBE_ENTROPY], MRC_NL_PROBE_ENTROPY);
	path->encap = mrc_nl_u8(attrs[MRC_A_PROBE_ENCAP],
				has_sid ? MRC_ENCAP_SEG6_REDUCED : MRC_ENCAP_NONE);
	mrc_nl_get_address(attrs[MRC_A_PROBE_SID], &path->sid);
	mrc_nl_get_address(attrs[MRC_A_PROBE_SEGMENT], &path->segment);

	if (has_sid && path->encap == MRC_ENCAP_NONE)
		GENL_SET_ERR_MSG(info, "a probe with a sid needs encap seg6 or seg6-reduced");
	else if (!has_sid && (path->encap != MRC_ENCAP_NONE || attrs[MRC_A_PROBE_SEGMENT]))
		GENL_SET_ERR_MSG(info, "a probe with an encap or a segment needs a sid");
	else if (path->encap == MRC_ENCAP_SEG6 && !MRC_HAS_SEG6)
		GENL_SET_ERR_MSG(info, MRC_NL_NO_SEG6);
	else if (!has_sid && !attrs[MRC_A_PROBE_PEER])
		GENL_SET_ERR_MSG(info, "a probe needs a peer, or a sid that leads back here");
	else
		return 0;
	return -EINVAL;
}

static int mrc_nl_probe_parse_dest(struct genl_info *info, struct nlattr **attrs,
				   struct mrc_dev *mdev, struct mrc_dest *dest)
{
	mrc_nl_get_address(attrs[MRC_A_PROBE_PEER], &dest->remote);
	mrc_nl_get_address(attrs[MRC_A_PROBE_LOCAL], &dest->local);

	if (!attrs[MRC_A_PROBE_LOCAL] && !mrc_address_select(mdev, &dest->remote, &dest->local))
		return mrc_nl_refuse(info->extack, NULL, -EINVAL,
				     "the device has no address of the probe's IP version");
	if (!attrs[MRC_A_PROBE_PEER])
		dest->remote = dest->local;

	if (!mrc_address_is_local(mdev, &dest->local))
		GENL_SET_ERR_MSG(info, "the probe's local address is not on the device");
	else if (!mrc_address_is_unicast(&dest->remote))
		GENL_SET_ERR_MSG(info, "a probe's peer must be a unicast address");
	else if (ipv6_addr_v4mapped(&dest->local) != ipv6_addr_v4mapped(&dest->remote))
		GENL_SET_ERR_MSG(info, "the probe's local and peer are of different IP versions");
	else if (attrs[MRC_A_PROBE_SID] && ipv6_addr_v4mapped(&dest->remote))
		GENL_SET_ERR_MSG(info, "a probe with a sid needs IPv6 addresses");
	else if (!attrs[MRC_A_PROBE_SID] && mrc_address_is_local(mdev, &dest->remote))
		GENL_SET_ERR_MSG(info, "a probe to this host needs a sid that leads back here");
	else
		return 0;
	return -EINVAL;
}

static int mrc_nl_probe_parse(struct genl_info *info, const struct nlattr *nest,
			      struct mrc_dev *mdev, struct mrc_probe *probe)
{
	const struct mrc_settings *settings = rcu_dereference(mdev->settings);
	struct nlattr *attrs[MRC_A_PROBE_MAX + 1];
	int err;

	if (nla_parse_nested(attrs, MRC_A_PROBE_MAX, nest, NULL, info->extack) ||
	    NL_REQ_ATTR_CHECK(info->extack, nest, attrs, MRC_A_PROBE_PLANE))
		return mrc_nl_refuse(info->extack, nest, -EINVAL, "a probe needs a plane");

	probe->size = mrc_nl_u16(attrs[MRC_A_PROBE_SIZE], 0);
	probe->dscp = mrc_nl_u8(attrs[MRC_A_PROBE_DSCP], settings->dscp[MRC_CLASS_CONTROL]);
	probe->port_status = mrc_nl_u32(attrs[MRC_A_PROBE_PORT_STATUS], 0);
	probe->op = attrs[MRC_A_PROBE_PORT_STATUS] ? MRC_ENDPOINT_PORT_STATUS :
						     MRC_ENDPOINT_EV_PROBE;

	err = mrc_nl_probe_parse_path(info, attrs, &probe->path);
	return err ? err : mrc_nl_probe_parse_dest(info, attrs, mdev, &probe->dest);
}

static int mrc_nl_batch_start(struct genl_info *info, struct mrc_probe_batch *batch)
{
	struct nlattr *nest = NULL;
	u32 i;

	batch->mdev = mrc_nl_find_dev(genl_info_net(info), info->attrs, info->extack);
	if (IS_ERR(batch->mdev))
		return PTR_ERR(batch->mdev);

	for (i = 0; i < batch->count; i++) {
		nest = mrc_nl_next(info, MRC_A_BATCH_PROBE, nest);
		if (mrc_nl_probe_parse(info, nest, batch->mdev, &batch->probes[i])) {
			NL_SET_BAD_ATTR(info->extack, nest);
			return -EINVAL;
		}
	}
	return mrc_probe_start(batch, info->extack);
}

/* Runs without RTNL, so that no reconfiguration delays a probe. */
int mrc_nl_probe_doit(struct sk_buff *skb, struct genl_info *info)
{
	const struct nlattr *cookie = info->attrs[MRC_A_BATCH_COOKIE];
	unsigned int count = mrc_nl_count(info, MRC_A_BATCH_PROBE);
	struct mrc_probe_batch *batch;
	int err;

	if (!count || count > MRC_PROBE_BATCH_MAX)
		return mrc_nl_refuse(info->extack, NULL, -EINVAL, "a batch has 1 to 256 probes");
	batch = kvzalloc(struct_size(batch, probes, count), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!batch)
		return -ENOMEM;

	batch->report = mrc_nl_batch_report;
	batch->cookie = cookie ? nla_get_u64(cookie) : 0;
	batch->portid = info->snd_portid;
	batch->timeout_us = mrc_nl_u32(info->attrs[MRC_A_BATCH_TIMEOUT_US], USEC_PER_SEC);
	batch->count = count;

	rcu_read_lock();
	err = mrc_nl_batch_start(info, batch);
	rcu_read_unlock();

	if (err)
		kvfree(batch);
	return err;
}
