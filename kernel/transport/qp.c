// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A queue pair's life: idle, perhaps connecting, ready, failed, closed.
 *
 * The socket serialises the calls on an idle queue pair, and from then on the peer's lock
 * does. Packets find a queue pair under RCU and take no reference, so its release comes a
 * grace period after mrc_qp_close().
 */

#include <linux/random.h>
#include <linux/slab.h>
#include <net/ipv6.h>

#include "fabric/stats.h"
#include "transport/peer_table.h"
#include "transport/qp.h"
#include "transport/trace.h"

static void mrc_qp_release(struct work_struct *work)
{
	struct mrc_qp *qp = container_of(to_rcu_work(work), struct mrc_qp, release_work);
	struct mrc_peer *peer = qp->peer;

	mrc_responder_free(&qp->resp);
	hrtimer_cancel(&qp->req.timer.hrtimer);
	kfree(qp->req.chunks);

	/* Until these return, work items and timers may still take the peer's lock. */
	qp->ops->release(qp->context);
	mrc_cm->free(qp);
	if (peer)
		mrc_peer_put(peer);
}

/* Prepares a zeroed @qp with the default settings. */
void mrc_qp_init(struct mrc_qp *qp, struct net *net, const struct mrc_qp_ops *ops, void *context)
{
	qp->local.psn = get_random_u32() & MRC_PSN_MASK;
	qp->local.mpr = MRC_MPR_DEFAULT;
	qp->local.max_wimm = MRC_WIMM_DEFAULT;
	qp->local.caps = MRC_CAP_ALL;
	qp->timeout_ms = MRC_TIMEOUT_DEFAULT_MS;
	qp->ops = ops;
	qp->context = context;
	qp->net = net;
	INIT_LIST_HEAD(&qp->peer_node);
	INIT_LIST_HEAD(&qp->req.msgs);
	INIT_LIST_HEAD(&qp->req.parked);
	INIT_LIST_HEAD(&qp->req.turn_node);
	mrc_timer_init(&qp->req.timer, mrc_watchdog_timeout);
	mrc_responder_init(&qp->resp);
	INIT_RCU_WORK(&qp->release_work, mrc_qp_release);
}

void mrc_qp_configure(struct mrc_qp *qp, const struct mrc_qp_attr *attr)
{
	qp->ifindex = attr->ifindex;
	qp->ev_profile = attr->ev_profile;
	qp->cc_profile = attr->cc_profile;
	qp->local.pmtu = attr->pmtu;
	qp->local.max_wimm = attr->max_wimm;
	qp->local.mpr = attr->mpr;
	qp->local.caps = attr->caps;
	if (attr->psn <= MRC_PSN_MASK)
		qp->local.psn = attr->psn;
}

void mrc_qp_set_timeout(struct mrc_qp *qp, u32 timeout_ms)
{
	WRITE_ONCE(qp->timeout_ms, timeout_ms);
}

void mrc_qp_set_pressure(struct mrc_qp *qp, u8 pressure)
{
	WRITE_ONCE(qp->resp.pressure, min_t(u8, pressure, 127));
}

void mrc_qp_set_owner(struct mrc_qp *qp, kuid_t uid, u64 inode)
{
	qp->uid = uid;
	qp->inode = inode;
}

/* Gives an idle @qp the caller's hold on @peer, under the peer's lock. */
void mrc_qp_attach(struct mrc_qp *qp, struct mrc_peer *peer)
{
	struct mrc_path_set *set = &peer->sender.paths;

	list_add_tail(&qp->peer_node, &peer->qps);

	/* Publishes the peer to mrc_qp_peer(). */
	smp_store_release(&qp->peer, peer);

	/* A connection keeps the peer, but only traffic wakes it. */
	if (set->used_ns == peer->rested_ns)
		peer->rested_ns = peer->now;
	mrc_path_set_touch(set, peer->now);

	/* The first connection in a while finds the round trip, and the dead planes. */
	if (!set->swept_ns || peer->now - set->swept_ns > NSEC_PER_SEC)
		mrc_path_set_sweep(set, MRC_PROBE_SWEEP, peer->now);
}

/* Makes @qp ready, under its peer's lock. Both ends are filled in. */
void mrc_qp_establish(struct mrc_qp *qp, void *requester_memory)
{
	qp->local.pmtu = min(qp->local.pmtu, qp->remote.pmtu);
	qp->remote.pmtu = qp->local.pmtu;
	mrc_requester_start(qp, requester_memory);
	mrc_responder_start(qp);
	mrc_peer_count_qp(qp->peer, qp, 1);
	mrc_qp_set_state(qp, MRC_QP_READY);

	/* Publishes both halves to mrc_qp_was_connected(). */
	smp_store_release(&qp->connected, true);

	mrc_stat_inc(qp->peer->mdev, MRC_STAT_QPS_CONNECTED);
	trace_mrc_qp_state(qp);
}

/* Whether a packet came from the peer of @qp, to its address, on its device. */
bool mrc_qp_matches(const struct mrc_qp *qp, struct mrc_dev *mdev, const struct mrc_rx *rx)
{
	const struct mrc_peer *peer = mrc_qp_peer(qp);

	return peer && peer->table == mrc_dev_transport(mdev) &&
	       ipv6_addr_equal(&peer->dest.remote, &rx->remote) &&
	       ipv6_addr_equal(&peer->dest.local, &rx->local);
}

int mrc_qp_restart(struct mrc_qp *qp, u32 psn, const struct mrc_qp_end *remote)
{
	void *memory;
	int err = 0;

	if (!mrc_qp_was_connected(qp) || !remote->mpr)
		return -EINVAL;

	memory = mrc_requester_alloc(remote, GFP_KERNEL_ACCOUNT);
	if (!memory)
		return -ENOMEM;

	spin_lock_bh(&qp->peer->lock);
	if (qp->state != MRC_QP_READY || qp->req.started) {
		err = qp->error ?: -EBUSY;
		kfree(memory);
	} else {
		qp->local.psn = psn;
		qp->remote.mpr = remote->mpr;
		qp->remote.max_wimm = remote->max_wimm;
		qp->remote.assumed = remote->assumed;
		mrc_requester_start(qp, memory);
	}
	spin_unlock_bh(&qp->peer->lock);
	return err;
}

void mrc_qp_wake(struct mrc_qp *qp)
{
	if (mrc_qp_state(qp) != MRC_QP_READY)
		return;

	local_bh_disable();
	spin_lock(&qp->peer->lock);
	mrc_peer_refresh(qp->peer);
	mrc_requester_wake(qp);
	mrc_peer_unlock_xmit(qp->peer);
	local_bh_enable();
}

/* Fails @qp. Returns whether its socket has yet to be told, which is left to the caller. */
static bool mrc_qp_terminate(struct mrc_qp *qp, int error, u8 reason)
{
	struct mrc_peer *peer = mrc_qp_peer(qp);
	bool untold;

	if (!peer) {
		if (qp->state == MRC_QP_FAILED)
			return false;
		qp->error = error;
		mrc_qp_set_state(qp, MRC_QP_FAILED);
		return true;
	}

	mrc_responder_quiesce(qp);
	spin_lock_bh(&peer->lock);
	mrc_peer_refresh(peer);
	mrc_completer_fail(qp, error, reason, NULL);
	untold = !list_empty(&qp->peer_node);
	list_del_init(&qp->peer_node);

	/* Others may use the window that is now free. This can be a call from
	 * &mrc_qp_ops.event, so mrc_peer_xmit() would recurse.
	 */
	if (mrc_peer_has_backlog(peer))
		mrc_peer_schedule(peer);
	spin_unlock_bh(&peer->lock);

	mrc_peer_xmit_control(peer);
	return untold;
}

void mrc_qp_abort(struct mrc_qp *qp, int error)
{
	rcu_read_lock();
	if (mrc_qp_terminate(qp, error, MRC_CLOSE_ABORTED) && !READ_ONCE(qp->closed))
		qp->ops->event(qp->context);
	rcu_read_unlock();
}

void mrc_qp_close(struct mrc_qp *qp)
{
	WRITE_ONCE(qp->closed, true);
	mrc_qp_terminate(qp, -ECANCELED, MRC_CLOSE_ORDERLY);

	if (qp->local.qpn)
		mrc_qp_unreserve(qp);
	queue_rcu_work(mrc_wq, &qp->release_work);
}
