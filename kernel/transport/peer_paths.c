// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Gives a peer a new list of paths: when the fabric changes, and when the peer rests or wakes.
 *
 * Hundreds of paths take tens of KiB, and most of a host's peers are idle. So a peer at rest
 * keeps only a few good paths of each plane, its retired paths, and a tally of the others'
 * counters. All here runs under the table's mutex.
 */

#include <linux/jhash.h>
#include <linux/slab.h>
#include <net/ipv6.h>

#include "proto/overhead.h"
#include "transport/qp.h"

#define MRC_REST_PATHS		4	/* of each plane */
#define MRC_REST_AFTER_NS	NSEC_PER_SEC

/* The counters of the paths that a peer has put away, each under a hash of its path. */
struct mrc_tallies {
	u16 count;
	struct mrc_tally {
		u32 key;
		u32 losses;
		u64 packets;
	} paths[];
};

/* A list that is about to be installed. */
struct mrc_draft {
	struct mrc_path_list *list;
	struct mrc_path_state *states;
	u16 *moved;	/* the index in @list of each of the present paths */
};

/* The index of @path in @list, or %MRC_PATH_NONE. The search begins at @start. */
u16 mrc_path_list_find(const struct mrc_path_list *list, const struct mrc_path *path, u16 start)
{
	u16 tried;

	for (tried = 0; tried < list->count; tried++) {
		const struct mrc_path *other = &list->paths[(start + tried) % list->count];

		if (path->plane == other->plane && path->entropy == other->entropy &&
		    ipv6_addr_equal(&path->sid, &other->sid) &&
		    ipv6_addr_equal(&path->segment, &other->segment))
			return other - list->paths;
	}
	return MRC_PATH_NONE;
}

static u32 mrc_tally_key(const struct mrc_path *path)
{
	return jhash(path, offsetofend(struct mrc_path, entropy), path->plane);
}

/* Gives @state the counters that @path had when it was put away, if it was. */
void mrc_peer_recall(const struct mrc_peer *peer, const struct mrc_path *path,
		     struct mrc_path_state *state)
{
	u32 key = peer->tallies ? mrc_tally_key(path) : 0;
	u16 i;

	for (i = 0; peer->tallies && i < peer->tallies->count; i++) {
		if (peer->tallies->paths[i].key == key) {
			state->packets = peer->tallies->paths[i].packets;
			state->losses = peer->tallies->paths[i].losses;
			return;
		}
	}
}

/* If all the paths that a peer at rest has kept of a plane are out of use, so is @path. Needs
 * the peer's lock.
 */
void mrc_peer_inherit(const struct mrc_peer *peer, const struct mrc_path *path,
		      struct mrc_path_state *state)
{
	const struct mrc_path_set *set = &peer->sender.paths;
	const struct mrc_plane_state *p = &set->planes[path->plane];
	struct mrc_path_state heir;

	if (!peer->abridged || path->denied || !p->count || p->active ||
	    set->paths[p->first].state != MRC_EV_STATE_ASSUMED_BAD)
		return;

	heir = set->paths[p->first];
	heir.packets = state->packets;
	heir.losses = state->losses;
	*state = heir;
}

/* Takes over @list, which may be an ERR_PTR(). Call mrc_draft_free() in any case. */
static int mrc_draft_init(struct mrc_draft *draft, struct mrc_path_list *list,
			  const struct mrc_path_list *old)
{
	u16 from, to = 0;

	*draft = (struct mrc_draft){};
	if (IS_ERR(list))
		return PTR_ERR(list);

	draft->list = list;
	draft->states = kvcalloc(list->count, sizeof(*draft->states),
				 GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	draft->moved = kmalloc_array(MRC_MAX_PATHS, sizeof(*draft->moved), GFP_KERNEL);
	if (!draft->states || !draft->moved)
		return -ENOMEM;

	for (from = 0; old && from < old->count; from++) {
		draft->moved[from] = mrc_path_list_find(list, &old->paths[from], to);
		if (draft->moved[from] != MRC_PATH_NONE)
			to = draft->moved[from] + 1;
	}
	return 0;
}

static void mrc_draft_free(struct mrc_draft *draft)
{
	mrc_path_list_free(draft->list);
	kvfree(draft->states);
	kfree(draft->moved);
}

/* A path's state, packets and probes follow the path to its new index. */
static void mrc_peer_carry_over(struct mrc_peer *peer, struct mrc_path_state *states,
				const u16 *moved)
{
	const struct mrc_path_set *set = &peer->sender.paths;
	struct mrc_sent *sent;
	struct mrc_qp *qp;
	u16 i;

	for (i = 0; i < set->count; i++)
		if (moved[i] != MRC_PATH_NONE)
			states[moved[i]] = set->paths[i];

	for (i = 0; i < MRC_MAX_PLANES; i++)
		list_for_each_entry(sent, &peer->in_flight[i], node)
			if (sent->packet.path != MRC_PATH_NONE)
				sent->packet.path = moved[sent->packet.path];
	list_for_each_entry(sent, &peer->lost, node)
		sent->packet.path = MRC_PATH_NONE;
	list_for_each_entry(qp, &peer->qps, peer_node)
		list_for_each_entry(sent, &qp->req.parked, node)
			sent->packet.path = MRC_PATH_NONE;

	for (i = 0; i < MRC_PROBE_SLOTS; i++) {
		struct mrc_probe_slot *slot = &peer->probes.slots[i];

		if (slot->sent_ns)
			slot->path = moved[slot->path];
		if (slot->path == MRC_PATH_NONE)
			slot->sent_ns = 0;
	}
}

static void mrc_peer_install(struct mrc_peer *peer, struct mrc_path_list *list,
			     struct mrc_path_state *states)
{
	struct mrc_path_set *set = &peer->sender.paths;
	u32 rate_mbps = 0;
	u16 i;

	peer->list = list;
	peer->planes = 0;
	for (i = 0; i < list->count; i++) {
		mrc_path_configure(&states[i], list->paths[i].plane, list->paths[i].denied);
		peer->planes |= BIT(list->paths[i].plane);
	}

	for (i = 0; i < MRC_MAX_PLANES; i++) {
		set->planes[i].rate_mbps = list->rate_mbps[i];
		rate_mbps += list->rate_mbps[i];
	}
	set->mtu = mrc_wire_nominal_size(MRC_WRITE_HEADER_MAX +
					 (mrc_peer_pmtu(peer) ?: MRC_PMTU_MIN));
	set->per_plane = list->active;
	set->min_active = list->min_active;
	mrc_path_set_load(set, states, list->count);
	mrc_nscc_configure(&peer->sender.cc, &list->cc, set->mtu, set->rate_mbps ?: rate_mbps,
			   hweight8(set->usable ?: peer->planes));
}

/* Under the peer's lock. Leaves the old paths in @draft. */
static void mrc_peer_swap(struct mrc_peer *peer, struct mrc_draft *draft)
{
	struct mrc_path_state *old_states = peer->sender.paths.paths;
	struct mrc_path_list *old = peer->list;

	if (old)
		mrc_peer_carry_over(peer, draft->states, draft->moved);
	mrc_peer_install(peer, draft->list, draft->states);
	draft->list = old;
	draft->states = old_states;
}

/* Builds all the paths anew. If there are none now, the peer keeps the old ones unused,
 * and its queue pairs wait as in any outage. Follow this with mrc_peer_xmit().
 */
int mrc_peer_reload(struct mrc_peer *peer, struct mrc_dev *mdev)
{
	struct mrc_draft draft;
	int err;
	u16 i;

	err = mrc_draft_init(&draft, mrc_path_list_build(mdev, &peer->dest), peer->list);
	for (i = 0; !err && i < draft.list->count; i++)
		mrc_peer_recall(peer, &draft.list->paths[i], &draft.states[i]);

	spin_lock_bh(&peer->lock);
	if (!err) {
		for (i = 0; i < draft.list->count; i++)
			mrc_peer_inherit(peer, &draft.list->paths[i], &draft.states[i]);
		mrc_peer_swap(peer, &draft);
		peer->resting = false;
	} else if (err != -ENOMEM) {
		peer->planes = 0;
	}
	spin_unlock_bh(&peer->lock);

	if (!err) {
		kfree(peer->tallies);
		peer->tallies = NULL;
		peer->abridged = false;
	}
	mrc_draft_free(&draft);
	return err;
}

static bool mrc_peer_is_quiet(const struct mrc_peer *peer)
{
	u64 used_ns = peer->sender.paths.used_ns;

	return !peer->sender.cc.inflight &&
	       (used_ns == peer->rested_ns || ktime_get_ns() > used_ns + MRC_REST_AFTER_NS);
}

/* Sets a bit in @keep for each path that a peer at rest keeps. Returns how many of the
 * others have counters.
 */
static u16 mrc_peer_choose_kept(const struct mrc_path_set *set, unsigned long *keep)
{
	u8 good[MRC_MAX_PLANES] = {};
	u16 i, counted = 0;

	bitmap_zero(keep, MRC_MAX_PATHS);
	for (i = 0; i < set->count; i++) {
		const struct mrc_path_state *path = &set->paths[i];
		const struct mrc_plane_state *p = &set->planes[path->plane];

		if (i == p->first || i == p->reverse || path->state == MRC_EV_STATE_ASSUMED_BAD ||
		    (path->active && good[path->plane] < MRC_REST_PATHS)) {
			__set_bit(i, keep);
			good[path->plane] += path->active;
		} else {
			counted += path->packets || path->losses;
		}
	}
	return counted;
}

static void mrc_peer_tally(const struct mrc_peer *peer, const unsigned long *keep,
			   struct mrc_tallies *tallies, u16 room)
{
	const struct mrc_path_set *set = &peer->sender.paths;
	unsigned int i;

	for_each_clear_bit(i, keep, set->count) {
		const struct mrc_path_state *path = &set->paths[i];

		if ((path->packets || path->losses) && tallies->count < room)
			tallies->paths[tallies->count++] = (struct mrc_tally){
				.key = mrc_tally_key(&peer->list->paths[i]),
				.losses = min_t(u64, path->losses, U32_MAX),
				.packets = path->packets,
			};
	}
}

static bool mrc_peer_abridge(struct mrc_peer *peer, const unsigned long *keep, u16 counted)
{
	struct mrc_tallies *tallies;
	struct mrc_draft draft;
	int err;

	err = mrc_draft_init(&draft, mrc_path_list_select(peer->list, keep), peer->list);
	tallies = kzalloc(struct_size(tallies, paths, counted), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);

	spin_lock_bh(&peer->lock);
	if (!err && tallies && mrc_peer_is_quiet(peer)) {
		mrc_peer_tally(peer, keep, tallies, counted);
		mrc_peer_swap(peer, &draft);
		swap(peer->tallies, tallies);
		peer->rested_ns = peer->sender.paths.used_ns;
		peer->resting = true;
		peer->abridged = true;
	}
	spin_unlock_bh(&peer->lock);

	kfree(tallies);
	mrc_draft_free(&draft);
	return peer->abridged;
}

/* Puts @peer to rest if it is quiet. Returns whether it now holds as little as it can. */
bool mrc_peer_rest(struct mrc_peer *peer)
{
	DECLARE_BITMAP(keep, MRC_MAX_PATHS);
	u16 counted = 0;
	bool quiet;

	if (peer->abridged || !peer->planes || peer->list->count <= MRC_REST_PATHS * MRC_MAX_PLANES)
		return true;

	spin_lock_bh(&peer->lock);
	quiet = mrc_peer_is_quiet(peer);
	if (quiet) {
		counted = mrc_peer_choose_kept(&peer->sender.paths, keep);
		kfree(peer->spare_chunk);
		peer->spare_chunk = NULL;
	}
	spin_unlock_bh(&peer->lock);
	return quiet && mrc_peer_abridge(peer, keep, counted);
}
