// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Places writes in any order, delivers Immediates in order, and answers.
 *
 * A request that cannot succeed is refused only once all before it have, so the
 * outcome of each does not depend on the order in which packets arrived.
 */

#include <linux/slab.h>

#include "fabric/stats.h"
#include "transport/peer.h"
#include "transport/qp.h"

#define MRC_RESTORE_SACKS	16	/* repeats, in case some are lost */

enum mrc_verdict {
	MRC_VERDICT_DONE,
	MRC_VERDICT_PLACE,	/* it is claimed */
	MRC_VERDICT_OUTSIDE,	/* the window */
	MRC_VERDICT_ENDED,	/* the queue pair has failed, or is about to */
};

/**
 * struct mrc_trigger - a packet, while it is handled
 * @qp: its queue pair
 * @mdev: its device
 * @hdr: its headers
 * @rx: its lower headers
 * @psn: its PSN
 * @arrived_ns: when it came, if service time is reported
 * @sack: the first reply, if its opcode is set: a SACK, a NACK, or an ACK
 * @ack: the second, likewise: an ACK, or the NAK that follows one
 * @refuse: a NAK is due
 * @repeated: the requester is missing our replies
 * @progress: the cumulative ACK moved
 */
struct mrc_trigger {
	struct mrc_qp *qp;
	struct mrc_dev *mdev;
	const struct mrc_header *hdr;
	const struct mrc_rx *rx;
	u32 psn;
	u64 arrived_ns;
	struct mrc_header sack;
	struct mrc_header ack;
	bool refuse;
	bool repeated;
	bool progress;
};

int mrc_responder_alloc(struct mrc_qp *qp)
{
	struct mrc_responder *resp = &qp->resp;
	u32 words = mrc_recv_window_words(qp->local.mpr);

	kfree(resp->memory);
	resp->memory = kzalloc(words * sizeof(u64) + qp->local.max_wimm * sizeof(*resp->imms),
			       GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!resp->memory)
		return -ENOMEM;

	resp->imms = resp->memory + words * sizeof(u64);
	resp->imm_slots = qp->local.max_wimm;
	resp->mpr = qp->local.mpr;
	return 0;
}

void mrc_responder_start(struct mrc_qp *qp)
{
	struct mrc_responder *resp = &qp->resp;

	mrc_recv_window_init(&resp->win, resp->memory, resp->mpr, qp->remote.psn);
	resp->succeeded = resp->win.cack;
}

/* The face may have seen an Immediate that is still being delivered. After this,
 * @succeeded covers it.
 */
void mrc_responder_quiesce(struct mrc_qp *qp)
{
	spin_lock_bh(&qp->resp.lock);
	spin_unlock_bh(&qp->resp.lock);
}

static void mrc_responder_address(const struct mrc_qp *qp, struct mrc_header *hdr, u8 opcode,
				  u32 psn)
{
	*hdr = (struct mrc_header){
		.opcode = opcode,
		.pkey = MRC_PKEY_DEFAULT,
		.dqp = qp->remote.qpn,
		.psn = psn,
	};
}

static u16 mrc_responder_echo(const struct mrc_trigger *t)
{
	return mrc_wire_echo(&t->hdr->timestamp,
			     t->arrived_ns ? ktime_get_ns() - t->arrived_ns : 0);
}

static void mrc_responder_owe_sack(struct mrc_trigger *t)
{
	struct mrc_qp *qp = t->qp;
	struct mrc_responder *resp = &qp->resp;
	struct mrc_sack *sack = &t->sack.sack;

	mrc_responder_address(qp, &t->sack, MRC_OP_SACK, resp->win.cack);
	t->sack.rtx = t->hdr->rtx;
	sack->probe = t->hdr->opcode == MRC_OP_PROBE;
	sack->ack_offset = sack->probe ? t->hdr->probe.id : t->psn - resp->win.cack;
	sack->mark = t->rx->congested ? MRC_MARK_SKIP : MRC_MARK_NONE;
	sack->entropy = t->rx->entropy;
	sack->spdcid = qp->remote.qpn;
	sack->dpdcid = qp->local.qpn;
	sack->timestamp = mrc_responder_echo(t);
	mrc_recv_window_report(&resp->win, sack);

	if (qp->local.caps & qp->remote.caps & MRC_CAP_DYNAMIC_MPR)
		sack->mpr = clamp_t(u8, READ_ONCE(qp->local.mpr), 1, resp->mpr);

	sack->penalty = READ_ONCE(resp->pressure);
	if (sack->penalty) {
		resp->restores = MRC_RESTORE_SACKS;
	} else if (resp->restores) {
		resp->restores--;
		sack->restore_cwnd = true;
	}
}

static void mrc_responder_owe_nack(struct mrc_trigger *t, enum mrc_nack_reason reason)
{
	mrc_responder_address(t->qp, &t->sack, MRC_OP_NACK, t->psn);
	t->sack.rtx = t->hdr->rtx;
	t->sack.nack = (struct mrc_nack){
		.reason = reason,
		.entropy = t->rx->entropy,
		.psn = t->psn,
		.spdcid = t->qp->remote.qpn,
		.dpdcid = t->qp->local.qpn,
		.timestamp = mrc_responder_echo(t),
	};
}

static void mrc_responder_owe_ack(struct mrc_trigger *t)
{
	struct mrc_responder *resp = &t->qp->resp;

	mrc_responder_address(t->qp, &t->ack, MRC_OP_ACK, resp->succeeded);
	t->ack.aeth.syndrome = MRC_AETH_ACK;
	t->ack.aeth.msn = resp->messages;
	resp->win.ack_owed = false;
}

static void mrc_responder_fault(struct mrc_responder *resp, u32 psn, u8 syndrome, int error)
{
	if (resp->syndrome && !mrc_psn_before(psn, resp->fault_psn))
		return;

	resp->fault_psn = psn;
	resp->syndrome = syndrome;
	resp->error = error;
}

/* Once everything before the fault has succeeded, only the NAK is left to say. */
static bool mrc_responder_owe_nak(struct mrc_trigger *t)
{
	struct mrc_responder *resp = &t->qp->resp;

	if (!resp->syndrome || resp->succeeded + 1 != resp->fault_psn)
		return false;

	mrc_responder_owe_ack(t);
	t->sack = t->ack;
	t->ack.psn = resp->fault_psn;
	t->ack.aeth.syndrome = resp->syndrome;
	t->refuse = true;
	return true;
}

static struct mrc_held_imm *mrc_responder_imm(struct mrc_responder *resp, u32 position)
{
	return &resp->imms[(resp->imm_first + position) % resp->imm_slots];
}

static void mrc_responder_hold_imm(struct mrc_responder *resp, u32 psn,
				   const struct mrc_write *write)
{
	u32 i = resp->imm_count++;

	for (; i && mrc_psn_after(mrc_responder_imm(resp, i - 1)->psn, psn); i--)
		*mrc_responder_imm(resp, i) = *mrc_responder_imm(resp, i - 1);
	*mrc_responder_imm(resp, i) = (struct mrc_held_imm){ psn, write->imm, write->dmalen };
}

static void mrc_responder_deliver(struct mrc_qp *qp)
{
	struct mrc_responder *resp = &qp->resp;

	while (resp->imm_count) {
		struct mrc_held_imm *held = mrc_responder_imm(resp, 0);
		int err;

		if (mrc_psn_after(held->psn, resp->win.cack))
			break;

		err = qp->ops->immediate(qp, held->imm, held->len);
		if (err) {
			mrc_responder_fault(resp, held->psn, MRC_AETH_NAK_OPERATION, err);
			WRITE_ONCE(resp->succeeded, held->psn - 1);
			return;
		}
		resp->imm_first = (resp->imm_first + 1) % resp->imm_slots;
		resp->imm_count--;
	}

	WRITE_ONCE(resp->succeeded, resp->win.cack);
	resp->messages = resp->win.messages;
}

static void mrc_responder_commit(struct mrc_trigger *t)
{
	struct mrc_responder *resp = &t->qp->resp;
	const struct mrc_header *hdr = t->hdr;
	u32 old_cack = resp->win.cack;
	bool due;

	if (mrc_op_has_imm(hdr->opcode))
		mrc_responder_hold_imm(resp, t->psn, &hdr->write);

	due = mrc_recv_window_commit(&resp->win, t->psn, hdr, mrc_wire_nominal_size(t->rx->len));
	resp->bytes += hdr->write.len;
	t->progress = resp->win.cack != old_cack;
	if (t->progress)
		mrc_responder_deliver(t->qp);

	if (due || t->rx->congested) {
		mrc_responder_owe_sack(t);
		if (resp->win.ack_owed)
			mrc_responder_owe_ack(t);
	}

	mrc_stat_inc(t->mdev, MRC_STAT_RX_WRITES);
	mrc_stat_add(t->mdev, MRC_STAT_RX_WRITE_BYTES, hdr->write.len);
	if (!t->progress)
		mrc_stat_inc(t->mdev, MRC_STAT_RX_OUT_OF_ORDER);
	if (t->rx->congested)
		mrc_stat_inc(t->mdev, MRC_STAT_RX_CONGESTED);
}

/* Whether the packet is at or beyond one that was refused. */
static bool mrc_responder_is_doomed(const struct mrc_trigger *t)
{
	const struct mrc_responder *resp = &t->qp->resp;

	return resp->syndrome && !mrc_psn_before(t->psn, resp->fault_psn);
}

/* Settles a claimed packet, for which placing returned @result. */
static void mrc_responder_settle(struct mrc_trigger *t, int result)
{
	struct mrc_responder *resp = &t->qp->resp;

	if (result >= 0 && mrc_op_has_imm(t->hdr->opcode) && resp->imm_count == resp->imm_slots)
		result = -EPROTO;

	if (result >= 0 && !mrc_responder_is_doomed(t)) {
		mrc_responder_commit(t);
		return;
	}

	mrc_recv_window_abandon(&resp->win, t->psn);
	if (result == -ENOBUFS)
		mrc_responder_owe_nack(t, MRC_NACK_NO_PKT_BUFFER);
	else if (result < 0)
		mrc_responder_fault(resp, t->psn,
				    result == -EPROTO ? MRC_AETH_NAK_INVALID : MRC_AETH_NAK_ACCESS,
				    result);
}

static void mrc_responder_place(struct mrc_trigger *t, struct sk_buff *skb)
{
	const struct mrc_header *hdr = t->hdr;
	struct mrc_qp *qp = t->qp;
	int result = 0;

	if (!mrc_wire_write_is_valid(hdr, qp->local.pmtu))
		result = -EPROTO;
	else if (hdr->write.len)
		result = qp->ops->place(qp, &hdr->write, skb);

	if (result == -ENOBUFS)
		mrc_packet_drop(t->mdev, skb, MRC_DROP_NO_BUFFER);
	else if (result == -EPROTO)
		mrc_packet_drop(t->mdev, skb, MRC_DROP_INVALID_REQUEST);
	else if (result < 0)
		mrc_packet_drop(t->mdev, skb, MRC_DROP_ACCESS_DENIED);
	else if (!result)
		consume_skb(skb);

	spin_lock(&qp->resp.lock);
	mrc_responder_settle(t, result);
	mrc_responder_owe_nak(t);
	spin_unlock(&qp->resp.lock);
}

static void mrc_responder_duplicate(struct mrc_trigger *t)
{
	mrc_stat_inc(t->mdev, MRC_STAT_RX_DUPLICATES);
	if ((s32)(t->psn - t->qp->resp.win.cack) >= S16_MIN)
		mrc_responder_owe_sack(t);
	mrc_responder_owe_ack(t);
	t->repeated = t->hdr->rtx;
}

static void mrc_responder_trimmed(struct mrc_trigger *t)
{
	mrc_stat_inc(t->mdev, MRC_STAT_RX_TRIMMED);
	if (t->qp->local.caps & MRC_CAP_TRIM_NACK)
		mrc_responder_owe_nack(t, t->rx->trim == MRC_TRIM_LAST_HOP ?
				       MRC_NACK_TRIMMED_LASTHOP : MRC_NACK_TRIMMED);
}

/* Decides, under the lock, what becomes of a packet. */
static enum mrc_verdict mrc_responder_admit(struct mrc_trigger *t)
{
	struct mrc_recv_window *win = &t->qp->resp.win;
	bool probe = t->hdr->opcode == MRC_OP_PROBE;
	enum mrc_arrival arrival;

	t->psn = mrc_recv_window_expand(win, t->hdr->psn);
	arrival = mrc_recv_window_classify(win, t->psn);
	if (!probe && arrival == MRC_ARRIVAL_OUTSIDE)
		return MRC_VERDICT_OUTSIDE;
	if (mrc_responder_owe_nak(t) || mrc_qp_state(t->qp) != MRC_QP_READY)
		return MRC_VERDICT_ENDED;

	if (probe) {
		mrc_stat_inc(t->mdev, MRC_STAT_RX_RELIABILITY_PROBES);
		mrc_responder_owe_sack(t);
		mrc_responder_owe_ack(t);
		t->repeated = true;
	} else if (mrc_responder_is_doomed(t)) {
		return MRC_VERDICT_ENDED;
	} else if (arrival == MRC_ARRIVAL_NEW && t->rx->trim) {
		mrc_responder_trimmed(t);
	} else if (arrival == MRC_ARRIVAL_NEW) {
		mrc_recv_window_claim(win, t->psn);
		return MRC_VERDICT_PLACE;
	} else if (arrival == MRC_ARRIVAL_DUPLICATE && !t->rx->trim) {
		mrc_responder_duplicate(t);
	}
	return MRC_VERDICT_DONE;
}

static void mrc_responder_send(struct mrc_trigger *t, const struct mrc_header *hdr, u16 path)
{
	enum mrc_counter counter = MRC_STAT_TX_SACKS;
	u16 udp_len = 0;

	if (!hdr->opcode)
		return;

	if (hdr->opcode == MRC_OP_ACK) {
		counter = hdr->aeth.syndrome == MRC_AETH_ACK ? MRC_STAT_TX_ACKS : MRC_STAT_TX_NAKS;
	} else if (hdr->opcode == MRC_OP_NACK) {
		counter = MRC_STAT_TX_NACKS;
		udp_len = t->rx->trim ? t->rx->udp_len : 0;
	}

	mrc_stat_inc(t->mdev, counter);
	mrc_peer_queue_control(t->qp->peer, hdr, path, udp_len);
}

static void mrc_responder_reply(struct mrc_trigger *t)
{
	struct mrc_qp *qp = t->qp;
	struct mrc_peer *peer = qp->peer;

	mrc_peer_lock(peer);
	if (peer->mdev) {
		u16 path = mrc_probes_reply_path(peer, t->rx->plane);

		mrc_responder_send(t, &t->sack, path);
		mrc_responder_send(t, &t->ack, path);
		if (t->repeated)
			mrc_ev_set_sweep(&peer->evs, peer->now);
		if (t->refuse)
			mrc_qp_fail(qp, qp->resp.error, qp->resp.syndrome);
	}
	mrc_peer_unlock(peer);
}

/* Handles a write, whose payload starts @skb, a reliability probe, or a request
 * with an opcode that MRC lacks. Consumes @skb.
 */
void mrc_responder_receive(struct mrc_qp *qp, struct mrc_dev *mdev, struct sk_buff *skb,
			   const struct mrc_header *hdr, const struct mrc_rx *rx)
{
	struct mrc_trigger t = { .qp = qp, .mdev = mdev, .hdr = hdr, .rx = rx };
	enum mrc_verdict verdict;

	if (qp->local.caps & MRC_CAP_SERVICE_TIME)
		t.arrived_ns = ktime_get_ns();

	spin_lock(&qp->resp.lock);
	verdict = mrc_responder_admit(&t);
	spin_unlock(&qp->resp.lock);

	if (verdict == MRC_VERDICT_PLACE)
		mrc_responder_place(&t, skb);
	else if (verdict == MRC_VERDICT_OUTSIDE)
		mrc_packet_drop(mdev, skb, MRC_DROP_OUT_OF_WINDOW);
	else if (verdict == MRC_VERDICT_ENDED)
		mrc_packet_drop(mdev, skb, MRC_DROP_QP_NOT_READY);
	else
		consume_skb(skb);

	if (t.sack.opcode || t.ack.opcode)
		mrc_responder_reply(&t);
	if (t.progress && qp->ops->progress)
		qp->ops->progress(qp);
}
