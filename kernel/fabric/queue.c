// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Keeps each plane's port short of full, and lets the peers take turns at it.
 *
 * As with TCP small queues, a write counts against a limit until the driver frees it. But
 * the limit is the plane's, so the port's delay does not grow with the number of peers.
 * A peer that finds no room waits in a list, which is served once the port is half empty.
 *
 * The writes are charged to a kernel socket. Unlike a destructor of ours, sock_wfree()
 * may run after the device and the module have gone.
 */

#include <net/sock.h>

#include "fabric/datapath.h"

static u32 mrc_queue_held(const struct mrc_queue *queue)
{
	/* While it calls back, sock_wfree() keeps one byte as its reference. */
	return round_down(sk_wmem_alloc_get(queue->socket->sk), SMP_CACHE_BYTES);
}

static u32 mrc_queue_limit(const struct mrc_queue *queue)
{
	/* A stale limit does no harm. */
	return READ_ONCE(queue->paused) ? 0 : data_race(queue->backlog.limit);
}

static u32 mrc_queue_turn(const struct mrc_queue *queue)
{
	/* Nor does a stale turn. */
	return min(data_race(queue->backlog.turn), mrc_queue_limit(queue) / 4);
}

static void mrc_queue_wake(struct mrc_queue *queue)
{
	if (!list_empty(&queue->waiters) && !READ_ONCE(queue->paused) &&
	    mrc_queue_held(queue) <= mrc_queue_limit(queue) / 2)
		napi_schedule(&queue->napi);
}

static void mrc_queue_write_space(struct sock *sk)
{
	struct mrc_queue *queue;

	/* Pairs with the barrier in mrc_queue_wait(). */
	smp_mb__after_atomic();

	rcu_read_lock();
	queue = rcu_dereference_sk_user_data(sk);
	if (queue && !list_empty(&queue->waiters)) {
		/* A packet may be freed in any context. In a process, this has NAPI run. */
		bool in_process = in_task() && !irqs_disabled();

		if (in_process)
			local_bh_disable();
		mrc_queue_wake(queue);
		if (in_process)
			local_bh_enable();
	}
	rcu_read_unlock();
}

/* Urgent writes may fill a port to twice its limit. But once they have added that much
 * since the last turn, they wait as well, or the port might never be half empty again.
 */
void mrc_queue_room(struct mrc_dev *mdev, u8 planes, u8 turn, struct mrc_room *room)
{
	unsigned long mask = planes;
	unsigned int plane;

	*room = (struct mrc_room){};
	for_each_set_bit(plane, &mask, MRC_MAX_PLANES) {
		const struct mrc_queue *queue = &mdev->queues[plane];
		u32 held = mrc_queue_held(queue), limit = mrc_queue_limit(queue);
		u32 share = limit, urgent = 2 * limit;

		if (!list_empty(&queue->waiters)) {
			share = turn & BIT(plane) ? min(held + mrc_queue_turn(queue), limit) : 0;
			if (READ_ONCE(queue->since_turn) >= urgent)
				urgent = share;
		}
		room->share[plane] = share;
		room->urgent[plane] = urgent;
		mrc_room_take(room, plane, held);
	}
}

u64 mrc_queue_served_ns(const struct mrc_dev *mdev)
{
	u64 served_ns = 0;
	u8 plane;

	for (plane = 0; plane < MRC_MAX_PLANES; plane++)
		served_ns = max(served_ns, READ_ONCE(mdev->queues[plane].served_ns));
	return served_ns;
}

void mrc_queue_wait(struct mrc_dev *mdev, struct mrc_waiter *waiter, u8 planes)
{
	unsigned long mask = planes;
	unsigned int plane;

	for_each_set_bit(plane, &mask, MRC_MAX_PLANES) {
		struct mrc_queue *queue = &mdev->queues[plane];

		spin_lock(&queue->lock);
		if (list_empty(&waiter->nodes[plane]))
			list_add_tail(&waiter->nodes[plane], &queue->waiters);
		queue->filled |= mrc_queue_held(queue) > queue->backlog.limit / 2;
		spin_unlock(&queue->lock);

		/* Either this sees the last completion, or that completion sees the waiter. */
		smp_mb();
		mrc_queue_wake(queue);
	}
}

void mrc_queue_leave(struct mrc_dev *mdev, struct mrc_waiter *waiter)
{
	u8 plane;

	for (plane = 0; plane < MRC_MAX_PLANES; plane++) {
		spin_lock(&mdev->queues[plane].lock);
		list_del_init(&waiter->nodes[plane]);
		spin_unlock(&mdev->queues[plane].lock);
	}
}

/* Takes the first waiter off the list, if the port has room for a whole turn. A part of a
 * turn would fall to the same peers in every round.
 */
static struct mrc_waiter *mrc_queue_next(struct mrc_queue *queue, u8 plane)
{
	struct mrc_waiter *waiter = NULL;

	spin_lock(&queue->lock);
	if (!list_empty(&queue->waiters) &&
	    mrc_queue_held(queue) + mrc_queue_turn(queue) < mrc_queue_limit(queue)) {
		waiter = container_of(queue->waiters.next - plane, struct mrc_waiter, nodes[0]);
		list_del_init(&waiter->nodes[plane]);
		WRITE_ONCE(queue->since_turn, 0);
	}
	spin_unlock(&queue->lock);
	return waiter;
}

static int mrc_queue_poll(struct napi_struct *napi, int budget)
{
	struct mrc_queue *queue = container_of(napi, struct mrc_queue, napi);
	struct mrc_dev *mdev = netdev_priv(napi->dev);
	u8 plane = queue - mdev->queues;
	struct mrc_waiter *waiter;
	int done;

	spin_lock(&queue->lock);
	WRITE_ONCE(queue->served_ns, ktime_get_ns());
	if (queue->filled)
		mrc_backlog_refill(&queue->backlog, mrc_queue_held(queue), queue->served_ns);
	queue->filled = false;
	spin_unlock(&queue->lock);

	rcu_read_lock();
	for (done = 0; done < budget && (waiter = mrc_queue_next(queue, plane)); done++)
		mdev->ops->turn(waiter, plane);
	rcu_read_unlock();

	if (list_empty(&queue->waiters))
		WRITE_ONCE(queue->watched_ns, 0);

	if (done < budget)
		napi_complete_done(napi, done);
	return done;
}

/* A write of small pieces counts for the memory that it takes, any other for its length. */
void mrc_queue_charge(struct mrc_dev *mdev, u8 plane, struct sk_buff *skb)
{
	struct mrc_queue *queue = &mdev->queues[plane];

	skb->truesize = max(skb->truesize, skb->len);
	skb_set_owner_w(skb, queue->socket->sk);
	if (!list_empty(&queue->waiters))
		WRITE_ONCE(queue->since_turn, READ_ONCE(queue->since_turn) + skb->truesize);
	if (READ_ONCE(queue->watched_ns))
		WRITE_ONCE(queue->watched_bytes, READ_ONCE(queue->watched_bytes) + skb->len);
}

/* The qdisc may be holding back writes to some peers, as a class of HTB does, while the wire
 * is idle. A fair queue lets writes overtake too, but keeps the wire busy.
 */
void mrc_queue_overtaken(struct mrc_dev *mdev, const struct mrc_waiter *waiter, u8 plane)
{
	struct mrc_queue *queue = &mdev->queues[plane];

	if (list_empty(&waiter->nodes[plane]) || READ_ONCE(queue->watched_ns))
		return;

	spin_lock(&queue->lock);
	WRITE_ONCE(queue->watched_bytes, 0);
	WRITE_ONCE(queue->watched_ns, ktime_get_ns());
	hrtimer_start(&queue->watch_timer, mrc_backlog_watch_ns(&queue->backlog),
		      HRTIMER_MODE_REL_SOFT);
	spin_unlock(&queue->lock);
}

static enum hrtimer_restart mrc_queue_end_watch(struct hrtimer *timer)
{
	struct mrc_queue *queue = container_of(timer, struct mrc_queue, watch_timer);
	u64 now = ktime_get_ns(), since_ns;

	spin_lock(&queue->lock);
	since_ns = READ_ONCE(queue->watched_ns);
	if (since_ns && !list_empty(&queue->waiters))
		mrc_backlog_watched(&queue->backlog, mrc_queue_held(queue),
				    READ_ONCE(queue->watched_bytes), since_ns, now);
	WRITE_ONCE(queue->watched_ns, 0);
	mrc_queue_wake(queue);
	spin_unlock(&queue->lock);
	return HRTIMER_NORESTART;
}

bool mrc_queue_dropped(struct mrc_dev *mdev, u8 plane)
{
	struct mrc_queue *queue = &mdev->queues[plane];
	bool pause;

	spin_lock(&queue->lock);
	pause = mrc_backlog_dropped(&queue->backlog, mrc_queue_held(queue), ktime_get_ns());
	if (pause) {
		WRITE_ONCE(queue->paused, true);
		hrtimer_start(&queue->timer, queue->backlog.pause_end_ns, HRTIMER_MODE_ABS_SOFT);
	}
	spin_unlock(&queue->lock);
	return pause;
}

static enum hrtimer_restart mrc_queue_resume(struct hrtimer *timer)
{
	struct mrc_queue *queue = container_of(timer, struct mrc_queue, timer);

	spin_lock(&queue->lock);
	WRITE_ONCE(queue->paused, false);
	mrc_queue_wake(queue);
	spin_unlock(&queue->lock);
	return HRTIMER_NORESTART;
}

void mrc_queue_configure(struct mrc_plane *plane)
{
	struct mrc_queue *queue = &plane->mdev->queues[plane->index];

	spin_lock_bh(&queue->lock);
	mrc_backlog_configure(&queue->backlog, mrc_plane_rate_mbps(plane), plane->link->mtu);
	mrc_queue_wake(queue);
	spin_unlock_bh(&queue->lock);
}

/* A packet can outlive the device's namespace, so the sockets are of the initial one. They
 * are never bound, and send nothing themselves.
 */
int mrc_queues_init(struct mrc_dev *mdev)
{
	struct mrc_queue *queue;
	int err;

	for (queue = mdev->queues; queue < mdev->queues + MRC_MAX_PLANES; queue++) {
		err = sock_create_kern(&init_net, AF_INET, SOCK_DGRAM, IPPROTO_UDP, &queue->socket);
		if (err)
			return err;

		spin_lock_init(&queue->lock);
		INIT_LIST_HEAD(&queue->waiters);
		hrtimer_setup(&queue->timer, mrc_queue_resume, CLOCK_MONOTONIC,
			      HRTIMER_MODE_ABS_SOFT);
		hrtimer_setup(&queue->watch_timer, mrc_queue_end_watch, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_SOFT);
		netif_napi_add(mdev->dev, &queue->napi, mrc_queue_poll);
		napi_enable(&queue->napi);

		queue->old_write_space = queue->socket->sk->sk_write_space;
		queue->socket->sk->sk_write_space = mrc_queue_write_space;
		rcu_assign_sk_user_data(queue->socket->sk, queue);
	}
	return 0;
}

/* Nothing sends or waits any more. An RCU grace period must pass before mrc_queues_free(). */
void mrc_queues_stop(struct mrc_dev *mdev)
{
	struct mrc_queue *queue = mdev->queues;

	for (; queue < mdev->queues + MRC_MAX_PLANES && queue->socket; queue++) {
		WRITE_ONCE(queue->socket->sk->sk_write_space, queue->old_write_space);
		rcu_assign_sk_user_data(queue->socket->sk, NULL);
		napi_disable(&queue->napi);
	}
}

/* Another RCU grace period must pass before the device is freed. */
void mrc_queues_free(struct mrc_dev *mdev)
{
	struct mrc_queue *queue = mdev->queues;

	for (; queue < mdev->queues + MRC_MAX_PLANES && queue->socket; queue++) {
		hrtimer_cancel(&queue->timer);
		hrtimer_cancel(&queue->watch_timer);
		__netif_napi_del(&queue->napi);
		sock_release(queue->socket);
	}
}
