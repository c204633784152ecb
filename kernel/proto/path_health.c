// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Tells a dead path from one that lost a packet; suspends, retires and revives paths.
 *
 * A path is judged against its siblings. A run of losses that their loss rate makes
 * unlikely suspends the path, which is then probed, and is back as soon as the probes are
 * answered. The path is retired only on evidence that chance cannot explain: a longer run
 * of lost probes while others deliver, or a loss rate that stays far above theirs. A retired
 * path that keeps failing waits longer each time.
 */

#include <linux/bitops.h>
#include <linux/minmax.h>

#include "proto/path_set.h"

#define MRC_TIMEOUT_FIRST_NS	1000000ULL	/* before any round trip is known */
#define MRC_TIMEOUT_MIN_NS	8000ULL
#define MRC_TIMEOUT_CAP_NS	1000000000ULL
#define MRC_LAG_MIN_NS		10000ULL
#define MRC_PLANE_STRIKES	3		/* losses in a row, that suspend their plane */
#define MRC_FLAPS_MAX		6
#define MRC_FLAP_MEMORY		256		/* timeouts in use that clear a path's flaps */
#define MRC_LOSSY_RATE		(65536 / 10)
#define MRC_FIRST_PROBES	3
#define MRC_SUSPEND_BITS	6		/* a run of losses with a chance of 2^-6 */
#define MRC_RETIRE_BITS		20
#define MRC_LOSS_BITS_MAX	7		/* the most that one loss is worth */
#define MRC_RETIRE_ROUNDS	8		/* of losing full packets, as congestion does too */
#define MRC_DOUBT_WEIGHT	4
#define MRC_RETIRE_TIMEOUTS	8
#define MRC_RETIRE_MIN_NS	200000ULL
#define MRC_PORT_DROPS_NS	10000000ULL

/* One long pause of a host inflates the estimates, and sparse samples are slow to mend them. */
static u64 mrc_path_set_cap_ns(const struct mrc_path_set *set)
{
	return max(4 * set->base_rtt_ns, MRC_TIMEOUT_CAP_NS);
}

/* The probe timeout: how long to wait for feedback before probing. */
u64 mrc_path_set_timeout_ns(const struct mrc_path_set *set)
{
	const struct mrc_rtt *rtt = &set->rtt;

	if (!rtt->srtt_ns)
		return MRC_TIMEOUT_FIRST_NS;

	return clamp(rtt->srtt_ns + max(rtt->srtt_ns, 4 * rtt->var_ns), MRC_TIMEOUT_MIN_NS,
		     mrc_path_set_cap_ns(set));
}

/* The round trip beyond which @plane lags behind the best of the other planes. */
u64 mrc_path_set_lag_ns(const struct mrc_path_set *set, u8 plane)
{
	u64 best_ns = MRC_NEVER;
	u8 other;

	for (other = 0; other < MRC_MAX_PLANES; other++) {
		const struct mrc_rtt *rtt = &set->planes[other].rtt;

		if (other != plane && set->usable & BIT(other) && rtt->srtt_ns)
			best_ns = min(best_ns, rtt->srtt_ns + 2 * rtt->var_ns);
	}
	if (best_ns == MRC_NEVER)
		return MRC_NEVER;

	return best_ns + max3(best_ns, 2 * set->base_rtt_ns, MRC_LAG_MIN_NS);
}

/* The age at which a packet or probe on @plane is lost, once a later one has arrived:
 * the expected round trip plus a reordering window. The window is short if the loss is
 * @likely, or the plane is out of use. The later one's round trip enters the estimate, so
 * that a pause of either host lengthens the wait too.
 */
u64 mrc_path_set_loss_age_ns(const struct mrc_path_set *set, u8 plane, bool likely)
{
	const struct mrc_rtt *rtt = &set->planes[plane].rtt;
	u64 expected_ns = max3(rtt->srtt_ns, set->rtt.srtt_ns, set->latest_rtt_ns);
	bool likely_lost = likely || !set->planes[plane].active;
	u64 window_ns = likely_lost ? expected_ns / 4 : max(expected_ns, MRC_TIMEOUT_MIN_NS);

	return min(expected_ns + window_ns + 4 * rtt->var_ns + set->reorder_ns,
		   2 * set->latest_rtt_ns + mrc_path_set_cap_ns(set));
}

/* For how long a run of packets may just be held up. */
static u64 mrc_path_set_patience_ns(const struct mrc_path_set *set)
{
	return max(MRC_RETIRE_TIMEOUTS * mrc_path_set_timeout_ns(set), MRC_RETIRE_MIN_NS);
}

static bool mrc_path_set_may_retire(const struct mrc_path_set *set)
{
	u16 i, good = 0;

	for (i = 0; i < set->count && good <= set->min_active; i++)
		good += mrc_path_is_good(&set->paths[i]) && set->up & BIT(set->paths[i].plane);
	return good > set->min_active;
}

/* How many losses in a row have a chance of 2^-@bits, if @times the rate on all paths is lost. */
static u32 mrc_path_set_unlikely_run(const struct mrc_path_set *set, u32 bits, u32 times)
{
	u32 each = clamp(24 - fls(set->loss_rate * times), 1, MRC_LOSS_BITS_MAX);

	return (bits + each - 1) / each;
}

/* How many losses in a row are unlikely enough to act on. */
u32 mrc_path_set_chance_run(const struct mrc_path_set *set)
{
	return mrc_path_set_unlikely_run(set, MRC_SUSPEND_BITS, 1);
}

/* Takes a good path out of use. The caller refills its plane. */
static bool mrc_path_set_suspend(struct mrc_path_set *set, u16 index, u64 now)
{
	struct mrc_path_state *path = &set->paths[index];

	if (!mrc_path_is_good(path) || !mrc_path_set_may_retire(set))
		return false;

	if (now - path->changed_ns > MRC_FLAP_MEMORY * mrc_path_set_timeout_ns(set))
		path->flaps = 0;

	path->state = MRC_EV_STATE_ASSUMED_BAD;
	path->suspect = true;
	path->changed_ns = now;
	path->probed_ns = 0;
	path->probes = 0;
	path->answers = 0;
	path->misses = 0;
	path->probe_wanted = false;
	path->probe_pending = false;
	path->probe_kind = MRC_PROBE_ALONE;
	set->poll_wanted = true;
	return true;
}

/* Retires path @index if it is suspended. */
static bool mrc_path_set_convict(struct mrc_path_set *set, u16 index)
{
	if (!set->paths[index].suspect)
		return false;

	set->paths[index].suspect = false;
	set->changed(set, index);
	return true;
}

static void mrc_path_set_convict_plane(struct mrc_path_set *set, u8 plane)
{
	const struct mrc_plane_state *p = &set->planes[plane];
	bool any = false;
	u16 i;

	for (i = p->first; i < p->first + p->count; i++)
		any |= mrc_path_set_convict(set, i);
	if (any)
		set->changed(set, MRC_PATH_NONE);
}

void mrc_path_set_retire(struct mrc_path_set *set, u16 index, u64 now)
{
	if (mrc_path_set_suspend(set, index, now))
		mrc_path_set_refill(set, set->paths[index].plane);
	mrc_path_set_convict(set, index);
}

void mrc_path_set_suspend_plane(struct mrc_path_set *set, u8 plane, u64 now)
{
	struct mrc_plane_state *p = &set->planes[plane];
	u16 i;

	for (i = p->first; i < p->first + p->count; i++)
		mrc_path_set_suspend(set, i, now);
	mrc_path_set_refill(set, plane);
}

void mrc_path_set_retire_plane(struct mrc_path_set *set, u8 plane, u64 now)
{
	mrc_path_set_suspend_plane(set, plane, now);
	mrc_path_set_convict_plane(set, plane);
}

/* A write or a probe sent on path @index at @sent_ns has arrived. */
static void mrc_path_set_crossed(struct mrc_path_set *set, u16 index, u64 sent_ns)
{
	struct mrc_path_state *path = &set->paths[index];
	struct mrc_plane_state *p = &set->planes[path->plane];

	if (sent_ns >= path->probed_ns) {
		path->probe_pending = false;
		path->answered = true;
	}
	if (sent_ns >= p->delivered_ns) {
		p->delivered_ns = sent_ns;
		p->strikes = 0;
		p->drops = 0;
		if (mrc_path_is_good(path))
			p->reverse = index;
	}
	set->delivered_ns = max(set->delivered_ns, sent_ns);
}

/* That packet followed the writes through their queues. @rtt_ns may be 0. */
void mrc_path_set_followed(struct mrc_path_set *set, u16 index, u64 sent_ns, u64 rtt_ns)
{
	if (index != MRC_PATH_NONE)
		set->paths[index].written_ns = max(set->paths[index].written_ns, sent_ns);
	if (sent_ns > set->written_ns) {
		set->written_ns = sent_ns;
		set->latest_rtt_ns = rtt_ns;
	}
}

/* Counts fewer than 32 writes in the loss rates. */
static void mrc_path_set_count_arrivals(struct mrc_path_set *set, u16 index, u64 sent_ns, u32 count)
{
	struct mrc_path_state *path;

	set->loss_rate -= set->loss_rate / 512 * count;
	set->recent_losses <<= count;
	if (index == MRC_PATH_NONE)
		return;

	mrc_path_set_crossed(set, index, sent_ns);
	path = &set->paths[index];
	path->strikes = 0;
	path->loss_rate -= (path->loss_rate * count + 63) / 64;
	if (path->loss_rate < MRC_LOSSY_RATE / 2)
		path->doubts = 0;
}

/* A write of @size sent on path @index at @sent_ns has arrived. The path may have been removed. */
void mrc_path_set_delivered(struct mrc_path_set *set, u16 index, u16 size, u64 sent_ns, u64 rtt_ns)
{
	/* A short write crosses a path whose MTU stops the long ones. */
	if (index != MRC_PATH_NONE && size >= set->paths[index].lost_size)
		set->paths[index].lost_size = 0;

	mrc_path_set_followed(set, index, sent_ns, rtt_ns);
	mrc_path_set_count_arrivals(set, index, sent_ns, 1);
}

/* So have @count more of its train, the last of which was sent at @sent_ns. */
void mrc_path_set_delivered_more(struct mrc_path_set *set, u16 index, u64 sent_ns, u32 count)
{
	mrc_path_set_followed(set, index, sent_ns, set->latest_rtt_ns);
	mrc_path_set_count_arrivals(set, index, sent_ns, count);
}

/* A trimmed write got through, so its plane works. Trimmed packets have priority in
 * the switches' queues, so this does not show that earlier writes were lost.
 */
void mrc_path_set_trimmed(struct mrc_path_set *set, u16 index, u64 sent_ns)
{
	struct mrc_plane_state *p = &set->planes[set->paths[index].plane];

	p->delivered_ns = max(p->delivered_ns, sent_ns);
	p->strikes = 0;
}

/* Whether something has arrived that was sent after the probe of @path, and no faster. */
bool mrc_path_set_probe_is_passed(const struct mrc_path_set *set, const struct mrc_path_state *path)
{
	return (path->probe_kind == MRC_PROBE_BEHIND ? set->written_ns : set->delivered_ns) >=
	       path->probed_ns;
}

/* Asks the next poll to probe path @index, if that path is good. */
void mrc_path_set_want_probe(struct mrc_path_set *set, u16 index, enum mrc_probe_kind kind)
{
	struct mrc_path_state *path;

	if (index == MRC_PATH_NONE)
		return;

	path = &set->paths[index];
	if (!mrc_path_is_good(path) ||
	    (path->probe_pending && mrc_path_set_probe_is_passed(set, path)))
		return;

	path->probe_wanted = true;
	path->probe_kind = kind;
	set->poll_wanted = true;
}

/* Our own port has dropped a packet on @plane, which counts as @drops. That is no path's
 * fault, unless the port has long dropped all: then a filter may have cut the plane off.
 */
void mrc_path_set_excuse(struct mrc_path_set *set, u8 plane, u8 drops, u64 now)
{
	struct mrc_plane_state *p = &set->planes[plane];

	if (!p->drops)
		p->dropping_ns = now;
	p->drops = min(p->drops + drops, MRC_PORT_DROPS);

	if (p->drops < MRC_PORT_DROPS ||
	    now - p->dropping_ns < max(mrc_path_set_patience_ns(set), MRC_PORT_DROPS_NS))
		p->excused_ns = now;
	else
		mrc_path_set_suspend_plane(set, plane, now);
}

/* Whether a loss is explained by our own port, or predates the path's revival. */
static bool mrc_path_set_ignores_loss(const struct mrc_path_set *set,
				      const struct mrc_path_state *path, u64 sent_ns)
{
	return !(set->up & BIT(path->plane)) || sent_ns <= set->planes[path->plane].excused_ns ||
	       (mrc_path_is_good(path) && sent_ns < path->changed_ns);
}

/* Path @index lost the last @run packets, and has delivered nothing sent after @sent_ns. */
static void mrc_path_set_dead(struct mrc_path_set *set, u16 index, u32 run, u64 sent_ns, u64 now)
{
	u32 enough = mrc_path_set_chance_run(set);
	u8 plane = set->paths[index].plane;
	struct mrc_plane_state *p = &set->planes[plane];
	bool plane_silent = sent_ns > p->delivered_ns;

	if (!mrc_path_is_good(&set->paths[index]))
		return;

	if (plane_silent &&
	    ++p->strikes >= max_t(u32, enough, min_t(u16, MRC_PLANE_STRIKES, p->count))) {
		p->strikes = 0;
		mrc_path_set_suspend_plane(set, plane, now);
		return;
	}

	if (run >= enough && mrc_path_set_suspend(set, index, now))
		mrc_path_set_refill(set, plane);

	/* Probe a second path, rather than wait for the plane to lose more data. */
	if (plane_silent && !mrc_path_is_good(&set->paths[index]))
		mrc_path_set_want_probe(set, mrc_path_set_pick_any(set, plane, index - p->first),
					MRC_PROBE_ALONE);
}

/* Whether @path loses over a tenth, and over four times the mean of the others in use. */
static bool mrc_path_set_is_lossy(const struct mrc_path_set *set, const struct mrc_path_state *path)
{
	u32 sum = 0, others = 0;
	u16 i;

	if (path->loss_rate <= MRC_LOSSY_RATE || path->loss_rate <= 4 * (set->loss_rate >> 8))
		return false;

	for (i = 0; i < set->count; i++) {
		if (&set->paths[i] != path && (set->paths[i].active || set->paths[i].suspect)) {
			sum += set->paths[i].loss_rate;
			others++;
		}
	}
	return path->loss_rate * others > 4 * sum;
}

/* Counts a write in the loss rate of all paths. */
void mrc_path_set_count_loss(struct mrc_path_set *set)
{
	set->loss_rate += ((1 << 24) - set->loss_rate) / 512;
	set->recent_losses = set->recent_losses << 1 | 1;
}

/* A write of @size sent on path @index at @sent_ns was lost, and not by trimming. */
void mrc_path_set_lost(struct mrc_path_set *set, u16 index, u16 size, u64 sent_ns, u64 now)
{
	struct mrc_path_state *path = &set->paths[index];

	path->losses++;
	if (mrc_path_set_ignores_loss(set, path, sent_ns) || !mrc_path_is_good(path))
		return;

	path->lost_size = max(path->lost_size, size);
	path->loss_rate += (65535 - path->loss_rate) / 64;
	mrc_path_set_count_loss(set);

	if (sent_ns > path->written_ns && sent_ns < set->written_ns)
		path->strikes = min(path->strikes + 1, 255);

	/* A suspension ends a run of losses, so each doubt is from another round trip. One that
	 * arises under congestion weighs less, as a full queue can favour some paths for a while.
	 */
	if (mrc_path_set_is_lossy(set, path) && mrc_path_set_suspend(set, index, now)) {
		mrc_path_set_refill(set, path->plane);
		path->doubts += set->congested ? 1 : MRC_DOUBT_WEIGHT;
	}

	if (path->doubts >= MRC_RETIRE_ROUNDS * MRC_DOUBT_WEIGHT)
		mrc_path_set_retire(set, index, now);
	else if (sent_ns > path->written_ns)
		mrc_path_set_dead(set, index, max_t(u32, path->strikes, 1), sent_ns, now);
}

/* The same for a write whose queue pair may be gone: that counts in no loss rate. */
void mrc_path_set_unanswered(struct mrc_path_set *set, u16 index, u16 size, u64 sent_ns, u64 now)
{
	struct mrc_path_state *path = &set->paths[index];

	path->losses++;
	if (mrc_path_set_ignores_loss(set, path, sent_ns) || sent_ns <= path->written_ns)
		return;

	path->lost_size = max(path->lost_size, size);
	mrc_path_set_dead(set, index, 1, sent_ns, now);
}

/* Puts path @index, which has answered a probe, back in use. */
static void mrc_path_set_restore(struct mrc_path_set *set, u16 index, u64 sent_ns, u64 now)
{
	struct mrc_path_state *path = &set->paths[index];

	if (!set->planes[path->plane].active)
		mrc_path_set_reprobe(set, path->plane);

	set->planes[path->plane].misses = 0;
	path->state = MRC_EV_STATE_GOOD;
	path->suspect = false;
	path->lost_size = 0;
	path->strikes = 0;
	path->changed_ns = now;
	mrc_path_set_refill(set, path->plane);
	mrc_path_set_crossed(set, index, sent_ns);
	set->poll_wanted = true;
}

/* Probes have priority in the queues, so writes give the better estimate. But a plane's
 * first probes may wait for neighbour discovery at either end, so it takes the least of three.
 */
static void mrc_path_set_estimate(struct mrc_path_set *set, u16 index, u64 rtt_ns, bool late)
{
	struct mrc_plane_state *p = &set->planes[set->paths[index].plane];
	u64 full_ns = mrc_path_set_full_rtt_ns(set, set->paths[index].plane, 0, rtt_ns);
	bool lower = p->provisional && full_ns < p->rtt.srtt_ns;

	if (!p->rtt.srtt_ns)
		p->provisional = MRC_FIRST_PROBES;
	if (!p->rtt.srtt_ns || lower)
		mrc_rtt_reset(&p->rtt, full_ns);
	if (p->provisional == 1)
		p->rtt.var_ns = p->rtt.srtt_ns / 16;
	if (p->provisional && --p->provisional)
		mrc_path_set_want_probe(set, index, MRC_PROBE_SWEEP);

	if (!set->rtt.srtt_ns || (lower && !set->written_ns))
		mrc_rtt_reset(&set->rtt, full_ns);
	else if (!late && rtt_ns > set->rtt.srtt_ns)
		mrc_rtt_sample(&set->rtt, rtt_ns);
}

/* A probe sent on path @index at @sent_ns was answered. Returns whether the path is out
 * of use and should now be tried with a padded probe. A retired path must have answered
 * flaps + 1 probes in a row and, if it has flapped, been retired for timeout * 2^flaps.
 */
bool mrc_path_set_answered(struct mrc_path_set *set, u16 index, u64 sent_ns, u64 now)
{
	struct mrc_path_state *path = &set->paths[index];
	struct mrc_plane_state *p = &set->planes[path->plane];
	u64 hold_ns, rtt_ns = max_t(u64, now - sent_ns, 1);
	bool late = rtt_ns > mrc_path_set_lag_ns(set, path->plane);

	mrc_path_set_crossed(set, index, sent_ns);
	mrc_path_set_estimate(set, index, rtt_ns, late);
	set->poll_wanted = true;
	if (path->state != MRC_EV_STATE_ASSUMED_BAD)
		return false;

	/* A burst of probes delays its own answers, so delay counts only against a plane that
	 * lagged with data too, and is wholly out. Once the plane is in use, data will judge it.
	 */
	late &= p->limit && !p->active;
	if (path->suspect && late)
		return false;

	/* Where congestion explains the loss, a padded probe would only add to it. */
	if (path->suspect && ((p->active && !path->lost_size) || set->congested))
		mrc_path_set_restore(set, index, sent_ns, now);
	if (path->state != MRC_EV_STATE_ASSUMED_BAD || path->suspect)
		return path->suspect;

	path->answers = late ? 0 : min(path->answers + 1, 255);
	hold_ns = path->flaps ? mrc_path_set_timeout_ns(set) << path->flaps : 0;
	return path->answers > path->flaps && now - path->changed_ns >= hold_ns;
}

/* Puts path @index back in use, because a padded probe sent at @sent_ns was answered. */
void mrc_path_set_revive(struct mrc_path_set *set, u16 index, u64 sent_ns, u64 now)
{
	struct mrc_path_state *path = &set->paths[index];
	struct mrc_plane_state *p = &set->planes[path->plane];

	if (path->suspect)
		mrc_path_set_restore(set, index, sent_ns, now);
	if (path->state != MRC_EV_STATE_ASSUMED_BAD)
		return;

	/* Unanswered probes or steady losses show that the fault was real. */
	if (path->probes > path->answers + 1 || path->loss_rate > MRC_LOSSY_RATE)
		path->flaps = min(path->flaps + 1, MRC_FLAPS_MAX);

	if (!p->active) {
		mrc_rtt_reset(&p->rtt, max(now - sent_ns, set->rtt.srtt_ns));
		p->limit = MRC_FABRIC_HOPS * set->mtu;
		p->lagging = 0;
	}

	path->loss_rate = 0;
	path->doubts = 0;
	mrc_path_set_restore(set, index, sent_ns, now);
	set->changed(set, index);
}

/* The probe of the good path @index is overdue, and something sent later has arrived. */
void mrc_path_set_probe_lost(struct mrc_path_set *set, u16 index, u64 now)
{
	struct mrc_path_state *path = &set->paths[index];

	path->probe_pending = false;
	if (!mrc_path_set_ignores_loss(set, path, path->probed_ns))
		mrc_path_set_dead(set, index, ~0U, path->probed_ns, now);
}

/* The suspended path @index is due another probe, so the last was lost or late. That says
 * something of the path only if the peer has answered by other paths since.
 */
void mrc_path_set_count_miss(struct mrc_path_set *set, u16 index, u64 now)
{
	u32 enough = mrc_path_set_unlikely_run(set, MRC_RETIRE_BITS, 2);
	struct mrc_path_state *path = &set->paths[index];
	struct mrc_plane_state *p = &set->planes[path->plane];
	u64 probed_ns = p->active ? path->probed_ns : p->probed_ns;
	u8 *misses = p->active ? &path->misses : &p->misses;

	if (probed_ns < path->changed_ns || probed_ns <= p->excused_ns)
		return;

	if (set->delivered_ns < probed_ns) {
		mrc_path_set_want_probe(set, mrc_path_set_pick_reverse(set, path->plane),
					MRC_PROBE_SWEEP);
		return;
	}

	/* What went missing was the padded probe, which congestion does not spare. */
	if (set->paths[p->active ? index : p->cursor].answered) {
		if (set->congested || set->recent_losses || set->written_ns < probed_ns)
			return;
		enough = max_t(u32, enough, MRC_RETIRE_ROUNDS);
	}

	*misses = min(*misses + 1, 255);
	if (*misses < enough || now - path->changed_ns < mrc_path_set_patience_ns(set))
		return;

	if (p->active)
		mrc_path_set_convict(set, index);
	else
		mrc_path_set_convict_plane(set, path->plane);
}
