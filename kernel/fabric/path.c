// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Generates the paths to a peer from its route and EV profile.
 *
 * A profile offers a number of candidate paths on each plane, called ways: the combinations
 * of its uplink fields, the source ports under ECMP, or the entries of its list. Each peer
 * walks through the ways in a fixed pseudo-random order, and takes the first that are allowed.
 * So peers spread over the fabric, and a denial replaces only the paths that it covers.
 */

#include <linux/jhash.h>
#include <linux/unaligned.h>
#include <net/ipv6.h>

#include "fabric/address.h"
#include "fabric/change.h"
#include "fabric/denial.h"
#include "fabric/encap.h"
#include "fabric/route.h"
#include "proto/wire.h"

/* A generated EV has a source port in the dynamic range, with the plane in bits 11 to 13. */
#define MRC_EV_PORT_BASE	0xc000U
#define MRC_EV_PLANE_SHIFT	11
#define MRC_EV_LABEL_SHIFT	16
#define MRC_ECMP_WAYS		BIT(MRC_EV_PLANE_SHIFT)

#define MRC_WALK_STRIDE		2654435761U	/* a prime above any number of ways */
#define MRC_WALK_MAX		1024U		/* ways to try on one plane */
#define MRC_LOOPBACK_MBPS	100000

/* The parameters of a walk through the ways to one peer. */
struct mrc_walk {
	struct mrc_dev *mdev;
	const struct in6_addr *remote;
	const struct mrc_ev_profile *profile;
	u32 leaf;	/* from the peer's route */
	u32 seed;	/* a hash of @remote, which sets where the walk starts */
	/* how many ways each plane offers; for an explicit list, its whole length */
	u32 ways;
	u32 active;	/* how many paths of each plane to use at once */
	u32 wanted;	/* @active plus each plane's spares */
	u8 planes;	/* a bit for each plane that has ways */
	u64 *denials;	/* collects &mrc_path_list.denials, or NULL */
};

static const struct mrc_route mrc_default_route;
static const struct mrc_path mrc_loopback_path = {
	.entropy = MRC_EV_PORT_BASE,
	.variants = 1,
	.encap = MRC_ENCAP_LOOPBACK,
};

static const struct mrc_route *mrc_path_route(struct mrc_dev *mdev, const struct in6_addr *remote)
{
	return mrc_route_lookup(mdev, remote) ?: &mrc_default_route;
}

u32 mrc_path_ev_profile(struct mrc_dev *mdev, const struct mrc_dest *dest)
{
	return dest->ev_profile ?: mrc_path_route(mdev, &dest->remote)->profiles[MRC_PROFILE_EV];
}

static u8 mrc_walk_listed_planes(const struct mrc_ev_profile *profile)
{
	u8 planes = 0;
	u32 i;

	for (i = 0; i < profile->entry_count; i++)
		planes |= BIT(profile->entries[i].plane);
	return planes;
}

static bool mrc_walk_init(struct mrc_walk *walk, struct mrc_dev *mdev,
			  const struct in6_addr *remote, u32 profile_id)
{
	const struct mrc_route *route = mrc_path_route(mdev, remote);
	const struct mrc_ev_profile *profile;

	profile = mrc_ev_profile_get(mdev, profile_id ?: route->profiles[MRC_PROFILE_EV]);
	if (!profile || (profile->type != MRC_EV_TYPE_ECMP && ipv6_addr_v4mapped(remote)))
		return false;

	walk->mdev = mdev;
	walk->denials = NULL;
	walk->remote = remote;
	walk->profile = profile;
	walk->leaf = route->leaf;
	walk->seed = __ipv6_addr_jhash(remote, mdev->seed);
	walk->planes = mrc_plane_mask(mdev);
	if (profile->entry_count)
		walk->planes &= mrc_walk_listed_planes(profile);
	if (!walk->planes)
		return false;

	walk->active = max(profile->evs / hweight8(walk->planes), 1U);
	walk->wanted = walk->active + profile->spares / hweight8(walk->planes);
	if (profile->entry_count) {
		walk->ways = profile->entry_count;
		walk->wanted = profile->entry_count;
	} else if (profile->type == MRC_EV_TYPE_ECMP) {
		walk->ways = MRC_ECMP_WAYS;
	} else {
		walk->ways = mrc_template_ways(&profile->fields);
		walk->wanted = min(walk->wanted, walk->ways);
	}
	return true;
}

/* Each plane continues the previous plane's walk, so planes take different ways if they can. */
static u32 mrc_walk_way(const struct mrc_walk *walk, u8 plane, u32 step)
{
	u64 way = (u64)(plane * walk->wanted + step) * MRC_WALK_STRIDE + walk->seed;

	if (walk->profile->entry_count)
		return step;
	return do_div(way, walk->ways);
}

static void mrc_walk_ecmp(const struct mrc_walk *walk, const struct mrc_ev_entry *entry, u32 way,
			  struct mrc_path *path)
{
	if (entry->has_entropy) {
		path->entropy = entry->entropy;
	} else {
		path->entropy |= way;
		path->entropy |= jhash_1word(path->entropy, walk->seed) << MRC_EV_LABEL_SHIFT;
	}
	if (ipv6_addr_v4mapped(walk->remote))
		path->entropy = lower_16_bits(path->entropy);
}

static bool mrc_walk_structured(const struct mrc_walk *walk, const struct mrc_ev_entry *entry,
				const struct mrc_template_input *input, struct mrc_path *path)
{
	u8 bits[sizeof(u32)];

	put_unaligned_be32(entry->entropy, bits);
	if (!mrc_template_expand(&walk->profile->fields, input, bits))
		return false;
	path->entropy = get_unaligned_be32(bits);
	return true;
}

static bool mrc_walk_srv6(const struct mrc_walk *walk, const struct mrc_ev_entry *entry,
			  const struct mrc_template_input *input, struct mrc_path *path)
{
	struct in6_addr sids[] = { entry->sids[0], entry->sids[1] };

	if (!mrc_template_expand(&walk->profile->fields, input, (u8 *)sids))
		return false;
	path->sid = sids[0];
	path->segment = sids[1];

	if (entry->has_entropy)
		path->entropy = entry->entropy;
	else
		path->entropy |= input->way << MRC_EV_LABEL_SHIFT;
	if (!walk->profile->entry_count)
		path->variants = max(walk->active / walk->ways, 1U);
	return true;
}

static bool mrc_walk_plane_is_denied(const struct mrc_walk *walk, u8 index)
{
	const struct mrc_plane *plane = mrc_plane_get(walk->mdev, index);

	return !plane || !mrc_plane_config(plane)->enabled ||
	       (READ_ONCE(walk->mdev->denials.planes) & BIT(index));
}

/* Fills in the path at @step of the walk on @plane; returns false if there is none. */
static bool mrc_walk_path(const struct mrc_walk *walk, u8 plane, u32 step, struct mrc_path *path)
{
	const struct mrc_ev_profile *profile = walk->profile;
	const struct mrc_ev_entry *entry = &profile->pattern;
	const struct mrc_template_input input = {
		.peer = walk->remote->s6_addr,
		.leaf = walk->leaf,
		.way = mrc_walk_way(walk, plane, step),
		.plane = plane,
	};
	bool fits = true;
	u32 denial;

	if (profile->entry_count) {
		entry = &profile->entries[input.way];
		if (entry->plane != plane)
			return false;
	}

	*path = (struct mrc_path) {
		.entropy = MRC_EV_PORT_BASE | plane << MRC_EV_PLANE_SHIFT,
		.variants = 1,
		.plane = plane,
		.encap = profile->encap,
	};
	if (profile->type == MRC_EV_TYPE_SRV6)
		fits = mrc_walk_srv6(walk, entry, &input, path);
	else if (profile->type == MRC_EV_TYPE_STRUCTURED)
		fits = mrc_walk_structured(walk, entry, &input, path);
	else
		mrc_walk_ecmp(walk, entry, input.way, path);

	denial = mrc_denials_cover(walk->mdev, profile, walk->remote, path);
	if (denial && walk->denials)
		*walk->denials |= BIT_ULL(denial % 64);
	path->denied = denial || mrc_walk_plane_is_denied(walk, plane);
	return fits;
}

bool mrc_path_find(struct mrc_dev *mdev, const struct in6_addr *remote, u8 plane, u32 hash,
		   struct mrc_path *path)
{
	struct mrc_walk walk;
	u32 i, steps;

	if (mrc_address_is_local(mdev, remote)) {
		*path = mrc_loopback_path;
		return true;
	}
	if (!mrc_walk_init(&walk, mdev, remote, 0) || mrc_walk_plane_is_denied(&walk, plane))
		return false;

	steps = min(walk.ways, MRC_WALK_MAX);
	for (i = 0; i < steps; i++) {
		if (mrc_walk_path(&walk, plane, (hash % walk.wanted + i) % steps, path) &&
		    !path->denied)
			return true;
	}
	return false;
}

/* Appends up to @limit paths from the first @steps: denied ones if @denied, else allowed. */
static u32 mrc_path_list_collect(struct mrc_path_list *list, const struct mrc_walk *walk, u8 plane,
				 u32 steps, u32 limit, bool denied)
{
	struct mrc_path path;
	u32 step, count = 0;

	for (step = 0; step < steps && count < limit && list->count < MRC_MAX_PATHS; step++) {
		if (mrc_walk_path(walk, plane, step, &path) && path.denied == denied) {
			list->paths[list->count++] = path;
			count++;
		}
	}
	return count;
}

/* Denied paths are listed too, where there is room, so that operators can see them. */
static bool mrc_path_list_add_plane(struct mrc_path_list *list, const struct mrc_walk *walk,
				    u8 index)
{
	const struct mrc_plane *plane = mrc_plane_get(walk->mdev, index);
	u32 room = max(MRC_MAX_PATHS / hweight8(walk->planes), walk->wanted);
	u32 count = 0;

	if (!plane || !(walk->planes & BIT(index)))
		return false;

	if (!mrc_walk_plane_is_denied(walk, index))
		count = mrc_path_list_collect(list, walk, index, min(walk->ways, MRC_WALK_MAX),
					      walk->wanted, false);
	count += mrc_path_list_collect(list, walk, index, walk->wanted, room - count, true);
	if (count)
		list->rate_mbps[index] = mrc_plane_rate_mbps(plane);
	return count;
}

static u32 mrc_path_list_mtu(const struct mrc_path_list *list, const struct mrc_walk *walk,
			     u8 planes)
{
	u32 mtu = min(mrc_plane_min_mtu(walk->mdev, planes), 0xffffU);
	u32 i, overhead, encap_len = 0;

	for (i = 0; i < list->count; i++)
		encap_len = max(encap_len, mrc_encap_overhead(&list->paths[i]));
	overhead = mrc_lower_len(ipv6_addr_v4mapped(walk->remote), encap_len);

	/* A plane too small for even this MTU drops its packets, and the transport retires it. */
	return max(mtu - min(mtu, overhead), MRC_PMTU_MIN + MRC_WRITE_HEADER_MAX);
}

static void mrc_path_list_loopback(struct mrc_path_list *list)
{
	list->loopback = true;
	list->rate_mbps[0] = MRC_LOOPBACK_MBPS;
	list->mtu = MRC_PMTU_MAX + MRC_WRITE_HEADER_MAX;
	list->active = 1;
	list->min_active = 1;
	list->paths[list->count++] = mrc_loopback_path;
}

static int mrc_path_list_fill(struct mrc_path_list *list, struct mrc_dev *mdev,
			      const struct mrc_dest *dest)
{
	const struct mrc_route *route = mrc_path_route(mdev, &dest->remote);
	const struct mrc_cc_profile *cc;
	struct mrc_walk walk;
	u8 i, planes = 0;

	cc = mrc_cc_profile_get(mdev, dest->cc_profile ?: route->profiles[MRC_PROFILE_CC]);
	if (!cc || !mrc_ev_profile_get(mdev, dest->ev_profile))
		return -ENOENT;
	list->cc = cc->nscc;
	list->cc_profile = cc->head.id;

	if (mrc_address_is_local(mdev, &dest->remote)) {
		mrc_path_list_loopback(list);
		return 0;
	}
	if (!mrc_walk_init(&walk, mdev, &dest->remote, dest->ev_profile))
		return -ENETUNREACH;

	walk.denials = &list->denials;
	list->ev_profile = walk.profile->head.id;
	for (i = 0; i < MRC_MAX_PLANES; i++) {
		if (mrc_path_list_add_plane(list, &walk, i))
			planes |= BIT(i);
	}
	list->mtu = mrc_path_list_mtu(list, &walk, planes);
	list->active = walk.active;
	list->min_active = walk.profile->min_active;
	return list->count ? 0 : -ENETUNREACH;
}

struct mrc_path_list *mrc_path_list_build(struct mrc_dev *mdev, const struct mrc_dest *dest)
{
	struct mrc_path_list *draft, *list;
	size_t size;
	int err;

	draft = kvzalloc(struct_size(draft, paths, MRC_MAX_PATHS), GFP_KERNEL | __GFP_NOWARN);
	if (!draft)
		return ERR_PTR(-ENOMEM);

	rcu_read_lock();
	err = mrc_path_list_fill(draft, mdev, dest);
	rcu_read_unlock();

	if (err) {
		list = ERR_PTR(err);
	} else {
		size = struct_size(draft, paths, draft->count);
		list = kvmalloc(size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
		if (list)
			memcpy(list, draft, size);
	}
	kvfree(draft);
	return list ?: ERR_PTR(-ENOMEM);
}

struct mrc_path_list *mrc_path_list_select(const struct mrc_path_list *list,
					   const unsigned long *keep)
{
	struct mrc_path_list *copy;
	unsigned int i;

	copy = kvmalloc(struct_size(copy, paths, bitmap_weight(keep, list->count)),
			GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!copy)
		return ERR_PTR(-ENOMEM);

	*copy = *list;
	copy->count = 0;
	for_each_set_bit(i, keep, list->count)
		copy->paths[copy->count++] = list->paths[i];
	return copy;
}

static bool mrc_path_list_meets(const struct mrc_path_list *list, struct mrc_dev *mdev,
				const struct in6_addr *remote, const struct mrc_denial_key *key)
{
	const struct mrc_ev_profile *profile = mrc_ev_profile_get(mdev, list->ev_profile);
	u16 i;

	for (i = 0; profile && !list->loopback && i < list->count; i++)
		if (!list->paths[i].denied &&
		    mrc_denial_covers(key, profile, remote, &list->paths[i]))
			return true;
	return false;
}

static bool mrc_change_touches(const struct mrc_change *change, struct mrc_dev *mdev,
			       const struct in6_addr *remote, const struct mrc_path_list *list)
{
	switch (change->kind) {
	case MRC_CHANGE_ROUTE:
		return ipv6_prefix_equal(&change->route.prefix, remote, change->route.len);
	case MRC_CHANGE_PROFILE:
		return change->profile.id == (change->profile.kind == MRC_PROFILE_EV ?
					      list->ev_profile : list->cc_profile);
	case MRC_CHANGE_DENIAL_ADDED:
		return mrc_path_list_meets(list, mdev, remote, &change->added);
	default:
		return list->denials & BIT_ULL(change->removed_id % 64);
	}
}

bool mrc_path_list_is_stale(const struct mrc_path_list *list, struct mrc_dev *mdev,
			    const struct mrc_dest *dest, const struct mrc_changes *changes)
{
	const struct mrc_change *change;

	list_for_each_entry(change, &changes->list, node)
		if (mrc_change_touches(change, mdev, &dest->remote, list))
			return true;
	return changes->all;
}

void mrc_path_list_free(struct mrc_path_list *list)
{
	if (list)
		kvfree_rcu(list, rcu);
}
