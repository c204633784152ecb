// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A queue pair's timer, which runs only while the queue pair waits for its far end.
 *
 * When no feedback comes, the requester sends reliability probes rather than data, at
 * the intervals of proto/deadline.c. So a peer that was only slow costs no resend, and a
 * dead one next to nothing.
 */

#include <linux/random.h>

#include "fabric/stats.h"
#include "transport/qp.h"

/* Counts a retry in @deadline, and returns a path for it: by turns, the one that delivered
 * last and one at random. From the second retry on, all planes are probed too: if the queue
 * pair is gone, those answers show that its writes are no longer in flight.
 */
u16 mrc_watchdog_retry(struct mrc_peer *peer, struct mrc_deadline *deadline)
{
	struct mrc_path_set *set = &peer->sender.paths;
	u8 plane, best = 0;

	mrc_deadline_retried(deadline, peer->now);
	mrc_path_set_touch(set, peer->now);
	if (deadline->retries > 1)
		mrc_path_set_sweep(set, MRC_PROBE_BEHIND, peer->now);

	if (!(deadline->retries & 1))
		return mrc_path_set_pick_flow(set, get_random_u32());

	for (plane = 1; plane < MRC_MAX_PLANES; plane++)
		if (set->planes[plane].delivered_ns > set->planes[best].delivered_ns)
			best = plane;
	return mrc_path_set_pick_reverse(set, best);
}

/* The probe takes a data class. In the control class it would overtake the writes in the
 * switches' queues, and its answer would declare them lost too early.
 */
static void mrc_watchdog_probe(struct mrc_qp *qp, u16 path)
{
	struct mrc_header hdr = {
		.opcode = MRC_OP_PROBE,
		.dqp = qp->remote.qpn,
		.probe = {
			.id = mrc_peer_probe_start(qp->peer, path, MRC_CLASS_NO_TRIM),
			.spdcid = qp->local.qpn,
			.dpdcid = qp->remote.qpn,
		},
	};
	struct sk_buff *skb = mrc_control_packet(&hdr);

	mrc_stat_inc(qp->peer->mdev, skb ? MRC_STAT_TX_RELIABILITY_PROBES : MRC_STAT_TX_NO_MEMORY);
	if (skb)
		mrc_peer_queue(qp->peer, skb, path, MRC_CLASS_NO_TRIM);
}

/* Whether no answer is due yet, and packets will follow as the ports and pacing allow. */
static bool mrc_watchdog_is_early(const struct mrc_qp *qp)
{
	struct mrc_peer *peer = qp->peer;
	const struct mrc_sent *resend;

	if (!qp->req.answered || qp->req.sack_due)
		return false;

	resend = list_first_entry_or_null(&peer->lost, struct mrc_sent, node);
	if (resend && resend->qp == qp && !peer->sender.cc.inflight)
		return true;
	return peer->waiting && mrc_requester_is_ready(qp);
}

static void mrc_watchdog_stalled(struct mrc_qp *qp)
{
	struct mrc_requester *req = &qp->req;
	u16 path;

	req->retried_ns = qp->peer->now;
	req->deferred = mrc_watchdog_is_early(qp);
	if (req->deferred && mrc_requester_retry_ns(qp) > qp->peer->now)
		return;

	req->deferred = false;
	req->asked = req->win.next;
	path = mrc_watchdog_retry(qp->peer, &req->deadline);
	if (path == MRC_PATH_NONE)
		return;

	mrc_cm->stalled(qp, path, req->deadline.retries);
	if (mrc_send_window_is_empty(&req->win))
		mrc_xmit_duplicate(qp, path);
	else
		mrc_watchdog_probe(qp, path);
}

enum hrtimer_restart mrc_watchdog_timeout(struct hrtimer *hrtimer)
{
	struct mrc_qp *qp = container_of(hrtimer, struct mrc_qp, req.timer.hrtimer);
	struct mrc_peer *peer = qp->peer;

	spin_lock(&peer->lock);
	mrc_peer_refresh(peer);
	mrc_timer_fired(&qp->req.timer);

	if (qp->state == MRC_QP_READY) {
		/* It is no fault to wait for a port that is serving other peers. */
		if (peer->waiting && !mrc_requester_expects(&qp->req))
			mrc_deadline_excuse(&qp->req.deadline, mrc_queue_served_ns(peer->mdev));

		if (peer->now >= mrc_requester_expiry_ns(qp))
			mrc_completer_fail(qp, -ETIMEDOUT, MRC_CLOSE_ABORTED, NULL);
		else if (qp->req.resume_ns && peer->now >= qp->req.resume_ns)
			mrc_requester_resume(qp);
		else if (peer->now >= mrc_requester_retry_ns(qp))
			mrc_watchdog_stalled(qp);
	}
	if (qp->state == MRC_QP_READY)
		mrc_requester_arm(qp);
	spin_unlock(&peer->lock);

	mrc_peer_xmit(peer);
	return HRTIMER_NORESTART;
}
