// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* One device's peers, and their lifetimes. A peer stays a while after its last queue
 * pair, so that the next connection starts with what the others learnt.
 */

#include <linux/netdevice.h>
#include <linux/random.h>
#include <linux/rhashtable.h>
#include <linux/slab.h>
#include <net/ipv6.h>

#include "transport/peer_table.h"
#include "transport/qp.h"

#define MRC_PEERS_MAX		0x100000U
#define MRC_IDLE_PEERS_MAX	1024
#define MRC_IDLE_PEER_NS	(60 * NSEC_PER_SEC)
#define MRC_TIDY_PERIOD		HZ

static const struct rhashtable_params mrc_peer_params = {
	.head_offset		= offsetof(struct mrc_peer, hash_node),
	.key_offset		= offsetof(struct mrc_peer, dest.remote),
	.key_len		= sizeof(struct in6_addr),
	.automatic_shrinking	= true,
};

static struct mrc_peer *mrc_peer_create(struct mrc_peer_table *table, const struct mrc_dest *dest)
{
	struct mrc_peer *peer;
	int plane, rank, err;

	peer = kzalloc(sizeof(*peer), GFP_KERNEL_ACCOUNT);
	if (!peer)
		return ERR_PTR(-ENOMEM);

	peer->dest = *dest;
	peer->table = table;
	rwlock_init(&peer->build_lock);
	spin_lock_init(&peer->lock);
	peer->sender.paths.changed = mrc_peer_path_changed;
	peer->sender.paths.probe_budget = &table->probe_budget;
	peer->sender.paths.random = get_random_u32() | 1;
	/* Peers at one address must be able to tell their probes' answers apart. */
	peer->probes.next_id = get_random_u16();
	INIT_LIST_HEAD(&peer->qps);
	INIT_LIST_HEAD(&peer->failed);
	for (rank = 0; rank < MRC_RANKS; rank++)
		INIT_LIST_HEAD(&peer->turns[rank]);
	INIT_LIST_HEAD(&peer->lost);
	for (plane = 0; plane < MRC_MAX_PLANES; plane++) {
		INIT_LIST_HEAD(&peer->in_flight[plane]);
		INIT_LIST_HEAD(&peer->waiter.nodes[plane]);
	}
	__skb_queue_head_init(&peer->outbox);
	mrc_timer_init(&peer->timer, mrc_peer_timeout);
	tasklet_setup(&peer->sequel, mrc_peer_sequel);
	peer->sequel_cpu = -1;

	err = mrc_peer_reload(peer, table->mdev);
	if (err) {
		kfree(peer);
		return ERR_PTR(err);
	}

	spin_lock_bh(&peer->lock);
	peer->mdev = table->mdev;
	mrc_peer_refresh(peer);
	mrc_path_set_touch(&peer->sender.paths, peer->now);
	peer->rested_ns = peer->now;
	peer->announced = peer->sender.paths.up;
	spin_unlock_bh(&peer->lock);
	return peer;
}

/* Fails every queue pair of @peer, which sends nothing from then on. */
static void mrc_peer_detach(struct mrc_peer *peer)
{
	struct mrc_qp *qp, *next;

	spin_lock_bh(&peer->lock);
	list_for_each_entry_safe(qp, next, &peer->qps, peer_node)
		mrc_completer_fail(qp, -ENODEV, 0, NULL);
	if (peer->mdev)
		mrc_queue_leave(peer->mdev, &peer->waiter);
	peer->mdev = NULL;
	spin_unlock_bh(&peer->lock);
	mrc_peer_xmit(peer);
}

/* A reader under RCU may yet take the lock, but then finds no device and leaves. */
static void mrc_peer_destroy(struct mrc_peer *peer)
{
	mrc_peer_detach(peer);
	hrtimer_cancel(&peer->timer.hrtimer);
	tasklet_kill(&peer->sequel);

	mrc_path_list_free(peer->list);
	kvfree(peer->sender.paths.paths);
	kfree(peer->tallies);
	kfree(peer->spare_chunk);
	kfree_rcu(peer, rcu);
}

static bool mrc_peer_has_expired(struct mrc_peer *peer)
{
	bool expired;

	spin_lock_bh(&peer->lock);
	expired = ktime_get_ns() > peer->sender.paths.used_ns + MRC_IDLE_PEER_NS;
	spin_unlock_bh(&peer->lock);
	return expired;
}

static struct mrc_peer *mrc_peer_of(struct rhlist_head *node)
{
	return node ? container_of(node, struct mrc_peer, hash_node) : NULL;
}

static struct mrc_peer *mrc_peer_lookup(struct mrc_peer_table *table, const struct in6_addr *remote)
{
	return mrc_peer_of(rhltable_lookup(&table->by_address, remote, mrc_peer_params));
}

/* Under RCU: the peers at @remote, which differ in local address or profiles. */
struct mrc_peer *mrc_peer_first(struct mrc_dev *mdev, const struct in6_addr *remote)
{
	return mrc_peer_lookup(mrc_dev_transport(mdev), remote);
}

struct mrc_peer *mrc_peer_next(struct mrc_peer *peer)
{
	return mrc_peer_of(rcu_dereference(peer->hash_node.next));
}

static void mrc_peer_table_free(struct kref *ref)
{
	struct mrc_peer_table *table = container_of(ref, struct mrc_peer_table, ref);

	rhltable_destroy(&table->by_address);
	xa_destroy(&table->by_index);
	kfree_rcu(table, rcu);
}

/* The caller's own reference keeps @table. */
static void mrc_peer_remove(struct mrc_peer_table *table, struct mrc_peer *peer)
{
	lockdep_assert_held(&table->mutex);

	list_del(&peer->idle_node);
	table->idle_count--;
	rhltable_remove(&table->by_address, &peer->hash_node, mrc_peer_params);
	xa_erase_bh(&table->by_index, peer->index);
	mrc_peer_destroy(peer);
	kref_put(&table->ref, mrc_peer_table_free);
}

static void mrc_peer_table_trim_idle(struct mrc_peer_table *table)
{
	while (table->idle_count > (table->mdev ? MRC_IDLE_PEERS_MAX : 0))
		mrc_peer_remove(table, list_first_entry(&table->idle, struct mrc_peer, idle_node));
}

static void mrc_peer_make_idle(struct mrc_peer_table *table, struct mrc_peer *peer)
{
	list_add_tail(&peer->idle_node, &table->idle);
	table->idle_count++;
	if (table->mdev)
		queue_delayed_work(mrc_wq, &table->tidy_work, MRC_TIDY_PERIOD);
}

static void mrc_peer_mark(struct mrc_peer *peer, xa_mark_t mark, bool on)
{
	struct xarray *peers = &peer->table->by_index;

	xa_lock_bh(peers);
	if (on)
		__xa_set_mark(peers, peer->index, mark);
	else
		__xa_clear_mark(peers, peer->index, mark);
	xa_unlock_bh(peers);
}

/* Puts @peer to rest, or else has that tried again later. */
static void mrc_peer_settle(struct mrc_peer *peer)
{
	bool awake = !mrc_peer_rest(peer);

	mrc_peer_mark(peer, MRC_PEER_AWAKE, awake);
	if (awake)
		queue_delayed_work(mrc_wq, &peer->table->tidy_work, MRC_TIDY_PERIOD);
}

static struct mrc_peer *mrc_peer_add(struct mrc_peer_table *table, const struct mrc_dest *dest)
{
	struct mrc_peer *peer;
	int err;

	peer = mrc_peer_create(table, dest);
	if (IS_ERR(peer))
		return peer;

	err = xa_alloc_bh(&table->by_index, &peer->index, peer, XA_LIMIT(0, MRC_PEERS_MAX - 1),
			  GFP_KERNEL);
	if (err)
		goto err_peer;

	err = rhltable_insert(&table->by_address, &peer->hash_node, mrc_peer_params);
	if (err)
		goto err_index;

	kref_get(&table->ref);
	mrc_peer_make_idle(table, peer);
	mrc_peer_settle(peer);
	return peer;

err_index:
	xa_erase_bh(&table->by_index, peer->index);
err_peer:
	mrc_peer_destroy(peer);
	return ERR_PTR(err == -EBUSY ? -ENOBUFS : err);
}

static void mrc_peer_update(struct mrc_peer *peer)
{
	mrc_peer_mark(peer, MRC_PEER_STALE, false);
	if (mrc_peer_reload(peer, peer->table->mdev) == -ENOMEM) {
		mrc_peer_mark(peer, MRC_PEER_STALE, true);
		queue_delayed_work(mrc_wq, &peer->table->reload_work, HZ / 10);
	}
	mrc_peer_settle(peer);
	mrc_peer_xmit(peer);
}

static struct mrc_peer *mrc_peer_find_or_add(struct mrc_peer_table *table,
					     const struct mrc_dest *dest)
{
	struct mrc_peer *peer;

	lockdep_assert_held(&table->mutex);

	if (!table->mdev)
		return ERR_PTR(-ENODEV);

	rcu_read_lock();
	peer = mrc_peer_lookup(table, &dest->remote);
	while (peer && memcmp(&peer->dest, dest, sizeof(*dest)))
		peer = mrc_peer_next(peer);
	rcu_read_unlock();

	/* A new queue pair takes its PMTU from the paths, so those must be current. */
	if (peer && mrc_dev_is_changing(table->mdev))
		mrc_peer_update(peer);
	return peer ?: mrc_peer_add(table, dest);
}

/**
 * mrc_peer_get() - find or make the peer of a queue pair
 * @net: the namespace
 * @ifindex: the device or 0; receives the device
 * @dest: the far end; receives the local address if it has none
 *
 * Return: the peer, to be given to mrc_peer_put(), or an ERR_PTR().
 */
struct mrc_peer *mrc_peer_get(struct net *net, int *ifindex, struct mrc_dest *dest)
{
	struct mrc_peer_table *table = NULL;
	struct mrc_peer *peer;
	struct mrc_dev *mdev;

	rcu_read_lock();
	mdev = mrc_dev_route(net, *ifindex, dest);
	if (!IS_ERR(mdev)) {
		*ifindex = mrc_dev_netdev(mdev)->ifindex;
		table = mrc_dev_transport(mdev);
		if (!kref_get_unless_zero(&table->ref))
			mdev = ERR_PTR(-ENODEV);
	}
	rcu_read_unlock();
	if (IS_ERR(mdev))
		return ERR_CAST(mdev);

	mutex_lock(&table->mutex);
	peer = mrc_peer_find_or_add(table, dest);
	if (!IS_ERR(peer) && !peer->users++) {
		list_del(&peer->idle_node);
		table->idle_count--;
	}
	mutex_unlock(&table->mutex);

	kref_put(&table->ref, mrc_peer_table_free);
	return peer;
}

void mrc_peer_put(struct mrc_peer *peer)
{
	struct mrc_peer_table *table = peer->table;

	kref_get(&table->ref);
	mutex_lock(&table->mutex);
	if (!--peer->users) {
		mrc_peer_make_idle(table, peer);
		mrc_peer_table_trim_idle(table);
	}
	mutex_unlock(&table->mutex);
	kref_put(&table->ref, mrc_peer_table_free);
}

/* A peer that has no paths at present may get some from any change. */
static int mrc_peer_visit_changed(struct mrc_peer *peer, void *context)
{
	const struct mrc_changes *changes = context;
	bool stale;

	rcu_read_lock();
	stale = !peer->planes ||
		mrc_path_list_is_stale(peer->list, peer->table->mdev, &peer->dest, changes);
	rcu_read_unlock();

	if (stale)
		mrc_peer_update(peer);
	else if (changes->carrier)
		mrc_peer_xmit(peer);	/* reads the carrier, and tells the peer */
	return 0;
}

static int mrc_peer_visit_stale(struct mrc_peer *peer, void *context)
{
	mrc_peer_update(peer);
	return 0;
}

static int mrc_peer_visit_awake(struct mrc_peer *peer, void *context)
{
	mrc_peer_settle(peer);
	return 0;
}

static void mrc_peer_table_reload_work(struct work_struct *work)
{
	mrc_peer_table_walk(container_of(work, struct mrc_peer_table, reload_work.work),
			    MRC_PEER_STALE, 0, mrc_peer_visit_stale, NULL);
}

static void mrc_peer_table_tidy_work(struct work_struct *work)
{
	struct mrc_peer_table *table = container_of(work, struct mrc_peer_table, tidy_work.work);
	struct mrc_peer *peer, *next;

	mutex_lock(&table->mutex);
	if (table->mdev) {
		list_for_each_entry_safe(peer, next, &table->idle, idle_node)
			if (mrc_peer_has_expired(peer))
				mrc_peer_remove(table, peer);
		if (table->idle_count)
			queue_delayed_work(mrc_wq, &table->tidy_work, MRC_TIDY_PERIOD);
	}
	mutex_unlock(&table->mutex);
	mrc_peer_table_walk(table, MRC_PEER_AWAKE, 0, mrc_peer_visit_awake, NULL);
}

static bool mrc_peer_table_take_wanted(struct mrc_peer_table *table, struct in6_addr *remote)
{
	bool any;

	spin_lock_bh(&table->wanted_lock);
	any = table->wanted_count;
	if (any)
		*remote = table->wanted[--table->wanted_count];
	spin_unlock_bh(&table->wanted_lock);
	return any;
}

static void mrc_peer_add_wanted(struct mrc_peer_table *table, struct mrc_dest *dest)
{
	struct net_device *dev;
	bool routed;

	/* A scan of many addresses must not push out the peers that are known. */
	if (!table->mdev || table->idle_count >= MRC_IDLE_PEERS_MAX)
		return;

	dev = mrc_dev_netdev(table->mdev);
	rcu_read_lock();
	routed = !IS_ERR(mrc_dev_route(dev_net(dev), dev->ifindex, dest));
	rcu_read_unlock();
	if (routed)
		mrc_peer_find_or_add(table, dest);
}

static void mrc_peer_table_create_work(struct work_struct *work)
{
	struct mrc_peer_table *table = container_of(work, struct mrc_peer_table, create_work);
	unsigned int i;

	for (i = 0; i < MRC_PEERS_WANTED_MAX; i++) {
		struct mrc_dest dest = {};

		if (!mrc_peer_table_take_wanted(table, &dest.remote))
			break;

		mutex_lock(&table->mutex);
		mrc_peer_add_wanted(table, &dest);
		mutex_unlock(&table->mutex);
	}
}

static void mrc_peer_table_want(struct mrc_peer_table *table, const struct in6_addr *remote)
{
	unsigned int i;

	spin_lock(&table->wanted_lock);
	for (i = 0; i < table->wanted_count; i++)
		if (ipv6_addr_equal(&table->wanted[i], remote))
			break;
	if (i == table->wanted_count && i < MRC_PEERS_WANTED_MAX) {
		table->wanted[table->wanted_count++] = *remote;
		queue_work(mrc_wq, &table->create_work);
	}
	spin_unlock(&table->wanted_lock);
}

bool mrc_peer_table_steer(struct mrc_dev *mdev, const struct in6_addr *remote, u32 flow_hash,
			  struct mrc_path *path)
{
	struct mrc_peer_table *table = mrc_dev_transport(mdev);
	struct mrc_peer *peer;

	for (peer = mrc_peer_lookup(table, remote); peer; peer = mrc_peer_next(peer))
		if (!peer->dest.ev_profile)
			return mrc_peer_steer(peer, flow_hash, path);

	mrc_peer_table_want(table, remote);
	return false;
}

void mrc_peer_table_reconfigure(struct mrc_dev *mdev, const struct mrc_changes *changes)
{
	mrc_peer_table_walk(mrc_dev_transport(mdev), XA_PRESENT, 0, mrc_peer_visit_changed,
			    (void *)changes);
}

void *mrc_peer_table_create(struct mrc_dev *mdev)
{
	struct mrc_peer_table *table;
	int err;

	table = kzalloc(sizeof(*table), GFP_KERNEL_ACCOUNT);
	if (!table)
		return ERR_PTR(-ENOMEM);

	err = rhltable_init(&table->by_address, &mrc_peer_params);
	if (err) {
		kfree(table);
		return ERR_PTR(err);
	}

	kref_init(&table->ref);
	mutex_init(&table->mutex);
	table->mdev = mdev;
	xa_init_flags(&table->by_index, XA_FLAGS_ALLOC | XA_FLAGS_LOCK_BH);
	INIT_LIST_HEAD(&table->idle);
	spin_lock_init(&table->wanted_lock);
	INIT_WORK(&table->create_work, mrc_peer_table_create_work);
	INIT_DELAYED_WORK(&table->reload_work, mrc_peer_table_reload_work);
	INIT_DELAYED_WORK(&table->tidy_work, mrc_peer_table_tidy_work);
	return table;
}

/* Peers that have queue pairs stay, detached, until their sockets close. */
void mrc_peer_table_destroy(struct mrc_dev *mdev)
{
	struct mrc_peer_table *table = mrc_dev_transport(mdev);
	struct mrc_peer *peer;
	unsigned long index;

	mutex_lock(&table->mutex);
	table->mdev = NULL;
	xa_for_each(&table->by_index, index, peer) {
		mrc_peer_detach(peer);
		cond_resched();
	}
	mrc_peer_table_trim_idle(table);
	mutex_unlock(&table->mutex);

	cancel_work_sync(&table->create_work);
	cancel_delayed_work_sync(&table->reload_work);
	cancel_delayed_work_sync(&table->tidy_work);
	kref_put(&table->ref, mrc_peer_table_free);
}
