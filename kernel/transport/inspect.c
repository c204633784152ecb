// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What the layers above may read of queue pairs and paths. */

#include <net/ipv6.h>

#include "fabric/stats.h"
#include "transport/inspect.h"
#include "transport/peer_table.h"
#include "transport/qp.h"
#include "transport/trace.h"

static mrc_path_observer_t *mrc_observer;

enum mrc_qp_state mrc_qp_state(const struct mrc_qp *qp)
{
	/* Pairs with mrc_qp_set_state(). */
	return smp_load_acquire(&qp->state);
}

bool mrc_qp_was_connected(const struct mrc_qp *qp)
{
	/* Pairs with the release in mrc_qp_establish(). */
	return smp_load_acquire(&qp->connected);
}

const struct mrc_qp_end *mrc_qp_local(const struct mrc_qp *qp)
{
	return &qp->local;
}

const struct mrc_qp_end *mrc_qp_remote(const struct mrc_qp *qp)
{
	return &qp->remote;
}

int mrc_qp_ifindex(const struct mrc_qp *qp)
{
	return qp->ifindex;
}

u64 mrc_qp_srtt_ns(const struct mrc_qp *qp)
{
	const struct mrc_peer *peer = mrc_qp_peer(qp);

	/* Only an estimate, so read without the peer's lock. */
	return peer ? data_race(peer->sender.paths.rtt.srtt_ns) : 0;
}

u32 mrc_qp_max_cwnd(const struct mrc_qp *qp)
{
	const struct mrc_peer *peer = mrc_qp_peer(qp);

	/* Only a hint, likewise. */
	return peer ? data_race(peer->sender.cc.use.max_cwnd) : 0;
}

int mrc_qp_error(const struct mrc_qp *qp)
{
	return qp->error;
}

bool mrc_qp_will_wake(const struct mrc_qp *qp)
{
	return READ_ONCE(qp->req.sack_due);
}

static void mrc_inspect_ends(const struct mrc_qp *qp, struct mrc_qp_info *info)
{
	info->state = mrc_qp_state(qp);
	info->local = qp->local;
	info->remote = qp->remote;
	info->error = qp->error;
	info->ifindex = qp->ifindex;
	info->uid = qp->uid;
	info->inode = qp->inode;
}

void mrc_inspect_qp(struct mrc_qp *qp, struct mrc_qp_info *info)
{
	struct mrc_peer *peer = mrc_qp_peer(qp);

	memset(info, 0, sizeof(*info));
	if (!peer) {
		mrc_inspect_ends(qp, info);
		return;
	}

	spin_lock_bh(&qp->resp.lock);
	info->rx_bytes = qp->resp.bytes;
	spin_unlock_bh(&qp->resp.lock);

	spin_lock_bh(&peer->lock);
	mrc_inspect_ends(qp, info);
	info->srtt_ns = peer->sender.paths.rtt.srtt_ns;
	info->base_rtt_ns = peer->sender.cc.base_rtt_ns;
	info->target_delay_ns = peer->sender.cc.use.target_delay_ns;
	info->max_cwnd = peer->sender.cc.use.max_cwnd;
	info->cwnd = peer->sender.cc.cwnd;
	info->inflight = peer->sender.cc.inflight;
	info->window = qp->req.win.size;
	info->tx_bytes = qp->req.bytes;
	info->retransmits = qp->req.retransmits;
	memcpy(info->plane_packets, qp->req.plane_packets, sizeof(info->plane_packets));
	spin_unlock_bh(&peer->lock);
}

static void mrc_inspect_path(const struct mrc_peer *peer, const struct mrc_path *path,
			     const struct mrc_path_state *state, struct mrc_path_info *info)
{
	info->dest = peer->dest;
	info->path = *path;
	info->state = state->state;
	info->spare = mrc_path_is_good(state) && !state->active;
	info->rtt_ns = peer->sender.paths.planes[path->plane].rtt.srtt_ns;
	info->packets = state->packets;
	info->losses = state->losses;
}

/* @list is the peer's own or, for a peer at rest, the one that it would have awake. */
static int mrc_inspect_list(struct mrc_peer *peer, const struct mrc_path_list *list,
			    struct mrc_path_walk *walk)
{
	u16 i, good[MRC_MAX_PLANES] = {};
	int err = 0;

	for (i = 0; i < list->count && !err; i++) {
		const struct mrc_path *path = &list->paths[i];
		u16 index = list == peer->list ? i : mrc_path_list_find(peer->list, path, 0);
		unsigned long position = (unsigned long)peer->index * MRC_MAX_PATHS + i;
		struct mrc_path_state state = {};
		struct mrc_path_info info;

		mrc_path_configure(&state, path->plane, path->denied);
		mrc_peer_recall(peer, path, &state);

		spin_lock_bh(&peer->lock);
		if (index != MRC_PATH_NONE)
			state = peer->sender.paths.paths[index];
		else
			mrc_peer_inherit(peer, path, &state);
		if (list != peer->list && mrc_path_is_good(&state))
			state.active = good[path->plane]++ < list->active;
		mrc_inspect_path(peer, path, &state, &info);
		spin_unlock_bh(&peer->lock);

		if (position >= *walk->cursor) {
			err = walk->visit(walk->context, &info);
			*walk->cursor = position + !err;
		}
	}
	return err;
}

static int mrc_inspect_peer(struct mrc_peer *peer, void *context)
{
	struct mrc_path_walk *walk = context;
	struct mrc_path_list *list;
	int err;

	if (!peer->planes || (walk->remote && !ipv6_addr_equal(walk->remote, &peer->dest.remote)))
		return 0;
	if (!peer->abridged)
		return mrc_inspect_list(peer, peer->list, walk);

	list = mrc_path_list_build(peer->table->mdev, &peer->dest);
	if (IS_ERR(list))
		return PTR_ERR(list) == -ENOMEM ? -ENOMEM : 0;

	err = mrc_inspect_list(peer, list, walk);
	mrc_path_list_free(list);
	return err;
}

int mrc_inspect_paths(struct mrc_dev *mdev, struct mrc_path_walk *walk)
{
	return mrc_peer_table_walk(mrc_dev_transport(mdev), XA_PRESENT,
				   *walk->cursor / MRC_MAX_PATHS, mrc_inspect_peer, walk);
}

void mrc_inspect_observe(mrc_path_observer_t *observer)
{
	WRITE_ONCE(mrc_observer, observer);
	synchronize_rcu();
}

/* Counts, traces and announces the retirement or revival of a path. */
void mrc_peer_path_changed(struct mrc_path_set *set, u16 index)
{
	struct mrc_peer *peer = container_of(set, struct mrc_peer, sender.paths);
	mrc_path_observer_t *observer = READ_ONCE(mrc_observer);
	struct mrc_path_info info;

	if (index == MRC_PATH_NONE) {
		mrc_stat_inc(peer->mdev, MRC_STAT_PLANES_RETIRED);
		return;
	}

	mrc_stat_inc(peer->mdev, mrc_path_is_good(&set->paths[index]) ? MRC_STAT_PATHS_REVIVED :
									MRC_STAT_PATHS_RETIRED);
	trace_mrc_path_state(peer, index);
	if (observer) {
		mrc_inspect_path(peer, &peer->list->paths[index], &set->paths[index], &info);
		observer(peer->mdev, &info);
	}
}
