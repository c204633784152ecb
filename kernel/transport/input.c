// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Where the fabric calls the transport: parses each packet, and dispatches it. */

#include <linux/netdevice.h>

#include "fabric/stats.h"
#include "transport/peer_table.h"
#include "transport/qp.h"

static void mrc_input_feedback(struct mrc_qp *qp, struct mrc_dev *mdev, struct sk_buff *skb,
			       const struct mrc_header *hdr)
{
	struct mrc_peer *peer = qp->peer;
	bool valid;

	spin_lock(&peer->lock);
	mrc_peer_refresh(peer);
	valid = mrc_completer_receive(qp, hdr);
	mrc_peer_unlock_xmit(peer);

	if (!valid) {
		mrc_packet_drop(mdev, skb, MRC_DROP_STALE_FEEDBACK);
		return;
	}

	if (hdr->opcode == MRC_OP_ACK)
		qp->ops->progress(qp->context);
	consume_skb(skb);
}

static void mrc_input_qp(struct mrc_dev *mdev, struct sk_buff *skb, const struct mrc_header *hdr,
			 const struct mrc_rx *rx)
{
	struct mrc_qp *qp = mrc_qp_lookup(dev_net(mrc_dev_netdev(mdev)), hdr->dqp);

	if (!qp)
		mrc_packet_drop(mdev, skb, MRC_DROP_NO_QP);
	else if (!mrc_qp_was_connected(qp))
		mrc_packet_drop(mdev, skb, MRC_DROP_QP_NOT_READY);
	else if (!mrc_qp_matches(qp, mdev, rx))
		mrc_packet_drop(mdev, skb, MRC_DROP_WRONG_PEER);
	else if (hdr->opcode == MRC_OP_SACK || hdr->opcode == MRC_OP_NACK ||
		 hdr->opcode == MRC_OP_ACK)
		mrc_input_feedback(qp, mdev, skb, hdr);
	else
		mrc_responder_receive(qp, mdev, skb, hdr, rx);
}

/* A trimmed packet has no iCRC to vouch for it, so only a trimmed write is answered. */
static int mrc_input_parse(struct mrc_header *hdr, struct sk_buff *skb, const struct mrc_rx *rx)
{
	if (!rx->trim)
		return mrc_wire_parse(hdr, skb->data, rx->len);
	if (mrc_wire_parse_trimmed(hdr, skb->data, rx->len) || !mrc_op_is_write(hdr->opcode))
		return -EBADMSG;
	return 0;
}

/* Feedback and probes may carry a reserved partition key, whose value MRC leaves open. */
static bool mrc_input_is_foreign(const struct mrc_dev *mdev, const struct mrc_header *hdr)
{
	switch (hdr->opcode) {
	case MRC_OP_ACK:
	case MRC_OP_SACK:
	case MRC_OP_NACK:
	case MRC_OP_PROBE:
	case MRC_OP_ENDPOINT_REQ:
	case MRC_OP_ENDPOINT_RESP:
		return false;
	default:
		return !mrc_dev_in_partition(mdev, hdr->pkey);
	}
}

static void mrc_input(struct mrc_dev *mdev, struct sk_buff *skb, const struct mrc_rx *rx)
{
	struct mrc_header hdr;
	int header_len = mrc_input_parse(&hdr, skb, rx);
	bool endpoint;

	if (header_len < 0) {
		mrc_packet_drop(mdev, skb, MRC_DROP_BAD_HEADER);
		return;
	}

	/* Behind a veth, the packet still counts against its sender's port. */
	skb_orphan(skb);
	__skb_pull(skb, header_len);
	endpoint = hdr.opcode == MRC_OP_ENDPOINT_REQ || hdr.opcode == MRC_OP_ENDPOINT_RESP;

	if (mrc_input_is_foreign(mdev, &hdr))
		mrc_packet_drop(mdev, skb, MRC_DROP_BAD_PKEY);
	else if (hdr.dqp == MRC_QPN_HANDSHAKE && hdr.opcode == MRC_OP_HANDSHAKE)
		mrc_cm->receive(mdev, skb, rx);
	else if (hdr.dqp == MRC_QPN_ENDPOINT && endpoint)
		mrc_endpoint_receive(mdev, skb, &hdr, rx);
	else if (endpoint || (hdr.opcode & MRC_OP_CLASS_MASK) != MRC_OP_CLASS)
		mrc_packet_drop(mdev, skb, MRC_DROP_BAD_HEADER);
	else
		mrc_input_qp(mdev, skb, &hdr, rx);
}

static bool mrc_input_train(struct mrc_dev *mdev, struct sk_buff *skb, const struct mrc_rx *rx,
			    const struct mrc_train *train)
{
	struct mrc_qp *qp = mrc_qp_lookup(dev_net(mrc_dev_netdev(mdev)), train->first.dqp);

	return qp && mrc_qp_was_connected(qp) && mrc_qp_matches(qp, mdev, rx) &&
	       !mrc_input_is_foreign(mdev, &train->first) &&
	       mrc_responder_receive_train(qp, mdev, skb, train, rx);
}

static void mrc_input_refused(struct mrc_dev *mdev, const u8 *quote, const struct mrc_rx *rx)
{
	if (quote[0] == MRC_OP_HANDSHAKE)
		mrc_cm->refused(mdev, quote + MRC_BTH_LEN, rx);
}

static const struct mrc_fabric_ops mrc_transport_ops = {
	.attach		= mrc_peer_table_create,
	.detach		= mrc_peer_table_destroy,
	.reconfigure	= mrc_peer_table_reconfigure,
	.steer		= mrc_peer_table_steer,
	.receive	= mrc_input,
	.receive_train	= mrc_input_train,
	.refused	= mrc_input_refused,
	.turn		= mrc_peer_turn,
};

int __init mrc_transport_init(const struct mrc_cm_ops *cm)
{
	int err;

	mrc_cm = cm;
	mrc_wq = alloc_workqueue("mrc", WQ_PERCPU, 0);
	if (!mrc_wq)
		return -ENOMEM;

	err = mrc_net_register();
	if (err)
		goto err_wq;

	err = mrc_fabric_init(&mrc_transport_ops);
	if (err)
		goto err_net;
	return 0;

err_net:
	mrc_net_unregister();
err_wq:
	destroy_workqueue(mrc_wq);
	return err;
}

void mrc_transport_exit(void)
{
	mrc_fabric_exit();
	mrc_net_unregister();

	/* Closed queue pairs wait for a grace period, then for the workqueue, and
	 * what they release waits for one more.
	 */
	rcu_barrier();
	destroy_workqueue(mrc_wq);
	rcu_barrier();
}
