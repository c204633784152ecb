// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Chooses a peer's next writes, under its lock. Lost packets go first. The queue pairs then
 * take turns of several packets, so that one SACK can answer a whole turn.
 */

#include "fabric/stats.h"
#include "transport/plan.h"

#define MRC_CHARGE_MIN	((u16)SKB_TRUESIZE(MRC_HEADER_MAX))

/* The headers of packet @psn of @msg. */
void mrc_plan_header(struct mrc_header *hdr, const struct mrc_qp *qp, const struct mrc_msg *msg,
		     u32 psn)
{
	u32 offset = (psn - msg->first_psn) * qp->local.pmtu;

	*hdr = (struct mrc_header){
		.opcode = mrc_wire_write_opcode(psn == msg->first_psn, psn == msg->last_psn,
						msg->has_imm),
		.dqp = qp->remote.qpn,
		.psn = psn,
		.write = {
			.va = msg->va + offset,
			.rkey = msg->rkey,
			.dmalen = msg->len,
			.imm = msg->imm,
			.len = min_t(u32, msg->len - offset, qp->local.pmtu),
			.rqmsn = msg->rqmsn,
			.msn = msg->msn,
		},
	};
}

/* Adds @packet to the statistics of its queue pair and path; with a @sign of -1, takes it off. */
void mrc_plan_count(struct mrc_qp *qp, const struct mrc_packet *packet, bool rtx, u32 len,
		    s64 sign)
{
	if (packet->path != MRC_PATH_NONE)
		qp->peer->sender.paths.paths[packet->path].packets += sign;
	qp->req.plane_packets[packet->plane] += sign;
	if (rtx)
		qp->req.retransmits += sign;
	else
		qp->req.bytes += sign * len;
}

static bool mrc_plan_window_is_open(const struct mrc_peer *peer)
{
	return mrc_nscc_send_ns(&peer->sender.cc, peer->now) <= peer->now;
}

static bool mrc_plan_has_work(const struct mrc_peer *peer)
{
	return mrc_peer_has_backlog(peer) && mrc_plan_window_is_open(peer);
}

/* Puts a copy of @sent in flight on @path, and in @burst. */
static struct mrc_planned *mrc_plan_add(struct mrc_burst *burst, struct mrc_sent *sent, u16 path)
{
	struct mrc_planned *write = &burst->writes[burst->count++];
	struct mrc_packet *packet = &sent->packet;
	struct mrc_peer *peer = sent->qp->peer;
	struct mrc_header hdr;
	u32 len;

	*write = (struct mrc_planned){
		.qp = sent->qp,
		.msg = sent->msg,
		.path = &peer->list->paths[path],
		.psn = packet->psn,
		.entropy = mrc_peer_entropy(peer, path, true),
		.error = sent->msg->has_imm && !sent->qp->remote.max_wimm ? -EOPNOTSUPP : 0,
		.rtx = packet->tries,
	};
	atomic_inc(&sent->msg->unbuilt);

	mrc_plan_header(&hdr, sent->qp, sent->msg, packet->psn);
	len = mrc_wire_header_len(&hdr) + hdr.write.len + mrc_wire_pad(hdr.write.len);
	mrc_sender_add(&peer->sender, packet, path, mrc_wire_nominal_size(len), ++peer->now);
	mrc_requester_sent(sent->qp);
	packet->entropy = write->entropy;
	packet->lane = mrc_this_lane();
	mrc_packet_set_behind(packet, burst->room.held[packet->plane]);
	if (!peer->list->loopback)
		mrc_room_take(&burst->room, packet->plane, max(packet->size, MRC_CHARGE_MIN));
	peer->fresh_went = false;
	list_move_tail(&sent->node, &peer->in_flight[packet->plane]);
	mrc_plan_count(sent->qp, packet, write->rtx, hdr.write.len, 1);
	return write;
}

/* Picks a path off the planes in @avoid, unless the others are full. */
static u16 mrc_plan_pick(struct mrc_peer *peer, u8 avoid)
{
	struct mrc_sender *sender = &peer->sender;
	u16 path = mrc_path_set_pick(&sender->paths, sender->cc.cwnd, avoid);

	if (path == MRC_PATH_NONE && avoid)
		path = mrc_path_set_pick(&sender->paths, sender->cc.cwnd, 0);
	return path;
}

/* What to resend in place of @sent. A responder that has refused a packet ignores all
 * later ones, and sends its NAK only once it has all earlier ones. So a queue pair that
 * makes no progress resends its oldest packet first, whatever was lost first.
 */
static struct mrc_sent *mrc_plan_most_urgent(struct mrc_peer *peer, struct mrc_sent *sent)
{
	struct mrc_requester *req = &sent->qp->req;
	struct mrc_sent *oldest = mrc_requester_find(req, req->win.cack + 1);

	if (oldest && oldest->packet.loss &&
	    peer->now - req->deadline.progress_ns >= mrc_peer_timeout_ns(peer))
		return oldest;
	return sent;
}

/* Plans the resend of the first lost packet. Returns whether planning may go on. */
static bool mrc_plan_resend(struct mrc_peer *peer, struct mrc_burst *burst)
{
	struct mrc_sent *sent = list_first_entry(&peer->lost, struct mrc_sent, node);
	struct mrc_sender *sender = &peer->sender;
	struct mrc_qp *qp = sent->qp;
	struct mrc_planned *write;
	u16 path;

	if (mrc_requester_stands_aside(&qp->req) ||
	    !mrc_send_window_allows(&qp->req.win, sent->packet.psn)) {
		list_move_tail(&sent->node, &qp->req.parked);
		return true;
	}

	sent = mrc_plan_most_urgent(peer, sent);
	sender->paths.full = burst->room.full;
	path = mrc_plan_pick(peer, BIT(sent->packet.plane));
	if (path == MRC_PATH_NONE)
		return false;

	write = mrc_plan_add(burst, sent, path);

	/* No packet may follow, so this one has to draw a SACK. With our responder the rtx
	 * bit does that, but a packet that was retracted before its first try has none.
	 */
	write->ack_request = !write->rtx || !mrc_qp_has(qp, MRC_EXT_EAGER_ACKS);
	return true;
}

/* After a new packet of @msg on @plane, ends the turn of @qp if that is due. Returns
 * whether the packet must ask for a SACK, because no other may follow it soon.
 */
static bool mrc_plan_end_packet(struct mrc_qp *qp, const struct mrc_msg *msg, u8 plane,
				u8 full_ports)
{
	bool eager = mrc_qp_has(qp, MRC_EXT_EAGER_ACKS);
	struct mrc_peer *peer = qp->peer;
	const struct mrc_nscc *cc = &peer->sender.cc;
	bool plane_full;

	/* A run of lazy messages need ask only before the watchdog would. If the run ends
	 * without asking, the watchdog's probe draws the ACK.
	 */
	if (!mrc_requester_is_ready(qp)) {
		list_del_init(&qp->req.turn_node);
		return !msg->lazy || qp->req.sending || !eager ||
		       peer->now - qp->req.asked_ns >= mrc_peer_timeout_ns(peer) / 2;
	}

	if (!--qp->req.turn_packets) {
		bool first = qp->req.rank == MRC_RANK_FRESH && !qp->req.answered;
		bool others;

		list_del_init(&qp->req.turn_node);
		others = mrc_peer_has_backlog(peer);
		mrc_requester_next_turn(qp);
		if (first || others)
			return true;
	}

	plane_full = !mrc_path_set_has_room(&peer->sender.paths, plane, cc->cwnd);

	/* While the ports are full, the window may shrink. */
	if (!eager)
		return (msg != qp->req.sending && !msg->lazy) || plane_full ||
		       !mrc_plan_window_is_open(peer) || !(peer->sender.paths.usable & ~full_ports);

	/* A window that holds several SACK thresholds draws SACKs by itself. A smaller one
	 * keeps moving on four in a round trip.
	 */
	if (cc->inflight >= 4 * MRC_SACK_THRESHOLD)
		return false;
	return plane_full || (!mrc_plan_window_is_open(peer) &&
			      qp->req.win.next - qp->req.asked >= cc->cwnd / cc->mtu / 4);
}

/* Plans a new packet of the first queue pair of @rank. Returns whether planning may go on. */
static bool mrc_plan_new(struct mrc_peer *peer, struct mrc_burst *burst, enum mrc_rank rank)
{
	struct mrc_qp *qp = list_first_entry(&peer->turns[rank], struct mrc_qp, req.turn_node);
	struct mrc_requester *req = &qp->req;
	bool was_idle = !mrc_requester_expects(req);
	struct mrc_planned *write;
	struct mrc_sent *sent;
	u16 path;

	if (!mrc_requester_is_ready(qp)) {
		list_del_init(&req->turn_node);
		return true;
	}

	/* A fresh queue pair goes ahead of the other peers too. */
	peer->sender.paths.full = rank == MRC_RANK_FRESH ? burst->room.overfull : burst->room.full;
	path = mrc_plan_pick(peer, rank == MRC_RANK_FRESH ? mrc_peer_quiet_planes(peer) : 0);
	if (path == MRC_PATH_NONE)
		return false;

	sent = mrc_requester_add(qp);
	if (!sent) {
		mrc_stat_inc(peer->mdev, MRC_STAT_TX_NO_MEMORY);
		return false;
	}

	write = mrc_plan_add(burst, sent, path);
	peer->fresh_went = rank == MRC_RANK_FRESH;
	if (write->psn == write->msg->last_psn)
		mrc_requester_fetch(qp);

	write->ack_request = mrc_plan_end_packet(qp, write->msg, sent->packet.plane,
						 burst->room.full);
	if (write->ack_request) {
		req->asked = req->win.next;
		req->asked_ns = peer->now;
		WRITE_ONCE(req->sack_due, true);
	}
	if (was_idle) {
		mrc_deadline_resume(&req->deadline, max(peer->heard_ns, peer->waited_ns),
				    peer->now);
		mrc_requester_arm(qp);
	}
	return true;
}

static bool mrc_plan_bulk(struct mrc_peer *peer, struct mrc_burst *burst)
{
	if (!list_empty(&peer->lost))
		return mrc_plan_resend(peer, burst);
	if (!list_empty(&peer->turns[MRC_RANK_ANSWERED]))
		return mrc_plan_new(peer, burst, MRC_RANK_ANSWERED);
	return !list_empty(&peer->turns[MRC_RANK_UNANSWERED]) &&
	       mrc_plan_new(peer, burst, MRC_RANK_UNANSWERED);
}

/* Fresh queue pairs and the others alternate, so that neither kind can starve the other. */
static bool mrc_plan_one(struct mrc_peer *peer, struct mrc_burst *burst)
{
	if (list_empty(&peer->turns[MRC_RANK_FRESH]))
		return mrc_plan_bulk(peer, burst);
	if (peer->fresh_went && mrc_plan_bulk(peer, burst))
		return true;
	return mrc_plan_new(peer, burst, MRC_RANK_FRESH);
}

/* Finds the losses, queues the probes that are due, fills @burst and sets the timer. With
 * a @resume_ns, the writes are left to the timer, at that time.
 */
void mrc_plan_burst(struct mrc_peer *peer, struct mrc_burst *burst, u64 resume_ns)
{
	bool more = !peer->sending && !resume_ns;
	u64 next_ns;
	u8 planes;

	mrc_peer_refresh(peer);
	next_ns = mrc_completer_find_losses(peer);
	next_ns = min(next_ns, mrc_peer_poll(peer));

	planes = peer->list->loopback ? 0 : mrc_path_set_planes(&peer->sender.paths);
	more = more && mrc_plan_has_work(peer);
	if (more)
		mrc_queue_room(peer->mdev, planes, peer->turn, &burst->room);
	else
		burst->room.full = 0;
	if (!peer->sending && !resume_ns) {
		if (peer->waiting)
			peer->waited_ns = mrc_queue_served_ns(peer->mdev);
		peer->turn = 0;
		peer->waiting = false;
	}

	while (more && burst->count < MRC_BURST_PACKETS && mrc_plan_has_work(peer))
		more = mrc_plan_one(peer, burst);

	if (!burst->count && burst->room.full) {
		mrc_queue_wait(peer->mdev, &peer->waiter, burst->room.full);
		peer->waiting = burst->room.full == planes;
	}

	/* Otherwise the sending processor, the next SACK or the next turn carries on. */
	if (!peer->sending && mrc_plan_has_work(peer) &&
	    (resume_ns || (!peer->sender.cc.inflight && !peer->waiting)))
		next_ns = min(next_ns, resume_ns ?: peer->now + MRC_RETRY_NS);
	else if (mrc_peer_has_backlog(peer) && !mrc_plan_has_work(peer))
		next_ns = min(next_ns, mrc_nscc_send_ns(&peer->sender.cc, peer->now));
	mrc_timer_reduce(&peer->timer, next_ns);
}
