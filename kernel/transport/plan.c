// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Chooses a peer's next writes, under its lock. Lost packets go first. The queue pairs then
 * take turns of several packets, so that one SACK can answer a whole turn.
 */

#include <linux/moduleparam.h>

#include "fabric/stats.h"
#include "proto/overhead.h"
#include "transport/plan.h"

#define MRC_CHARGE_MIN	((u16)SKB_TRUESIZE(MRC_HEADER_MAX))

unsigned int mrc_trains_mode __read_mostly = MRC_TRAINS_AUTO;

static int mrc_trains_mode_set(const char *value, const struct kernel_param *param)
{
	return param_set_uint_minmax(value, param, MRC_TRAINS_NEVER, MRC_TRAINS_ALWAYS);
}

module_param_call(trains, mrc_trains_mode_set, param_get_uint, &mrc_trains_mode, 0644);
MODULE_PARM_DESC(trains, "Send trains: 0 never, 1 when the processor is the limit (default), 2 always");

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
			.len = mrc_plan_payload_len(qp, msg, psn),
			.rqmsn = msg->rqmsn,
			.msn = msg->msn,
		},
	};
}

/* Adds @count packets like @packet, with @len bytes of payload, to the statistics of their queue
 * pair and path. Both may be negative.
 */
void mrc_plan_count(struct mrc_qp *qp, const struct mrc_packet *packet, bool rtx, s64 len,
		    s64 count)
{
	if (packet->path != MRC_PATH_NONE)
		qp->peer->sender.paths.paths[packet->path].packets += count;
	qp->req.plane_packets[packet->plane] += count;
	if (rtx)
		qp->req.retransmits += count;
	else
		qp->req.bytes += len;
}

static bool mrc_plan_window_is_open(const struct mrc_peer *peer)
{
	return mrc_nscc_send_ns(&peer->sender.cc, peer->now) <= peer->now;
}

static bool mrc_plan_has_work(const struct mrc_peer *peer)
{
	return mrc_peer_has_backlog(peer) && mrc_plan_window_is_open(peer);
}

/* Starts a write of @burst, with @sent as its first packet. */
static struct mrc_planned *mrc_plan_start(struct mrc_burst *burst, struct mrc_sent *sent, u16 path)
{
	struct mrc_planned *write = &burst->writes[burst->count++];
	struct mrc_peer *peer = sent->qp->peer;

	*write = (struct mrc_planned){
		.qp = sent->qp,
		.msg = sent->msg,
		.path = &peer->list->paths[path],
		.psn = sent->packet.psn,
		.entropy = mrc_peer_entropy(peer, path, true),
		.error = sent->msg->has_imm && !sent->qp->remote.max_wimm ? -EOPNOTSUPP : 0,
		.rtx = sent->packet.tries,
	};
	atomic_inc(&sent->msg->unbuilt);
	peer->fresh_went = false;
	return write;
}

/* The last write of @burst has @count more packets like @packet, with @len bytes of payload. */
static void mrc_plan_take(struct mrc_burst *burst, struct mrc_qp *qp,
			  const struct mrc_packet *packet, u32 count, u32 len)
{
	struct mrc_planned *write = &burst->writes[burst->count - 1];
	u32 charge = count * max(packet->size, MRC_CHARGE_MIN);

	if (!qp->peer->list->loopback)
		mrc_room_take(&burst->room, packet->plane, charge);
	mrc_plan_count(qp, packet, write->rtx, len, count);
	burst->bytes += count * packet->size;
	write->count += count;
}

/* Puts a copy of @sent in flight on @path, as the next packet of the last write of @burst. */
static void mrc_plan_add(struct mrc_burst *burst, struct mrc_sent *sent, u16 path)
{
	struct mrc_planned *write = &burst->writes[burst->count - 1];
	u32 len = mrc_plan_payload_len(sent->qp, sent->msg, sent->packet.psn);
	bool imm = sent->msg->has_imm && sent->packet.psn == sent->msg->last_psn;
	u32 size = mrc_wire_nominal_size((imm ? MRC_WRITE_OVERHEAD : MRC_TRAIN_HEADER_LEN) + len +
					 mrc_wire_pad(len));
	struct mrc_packet *packet = &sent->packet;
	struct mrc_peer *peer = sent->qp->peer;

	mrc_sender_add(&peer->sender, packet, path, size, ++peer->now);
	mrc_requester_sent(sent->qp);
	packet->entropy = write->entropy;
	packet->lane = mrc_this_lane();
	mrc_packet_set_behind(packet, burst->room.held[packet->plane]);
	list_move_tail(&sent->node, &peer->in_flight[packet->plane]);
	mrc_plan_take(burst, sent->qp, packet, 1, len);
}

/* The most packets that the next train of @qp may have, on @plane. */
static u32 mrc_plan_train_length(const struct mrc_qp *qp, const struct mrc_burst *burst, u8 plane)
{
	const struct mrc_sender *sender = &qp->peer->sender;
	enum mrc_trains_mode mode = READ_ONCE(mrc_trains_mode);

	if (!mrc_qp_has(qp, MRC_EXT_TRAINS) || mode == MRC_TRAINS_NEVER)
		return 1;
	if (mode == MRC_TRAINS_ALWAYS)
		return mrc_train_longest(sender->cc.cwnd, qp->local.pmtu);

	/* While the ports are full, the links are the limit. */
	if (!qp->peer->busy || burst->waited)
		return 1;
	return mrc_train_policy_length(&qp->peer->trains, &sender->cc, qp->local.pmtu,
				       sender->paths.planes[plane].rate_mbps, qp->peer->now);
}

/* Adds to the last write of @burst up to @count packets, which are as full as its @first. */
static void mrc_plan_add_like(struct mrc_burst *burst, const struct mrc_sent *first, u32 count)
{
	const struct mrc_packet *packet = &first->packet;
	struct mrc_peer *peer = first->qp->peer;

	count = mrc_requester_add_like(first, count, &peer->in_flight[packet->plane]);
	peer->now += count;
	mrc_sender_charge(&peer->sender, packet->plane, count * packet->size, peer->now);
	mrc_plan_take(burst, first->qp, packet, count, count * first->qp->local.pmtu);
}

/* Makes a train of the last write of @burst, by adding packets of the message of its @first. A
 * train that may start is sent whole, although that can exceed the congestion window by a quarter.
 */
static void mrc_plan_extend(struct mrc_burst *burst, const struct mrc_sent *first)
{
	const struct mrc_msg *msg = first->msg;
	struct mrc_qp *qp = first->qp;
	u32 psn = first->packet.psn, more = msg->last_psn - psn;
	struct mrc_sent *last;
	bool ends_short;

	if (more <= msg->has_imm)
		return;

	more = min3(more - msg->has_imm, mrc_send_window_room(&qp->req.win),
		    mrc_plan_train_length(qp, burst, first->packet.plane) - 1);
	if (!more)
		return;

	ends_short = mrc_plan_payload_len(qp, msg, psn + more) < qp->local.pmtu;
	mrc_plan_add_like(burst, first, more - ends_short);
	last = ends_short && qp->req.win.next == msg->last_psn ? mrc_requester_add(qp) : NULL;
	if (last)
		mrc_plan_add(burst, last, first->packet.path);
	mrc_train_policy_sent(&qp->peer->trains, qp->peer->now);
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

	write = mrc_plan_start(burst, sent, path);
	mrc_plan_add(burst, sent, path);

	/* No packet may follow, so this one has to draw a SACK. With our responder the rtx
	 * bit does that, but a packet that was retracted before its first try has none.
	 */
	write->ack_request = !write->rtx || !mrc_qp_has(qp, MRC_EXT_EAGER_ACKS);
	return true;
}

/* After a new @write, ends the turn of its queue pair if that is due. Returns whether the
 * write must ask for a SACK, because no other may follow it soon.
 */
static bool mrc_plan_end_write(const struct mrc_planned *write, u8 full_ports)
{
	const struct mrc_msg *msg = write->msg;
	struct mrc_qp *qp = write->qp;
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

	qp->req.turn_packets -= min(qp->req.turn_packets, write->count);
	if (!qp->req.turn_packets) {
		bool first = qp->req.rank == MRC_RANK_FRESH && !qp->req.answered;
		bool others;

		list_del_init(&qp->req.turn_node);
		others = mrc_peer_has_backlog(peer);
		mrc_requester_next_turn(qp);
		if (first || others)
			return true;
	}

	plane_full = !mrc_path_set_has_room(&peer->sender.paths, write->path->plane, cc->cwnd);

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

/* Plans a new write of the first queue pair of @rank. Returns whether planning may go on. */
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

	write = mrc_plan_start(burst, sent, path);
	mrc_plan_add(burst, sent, path);
	mrc_plan_extend(burst, sent);
	peer->fresh_went = rank == MRC_RANK_FRESH;
	if (req->win.next - 1 == write->msg->last_psn)
		mrc_requester_fetch(qp);

	write->ack_request = mrc_plan_end_write(write, burst->room.full);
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

/* Sees to the writes that are left. Returns when the timer is needed for them. Where it is not,
 * a sending processor, the next SACK or the next turn carries on.
 */
static u64 mrc_plan_carry_on(struct mrc_peer *peer, const struct mrc_burst *burst, u64 resume_ns)
{
	if (!mrc_peer_has_backlog(peer))
		return MRC_NEVER;
	if (!mrc_plan_window_is_open(peer))
		return mrc_nscc_send_ns(&peer->sender.cc, peer->now);

	if (burst->yield && !resume_ns) {
		if (peer->sequel_cpu < 0) {
			peer->sequel_cpu = smp_processor_id();
			tasklet_schedule(&peer->sequel);
		}
		return MRC_NEVER;
	}
	if (!peer->senders && (resume_ns || (!peer->sender.cc.inflight && !peer->waiting)))
		return resume_ns ?: peer->now + MRC_RETRY_NS;
	return MRC_NEVER;
}

/* Finds the losses, queues the probes that are due, fills @burst and sets the timer. With
 * a @resume_ns, the writes are left to the timer, at that time.
 */
void mrc_plan_burst(struct mrc_peer *peer, struct mrc_burst *burst, u64 resume_ns)
{
	bool may_send = !resume_ns && !burst->yield && (!peer->senders || peer->busy), more;
	u64 next_ns;
	u8 planes;

	next_ns = mrc_completer_find_losses(peer);
	next_ns = min(next_ns, mrc_peer_poll(peer));

	planes = peer->list->loopback ? 0 : mrc_path_set_planes(&peer->sender.paths);
	more = may_send && mrc_plan_has_work(peer);
	if (more)
		mrc_queue_room(peer->mdev, planes, peer->turn, &burst->room);
	else
		burst->room.full = 0;
	if (may_send) {
		burst->waited |= peer->waiting;
		if (peer->waiting)
			peer->waited_ns = mrc_queue_served_ns(peer->mdev);
		peer->turn = 0;
		peer->waiting = false;
	}

	while (more && burst->count < MRC_BURST_WRITES && burst->bytes < MRC_BURST_BYTES &&
	       mrc_plan_has_work(peer))
		more = mrc_plan_one(peer, burst);

	if (!burst->count && burst->room.full) {
		mrc_queue_wait(peer->mdev, &peer->waiter, burst->room.full);
		peer->waiting = burst->room.full == planes;
	}

	mrc_timer_reduce(&peer->timer, min(next_ns, mrc_plan_carry_on(peer, burst, resume_ns)));
}
