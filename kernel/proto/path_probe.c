// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Decides when each path is probed, within the host's budget. */

#include <linux/bitops.h>
#include <linux/minmax.h>

#include "proto/path_set.h"

#define MRC_PROBE_BUSY_NS	500000ULL	/* between probes, at most, under traffic */
#define MRC_PROBE_IDLE_NS	1000000000ULL	/* and without */
#define MRC_PROBE_BURST		32
#define MRC_HOST_PROBE_NS	25000ULL	/* between the host's probes of retired paths */
#define MRC_HOST_SWEEP_NS	100000ULL	/* and of peers that answer nothing */
#define MRC_HOST_PROBE_BURST	1024
#define MRC_PADDED_SHARE	32		/* a path's padded probes take 1/32 of a port */
#define MRC_SWEEP_PATHS		4U		/* in a sweep, however few the planes */
#define MRC_URGENT_PROBES	4

/* Asks for a probe of path @index, unless it delivered or was probed within @age_ns. */
void mrc_path_set_check(struct mrc_path_set *set, u16 index, u64 age_ns, u64 now)
{
	if (index != MRC_PATH_NONE &&
	    now - max(set->paths[index].written_ns, set->paths[index].probed_ns) > age_ns)
		mrc_path_set_want_probe(set, index, MRC_PROBE_ALONE);
}

/* Asks for a probe of each plane's reverse path and of a few others, once per timeout.
 * While the peer answers nothing, the probes come out of the host's budget.
 */
void mrc_path_set_sweep(struct mrc_path_set *set, enum mrc_probe_kind kind, u64 now)
{
	u32 planes = hweight8(set->up), others = MRC_SWEEP_PATHS - min(planes, MRC_SWEEP_PATHS - 1);
	u64 timeout_ns = mrc_path_set_timeout_ns(set);
	bool silent = set->delivered_ns < set->swept_ns;
	u8 plane;

	if (set->swept_ns && now - set->swept_ns < timeout_ns && kind <= set->swept_kind)
		return;

	/* If both ends reply by dead paths, neither can learn it. So replies move on. */
	if (silent || (kind == MRC_PROBE_BEHIND && now - set->delivered_ns > 2 * timeout_ns))
		for (plane = 0; plane < MRC_MAX_PLANES; plane++)
			set->planes[plane].reverse = MRC_PATH_NONE;

	if (silent && !mrc_ratelimit_take(&set->probe_budget->sweeps, planes + others,
					  MRC_HOST_PROBE_BURST, MRC_HOST_SWEEP_NS, now))
		return;

	set->swept_ns = now;
	set->swept_kind = kind;
	for (plane = 0; plane < MRC_MAX_PLANES; plane++) {
		u16 index = set->planes[plane].reverse;

		if (index == MRC_PATH_NONE)
			index = mrc_path_set_pick_any(set, plane, set->sweeps);
		mrc_path_set_want_probe(set, index, kind);
	}

	while (others--) {
		u32 hash = ++set->sweeps * 0x9e3779b1U;

		mrc_path_set_want_probe(set, mrc_path_set_pick_flow(set, hash), kind);
	}
}

/* Probes of a retired path become rarer as the fault lasts, until all of them together are
 * no more than the peer's own packets.
 */
static u64 mrc_path_set_interval_ns(const struct mrc_path_set *set,
				    const struct mrc_path_state *path, u64 now)
{
	u64 timeout_ns = mrc_path_set_timeout_ns(set);
	u64 longest_ns = max(MRC_PROBE_BUSY_NS, 4 * timeout_ns);
	u64 gap_ns = max(set->gap_ns * set->retired, (now - set->used_ns) / 4);
	u32 rate_mbps = set->planes[path->plane].rate_mbps;
	u64 interval_ns;

	longest_ns = max(longest_ns, min(gap_ns, MRC_PROBE_IDLE_NS));
	interval_ns = clamp((now - path->changed_ns) / 4, timeout_ns, longest_ns);

	/* An answer draws a padded probe, which queues like a write but is outside the window. */
	if (path->answered && rate_mbps)
		interval_ns = max_t(u64, interval_ns,
				    MRC_PADDED_SHARE * (set->mtu * 8000 / rate_mbps));
	return interval_ns;
}

/* When path @index is next to be probed, or its probe times out. The paths of a
 * retired plane share one interval.
 */
static u64 mrc_path_set_due_ns(const struct mrc_path_set *set, u16 index, u64 now)
{
	const struct mrc_path_state *path = &set->paths[index];
	const struct mrc_plane_state *p = &set->planes[path->plane];
	const struct mrc_path_state *last = p->active ? path : &set->paths[p->cursor];
	u64 last_ns = p->active ? path->probed_ns : p->probed_ns;

	if (!(set->up & BIT(path->plane)) || path->state == MRC_EV_STATE_DENIED)
		return MRC_NEVER;
	if (path->state == MRC_EV_STATE_ASSUMED_BAD)
		return last_ns ? last_ns + mrc_path_set_interval_ns(set, last, now) : now;
	if (path->probe_wanted)
		return now;
	if (path->probe_pending &&
	    (path->probe_kind == MRC_PROBE_ALONE || mrc_path_set_probe_is_passed(set, path)))
		return path->probed_ns + mrc_path_set_timeout_ns(set) +
		       mrc_path_set_loss_age_ns(set, path->plane, false);
	return MRC_NEVER;
}

/* The probe of a good path is unanswered. Until something sent later has arrived by
 * another path, the peer may merely be slow.
 */
static void mrc_path_set_probe_timeout(struct mrc_path_set *set, u16 index, u64 now)
{
	struct mrc_path_state *path = &set->paths[index];

	if (mrc_path_set_probe_is_passed(set, path)) {
		mrc_path_set_probe_lost(set, index, now);
		return;
	}

	path->probe_kind = MRC_PROBE_SWEEP;
	mrc_path_set_sweep(set, MRC_PROBE_SWEEP, now);
}

static void mrc_path_set_poll_one(struct mrc_path_set *set, u16 index, mrc_path_probe_t *probe,
				  u64 now)
{
	struct mrc_path_state *path = &set->paths[index];
	struct mrc_plane_state *p = &set->planes[path->plane];

	if (path->probe_pending && !path->probe_wanted) {
		mrc_path_set_probe_timeout(set, index, now);
		return;
	}

	if (path->suspect)
		mrc_path_set_count_miss(set, index, now);
	if (!p->active)
		p->cursor = index;
	if (!path->answered)
		path->answers = 0;

	path->answered = false;
	path->probe_pending = path->probe_wanted;
	path->probe_wanted = false;
	path->probes = min(path->probes + 1, 255);
	path->probed_ns = now;
	p->probed_ns = now;
	probe(set, index, now);
}

/* A retired plane probes its paths in turn, but stays with one that answers until that
 * path has answered enough.
 */
static u16 mrc_path_set_poll_start(const struct mrc_path_set *set, const struct mrc_plane_state *p)
{
	const struct mrc_path_state *last = &set->paths[p->cursor];
	bool answering = last->answers && last->answers <= last->flaps && last->answered;

	return p->cursor - p->first + !answering;
}

/* When the host's budget lets a retired path be probed. Peers are served in the order in
 * which they ask, and a peer whose time has come sends all that is due, on credit.
 */
static u64 mrc_path_set_permit_ns(struct mrc_path_set *set, u64 now)
{
	if (set->permit_ns <= now) {
		u64 permit_ns = mrc_ratelimit_reserve(&set->probe_budget->paths, 1,
						      MRC_HOST_PROBE_BURST, MRC_HOST_PROBE_NS, now);

		set->permit_ns = set->permit_ns ?: permit_ns;
	}
	return set->permit_ns;
}

/* Only the first probes of a suspended path are urgent. */
static bool mrc_path_needs_permit(const struct mrc_path_state *path)
{
	return !mrc_path_is_good(path) && (!path->suspect || path->probes >= MRC_URGENT_PROBES);
}

/* A padded probe follows at once on path @index, and is paid for afterwards. */
void mrc_path_set_charge(struct mrc_path_set *set, u16 index, u64 now)
{
	if (mrc_path_needs_permit(&set->paths[index]))
		mrc_ratelimit_reserve(&set->probe_budget->paths, 1, MRC_HOST_PROBE_BURST,
				      MRC_HOST_PROBE_NS, now);
}

static void mrc_path_set_count_retired(struct mrc_path_set *set)
{
	u16 i;

	set->retired = 0;
	for (i = 0; i < set->count; i++)
		set->retired += set->paths[i].state == MRC_EV_STATE_ASSUMED_BAD;
	set->polled_gap_ns = set->gap_ns * set->retired > MRC_PROBE_BUSY_NS ? set->gap_ns : 0;
}

/* Sends the probes that are due, and acts on those that have timed out. Returns when
 * to call again, unless @set->poll_wanted is set sooner.
 */
u64 mrc_path_set_poll(struct mrc_path_set *set, mrc_path_probe_t *probe, u64 now)
{
	u64 next_ns = MRC_NEVER;
	u8 plane;

	set->poll_wanted = false;
	mrc_path_set_count_retired(set);
	for (plane = 0; plane < MRC_MAX_PLANES; plane++) {
		struct mrc_plane_state *p = &set->planes[plane];
		u16 i, start = p->count ? mrc_path_set_poll_start(set, p) : 0;
		u16 budget = MRC_PROBE_BURST;

		for (i = 0; i < p->count; i++) {
			u16 index = p->first + (start + i) % p->count;
			u64 due_ns = mrc_path_set_due_ns(set, index, now);

			if (due_ns <= now && budget && mrc_path_needs_permit(&set->paths[index]))
				due_ns = mrc_path_set_permit_ns(set, now);
			if (due_ns <= now && budget) {
				budget--;
				mrc_path_set_poll_one(set, index, probe, now);
				due_ns = mrc_path_set_due_ns(set, index, now);
			}
			if (due_ns <= now)
				due_ns = now + mrc_path_set_timeout_ns(set);
			next_ns = min(next_ns, due_ns);
		}
	}
	if (set->permit_ns <= now)
		set->permit_ns = 0;
	return next_ns;
}
