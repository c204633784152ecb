// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Places writes in any order, delivers Immediates in order, and answers.
 *
 * A request that cannot succeed gets its NAK only once all earlier ones have succeeded,
 * so no outcome depends on the order in which packets arrived.
 *
 * Routine answers and wake-ups wait until the processor has received the packets
 * that were queued for it. A host that keeps up loses no time by this, and one
 * that has fallen behind does that work once for the whole batch.
 */

#include <linux/slab.h>

#include "fabric/stats.h"
#include "transport/qp.h"

#define MRC_RESTORE_SACKS	16	/* repeats, in case some are lost */

enum mrc_admission {
	MRC_ADMIT_DONE,		/* there is nothing to place */
	MRC_ADMIT_PLACE,	/* the PSN is reserved */
	MRC_ADMIT_OUTSIDE,	/* the PSN is outside the window */
	MRC_ADMIT_ENDED,	/* the queue pair has failed, or is about to */
};

/* A packet, while it is handled. */
struct mrc_trigger {
	struct mrc_qp *qp;
	struct mrc_dev *mdev;
	const struct mrc_header *hdr;	/* its headers, or NULL if its answer was postponed */
	const struct mrc_rx *rx;	/* its lower headers, likewise */
	struct mrc_echo echo;		/* what an answer repeats of them */
	u32 len;			/* its length, from BTH to pad */
	bool followed;			/* by another packet of its train */
	u32 packets;			/* the writes since the SACK before */
	u8 planes;			/* and their planes */
	bool refuse;			/* a NAK is due */
	bool repeated;			/* the requester is missing our replies */
	/* the first reply, if its opcode is set: a SACK, a NACK, or an ACK */
	struct mrc_header sack;
	/* the second, likewise: an ACK, or the NAK that follows one */
	struct mrc_header ack;
};

/* Most packets need no reply, and clearing the replies whole would be a good part of their cost. */
static void mrc_trigger_init(struct mrc_trigger *t, struct mrc_qp *qp, struct mrc_dev *mdev,
			     const struct mrc_header *hdr, const struct mrc_rx *rx)
{
	t->qp = qp;
	t->mdev = mdev;
	t->hdr = hdr;
	t->rx = rx;
	t->echo = (struct mrc_echo){ 0, 0, rx->entropy, hdr->timestamp, rx->plane };
	t->len = rx->len;
	t->followed = false;
	t->packets = 0;
	t->planes = 0;
	t->refuse = false;
	t->repeated = false;
	t->sack.opcode = 0;
	t->ack.opcode = 0;
}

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
	return 0;
}

void mrc_responder_start(struct mrc_qp *qp)
{
	struct mrc_responder *resp = &qp->resp;

	mrc_recv_window_init(&resp->win, resp->memory, qp->local.mpr, qp->remote.psn);
	resp->succeeded = resp->win.cack;
}

/* The socket may have seen an Immediate whose delivery has not finished. After this call,
 * @succeeded covers that Immediate.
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
		.dqp = qp->remote.qpn,
		.psn = psn,
	};
}

static u16 mrc_responder_timestamp(const struct mrc_echo *echo)
{
	return mrc_wire_echo(&echo->timestamp,
			     echo->waiting_ns ? ktime_get_ns() - echo->waiting_ns : 0);
}

/* Prepares the SACK for a first copy with no ECN mark, from @t->echo alone. */
static void mrc_responder_prepare_plain_sack(struct mrc_trigger *t)
{
	bool probe = t->hdr && t->hdr->opcode == MRC_OP_PROBE;
	struct mrc_qp *qp = t->qp;
	struct mrc_responder *resp = &qp->resp;
	struct mrc_sack *sack = &t->sack.sack;

	/* In the answer to a probe, the BTH's PSN is reserved. */
	mrc_responder_address(qp, &t->sack, MRC_OP_SACK, probe ? 0 : resp->win.cack);
	sack->probe = probe;
	sack->ack_offset = probe ? t->hdr->probe.id : t->echo.psn - resp->win.cack;
	sack->entropy = t->echo.entropy;
	sack->spdcid = qp->remote.qpn;
	sack->dpdcid = qp->local.qpn;
	sack->timestamp = mrc_responder_timestamp(&t->echo);
	mrc_recv_window_report(&resp->win, sack);
	resp->sack_owed = false;
	t->packets = resp->packets;
	t->planes = resp->planes;
	resp->packets = 0;
	resp->planes = 0;

	if (qp->local.caps & qp->remote.caps & MRC_CAP_DYNAMIC_MPR)
		sack->mpr = qp->local.mpr;

	sack->penalty = READ_ONCE(resp->pressure);
	if (sack->penalty) {
		resp->restores = MRC_RESTORE_SACKS;
	} else if (resp->restores) {
		resp->restores--;
		sack->restore_cwnd = true;
	}
}

static void mrc_responder_prepare_sack(struct mrc_trigger *t)
{
	mrc_responder_prepare_plain_sack(t);
	t->sack.rtx = t->hdr->rtx;
	t->sack.sack.mark = t->rx->congested ? MRC_MARK_SKIP : MRC_MARK_NONE;
}

static void mrc_responder_prepare_nack(struct mrc_trigger *t, enum mrc_nack_reason reason)
{
	mrc_responder_address(t->qp, &t->sack, MRC_OP_NACK, t->echo.psn);
	t->sack.rtx = t->hdr->rtx;
	t->sack.nack = (struct mrc_nack){
		.reason = reason,
		.entropy = t->rx->entropy,
		.psn = t->echo.psn,
		.spdcid = t->qp->remote.qpn,
		.dpdcid = t->qp->local.qpn,
		.timestamp = mrc_responder_timestamp(&t->echo),
	};
}

static void mrc_responder_prepare_ack(struct mrc_trigger *t)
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

/* Prepares an ACK and the NAK, if a packet was refused and all before it have succeeded. */
static bool mrc_responder_prepare_nak(struct mrc_trigger *t)
{
	struct mrc_responder *resp = &t->qp->resp;

	if (!resp->syndrome || resp->succeeded + 1 != resp->fault_psn)
		return false;

	mrc_responder_prepare_ack(t);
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

/* An ACK's PSN and MSN move together. */
static void mrc_responder_succeed(struct mrc_responder *resp, u32 psn)
{
	resp->messages += mrc_recv_window_take_messages(&resp->win, resp->succeeded, psn);
	WRITE_ONCE(resp->succeeded, psn);
}

static void mrc_responder_deliver(struct mrc_qp *qp)
{
	struct mrc_responder *resp = &qp->resp;

	resp->progress_owed |= resp->imm_count || qp->ops->progress_on_place;

	while (resp->imm_count) {
		struct mrc_held_imm *held = mrc_responder_imm(resp, 0);
		int err;

		if (mrc_psn_after(held->psn, resp->win.cack))
			break;

		err = qp->ops->immediate(qp->context, held->imm, held->len);
		if (err) {
			mrc_responder_fault(resp, held->psn, MRC_AETH_NAK_OPERATION, err);
			mrc_responder_succeed(resp, held->psn - 1);
			return;
		}
		resp->imm_first = (resp->imm_first + 1) % resp->imm_slots;
		resp->imm_count--;
	}

	mrc_responder_succeed(resp, resp->win.cack);
}

static void mrc_responder_postpone(struct mrc_trigger *t)
{
	struct mrc_responder *resp = &t->qp->resp;

	resp->sack_owed = true;
	resp->postponed = t->echo;
	if (t->qp->local.caps & MRC_CAP_SERVICE_TIME && !t->followed)
		resp->postponed.waiting_ns = ktime_get_ns();
}

static void mrc_responder_commit(struct mrc_trigger *t)
{
	struct mrc_responder *resp = &t->qp->resp;
	const struct mrc_header *hdr = t->hdr;
	u32 old_cack = resp->win.cack;
	enum mrc_sack_need need;

	if (mrc_op_has_imm(hdr->opcode))
		mrc_responder_hold_imm(resp, t->echo.psn, &hdr->write);

	need = mrc_recv_window_commit(&resp->win, t->echo.psn, hdr, mrc_wire_nominal_size(t->len));
	resp->bytes += hdr->write.len;
	resp->packets++;
	resp->planes |= BIT(t->echo.plane);
	if (resp->win.cack != old_cack)
		mrc_responder_deliver(t->qp);
	else
		mrc_stat_inc(t->mdev, MRC_STAT_RX_OUT_OF_ORDER);

	if (need == MRC_SACK_NOW || t->rx->congested) {
		mrc_responder_prepare_sack(t);
		if (resp->win.ack_owed)
			mrc_responder_prepare_ack(t);
	} else if (need == MRC_SACK_SOON) {
		mrc_responder_postpone(t);
	}
	if ((resp->sack_owed || resp->progress_owed) && !t->followed)
		tasklet_schedule(&resp->batch_end);

	if (t->rx->congested)
		mrc_stat_inc(t->mdev, MRC_STAT_RX_CONGESTED);
}

/* Whether the packet is at or beyond one that was refused. */
static bool mrc_responder_is_after_fault(const struct mrc_trigger *t)
{
	const struct mrc_responder *resp = &t->qp->resp;

	return resp->syndrome && !mrc_psn_before(t->echo.psn, resp->fault_psn);
}

/* Commits or abandons a reserved PSN, for which placing returned @result. */
static void mrc_responder_finish(struct mrc_trigger *t, int result)
{
	struct mrc_responder *resp = &t->qp->resp;

	if (result >= 0 && mrc_op_has_imm(t->hdr->opcode) && resp->imm_count == resp->imm_slots)
		result = -EPROTO;

	if (result >= 0 && !mrc_responder_is_after_fault(t)) {
		mrc_responder_commit(t);
		return;
	}

	mrc_recv_window_abandon(&resp->win, t->echo.psn);
	if (result == -ENOBUFS)
		mrc_responder_prepare_nack(t, MRC_NACK_NO_PKT_BUFFER);
	else if (result < 0)
		mrc_responder_fault(resp, t->echo.psn,
				    result == -EPROTO ? MRC_AETH_NAK_INVALID : MRC_AETH_NAK_ACCESS,
				    result);
}

/* Places the payload of @count packets, which @write describes together. Consumes @skb. */
static int mrc_responder_store(struct mrc_trigger *t, const struct mrc_write *write,
			       struct sk_buff *skb, u32 count)
{
	struct mrc_qp *qp = t->qp;
	int result = 0;

	if (!mrc_wire_write_is_valid(t->hdr, qp->local.pmtu))
		result = -EPROTO;
	else if (write->len)
		result = qp->ops->place(qp->context, write, skb);

	if (result >= 0) {
		mrc_stat_add(t->mdev, MRC_STAT_RX_WRITES, count);
		mrc_stat_add(t->mdev, MRC_STAT_RX_WRITE_BYTES, write->len);
	}

	if (result == -ENOBUFS)
		mrc_packet_drop(t->mdev, skb, MRC_DROP_NO_BUFFER);
	else if (result == -EPROTO)
		mrc_packet_drop(t->mdev, skb, MRC_DROP_INVALID_REQUEST);
	else if (result < 0)
		mrc_packet_drop(t->mdev, skb, MRC_DROP_ACCESS_DENIED);
	else if (!result)
		consume_skb(skb);
	return result;
}

static void mrc_responder_place(struct mrc_trigger *t, struct sk_buff *skb)
{
	int result = mrc_responder_store(t, &t->hdr->write, skb, 1);
	struct mrc_qp *qp = t->qp;

	spin_lock(&qp->resp.lock);
	mrc_responder_finish(t, result);
	mrc_responder_prepare_nak(t);
	spin_unlock(&qp->resp.lock);
}

/* A further copy of a packet that is placed, or is being placed. */
static void mrc_responder_duplicate(struct mrc_trigger *t, enum mrc_arrival arrival)
{
	mrc_stat_inc(t->mdev, MRC_STAT_RX_DUPLICATES);
	if (t->rx->trim)
		return;

	/* The first copy may have had no ar. */
	if (t->hdr->ack_request)
		mrc_recv_window_request_ack(&t->qp->resp.win, t->echo.psn);
	if (arrival == MRC_ARRIVAL_IN_PROGRESS)
		return;

	if ((s32)(t->echo.psn - t->qp->resp.win.cack) >= S16_MIN)
		mrc_responder_prepare_sack(t);
	mrc_responder_prepare_ack(t);
	t->repeated = t->hdr->rtx;
}

static void mrc_responder_trimmed(struct mrc_trigger *t)
{
	mrc_stat_inc(t->mdev, MRC_STAT_RX_TRIMMED);
	if (t->qp->local.caps & MRC_CAP_TRIM_NACK)
		mrc_responder_prepare_nack(t, t->rx->trim == MRC_TRIM_LAST_HOP ?
					   MRC_NACK_TRIMMED_LASTHOP : MRC_NACK_TRIMMED);
}

/* Decides, under the lock, what becomes of a packet. */
static enum mrc_admission mrc_responder_admit(struct mrc_trigger *t)
{
	struct mrc_recv_window *win = &t->qp->resp.win;
	bool probe = t->hdr->opcode == MRC_OP_PROBE;
	enum mrc_arrival arrival;

	t->echo.psn = mrc_recv_window_expand(win, t->hdr->psn);
	arrival = mrc_recv_window_classify(win, t->echo.psn);
	if (!probe && arrival == MRC_ARRIVAL_OUTSIDE)
		return MRC_ADMIT_OUTSIDE;
	if (mrc_responder_prepare_nak(t) || mrc_qp_state(t->qp) != MRC_QP_READY)
		return MRC_ADMIT_ENDED;

	if (probe) {
		mrc_stat_inc(t->mdev, MRC_STAT_RX_RELIABILITY_PROBES);
		mrc_responder_prepare_sack(t);
		mrc_responder_prepare_ack(t);
		t->repeated = true;
		return MRC_ADMIT_DONE;
	}
	if (mrc_responder_is_after_fault(t))
		return MRC_ADMIT_ENDED;
	if (arrival != MRC_ARRIVAL_NEW) {
		mrc_responder_duplicate(t, arrival);
		return MRC_ADMIT_DONE;
	}
	if (t->rx->trim) {
		mrc_responder_trimmed(t);
		return MRC_ADMIT_DONE;
	}

	mrc_recv_window_reserve(win, t->echo.psn);
	return MRC_ADMIT_PLACE;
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

	mrc_stat_inc(t->qp->peer->mdev, counter);
	mrc_peer_queue_control(t->qp->peer, hdr, path, udp_len);
}

static void mrc_responder_reply(struct mrc_trigger *t)
{
	struct mrc_qp *qp = t->qp;
	struct mrc_peer *peer = qp->peer;

	spin_lock(&peer->lock);
	mrc_peer_refresh(peer);
	if (peer->mdev) {
		u16 path = mrc_peer_reply_path(peer, t->echo.plane);

		mrc_peer_arrived(peer, t->planes, t->packets);
		mrc_responder_send(t, &t->sack, path);
		mrc_responder_send(t, &t->ack, path);
		if (t->repeated)
			mrc_path_set_sweep(&peer->sender.paths, MRC_PROBE_SWEEP, peer->now);
		if (t->refuse)
			mrc_completer_fail(qp, qp->resp.error, qp->resp.syndrome, NULL);
	}

	if (t->refuse)
		mrc_peer_unlock_xmit(peer);
	else
		mrc_peer_unlock_xmit_control(peer);
}

/* Batches tend to end on the same plane, whose reverse path could fail. So their SACKs
 * take turns on the planes that the packets came in on.
 */
static u8 mrc_responder_next_plane(struct mrc_responder *resp)
{
	u8 later = resp->planes & ~GENMASK(resp->reply_plane, 0);

	resp->reply_plane = __ffs(later ?: resp->planes);
	return resp->reply_plane;
}

/* Whether the ACK that is due says all that a SACK would, after one short message. */
static bool mrc_responder_ack_suffices(const struct mrc_qp *qp)
{
	const struct mrc_responder *resp = &qp->resp;

	return READ_ONCE(qp->peer->extensions) & MRC_EXT_LONE_ACKS && resp->win.ack_owed &&
	       resp->win.trigger_bytes <= MRC_TRIGGER_MIN && resp->succeeded == resp->win.highest &&
	       !READ_ONCE(resp->pressure) && !resp->restores;
}

static void mrc_responder_end_batch(struct tasklet_struct *tasklet)
{
	struct mrc_qp *qp = from_tasklet(qp, tasklet, resp.batch_end);
	struct mrc_responder *resp = &qp->resp;
	struct mrc_trigger t = { .qp = qp };
	bool progress;

	rcu_read_lock();
	spin_lock(&resp->lock);
	if (resp->sack_owed) {
		bool lone = mrc_responder_ack_suffices(qp);

		t.echo = resp->postponed;
		t.echo.plane = mrc_responder_next_plane(resp);
		mrc_responder_prepare_plain_sack(&t);
		if (lone)
			t.sack.opcode = 0;
		if (resp->win.ack_owed)
			mrc_responder_prepare_ack(&t);
	}
	progress = resp->progress_owed;
	resp->progress_owed = false;
	spin_unlock(&resp->lock);

	if (t.sack.opcode || t.ack.opcode)
		mrc_responder_reply(&t);
	if (progress && !READ_ONCE(qp->closed))
		qp->ops->progress(qp->context);
	rcu_read_unlock();
}

void mrc_responder_init(struct mrc_responder *resp)
{
	spin_lock_init(&resp->lock);
	tasklet_setup(&resp->batch_end, mrc_responder_end_batch);
}

/* No packet can find the queue pair any more. A postponed SACK is still sent. */
void mrc_responder_free(struct mrc_responder *resp)
{
	tasklet_kill(&resp->batch_end);
	kfree(resp->memory);
}

/* Handles a write, whose payload starts @skb, a reliability probe, or a request
 * with an opcode that MRC lacks. Consumes @skb.
 */
void mrc_responder_receive(struct mrc_qp *qp, struct mrc_dev *mdev, struct sk_buff *skb,
			   const struct mrc_header *hdr, const struct mrc_rx *rx)
{
	struct mrc_trigger t __mrc_uninitialized;
	enum mrc_admission verdict;

	mrc_trigger_init(&t, qp, mdev, hdr, rx);
	spin_lock(&qp->resp.lock);
	verdict = mrc_responder_admit(&t);
	spin_unlock(&qp->resp.lock);

	if (verdict == MRC_ADMIT_PLACE)
		mrc_responder_place(&t, skb);
	else if (verdict == MRC_ADMIT_OUTSIDE)
		mrc_packet_drop(mdev, skb, MRC_DROP_OUT_OF_WINDOW);
	else if (verdict == MRC_ADMIT_ENDED)
		mrc_packet_drop(mdev, skb, MRC_DROP_QP_NOT_READY);
	else
		consume_skb(skb);

	if (t.sack.opcode || t.ack.opcode)
		mrc_responder_reply(&t);
}

/* Handles a train whose packets are all new, and consumes @skb. Returns false for any other. */
bool mrc_responder_receive_train(struct mrc_qp *qp, struct mrc_dev *mdev, struct sk_buff *skb,
				 const struct mrc_train *train, const struct mrc_rx *rx)
{
	struct mrc_trigger t __mrc_uninitialized;
	struct mrc_write write = train->first.write;
	struct mrc_responder *resp = &qp->resp;
	bool admitted;
	int result;
	u32 left;

	mrc_trigger_init(&t, qp, mdev, &train->first, rx);
	spin_lock(&resp->lock);
	t.echo.psn = mrc_recv_window_expand(&resp->win, train->first.psn);
	admitted = write.len == qp->local.pmtu && !resp->syndrome &&
		   mrc_qp_state(qp) == MRC_QP_READY &&
		   mrc_recv_window_reserve_all(&resp->win, t.echo.psn, train->count);
	spin_unlock(&resp->lock);
	if (!admitted)
		return false;

	skb_orphan(skb);
	__skb_pull(skb, MRC_TRAIN_HEADER_LEN);
	write.len = mrc_train_payload_len(train);
	result = mrc_responder_store(&t, &write, skb, train->count);

	spin_lock(&resp->lock);
	left = train->count;
	if (result >= 0 && !resp->syndrome && !rx->congested &&
	    mrc_recv_window_commit_quietly(&resp->win, t.echo.psn, left - 1, qp->local.pmtu)) {
		resp->bytes += (left - 1) * qp->local.pmtu;
		resp->packets += left - 1;
		if (t.echo.psn != resp->win.cack + 1)
			mrc_stat_add(mdev, MRC_STAT_RX_OUT_OF_ORDER, left - 1);
		t.echo.psn += left - 1;
		left = 1;
	}
	for (; left--; t.echo.psn++) {
		t.followed = left;
		t.hdr = left ? &train->first : &train->last;
		t.len = MRC_TRAIN_HEADER_LEN + t.hdr->write.len + mrc_wire_pad(t.hdr->write.len);
		mrc_responder_finish(&t, result);
		if (!left)
			mrc_responder_prepare_nak(&t);
		if (!t.sack.opcode)
			continue;

		spin_unlock(&resp->lock);
		mrc_responder_reply(&t);
		t.sack.opcode = 0;
		t.ack.opcode = 0;
		spin_lock(&resp->lock);
	}
	spin_unlock(&resp->lock);
	return true;
}
