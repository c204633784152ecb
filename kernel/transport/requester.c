// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The state of a queue pair's sending half: its messages, a record of each packet that
 * has not arrived, its turn to send, and its timer.
 */

#include <linux/slab.h>

#include "transport/qp.h"

#define MRC_TURN_PACKETS	16
#define MRC_FRESH_PACKETS	4	/* in a message that goes first as a whole */

static u32 mrc_requester_chunks(u8 mpr)
{
	return mrc_psn_map_words(mpr) * 64 / MRC_CHUNK_PACKETS;
}

/* The largest window that will be used. One that is only assumed has room to grow. */
static u8 mrc_requester_capacity(const struct mrc_qp_end *remote)
{
	if (remote->assumed & MRC_ASSUMED_MPR)
		return max_t(u8, remote->mpr, MRC_MPR_DEFAULT);
	return remote->mpr;
}

/* The memory for the window of @remote. */
void *mrc_requester_alloc(const struct mrc_qp_end *remote, gfp_t gfp)
{
	u8 mpr = mrc_requester_capacity(remote);

	return kzalloc(mrc_requester_chunks(mpr) * sizeof(struct mrc_sent_chunk *) +
		       mrc_psn_map_words(mpr) * sizeof(u64), gfp | __GFP_NOWARN);
}

/* Takes over @memory, which is for at least the window of @qp->remote. */
void mrc_requester_start(struct mrc_qp *qp, void *memory)
{
	u8 capacity = mrc_requester_capacity(&qp->remote);
	u32 chunks = mrc_requester_chunks(capacity);
	struct mrc_requester *req = &qp->req;

	kfree(req->chunks);
	req->chunks = memory;
	req->chunk_mask = chunks - 1;
	mrc_send_window_init(&req->win, (u64 *)(req->chunks + chunks), capacity, qp->local.psn,
			     qp->local.caps & qp->remote.caps & MRC_CAP_DYNAMIC_MPR);
	mrc_send_window_resize(&req->win, qp->remote.mpr);
	req->asked = req->win.next;
}

/* Takes the next PSN, and returns its record, or NULL if there is no memory. */
static __always_inline struct mrc_sent *mrc_requester_take(struct mrc_qp *qp)
{
	struct mrc_requester *req = &qp->req;
	struct mrc_sent_chunk **chunk = mrc_requester_chunk(req, req->win.next);

	if (!*chunk) {
		swap(*chunk, qp->peer->spare_chunk);
		*chunk = *chunk ?: kmalloc(sizeof(**chunk), GFP_ATOMIC | __GFP_NOWARN);
		if (!*chunk)
			return NULL;
		(*chunk)->used = 0;
	}
	(*chunk)->used++;
	return mrc_requester_record(req, req->win.next++);
}

/* Gives the next packet of @qp->req.sending its PSN and a record, which is on no list.
 * Returns NULL if there is no memory.
 */
struct mrc_sent *mrc_requester_add(struct mrc_qp *qp)
{
	struct mrc_requester *req = &qp->req;
	u32 psn = req->win.next;
	struct mrc_sent *sent = mrc_requester_take(qp);

	if (!sent)
		return NULL;

	*sent = (struct mrc_sent){ .qp = qp, .msg = req->sending, .packet.psn = psn };
	INIT_LIST_HEAD(&sent->node);
	req->wimms += sent->msg->has_imm && psn == sent->msg->first_psn;
	return sent;
}

/* Gives up to @count more packets a record like @first, each a nanosecond later than the last,
 * and puts them on @list. Returns how many there was memory for.
 */
u32 mrc_requester_add_like(const struct mrc_sent *first, u32 count, struct list_head *list)
{
	u32 added;

	for (added = 0; added < count; added++) {
		struct mrc_sent *sent = mrc_requester_take(first->qp);

		if (!sent)
			break;

		*sent = *first;
		sent->packet.psn += added + 1;
		sent->packet.sent_ns += added + 1;
		list_add_tail(&sent->node, list);
	}
	return added;
}

/* Frees the record of a packet, whose bytes the caller takes out of flight. */
void mrc_requester_forget(struct mrc_peer *peer, struct mrc_sent *sent)
{
	struct mrc_sent_chunk **chunk = mrc_requester_chunk(&sent->qp->req, sent->packet.psn);

	list_del(&sent->node);
	if (--(*chunk)->used)
		return;

	if (peer->spare_chunk)
		kfree(*chunk);
	else
		peer->spare_chunk = *chunk;
	*chunk = NULL;
}

/* Frees the record of a packet that has arrived, or whose queue pair has failed. */
void mrc_requester_remove(struct mrc_peer *peer, struct mrc_sent *sent)
{
	mrc_sender_remove(&peer->sender, &sent->packet);
	mrc_requester_forget(peer, sent);
}

static void mrc_requester_pause(struct mrc_qp *qp)
{
	struct mrc_requester *req = &qp->req;

	if (req->resume_ns)
		return;

	req->resume_ns = qp->peer->now + mrc_backoff_ns(mrc_peer_timeout_ns(qp->peer),
							mrc_qp_limit_ns(qp), req->refusals);
	req->refusals = min(req->refusals + 1, 255);
}

/* Queues a packet in flight to be sent again. A queue pair that is refused pauses. One that
 * is unanswered resends its oldest packet once, and then leaves the asking to its watchdog.
 */
void mrc_requester_lose(struct mrc_peer *peer, struct mrc_sent *sent, enum mrc_loss why)
{
	struct mrc_requester *req = &sent->qp->req;
	struct list_head *list = &peer->lost;

	if (why == MRC_LOSS_REFUSED)
		mrc_requester_pause(sent->qp);
	if (why == MRC_LOSS_UNANSWERED) {
		req->answered = false;
		if (sent->packet.tries > 1 || sent->packet.psn != req->win.cack + 1)
			list = &req->parked;
	}

	list_move_tail(&sent->node, list);
	mrc_loss_declare(&peer->sender, &sent->packet, why, peer->now);
}

/* Takes the socket's next message, if it has one, as @qp->req.sending. */
void mrc_requester_fetch(struct mrc_qp *qp)
{
	struct mrc_requester *req = &qp->req;
	struct mrc_msg *msg = qp->ops->next(qp->context);

	req->sending = msg;
	if (!msg)
		return;

	msg->msn = ++req->msn;
	msg->rqmsn = msg->has_imm ? ++req->rqmsn : 0;
	msg->first_psn = req->win.next;
	msg->last_psn = msg->first_psn + (msg->len ? (msg->len - 1) / qp->local.pmtu : 0);
	atomic_set(&msg->unbuilt, 0);
	list_add_tail(&msg->node, &req->msgs);
	if (!req->started)
		mrc_nscc_on_flow(&qp->peer->sender.cc);
	req->started = true;
}

/* Whether @qp has a new packet that only the congestion window could hold back. */
bool mrc_requester_is_ready(const struct mrc_qp *qp)
{
	const struct mrc_requester *req = &qp->req;
	const struct mrc_msg *msg = req->sending;

	if (!msg || mrc_requester_stands_aside(req) || !list_empty(&req->parked) ||
	    !mrc_send_window_allows(&req->win, req->win.next))
		return false;

	return !msg->has_imm || msg->first_psn != req->win.next ||
	       req->wimms < max_t(u16, qp->remote.max_wimm, 1);
}

static void mrc_requester_enqueue(struct mrc_qp *qp, enum mrc_rank rank, u8 packets)
{
	qp->req.rank = rank;
	qp->req.turn_packets = packets;
	list_move_tail(&qp->req.turn_node, &qp->peer->turns[rank]);
}

/* Puts @qp behind the others of its rank. */
void mrc_requester_next_turn(struct mrc_qp *qp)
{
	mrc_requester_enqueue(qp, qp->req.answered ? MRC_RANK_ANSWERED : MRC_RANK_UNANSWERED,
			      MRC_TURN_PACKETS);
}

/* A short message goes first as a whole. A long one sends one packet, to draw an answer. */
static void mrc_requester_first_turn(struct mrc_qp *qp)
{
	u32 packets = qp->req.sending->last_psn - qp->req.sending->first_psn + 1;

	mrc_requester_enqueue(qp, MRC_RANK_FRESH, packets <= MRC_FRESH_PACKETS ? packets : 1);
}

/* When the responder's silence calls for a probe. */
u64 mrc_requester_retry_ns(const struct mrc_qp *qp)
{
	if (qp->req.resume_ns)
		return qp->req.resume_ns;
	if (!mrc_requester_expects(&qp->req))
		return MRC_NEVER;
	if (qp->req.deferred)
		return mrc_deadline_review_ns(&qp->req.deadline, qp->req.retried_ns,
					      mrc_peer_timeout_ns(qp->peer), mrc_qp_limit_ns(qp));

	/* With some paths dead at both ends, half of all retries can fail. A wait that doubled
	 * with each would have no finite mean.
	 */
	return mrc_deadline_retry_ns(&qp->req.deadline, mrc_peer_timeout_ns(qp->peer),
				     mrc_qp_limit_ns(qp),
				     max(mrc_path_set_chance_run(&qp->peer->sender.paths), 2U));
}

/* When @qp times out. */
u64 mrc_requester_expiry_ns(const struct mrc_qp *qp)
{
	const struct mrc_requester *req = &qp->req;
	u64 limit_ns = mrc_qp_limit_ns(qp);
	const struct mrc_sent *oldest;

	if (list_empty(&req->msgs))
		return MRC_NEVER;
	if (!mrc_requester_expects(req))
		return mrc_deadline_queued_expiry_ns(&req->deadline, limit_ns, qp->peer->heard_ns);

	oldest = mrc_requester_find(req, req->win.cack + 1);
	return mrc_deadline_expiry_ns(&req->deadline, limit_ns, oldest ? oldest->packet.tries : ~0);
}

void mrc_requester_arm(struct mrc_qp *qp)
{
	u64 due_ns = min(mrc_requester_retry_ns(qp), mrc_requester_expiry_ns(qp));
	const struct mrc_msg *oldest;

	oldest = list_first_entry_or_null(&qp->req.msgs, struct mrc_msg, node);
	if (oldest && oldest->patient)
		due_ns = mrc_timer_coarse(due_ns);
	mrc_timer_reduce(&qp->req.timer, mrc_peer_relax(qp->peer, due_ns));
}

/* A write of @qp is sent. */
void mrc_requester_sent(struct mrc_qp *qp)
{
	struct mrc_requester *req = &qp->req;

	req->deadline.sent_ns = qp->peer->now;
	if (unlikely(req->deferred)) {
		req->deferred = false;
		req->deadline.silent_ns = qp->peer->now;
		mrc_requester_arm(qp);
	}
}

/* Gives @qp a turn if it has anything to send. */
void mrc_requester_wake(struct mrc_qp *qp)
{
	struct mrc_requester *req = &qp->req;
	bool fresh = !req->sending;

	lockdep_assert_held(&qp->peer->lock);

	if (qp->state != MRC_QP_READY)
		return;

	if (list_empty(&req->msgs)) {
		mrc_deadline_start(&req->deadline, qp->peer->now);
		req->answered = false;
	}
	if (fresh)
		mrc_requester_fetch(qp);
	if (qp->remote.assumed && req->sending && mrc_qp_has(qp, MRC_EXT_LIMITS_QUERY))
		mrc_cm->limits_wanted(qp);

	if (!mrc_requester_is_ready(qp))
		list_del_init(&req->turn_node);
	else if (fresh)
		mrc_requester_first_turn(qp);
	else if (list_empty(&req->turn_node) || (req->rank == MRC_RANK_UNANSWERED && req->answered))
		mrc_requester_next_turn(qp);
	mrc_requester_arm(qp);
}

/* The pause after a refusal is over. */
void mrc_requester_resume(struct mrc_qp *qp)
{
	qp->req.resume_ns = 0;
	qp->req.deadline.silent_ns = qp->peer->now;
	list_splice_init(&qp->req.parked, &qp->peer->lost);
	mrc_requester_wake(qp);
}

/* The far end of @qp has sent feedback. */
void mrc_requester_heard(struct mrc_qp *qp)
{
	struct mrc_requester *req = &qp->req;
	struct mrc_peer *peer = qp->peer;

	peer->heard_ns = peer->now;
	mrc_deadline_heard(&req->deadline, peer->now);
	WRITE_ONCE(req->sack_due, false);
	req->answered = true;
	req->deferred = false;
	if (!req->resume_ns)
		list_splice_init(&req->parked, &peer->lost);
	mrc_requester_wake(qp);
}

/* The responder has told its limits, which replace those that were assumed. */
void mrc_requester_learn_limits(struct mrc_qp *qp, u8 mpr, u16 max_wimm)
{
	if (qp->remote.assumed & MRC_ASSUMED_MPR) {
		qp->remote.mpr = mpr;
		mrc_send_window_resize(&qp->req.win, mpr);
	}
	if (qp->remote.assumed & MRC_ASSUMED_WIMM)
		qp->remote.max_wimm = max_wimm;
	qp->remote.assumed = 0;
	mrc_requester_wake(qp);
}
