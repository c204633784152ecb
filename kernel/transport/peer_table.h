/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The transport's state on one device: its table of peers. */
#ifndef _MRC_TRANSPORT_PEER_TABLE_H
#define _MRC_TRANSPORT_PEER_TABLE_H

#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "transport/peer.h"

#define MRC_PEERS_WANTED_MAX	16

/* Marks in &mrc_peer_table.by_index. */
#define MRC_PEER_STALE		XA_MARK_1	/* its paths are to be built anew */
#define MRC_PEER_AWAKE		XA_MARK_2	/* it has paths to put away once it is quiet */

/**
 * struct mrc_peer_table - one device's peers
 * @ref: held by the device and by each peer, since peers may outlive the device
 * @rcu: for freeing
 * @mutex: guards @mdev, @idle, each peer's users, and changes to both indexes
 * @mdev: the device, or NULL once it has gone
 * @by_address: the peers by remote address; read under RCU
 * @by_index: the same peers, for walking; read under RCU, and marked in softirqs
 * @idle: the peers without a queue pair, oldest first
 * @idle_count: how many
 * @probe_budget: shared by all peers
 * @wanted_lock: guards @wanted and @wanted_count
 * @wanted: addresses that ordinary IP is sent to and that have no peer yet
 * @wanted_count: how many
 * @create_work: makes those peers
 * @reload_work: builds the paths of the peers marked %MRC_PEER_STALE
 * @tidy_work: puts quiet peers to rest, and frees idle ones
 */
struct mrc_peer_table {
	struct kref ref;
	struct rcu_head rcu;
	struct mutex mutex;		/* see above */
	struct mrc_dev *mdev;
	struct rhltable by_address;
	struct xarray by_index;
	struct list_head idle;
	unsigned int idle_count;
	struct mrc_probe_budget probe_budget;
	spinlock_t wanted_lock;		/* see above */
	struct in6_addr wanted[MRC_PEERS_WANTED_MAX];
	unsigned int wanted_count;
	struct work_struct create_work;
	struct delayed_work reload_work;
	struct delayed_work tidy_work;
};

/* Calls @visit for each peer that has @mark, from @index on, until one call returns an error.
 * The mutex is taken for one peer at a time, so that new connections get their turn. Taking
 * it first of all waits for any peer that is being made from an old configuration.
 */
static inline int mrc_peer_table_walk(struct mrc_peer_table *table, xa_mark_t mark,
				      unsigned long index,
				      int (*visit)(struct mrc_peer *peer, void *context),
				      void *context)
{
	struct mrc_peer *peer;
	int err;

	do {
		mutex_lock(&table->mutex);
		peer = table->mdev ? xa_find(&table->by_index, &index, ULONG_MAX, mark) : NULL;
		err = peer ? visit(peer, context) : 0;
		mutex_unlock(&table->mutex);
		index++;
		cond_resched();
	} while (peer && !err);
	return err;
}

void *mrc_peer_table_create(struct mrc_dev *mdev);
void mrc_peer_table_destroy(struct mrc_dev *mdev);
void mrc_peer_table_reconfigure(struct mrc_dev *mdev, const struct mrc_changes *changes);
bool mrc_peer_table_steer(struct mrc_dev *mdev, const struct in6_addr *remote, u32 flow_hash,
			  struct mrc_path *path);

struct mrc_peer *mrc_peer_get(struct net *net, int *ifindex, struct mrc_dest *dest);
void mrc_peer_put(struct mrc_peer *peer);
struct mrc_peer *mrc_peer_first(struct mrc_dev *mdev, const struct in6_addr *remote);
struct mrc_peer *mrc_peer_next(struct mrc_peer *peer);

#endif /* _MRC_TRANSPORT_PEER_TABLE_H */
