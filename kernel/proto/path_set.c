// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Keeps the set of paths, and chooses from it. */

#include <linux/bitops.h>

#include "proto/path_set.h"
#include "proto/plane_mask.h"
#include "proto/wire.h"

/* Prepares @path for mrc_path_set_load(). @path is zeroed, or a copy from the old array. */
void mrc_path_configure(struct mrc_path_state *path, u8 plane, bool denied)
{
	path->suspect &= !denied;
	if (denied)
		path->state = MRC_EV_STATE_DENIED;
	else if (path->state == MRC_EV_STATE_DENIED)
		*path = (struct mrc_path_state){ .packets = path->packets, .losses = path->losses };
	path->plane = plane;
}

/* Which of the @variants EVs that take @path to use: the last one, or the next. */
u16 mrc_path_variant(struct mrc_path_state *path, u16 variants, bool advance)
{
	path->variant += advance;
	if (path->variant >= variants)
		path->variant = 0;
	return path->variant;
}

static void mrc_path_set_update_usable(struct mrc_path_set *set)
{
	u8 plane;

	set->usable = 0;
	set->rate_mbps = 0;
	for (plane = 0; plane < MRC_MAX_PLANES; plane++) {
		if (!(set->up & BIT(plane)) || !set->planes[plane].active)
			continue;
		set->usable |= BIT(plane);
		set->rate_mbps += set->planes[plane].rate_mbps;
	}
}

/* After a change of state, fills the gaps in the rotation of @plane with spare paths. */
void mrc_path_set_refill(struct mrc_path_set *set, u8 plane)
{
	struct mrc_plane_state *p = &set->planes[plane];
	struct mrc_path_state *paths = set->paths + p->first;
	u16 i;

	p->active = 0;
	for (i = 0; i < p->count; i++) {
		paths[i].active = paths[i].active && mrc_path_is_good(&paths[i]) &&
				  p->active < set->per_plane;
		p->active += paths[i].active;
	}
	for (i = 0; i < p->count && p->active < set->per_plane; i++) {
		if (!paths[i].active && mrc_path_is_good(&paths[i])) {
			paths[i].active = true;
			p->active++;
		}
	}

	if (p->reverse != MRC_PATH_NONE && !mrc_path_is_good(&set->paths[p->reverse]))
		p->reverse = MRC_PATH_NONE;
	mrc_path_set_update_usable(set);
}

/**
 * mrc_path_set_load() - give the set its paths, or new ones
 * @set: zeroed at first, with @changed, @mtu, @random, @per_plane, @min_active
 *	and the planes' rates filled in
 * @paths: sorted by plane, each after mrc_path_configure()
 * @count: the number of @paths
 */
void mrc_path_set_load(struct mrc_path_set *set, struct mrc_path_state *paths, u16 count)
{
	u16 i = 0;
	u8 plane;

	set->paths = paths;
	set->count = count;
	set->poll_wanted = true;

	for (plane = 0; plane < MRC_MAX_PLANES; plane++) {
		struct mrc_plane_state *p = &set->planes[plane];
		u64 latest_ns = 0;

		p->first = i;
		p->cursor = i;
		p->reverse = MRC_PATH_NONE;
		for (; i < count && paths[i].plane == plane; i++) {
			u64 proved_ns = mrc_path_proved_ns(&paths[i]);

			if (mrc_path_is_good(&paths[i]) && proved_ns > latest_ns) {
				latest_ns = proved_ns;
				p->reverse = i;
			}
		}
		p->count = i - p->first;
		mrc_path_set_refill(set, plane);
	}
}

/* @plane may have been repaired, so the next poll probes its retired paths. */
void mrc_path_set_reprobe(struct mrc_path_set *set, u8 plane)
{
	struct mrc_plane_state *p = &set->planes[plane];
	u16 i;

	p->probed_ns = 0;
	for (i = p->first; i < p->first + p->count; i++)
		if (set->paths[i].state == MRC_EV_STATE_ASSUMED_BAD)
			set->paths[i].probed_ns = 0;
	set->poll_wanted = true;
}

/* Our ports in the mask @up have carrier. */
void mrc_path_set_carrier(struct mrc_path_set *set, u8 up, u64 now)
{
	u8 changed = set->up ^ up;
	u8 plane;

	set->up = up;
	for (plane = 0; plane < MRC_MAX_PLANES; plane++) {
		if (changed & BIT(plane)) {
			set->planes[plane].excused_ns = now;
			mrc_path_set_reprobe(set, plane);
		}
	}
	mrc_path_set_update_usable(set);
}

/* Adds to the round trip of a packet of @size bytes the time that each hop would have
 * taken to store and forward the rest of a full packet.
 */
u64 mrc_path_set_full_rtt_ns(const struct mrc_path_set *set, u8 plane, u32 size, u64 rtt_ns)
{
	u32 rate_mbps = set->planes[plane].rate_mbps;

	if (size + MRC_WRITE_HEADER_MAX >= set->mtu || !rate_mbps)
		return rtt_ns;
	return rtt_ns + (set->mtu - size) * MRC_FABRIC_HOPS * 8000 / rate_mbps;
}

/* Whether the usable @plane may take another packet: beside any limit of its own,
 *
 *	inflight < 1.5 * cwnd * (the plane's rate / the rate of all) + mtu
 */
bool mrc_path_set_has_room(const struct mrc_path_set *set, u8 plane, u32 cwnd)
{
	const struct mrc_plane_state *p = &set->planes[plane];

	if (set->full & BIT(plane) || (p->limit && p->inflight >= p->limit))
		return false;

	return p->inflight <= set->mtu ||
	       2ULL * (p->inflight - set->mtu) * set->rate_mbps < 3ULL * cwnd * p->rate_mbps;
}

static u32 mrc_path_set_random(struct mrc_path_set *set)
{
	set->random ^= set->random << 13;
	set->random ^= set->random >> 17;
	set->random ^= set->random << 5;
	return set->random >> 8;
}

/* Each round visits every plane once. The order is random, or the packets that draw
 * SACKs could all fall on one plane. A plane with no room misses its turn.
 */
static int mrc_path_set_next_plane(struct mrc_path_set *set, u8 allowed, u32 cwnd)
{
	while (allowed) {
		u8 plane;

		if (!(set->round & allowed))
			set->round = set->usable;

		plane = mrc_plane_pick(set->round & allowed, mrc_path_set_random(set));
		set->round &= ~BIT(plane);
		if (mrc_path_set_has_room(set, plane, cwnd))
			return plane;
		allowed &= ~BIT(plane);
	}
	return -1;
}

/* A path in the state SKIP misses one turn. At most one is skipped for each packet. */
static u16 mrc_path_set_rotate(struct mrc_path_set *set, struct mrc_plane_state *p)
{
	bool skipped = false;

	for (;;) {
		struct mrc_path_state *path;

		if (++p->cursor >= p->first + p->count)
			p->cursor = p->first;

		path = &set->paths[p->cursor];
		if (!path->active)
			continue;
		if (path->state == MRC_EV_STATE_GOOD || skipped)
			return p->cursor;

		path->state = MRC_EV_STATE_GOOD;
		skipped = true;
	}
}

/* With nothing in the rotation, a retired path is better than none. */
static u16 mrc_path_set_last_resort(const struct mrc_path_set *set, u32 hash)
{
	u16 index = MRC_PATH_NONE;
	u8 i;

	for (i = 0; i < MRC_MAX_PLANES && index == MRC_PATH_NONE; i++)
		index = mrc_path_set_pick_any(set, (hash + i) % MRC_MAX_PLANES,
					      hash / MRC_MAX_PLANES);
	return index;
}

/**
 * mrc_path_set_pick() - choose the path of the next write
 * @set: the paths
 * @cwnd: the congestion window, which the planes share
 * @avoid: a mask of planes to use only if there is no other
 *
 * Return: the path, or %MRC_PATH_NONE if every plane is full, down or denied.
 */
u16 mrc_path_set_pick(struct mrc_path_set *set, u32 cwnd, u8 avoid)
{
	int plane;

	if (!set->usable) {
		u16 index = mrc_path_set_last_resort(set, mrc_path_set_random(set));

		if (index != MRC_PATH_NONE && set->full & BIT(set->paths[index].plane))
			return MRC_PATH_NONE;
		return index;
	}

	plane = mrc_path_set_next_plane(set, (set->usable & ~avoid) ?: set->usable, cwnd);
	if (plane < 0)
		return MRC_PATH_NONE;
	return mrc_path_set_rotate(set, &set->planes[plane]);
}

/* Picks by @hash a path of @plane that is not denied, a good one if there is one. */
u16 mrc_path_set_pick_any(const struct mrc_path_set *set, u8 plane, u32 hash)
{
	const struct mrc_plane_state *p = &set->planes[plane];
	u16 i, found = MRC_PATH_NONE;

	if (!(set->up & BIT(plane)))
		return MRC_PATH_NONE;

	for (i = 0; i < p->count; i++) {
		u16 index = p->first + (hash % p->count + i) % p->count;

		if (mrc_path_is_good(&set->paths[index]))
			return index;
		if (found == MRC_PATH_NONE && set->paths[index].state != MRC_EV_STATE_DENIED)
			found = index;
	}
	return found;
}

/* The planes that mrc_path_set_pick() may choose. */
u8 mrc_path_set_planes(const struct mrc_path_set *set)
{
	u8 plane, planes = set->usable;

	for (plane = 0; !set->usable && plane < MRC_MAX_PLANES; plane++)
		if (mrc_path_set_pick_any(set, plane, 0) != MRC_PATH_NONE)
			planes |= BIT(plane);
	return planes;
}

/* The path for a reply: one known to work, on @plane if possible. If none is known, each
 * reply tries another.
 */
u16 mrc_path_set_pick_reverse(struct mrc_path_set *set, u8 plane)
{
	u8 i;

	for (i = 0; i < MRC_MAX_PLANES; i++) {
		u8 next = (plane + i) % MRC_MAX_PLANES;

		if (set->usable & BIT(next) && set->planes[next].reverse != MRC_PATH_NONE)
			return set->planes[next].reverse;
	}

	if (set->usable && !(set->usable & BIT(plane)))
		plane = mrc_plane_pick(set->usable, plane);
	return mrc_path_set_last_resort(set, plane + mrc_path_set_random(set) * MRC_MAX_PLANES);
}

/* The path of an ordinary IP flow, which changes only if that path fails. */
u16 mrc_path_set_pick_flow(const struct mrc_path_set *set, u32 hash)
{
	u8 plane = hash % MRC_MAX_PLANES;

	if (!set->usable)
		return mrc_path_set_last_resort(set, hash);

	if (!(set->usable & BIT(plane)))
		plane = mrc_plane_pick(set->usable, hash >> 16);
	return mrc_path_set_pick_any(set, plane, hash / MRC_MAX_PLANES);
}

/* Path @index is congested. Returns whether its state changed to SKIP. */
bool mrc_path_set_skip(struct mrc_path_set *set, u16 index)
{
	if (set->paths[index].state != MRC_EV_STATE_GOOD)
		return false;

	set->paths[index].state = MRC_EV_STATE_SKIP;
	return true;
}
