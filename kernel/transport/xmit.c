// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The transmit engine. mrc_peer_xmit() sends a peer's writes in bursts, each in three
 * stages:
 *
 *   plan   under the peer's lock: choose the PSN and the path of each packet, and record
 *          the packet as in flight. See plan.c.
 *   build  without that lock: make the skbs, of headers and payload. See build.c.
 *   send   hand each skb to the fabric, which adds the iCRC and the lower headers.
 *
 * A message must outlive the building of its packets. So each planned packet is counted
 * in &mrc_msg.unbuilt, and whoever completes such a message waits on &mrc_peer.build_lock.
 *
 * Processors that are busy sending work on one peer side by side. Any other leaves the
 * writes to the one that is already sending, so that they leave in the order of their times.
 */

#include "fabric/stats.h"
#include "transport/plan.h"

#define MRC_BURSTS	4	/* in one call; then &mrc_peer.sequel takes over */
#define MRC_TIMED_BYTES	SZ_8K	/* a shorter burst is not worth reading the clock for */

/* Builds the packets of @burst, up to the first that fails. Those after it get -EAGAIN. */
static void mrc_xmit_build(struct mrc_dev *mdev, struct mrc_burst *burst)
{
	struct mrc_planned *write;
	bool failed = false;

	for (write = burst->writes; write < burst->writes + burst->count; write++) {
		if (failed)
			write->error = -EAGAIN;
		else if (!write->error)
			write->error = mrc_build(mdev, write);
		failed = write->error;
		atomic_dec_return_release(&write->msg->unbuilt);
	}
}

static enum mrc_class mrc_xmit_class(const struct mrc_planned *write)
{
	if (!(write->qp->remote.caps & MRC_CAP_TRIM_NACK))
		return MRC_CLASS_NO_TRIM;
	return write->rtx ? MRC_CLASS_RETX : MRC_CLASS_DATA;
}

/* Our port on @plane has dropped a packet. Returns whether that is because the port is full.
 * If it drops all that goes to this peer, the cause is a filter, and other peers go on.
 */
static bool mrc_xmit_dropped(struct mrc_peer *peer, u8 plane)
{
	struct mrc_path_set *set = &peer->sender.paths;
	bool full = set->planes[plane].drops < MRC_PORT_DROPS;
	bool paused = full && mrc_queue_dropped(peer->mdev, plane);

	mrc_path_set_excuse(set, plane, paused ? MRC_PORT_DROPS / 4 : 1, peer->now);
	return full;
}

static void mrc_xmit_send_control(struct mrc_peer *peer, struct mrc_dev *mdev,
				  struct sk_buff_head *packets)
{
	struct sk_buff *skb;

	while (mdev && (skb = __skb_dequeue(packets))) {
		const struct mrc_skb_cb cb = *mrc_skb_cb(skb);
		const struct mrc_tx tx = {
			.dest = &peer->dest,
			.path = &cb.path,
			.entropy = cb.entropy,
			.udp_len = cb.udp_len,
			.class = cb.class,
		};

		if (mrc_packet_send(mdev, skb, &tx) != -EBUSY)
			continue;

		spin_lock(&peer->lock);
		if (peer->mdev)
			mrc_xmit_dropped(peer, cb.path.plane);
		spin_unlock(&peer->lock);
	}
	__skb_queue_purge(packets);
}

/* Any error but a full port is the path's fault, and is found as a loss. */
static void mrc_xmit_send(struct mrc_peer *peer, struct mrc_dev *mdev, struct mrc_planned *write)
{
	const struct mrc_tx tx = {
		.dest = &peer->dest,
		.path = write->path,
		.entropy = write->entropy,
		.class = mrc_xmit_class(write),
		.write = true,
	};
	struct sk_buff *skb, *next;

	skb_list_walk_safe(write->skbs, skb, next) {
		u32 count = mrc_skb_packets(skb);

		skb_mark_not_on_list(skb);
		if (mrc_packet_send(mdev, skb, &tx) == -EBUSY) {
			write->error = -EBUSY;
			kfree_skb_list(next);
			return;
		}
		write->sent += count;
	}
}

/* Has the packets of @write that did not leave planned again, and blames no path. Returns
 * whether any of them was never built, and is still needed.
 */
static bool mrc_xmit_retract(struct mrc_peer *peer, const struct mrc_planned *write)
{
	struct mrc_qp *qp = write->qp;
	bool needed = false;
	u32 psn;

	if (qp->state != MRC_QP_READY ||
	    (write->error == -EBUSY && !mrc_xmit_dropped(peer, write->path->plane)))
		return false;

	for (psn = write->psn + write->sent; psn != write->psn + write->count; psn++) {
		struct mrc_sent *sent = mrc_requester_find(&qp->req, psn);

		/* Another processor may have sent the packet again meanwhile. */
		if (!sent || sent->packet.entropy != write->entropy ||
		    sent->packet.lane != mrc_this_lane())
			continue;

		if (write->error != -EBUSY) {
			mrc_plan_count(qp, &sent->packet, write->rtx,
				       -(s64)mrc_plan_payload_len(qp, sent->msg, psn), -1);
			needed = true;
		}
		if (!sent->packet.loss)
			mrc_requester_lose(peer, sent, needed ? MRC_LOSS_UNSENT : MRC_LOSS_LOCAL);
	}
	return needed;
}

/* Retracts the packets of @burst that were not built, and fails the queue pair whose message
 * was at fault. Returns the time until which planning should pause, or 0.
 */
static u64 mrc_xmit_finish(struct mrc_peer *peer, const struct mrc_burst *burst)
{
	const struct mrc_planned *write, *cause = NULL;

	peer->senders--;
	for (write = burst->writes; write < burst->writes + burst->count; write++)
		if (write->error && mrc_xmit_retract(peer, write) && write->error != -EAGAIN)
			cause = write;

	if (cause && cause->error == -ENOMEM) {
		mrc_stat_inc(peer->mdev, MRC_STAT_TX_NO_MEMORY);
		return peer->now + MRC_RETRY_NS;
	}
	if (cause)
		mrc_completer_fail(cause->qp, cause->error, MRC_CLOSE_ABORTED, &cause->psn);
	return 0;
}

/* Tells sockets that their queue pairs have failed. */
static void mrc_xmit_report_failures(struct mrc_peer *peer)
{
	struct mrc_qp *qp;

	spin_lock(&peer->lock);
	while ((qp = list_first_entry_or_null(&peer->failed, struct mrc_qp, peer_node))) {
		list_del_init(&qp->peer_node);
		spin_unlock(&peer->lock);
		if (!READ_ONCE(qp->closed))
			qp->ops->event(qp->context);
		spin_lock(&peer->lock);
	}
	spin_unlock(&peer->lock);
}

/* Releases the peer's lock, and sends its control packets. */
static void mrc_xmit_unlock_flush(struct mrc_peer *peer)
	__releases(&peer->lock)
{
	struct mrc_dev *mdev = peer->mdev;
	struct sk_buff_head packets;

	__skb_queue_head_init(&packets);
	skb_queue_splice_init(&peer->outbox, &packets);
	spin_unlock(&peer->lock);
	mrc_xmit_send_control(peer, mdev, &packets);
}

/* Whether a call that has sent @bursts leaves further writes to &mrc_peer.sequel. A busy
 * processor sends one burst in each round of softirqs, so that its caches still hold what it
 * needs for the answers.
 */
static bool mrc_xmit_must_yield(const struct mrc_peer *peer, unsigned int bursts)
{
	if (peer->busy)
		return bursts || peer->sequel_cpu == smp_processor_id();
	return bursts >= MRC_BURSTS;
}

/* Sends all that is due to @peer: control packets, resends, and new writes as far as the
 * windows allow. Then tells the sockets of any queue pairs that have failed.
 */
void mrc_peer_unlock_xmit(struct mrc_peer *peer)
	__releases(&peer->lock)
{
	struct mrc_burst burst __mrc_uninitialized;
	u64 start_ns = 0, resume_ns = 0;
	struct sk_buff_head control;
	struct mrc_planned *write;
	unsigned int bursts = 0;
	struct mrc_dev *mdev;
	bool failures;

	rcu_read_lock();
	__skb_queue_head_init(&control);
	burst.waited = false;
	for (;; bursts++) {
		burst.count = 0;
		burst.bytes = 0;
		burst.yield = mrc_xmit_must_yield(peer, bursts);
		mdev = peer->mdev;
		if (mdev)
			mrc_plan_burst(peer, &burst, resume_ns);
		if (!burst.count)
			break;

		peer->senders++;
		read_lock(&peer->build_lock);
		skb_queue_splice_init(&peer->outbox, &control);
		spin_unlock(&peer->lock);
		if (!start_ns && burst.bytes >= MRC_TIMED_BYTES)
			start_ns = ktime_get_ns();
		mrc_xmit_build(mdev, &burst);
		read_unlock(&peer->build_lock);

		mrc_xmit_send_control(peer, mdev, &control);
		for (write = burst.writes; write < burst.writes + burst.count; write++)
			mrc_xmit_send(peer, mdev, write);

		spin_lock(&peer->lock);
		mrc_peer_refresh(peer);
		resume_ns = mrc_xmit_finish(peer, &burst);
	}

	failures = !list_empty(&peer->failed);
	mrc_xmit_unlock_flush(peer);
	if (start_ns)
		mrc_load_add(this_cpu_ptr(&mrc_sending_load), start_ns, ktime_get_ns());
	if (failures)
		mrc_xmit_report_failures(peer);
	rcu_read_unlock();
}

/* Sends only the control packets, and calls no socket. */
void mrc_peer_unlock_xmit_control(struct mrc_peer *peer)
	__releases(&peer->lock)
{
	rcu_read_lock();
	if (peer->mdev)
		mrc_timer_reduce(&peer->timer, mrc_peer_poll(peer));
	mrc_xmit_unlock_flush(peer);
	rcu_read_unlock();
}

void mrc_peer_xmit(struct mrc_peer *peer)
{
	local_bh_disable();
	spin_lock(&peer->lock);
	mrc_peer_refresh(peer);
	mrc_peer_unlock_xmit(peer);
	local_bh_enable();
}

void mrc_peer_xmit_control(struct mrc_peer *peer)
{
	local_bh_disable();
	spin_lock(&peer->lock);
	mrc_peer_unlock_xmit_control(peer);
	local_bh_enable();
}

void mrc_peer_turn(struct mrc_waiter *waiter, u8 plane)
{
	struct mrc_peer *peer = container_of(waiter, struct mrc_peer, waiter);

	spin_lock(&peer->lock);
	peer->turn |= BIT(plane);
	mrc_peer_refresh(peer);
	mrc_peer_unlock_xmit(peer);
}

void mrc_peer_sequel(struct tasklet_struct *tasklet)
{
	struct mrc_peer *peer = from_tasklet(peer, tasklet, sequel);

	spin_lock(&peer->lock);
	peer->sequel_cpu = -1;
	mrc_peer_refresh(peer);
	mrc_peer_unlock_xmit(peer);
}

enum hrtimer_restart mrc_peer_timeout(struct hrtimer *hrtimer)
{
	struct mrc_peer *peer = container_of(hrtimer, struct mrc_peer, timer.hrtimer);

	spin_lock(&peer->lock);
	mrc_timer_fired(&peer->timer);
	mrc_peer_refresh(peer);
	mrc_peer_unlock_xmit(peer);
	return HRTIMER_NORESTART;
}

/* The oldest message has arrived but its ACK has not, so a duplicate of its last packet is
 * queued to draw another. No SACK will count the duplicate, so it stays out of the
 * windows. This is rare, and done wholly under the peer's lock.
 */
void mrc_xmit_duplicate(struct mrc_qp *qp, u16 path)
{
	struct mrc_msg *msg = list_first_entry(&qp->req.msgs, struct mrc_msg, node);
	struct mrc_peer *peer = qp->peer;
	struct mrc_planned write = {
		.qp = qp,
		.msg = msg,
		.path = &peer->list->paths[path],
		.psn = msg->last_psn,
		.count = 1,
		.rtx = true,
		.ack_request = true,
	};
	int err = mrc_build(peer->mdev, &write);

	if (!err) {
		mrc_peer_queue(peer, write.skbs, path, mrc_xmit_class(&write));
		mrc_plan_count(qp, &(struct mrc_packet){ .path = path, .plane = write.path->plane },
			       true, 0, 1);
	} else if (err == -ENOMEM) {
		mrc_stat_inc(peer->mdev, MRC_STAT_TX_NO_MEMORY);
	} else {
		mrc_completer_fail(qp, err, MRC_CLOSE_ABORTED, &write.psn);
	}
}
