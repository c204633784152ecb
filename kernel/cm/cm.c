// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Starts the connection manager, and receives the handshake's messages on queue pair 1. */

#include <linux/netdevice.h>

#include "cm/absent.h"
#include "cm/conn.h"
#include "fabric/stats.h"
#include "transport/inspect.h"

/* Returns whether the queue pair became ready. Short of memory, it waits for the next ACCEPT. */
static bool mrc_cm_connecting(struct mrc_conn *conn, const struct mrc_handshake *msg)
{
	struct mrc_qp_end remote = { .mpr = msg->mpr };
	struct mrc_qp *qp = &conn->qp;
	void *memory;

	WRITE_ONCE(conn->answer, MRC_ANSWER_PEER);
	switch (msg->type) {
	case MRC_HANDSHAKE_CHALLENGE:
		if (msg->cookie != conn->cookie && msg->plane < MRC_MAX_PLANES) {
			conn->cookie = msg->cookie;
			qp->peer->cookie = msg->cookie;
			mrc_deadline_resume(&conn->deadline, 0, qp->peer->now);
			mrc_conn_request(conn, msg->plane, msg->attempt);
		}
		return false;
	case MRC_HANDSHAKE_REJECT:
		mrc_completer_fail(qp, -ECONNREFUSED, 0, NULL);
		return false;
	case MRC_HANDSHAKE_ACCEPT:
		memory = mrc_requester_alloc(&remote, GFP_ATOMIC);
		if (!memory)
			return false;

		mrc_conn_read_end(&qp->remote, msg);
		mrc_conn_establish(conn, memory);
		mrc_requester_heard(qp);
		return true;
	default:
		return false;
	}
}

static void mrc_cm_closed(struct mrc_qp *qp, const struct mrc_handshake *msg)
{
	if (msg->reason >= MRC_AETH_NAK_INVALID && msg->reason <= MRC_AETH_NAK_OPERATION) {
		mrc_completer_nak(qp, msg->psn + 1, msg->reason);
		return;
	}

	if (msg->reason != MRC_CLOSE_UNKNOWN)
		mrc_completer_ack(qp, msg->psn);
	mrc_completer_fail(qp, msg->reason == MRC_CLOSE_ORDERLY ? -EPIPE : -ECONNRESET, 0, NULL);
}

/* Takes in @msg for the connection that it names, and adjusts @reply, whose type is 0 if
 * none is due. Returns whether the queue pair became ready.
 */
static bool mrc_cm_handle(struct mrc_conn *conn, const struct mrc_handshake *msg,
			  struct mrc_handshake *reply)
{
	struct mrc_qp *qp = &conn->qp;

	if (qp->state == MRC_QP_CONNECTING) {
		reply->type = 0;
		return mrc_cm_connecting(conn, msg);
	}

	if (!qp->connected || msg->source_qpn != qp->remote.qpn)
		return false;

	if (qp->state == MRC_QP_FAILED) {
		reply->reason = conn->close_reason;
		reply->psn = READ_ONCE(qp->resp.succeeded);
		return false;
	}

	reply->type = msg->type == MRC_HANDSHAKE_PING ? MRC_HANDSHAKE_PONG : 0;
	reply->reason = 0;
	if (msg->type == MRC_HANDSHAKE_CLOSE)
		mrc_cm_closed(qp, msg);
	else if (msg->type == MRC_HANDSHAKE_PONG && mrc_conn_is_waiting(conn))
		mrc_requester_heard(qp);
	return false;
}

/* Takes in QUERY or LIMITS. Returns whether @msg is from the far end of @conn. */
static bool mrc_cm_exchange_limits(struct mrc_conn *conn, struct mrc_dev *mdev,
				   const struct mrc_handshake *msg, const struct mrc_rx *rx)
{
	bool known, query = msg->type == MRC_HANDSHAKE_QUERY;
	struct mrc_qp *qp = &conn->qp;
	struct mrc_handshake reply;

	spin_lock(&qp->peer->lock);
	mrc_peer_refresh(qp->peer);
	known = qp->state == MRC_QP_READY && !conn->token && msg->source_qpn == qp->remote.qpn &&
		(query || msg->token == conn->cookie);
	if (known && !query)
		mrc_requester_learn_limits(qp, msg->mpr, msg->max_wimm);
	spin_unlock(&qp->peer->lock);
	mrc_peer_xmit(qp->peer);

	if (known && query) {
		mrc_conn_reverse(&reply, MRC_HANDSHAKE_LIMITS, msg);
		mrc_conn_describe_limits(conn, &reply);
		mrc_conn_reply(mdev, rx, &reply);
	}
	return known;
}

/* Returns whether @msg names a connection of ours. */
static bool mrc_cm_dispatch(struct mrc_dev *mdev, const struct mrc_handshake *msg,
			    const struct mrc_rx *rx)
{
	struct mrc_qp *qp = mrc_qp_lookup(dev_net(mrc_dev_netdev(mdev)), msg->dest_qpn);
	bool asks = msg->type == MRC_HANDSHAKE_PING || msg->type == MRC_HANDSHAKE_ACCEPT;
	struct mrc_conn *conn = qp && mrc_qp_matches(qp, mdev, rx) ? mrc_conn_of(qp) : NULL;
	bool known = conn && conn->token == msg->token;
	struct mrc_handshake reply;
	bool ready = false;

	if (msg->type == MRC_HANDSHAKE_QUERY || msg->type == MRC_HANDSHAKE_LIMITS)
		return conn && mrc_cm_exchange_limits(conn, mdev, msg, rx);

	/* Unless we know the connection, the sender holds one that is dead. */
	mrc_conn_reverse(&reply, asks ? MRC_HANDSHAKE_CLOSE : 0, msg);
	reply.reason = MRC_CLOSE_UNKNOWN;

	if (known) {
		spin_lock(&qp->peer->lock);
		mrc_peer_refresh(qp->peer);
		ready = mrc_cm_handle(conn, msg, &reply);
		spin_unlock(&qp->peer->lock);
		mrc_peer_xmit(qp->peer);
	}

	if (ready)
		mrc_owner_enforce(conn);
	if (ready && !READ_ONCE(qp->closed))
		qp->ops->event(qp->context);
	if (reply.type)
		mrc_conn_reply(mdev, rx, &reply);
	return known;
}

static void mrc_cm_receive(struct mrc_dev *mdev, struct sk_buff *skb, const struct mrc_rx *rx)
{
	struct mrc_handshake msg;

	mrc_absent_forget(dev_net(mrc_dev_netdev(mdev)), mrc_dev_netdev(mdev)->ifindex,
			  &rx->remote);
	if (mrc_handshake_parse(&msg, skb->data, rx->len - MRC_BTH_LEN) || !msg.token) {
		mrc_packet_drop(mdev, skb, MRC_DROP_BAD_HANDSHAKE);
	} else if (msg.type == MRC_HANDSHAKE_REQUEST && !mrc_listen_receive(mdev, &msg, rx)) {
		mrc_packet_drop(mdev, skb, MRC_DROP_HANDSHAKE_BACKLOG);
	} else if (msg.type != MRC_HANDSHAKE_REQUEST && !mrc_cm_dispatch(mdev, &msg, rx)) {
		mrc_packet_drop(mdev, skb, MRC_DROP_NO_QP);
	} else {
		mrc_stat_inc(mdev, MRC_STAT_RX_HANDSHAKES);
		consume_skb(skb);
	}
}

/* Only who has seen the REQUEST can quote its token. */
static void mrc_cm_refused(struct mrc_dev *mdev, const u8 *quote, const struct mrc_rx *rx)
{
	struct mrc_handshake msg;
	struct mrc_qp *qp;

	if (mrc_handshake_parse(&msg, quote, rx->len - MRC_BTH_LEN) ||
	    msg.type != MRC_HANDSHAKE_REQUEST)
		return;

	qp = mrc_qp_lookup(dev_net(mrc_dev_netdev(mdev)), msg.source_qpn);
	if (!qp || !mrc_qp_matches(qp, mdev, rx) || mrc_conn_of(qp)->token != msg.token)
		return;

	spin_lock(&qp->peer->lock);
	mrc_peer_refresh(qp->peer);
	mrc_conn_refused(mrc_conn_of(qp));
	spin_unlock(&qp->peer->lock);
}

bool mrc_cm_inspect_next(struct net *net, unsigned long *cursor, struct mrc_qp_info *info,
			 enum mrc_service *service)
{
	struct mrc_qp *qp;

	rcu_read_lock();
	qp = mrc_qp_find_from(net, cursor);
	if (qp) {
		mrc_inspect_qp(qp, info);
		*service = mrc_conn_of(qp)->service;
	}
	rcu_read_unlock();
	return qp;
}

static void mrc_cm_free(struct mrc_qp *qp)
{
	hrtimer_cancel(&mrc_conn_of(qp)->timer.hrtimer);
	kfree(mrc_conn_of(qp));
}

static const struct mrc_cm_ops mrc_cm_ops = {
	.receive	= mrc_cm_receive,
	.refused	= mrc_cm_refused,
	.limits_wanted	= mrc_conn_query,
	.stalled	= mrc_conn_stalled,
	.failed		= mrc_conn_failed,
	.free		= mrc_cm_free,
};

/* Packets arrive as soon as the transport has started, so that comes last. */
int __init mrc_cm_init(void)
{
	int err;

	err = register_pernet_subsys(&mrc_owner_net_ops);
	if (err)
		return err;

	err = register_pernet_subsys(&mrc_listen_net_ops);
	if (err)
		goto err_owner;

	err = mrc_transport_init(&mrc_cm_ops);
	if (err)
		goto err_listen;
	return 0;

err_listen:
	unregister_pernet_subsys(&mrc_listen_net_ops);
err_owner:
	unregister_pernet_subsys(&mrc_owner_net_ops);
	return err;
}

void mrc_cm_exit(void)
{
	mrc_transport_exit();
	mrc_absent_exit();
	unregister_pernet_subsys(&mrc_listen_net_ops);
	unregister_pernet_subsys(&mrc_owner_net_ops);
}
