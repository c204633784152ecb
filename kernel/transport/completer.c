// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Takes in SACKs, NACKs and transport ACKs, finds the lost packets by the rules of
 * proto/loss.c, and completes the messages. All of it runs under the peer's lock.
 */

#include <linux/sizes.h>

#include "fabric/stats.h"
#include "transport/qp.h"
#include "transport/trace.h"

/* One SACK or ACK, while it is taken in. */
struct mrc_feedback {
	struct mrc_qp *qp;
	const struct mrc_header *hdr;	/* the SACK, or NULL */
	u32 trigger;			/* the PSN that it answers */
	struct mrc_packet leader;	/* the packet last taken in by itself */
	u32 followers;			/* how many of its train have been taken in since */
	struct mrc_nscc_feedback cc;	/* what congestion control is to be told */
};

static void mrc_completer_complete(struct mrc_qp *qp, struct mrc_msg *msg, int error)
{
	/* Another processor is building a packet of @msg, most likely a needless resend.
	 * Pairs with the release in mrc_xmit_build().
	 */
	if (unlikely(atomic_read_acquire(&msg->unbuilt))) {
		write_lock(&qp->peer->build_lock);
		write_unlock(&qp->peer->build_lock);
	}

	list_del(&msg->node);
	qp->req.wimms -= msg->has_imm;
	qp->ops->complete(qp->context, msg, error);
}

static void mrc_completer_flush(struct mrc_qp *qp, int error, const u32 *culprit)
{
	struct mrc_requester *req = &qp->req;
	struct mrc_msg *msg, *next;
	u32 psn;

	for (psn = req->win.cack + 1; psn != req->win.next; psn++) {
		struct mrc_sent *sent = mrc_requester_find(req, psn);

		if (sent)
			mrc_requester_remove(qp->peer, sent);
	}

	req->sending = NULL;
	list_for_each_entry_safe(msg, next, &req->msgs, node) {
		bool failed = !culprit || !mrc_psn_before(msg->last_psn, *culprit);

		mrc_completer_complete(qp, msg, failed ? error : -ECANCELED);
		if (failed)
			error = -ECANCELED;
	}
}

/**
 * mrc_completer_fail() - fail a queue pair; the next mrc_peer_xmit() tells its socket
 * @qp: the queue pair; nothing happens if it has failed already
 * @error: why
 * @reason: what the connection manager is to tell the far end, or 0 for nothing
 * @culprit: a PSN of the message that gets @error, or NULL for the oldest message
 */
void mrc_completer_fail(struct mrc_qp *qp, int error, u8 reason, const u32 *culprit)
{
	struct mrc_peer *peer = qp->peer;

	lockdep_assert_held(&peer->lock);

	if (qp->state == MRC_QP_FAILED)
		return;

	qp->error = error;
	mrc_cm->failed(qp, reason);
	list_del_init(&qp->req.turn_node);
	if (qp->state == MRC_QP_READY) {
		mrc_completer_flush(qp, error, culprit);
		mrc_peer_count_qp(peer, qp, -1);
	}
	list_move_tail(&qp->peer_node, &peer->failed);
	mrc_qp_set_state(qp, MRC_QP_FAILED);

	trace_mrc_qp_state(qp);
	if (!READ_ONCE(qp->closed) && error != -EPIPE)
		mrc_stat_inc(peer->mdev, MRC_STAT_QPS_FAILED);
}

static void mrc_completer_mark(struct mrc_peer *peer, u16 path, enum mrc_mark mark)
{
	if (mrc_sender_mark(&peer->sender, path, mark, peer->now))
		mrc_stat_inc(peer->mdev, MRC_STAT_PATHS_SKIPPED);
}

/* Congestion control gets one sample from each SACK: that of the packet that triggered it. An
 * ACK that comes in place of a SACK gives one too.
 */
static void mrc_completer_sample(struct mrc_feedback *fb, const struct mrc_packet *packet)
{
	struct mrc_peer *peer = fb->qp->peer;
	u64 rtt_ns = peer->now - packet->sent_ns;
	u64 service_ns = fb->hdr ? (u64)fb->hdr->sack.timestamp << MRC_TIMESTAMP_SHIFT : 0;

	if (fb->qp->remote.caps & MRC_CAP_SERVICE_TIME && service_ns < rtt_ns)
		rtt_ns -= service_ns;

	if (mrc_sender_overtook(&peer->sender, packet, rtt_ns))
		mrc_queue_overtaken(peer->mdev, &peer->waiter, packet->plane);

	fb->cc.rtt_ns = mrc_sender_fabric_rtt_ns(&peer->sender, packet, rtt_ns);
	fb->cc.marked = fb->hdr && fb->hdr->sack.mark == MRC_MARK_SKIP;
}

/* Whether feedback that reports @packet, which is not its trigger, came of its own accord.
 * If a probe or a resend drew the feedback, the packet's age includes a timeout of ours.
 */
static bool mrc_completer_is_prompt(const struct mrc_feedback *fb, const struct mrc_packet *packet)
{
	return fb->qp->req.retried_ns < packet->sent_ns &&
	       !(fb->hdr && (fb->hdr->sack.probe || fb->hdr->rtx));
}

/* Whether the feedback is an ACK that stands in for the SACK of @packet. */
static bool mrc_completer_is_lone(const struct mrc_feedback *fb, const struct mrc_packet *packet)
{
	return !fb->hdr && packet->psn == fb->trigger && !fb->cc.bytes &&
	       mrc_qp_has(fb->qp, MRC_EXT_LONE_ACKS);
}

static void mrc_completer_take_in(struct mrc_feedback *fb, struct mrc_sent *sent)
{
	const struct mrc_packet *packet = &sent->packet;
	bool probed = fb->hdr && fb->hdr->sack.probe;
	const struct mrc_header *sack = !probed && packet->psn == fb->trigger ? fb->hdr : NULL;
	bool echoed = sack && mrc_packet_is_echoed(packet, sack->sack.entropy, sack->rtx);
	struct mrc_peer *peer = fb->qp->peer;
	struct mrc_path_set *set = &peer->sender.paths;

	if (mrc_loss_review(&peer->sender, packet, sack, peer->now))
		mrc_stat_inc(peer->mdev, MRC_STAT_LOST_SPURIOUS);

	/* Of several copies, only an echo tells which one arrived. */
	if (echoed || packet->tries == 1) {
		u64 rtt_ns = echoed || mrc_completer_is_prompt(fb, packet) ?
			     peer->now - packet->sent_ns : 0;
		bool keeps_up = rtt_ns && mrc_path_set_measure(set, packet->plane, rtt_ns,
							       packet->size, peer->now);

		mrc_sender_delivered(&peer->sender, packet, rtt_ns);
		mrc_peer_confirm(peer, packet->plane);
		if (echoed)
			mrc_completer_mark(peer, packet->path, sack->sack.mark);

		/* A lagging plane has a limit of its own, and must not slow the others. */
		if (keeps_up && (echoed ? packet->tries <= 2 : mrc_completer_is_lone(fb, packet)))
			mrc_completer_sample(fb, packet);
	}

	fb->leader = *packet;
	fb->cc.bytes += packet->size;
	mrc_requester_remove(peer, sent);
}

static void mrc_completer_end_train(struct mrc_feedback *fb)
{
	if (!fb->followers)
		return;

	mrc_sender_delivered_more(&fb->qp->peer->sender, &fb->leader, fb->followers);
	fb->cc.bytes += fb->followers * fb->leader.size;
	fb->followers = 0;
}

/* A train is one sample of the round trip, so the packets after its first are only counted. */
static void mrc_completer_arrived(void *context, u32 psn)
{
	struct mrc_feedback *fb = context;
	struct mrc_sent *sent = mrc_requester_record(&fb->qp->req, psn);
	const struct mrc_packet *packet = &sent->packet;

	if (packet->sent_ns == fb->leader.sent_ns + fb->followers + 1 && psn != fb->trigger &&
	    packet->path == fb->leader.path && packet->entropy == fb->leader.entropy &&
	    packet->plane == fb->leader.plane && packet->size == fb->leader.size &&
	    packet->tries == 1 && !packet->loss && fb->followers < MRC_TRAIN_PACKETS) {
		fb->followers++;
		mrc_requester_forget(fb->qp->peer, sent);
		return;
	}

	mrc_completer_end_train(fb);
	mrc_completer_take_in(fb, sent);
}

static void mrc_completer_finish(struct mrc_feedback *fb, u32 old_cack)
{
	struct mrc_qp *qp = fb->qp;
	struct mrc_peer *peer = qp->peer;

	mrc_completer_end_train(fb);
	if (qp->req.win.cack != old_cack) {
		mrc_deadline_progress(&qp->req.deadline, peer->now);
		qp->req.refusals = 0;
	}

	mrc_nscc_on_ack(&peer->sender.cc, &fb->cc, peer->now);
	if (fb->cc.rtt_ns)
		trace_mrc_window(peer, &fb->cc);
}

static bool mrc_completer_sack(struct mrc_qp *qp, const struct mrc_header *hdr)
{
	struct mrc_send_window *win = &qp->req.win;
	const struct mrc_sack *sack = &hdr->sack;
	struct mrc_peer *peer = qp->peer;
	u32 old_cack = win->cack;
	struct mrc_feedback fb = {
		.qp = qp,
		.hdr = hdr,
		.trigger = mrc_send_window_expand(win, sack->cack) + sack->ack_offset,
		.cc = { .penalty = sack->penalty, .restore = sack->restore_cwnd },
	};

	if (!mrc_send_window_sack(win, sack, mrc_completer_arrived, &fb))
		return false;

	mrc_completer_end_train(&fb);
	if (sack->probe) {
		int path = mrc_peer_probe_finish(peer, sack->ack_offset);

		if (path >= 0)
			mrc_completer_mark(peer, path, sack->mark);
	}

	mrc_stat_inc(peer->mdev, MRC_STAT_RX_SACKS);
	if (sack->penalty)
		mrc_stat_inc(peer->mdev, MRC_STAT_RX_BACK_PRESSURE);
	mrc_completer_finish(&fb, old_cack);
	return true;
}

/* Everything up to @wire_psn succeeded. Returns false if that PSN is not of our window. */
bool mrc_completer_ack(struct mrc_qp *qp, u32 wire_psn)
{
	struct mrc_requester *req = &qp->req;
	u32 psn = mrc_send_window_expand(&req->win, wire_psn);
	struct mrc_feedback fb = { .qp = qp, .trigger = psn };
	u32 old_cack = req->win.cack;
	struct mrc_msg *msg, *next;

	if (!mrc_send_window_ack(&req->win, psn, mrc_completer_arrived, &fb))
		return false;

	list_for_each_entry_safe(msg, next, &req->msgs, node) {
		if (mrc_psn_after(msg->last_psn, psn))
			break;
		mrc_completer_complete(qp, msg, 0);
		mrc_deadline_progress(&req->deadline, qp->peer->now);
	}

	mrc_completer_finish(&fb, old_cack);
	return true;
}

/* The request that holds @wire_psn failed. */
void mrc_completer_nak(struct mrc_qp *qp, u32 wire_psn, u8 syndrome)
{
	u32 psn = mrc_send_window_expand(&qp->req.win, wire_psn);
	int error = -EREMOTEIO;

	if (syndrome == MRC_AETH_NAK_INVALID)
		error = -EPROTO;
	else if (syndrome == MRC_AETH_NAK_ACCESS)
		error = -EACCES;

	if (mrc_qp_has(qp, MRC_EXT_ORDERED_NAKS))
		mrc_completer_ack(qp, wire_psn - 1);

	mrc_completer_fail(qp, error, 0, &psn);
}

/* Whether a fatal reply about @wire_psn can be meant for what is outstanding. A
 * packet that was SACKed can still fail.
 */
static bool mrc_completer_may_fail(const struct mrc_requester *req, u32 wire_psn)
{
	return mrc_requester_expects(req) &&
	       mrc_send_window_knows(&req->win, mrc_send_window_expand(&req->win, wire_psn));
}

static bool mrc_completer_aeth(struct mrc_qp *qp, const struct mrc_header *hdr)
{
	u8 syndrome = hdr->aeth.syndrome;

	if (syndrome <= MRC_AETH_ACK) {
		if (!mrc_completer_ack(qp, hdr->psn))
			return false;
		mrc_stat_inc(qp->peer->mdev, MRC_STAT_RX_ACKS);
		return true;
	}

	if (syndrome < MRC_AETH_NAK_INVALID || syndrome > MRC_AETH_NAK_OPERATION ||
	    !mrc_completer_may_fail(&qp->req, hdr->psn))
		return false;

	mrc_stat_inc(qp->peer->mdev, MRC_STAT_RX_NAKS);
	mrc_completer_nak(qp, hdr->psn, syndrome);
	return true;
}

static void mrc_completer_lose(struct mrc_peer *peer, struct mrc_sent *sent, enum mrc_loss why)
{
	trace_mrc_loss(sent, why, peer->now);
	if (why != MRC_LOSS_REFUSED)
		mrc_train_policy_lost(&peer->trains, sent->packet.sent_ns,
				      mrc_peer_timeout_ns(peer), peer->now);
	mrc_requester_lose(peer, sent, why);
}

static bool mrc_completer_nack(struct mrc_qp *qp, const struct mrc_header *hdr)
{
	const struct mrc_nack *nack = &hdr->nack;
	struct mrc_requester *req = &qp->req;
	u32 psn = mrc_send_window_expand(&req->win, nack->psn);
	struct mrc_sent *sent = mrc_requester_find(req, psn);
	struct mrc_peer *peer = qp->peer;

	if (nack->reason == MRC_NACK_UNEXP_EVENT && mrc_completer_may_fail(req, nack->psn)) {
		mrc_completer_fail(qp, -EREMOTEIO, 0, &psn);
		return true;
	}

	if (!sent)
		return false;
	if (sent->packet.loss || !mrc_packet_is_echoed(&sent->packet, nack->entropy, hdr->rtx))
		return true;

	switch (nack->reason) {
	case MRC_NACK_TRIMMED:
		mrc_completer_mark(peer, sent->packet.path, MRC_MARK_SKIP);
		mrc_completer_lose(peer, sent, MRC_LOSS_TRIMMED);
		return true;
	case MRC_NACK_TRIMMED_LASTHOP:
		mrc_completer_lose(peer, sent, MRC_LOSS_TRIMMED_LAST);
		return true;
	case MRC_NACK_NO_BITMAP:
	case MRC_NACK_NO_PKT_BUFFER:
	case MRC_NACK_NO_RESOURCE:
	case MRC_NACK_PSN_OOR_WINDOW:
		mrc_completer_lose(peer, sent, MRC_LOSS_REFUSED);
		if (qp->ops->waits_for_buffers)
			mrc_deadline_progress(&req->deadline, peer->now);
		return true;
	default:
		return false;
	}
}

/* Takes in a SACK, NACK or ACK. Returns false if it was stale or meant nothing. */
bool mrc_completer_receive(struct mrc_qp *qp, const struct mrc_header *hdr)
{
	bool valid;

	lockdep_assert_held(&qp->peer->lock);

	if (qp->state != MRC_QP_READY)
		return false;

	if (hdr->opcode == MRC_OP_SACK)
		valid = mrc_completer_sack(qp, hdr);
	else if (hdr->opcode == MRC_OP_NACK)
		valid = mrc_completer_nack(qp, hdr);
	else
		valid = mrc_completer_aeth(qp, hdr);

	if (valid && hdr->opcode == MRC_OP_NACK)
		mrc_stat_inc(qp->peer->mdev, MRC_STAT_RX_NACKS);
	if (valid && qp->state == MRC_QP_READY)
		mrc_requester_heard(qp);
	return valid;
}

/* The specification lets SACKs declare a packet lost only once, and leaves its resends to
 * NACKs and a timer. Returns that timer's length, or 0 if none applies.
 */
static u64 mrc_completer_timer_ns(const struct mrc_sent *sent)
{
	if (sent->packet.tries == 1 || mrc_qp_has(sent->qp, MRC_EXT_FAST_RESENDS))
		return 0;
	return mrc_backoff_ns(mrc_peer_timeout_ns(sent->qp->peer), mrc_qp_limit_ns(sent->qp),
			      sent->packet.timeouts + 1);
}

/* Whether the responder has had cause to report @sent. Another queue pair's feedback may
 * come first, if this one has sent little since and has not asked.
 */
static bool mrc_completer_is_owed(const struct mrc_sent *sent)
{
	const struct mrc_requester *req = &sent->qp->req;
	u32 since = req->win.next - sent->packet.psn;

	return sent->packet.tries > 1 || since > req->win.next - req->asked ||
	       since * max_t(u32, sent->packet.size, SZ_1K) > 2 * MRC_SACK_THRESHOLD;
}

static void mrc_completer_overdue(struct mrc_peer *peer, struct mrc_sent *sent)
{
	bool fast = sent->packet.tries == 1 && peer->heard_ns && !sent->qp->req.deadline.retries;

	mrc_stat_inc(peer->mdev, fast ? MRC_STAT_LOST_FAST : MRC_STAT_LOST_TIMEOUT);
	if (sent->qp->req.deadline.heard_ns < sent->packet.sent_ns)
		mrc_completer_lose(peer, sent, MRC_LOSS_UNANSWERED);
	else
		mrc_completer_lose(peer, sent, fast ? MRC_LOSS_OVERTAKEN : MRC_LOSS_TIMEOUT);
}

/* Moves the packets that are lost to &mrc_peer.lost. Returns when to look again. */
u64 mrc_completer_find_losses(struct mrc_peer *peer)
{
	u64 next_ns = MRC_NEVER;
	int plane;

	for (plane = 0; peer->sender.cc.inflight && plane < MRC_MAX_PLANES; plane++) {
		struct mrc_sent *sent, *next;

		list_for_each_entry_safe(sent, next, &peer->in_flight[plane], node) {
			enum mrc_loss_verdict verdict;

			verdict = mrc_loss_check(&peer->sender, &sent->packet,
						 mrc_completer_timer_ns(sent), peer->now, &next_ns);
			if (verdict == MRC_VERDICT_WAIT_ALL)
				break;
			if (verdict == MRC_VERDICT_LOST && mrc_completer_is_owed(sent))
				mrc_completer_overdue(peer, sent);
		}
	}
	return next_ns;
}
