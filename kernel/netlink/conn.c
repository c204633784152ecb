// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Connections and listeners.
 *
 * Their dumps are never interrupted, since on a busy host every retry would be too.
 */

#include <linux/cred.h>
#include <net/sock.h>

#include "cm/cm.h"
#include "netlink/netlink.h"
#include "transport/inspect.h"

/* A queue pair, as one reader may see it. */
struct mrc_nl_conn {
	struct mrc_qp_info info;
	enum mrc_service service;
	uid_t uid;	/* its owner, in the reader's namespace */
	/* the reader may see the queue pair numbers, with which it could forge packets */
	bool trusted;
};

/* A dump; another process may read its later pages. */
struct mrc_nl_conn_dump_state {
	unsigned long cursor;	/* where the next page starts */
	kuid_t euid;		/* the user who sent the request */
	bool admin;		/* that user had CAP_NET_ADMIN over the namespace */
};

static const u8 mrc_nl_conn_types[] = {
	[MRC_SERVICE_STREAM]	= MRC_CONN_TYPE_STREAM,
	[MRC_SERVICE_RDM]	= MRC_CONN_TYPE_RDM,
};

static const u8 mrc_nl_conn_states[] = {
	[MRC_QP_IDLE]		= MRC_CONN_STATE_IDLE,
	[MRC_QP_CONNECTING]	= MRC_CONN_STATE_CONNECTING,
	[MRC_QP_READY]		= MRC_CONN_STATE_READY,
	[MRC_QP_FAILED]		= MRC_CONN_STATE_FAILED,
};

static int mrc_nl_conn_put_u64(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, MRC_A_CONN_PAD);
}

static bool mrc_nl_conn_fill(struct sk_buff *skb, struct mrc_dev *unused, const void *object)
{
	const struct mrc_nl_conn *conn = object;
	const struct mrc_qp_info *info = &conn->info;

	if (conn->trusted && (nla_put_u32(skb, MRC_A_CONN_LOCAL_QPN, info->local.qpn) ||
			      nla_put_u32(skb, MRC_A_CONN_PEER_QPN, info->remote.qpn)))
		return false;

	return !(nla_put_u32(skb, MRC_A_CONN_IFINDEX, info->ifindex) ||
		 nla_put_u8(skb, MRC_A_CONN_TYPE, mrc_nl_conn_types[conn->service]) ||
		 nla_put_u8(skb, MRC_A_CONN_STATE, mrc_nl_conn_states[info->state]) ||
		 (info->error && nla_put_u32(skb, MRC_A_CONN_ERROR, abs(info->error))) ||
		 nla_put_in6_addr(skb, MRC_A_CONN_LOCAL, &info->local.addr) ||
		 nla_put_u16(skb, MRC_A_CONN_LOCAL_PORT, info->local.port) ||
		 nla_put_in6_addr(skb, MRC_A_CONN_PEER, &info->remote.addr) ||
		 nla_put_u16(skb, MRC_A_CONN_PEER_PORT, info->remote.port) ||
		 nla_put_u32(skb, MRC_A_CONN_UID, conn->uid) ||
		 mrc_nl_conn_put_u64(skb, MRC_A_CONN_INODE, info->inode) ||
		 nla_put_u32(skb, MRC_A_CONN_PMTU, info->local.pmtu) ||
		 mrc_nl_conn_put_u64(skb, MRC_A_CONN_SRTT_NS, info->srtt_ns) ||
		 mrc_nl_conn_put_u64(skb, MRC_A_CONN_BASE_RTT_NS, info->base_rtt_ns) ||
		 nla_put_u32(skb, MRC_A_CONN_TARGET_DELAY_NS, info->target_delay_ns) ||
		 nla_put_u32(skb, MRC_A_CONN_MAX_CWND, info->max_cwnd) ||
		 nla_put_u32(skb, MRC_A_CONN_CWND, info->cwnd) ||
		 nla_put_u32(skb, MRC_A_CONN_INFLIGHT, info->inflight) ||
		 nla_put_u32(skb, MRC_A_CONN_WINDOW, info->window) ||
		 mrc_nl_conn_put_u64(skb, MRC_A_CONN_TX_BYTES, info->tx_bytes) ||
		 mrc_nl_conn_put_u64(skb, MRC_A_CONN_RX_BYTES, info->rx_bytes) ||
		 mrc_nl_conn_put_u64(skb, MRC_A_CONN_RETRANSMITS, info->retransmits) ||
		 nla_put_64bit(skb, MRC_A_CONN_PLANE_PACKETS, sizeof(info->plane_packets),
			       info->plane_packets, MRC_A_CONN_PAD));
}

static const struct mrc_nl_kind mrc_nl_conns = { .fill = mrc_nl_conn_fill };

int mrc_nl_conn_get_start(struct netlink_callback *cb)
{
	struct mrc_nl_conn_dump_state *state = (struct mrc_nl_conn_dump_state *)cb->ctx;

	state->euid = current_euid();
	state->admin = ns_capable_noaudit(sock_net(cb->skb->sk)->user_ns, CAP_NET_ADMIN);
	return 0;
}

int mrc_nl_conn_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct mrc_nl_conn_dump_state *state = (struct mrc_nl_conn_dump_state *)cb->ctx;
	u32 ifindex = mrc_nl_u32(genl_info_dump(cb)->attrs[MRC_A_CONN_IFINDEX], 0);
	struct mrc_nl_page page = { .skb = skb, .cb = cb, .kind = &mrc_nl_conns };
	struct net *net = sock_net(skb->sk);
	struct mrc_nl_conn conn;

	for (; mrc_cm_inspect_next(net, &state->cursor, &conn.info, &conn.service);
	     state->cursor++) {
		cond_resched();
		if (ifindex && ifindex != conn.info.ifindex)
			continue;

		conn.uid = from_kuid_munged(current_user_ns(), conn.info.uid);
		conn.trusted = state->admin || uid_eq(conn.info.uid, state->euid);
		if (mrc_nl_dump_one(&page, &conn))
			return skb->len;
	}
	return 0;
}

static bool mrc_nl_listener_fill(struct sk_buff *skb, struct mrc_dev *unused, const void *object)
{
	const struct mrc_listener_info *info = object;

	return !(nla_put_u32(skb, MRC_A_CONN_IFINDEX, max(info->ifindex, 0)) ||
		 nla_put_u8(skb, MRC_A_CONN_TYPE, mrc_nl_conn_types[info->service]) ||
		 nla_put_u8(skb, MRC_A_CONN_STATE, MRC_CONN_STATE_LISTENING) ||
		 nla_put_in6_addr(skb, MRC_A_CONN_LOCAL, &info->addr) ||
		 nla_put_u16(skb, MRC_A_CONN_LOCAL_PORT, info->port) ||
		 nla_put_u32(skb, MRC_A_CONN_UID, from_kuid_munged(current_user_ns(), info->uid)) ||
		 mrc_nl_conn_put_u64(skb, MRC_A_CONN_INODE, info->inode) ||
		 nla_put_u32(skb, MRC_A_CONN_QUEUED, info->queued) ||
		 nla_put_u32(skb, MRC_A_CONN_BACKLOG, info->backlog));
}

static const struct mrc_nl_kind mrc_nl_listeners = { .fill = mrc_nl_listener_fill };

static bool mrc_nl_listens_on(struct net *net, const struct mrc_listener_info *info, u32 ifindex)
{
	struct mrc_dev *mdev;
	bool listens;

	rcu_read_lock();
	mdev = mrc_dev_by_index(net, ifindex);
	listens = mdev && mrc_dev_matches(mdev, info->ifindex);
	rcu_read_unlock();
	return listens;
}

int mrc_nl_listener_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct mrc_nl_conn_dump_state *state = (struct mrc_nl_conn_dump_state *)cb->ctx;
	u32 ifindex = mrc_nl_u32(genl_info_dump(cb)->attrs[MRC_A_CONN_IFINDEX], 0);
	struct mrc_nl_page page = { .skb = skb, .cb = cb, .kind = &mrc_nl_listeners };
	struct net *net = sock_net(skb->sk);
	struct mrc_listener_info info;

	for (; mrc_listener_inspect_next(net, &state->cursor, &info); state->cursor++) {
		cond_resched();
		if ((!ifindex || mrc_nl_listens_on(net, &info, ifindex)) &&
		    mrc_nl_dump_one(&page, &info))
			return skb->len;
	}
	return 0;
}
