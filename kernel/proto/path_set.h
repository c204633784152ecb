/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The state of the paths to one peer, and the choice of a path for each packet.
 *
 * A path is known by its index. Under SRv6 several entropy values (EVs) may take
 * one path, and then share its state.
 */
#ifndef _MRC_PROTO_PATH_SET_H
#define _MRC_PROTO_PATH_SET_H

#include <linux/mrc_netlink.h>

#include "proto/limits.h"
#include "proto/ratelimit.h"
#include "proto/rtt.h"

#define MRC_PATH_NONE	0xffff
#define MRC_PORT_DROPS	32	/* in a row by our own port, that a full queue does not explain */
#define MRC_FABRIC_HOPS	4	/* links from host to host, across a spine */

enum mrc_probe_kind {
	MRC_PROBE_ALONE,
	MRC_PROBE_SWEEP,	/* one of several, on all planes */
	MRC_PROBE_BEHIND,	/* the same, but in the data's queues, behind the writes */
};

/**
 * struct mrc_path_state - what is known about one path
 * @written_ns: the send time of the latest packet known to have crossed the path in the
 *	data's queues
 * @changed_ns: when the path was last retired or revived
 * @probed_ns: when the path was last probed
 * @packets: writes sent
 * @losses: writes lost
 * @loss_rate: the moving average of losses per write, out of 2^16
 * @lost_size: the longest write lost since one as long arrived, or 0
 * @variant: the offset of the EV last used, among the EVs that take this path
 * @state: an &enum mrc_ev_state
 * @plane: the path's plane
 * @flaps: how often the path has failed again soon after a revival
 * @probes: probes sent since the path was retired, saturating
 * @answers: consecutive probes answered since then
 * @strikes: writes lost in a row, while other paths delivered
 * @misses: probes in a row that were lost or late, while other paths delivered
 * @doubts: the weighted suspensions for its loss rate, since that was last low
 * @suspect: the path is out of use, but not retired: it may only have met congestion
 * @active: the path is in the rotation, rather than spare or unusable
 * @probe_wanted: the path is good, and is to be probed
 * @probe_pending: the path is good, and a probe on it awaits an answer
 * @probe_kind: an &enum mrc_probe_kind, for that probe
 * @answered: something sent at or after @probed_ns has crossed the path
 */
struct mrc_path_state {
	u64 written_ns;
	u64 changed_ns;
	u64 probed_ns;
	u64 packets;
	u64 losses;
	u16 loss_rate;
	u16 lost_size;
	u16 variant;
	u8 state;
	u8 plane;
	u8 flaps;
	u8 probes;
	u8 answers;
	u8 strikes;
	u8 misses;
	u8 doubts;
	bool suspect:1;
	bool active:1;
	bool probe_wanted:1;
	bool probe_pending:1;
	u8 probe_kind:2;
	bool answered:1;
};

/**
 * struct mrc_plane_state - what is known about the paths of one plane
 * @rtt: the time from sending a packet on the plane to learning that it arrived
 * @delivered_ns: the send time of the latest packet known to have crossed the plane
 * @excused_ns: when our port last changed carrier or dropped a packet; older losses count
 *	against no path
 * @dropping_ns: when our port dropped the first of @drops
 * @probed_ns: when the plane was last probed
 * @cut_ns: when @limit was last lowered
 * @rate_mbps: the rate of our port
 * @inflight: the bytes in flight
 * @limit: the most bytes in flight that a lagging plane may have, or 0 for no limit
 * @first: the index of the plane's first path
 * @count: the number of its paths
 * @active: how many of those are in the rotation
 * @cursor: the last path used
 * @reverse: the good path that delivered last, for replies, or %MRC_PATH_NONE
 * @strikes: packets lost since the plane last delivered one
 * @drops: packets that our port has dropped since then, saturating
 * @misses: with no path in use, probes in a row that were lost or late
 * @lagging: consecutive round trips that were too long
 * @provisional: how many more probes may lower @rtt
 * @measured: @rtt has had a sample from a write
 */
struct mrc_plane_state {
	struct mrc_rtt rtt;
	u64 delivered_ns;
	u64 excused_ns;
	u64 dropping_ns;
	u64 probed_ns;
	u64 cut_ns;
	u32 rate_mbps;
	u32 inflight;
	u32 limit;
	u16 first;
	u16 count;
	u16 active;
	u16 cursor;
	u16 reverse;
	u8 strikes;
	u8 drops;
	u8 misses;
	u8 lagging;
	u8 provisional;
	bool measured;
};

/* What all of a host's peers may send: probes of paths out of use, and to silent peers. */
struct mrc_probe_budget {
	struct mrc_ratelimit paths;
	struct mrc_ratelimit sweeps;
};

struct mrc_path_set;

/* Path @index was retired or revived. %MRC_PATH_NONE means that a plane was retired. */
typedef void mrc_path_changed_t(struct mrc_path_set *set, u16 index);

/* Sends a probe on path @index. */
typedef void mrc_path_probe_t(struct mrc_path_set *set, u16 index, u64 now);

/**
 * struct mrc_path_set - the paths to one peer
 * @paths: sorted by plane; the caller owns the array
 * @changed: the caller's observer
 * @probe_budget: the host's
 * @planes: the planes
 * @rtt: the round trip over all planes that do not lag
 * @base_rtt_ns: the unloaded round trip, as congestion control measures it
 * @latest_rtt_ns: the round trip of the packet sent at @written_ns
 * @delivered_ns: the send time of the latest packet known to have arrived
 * @written_ns: the same, among packets in the data's queues. Switches let other probes
 *	overtake writes, so only this time shows that a write is missing.
 * @swept_ns: when all planes were last probed together
 * @used_ns: when the peer last had traffic
 * @gap_ns: the moving average of the time between the peer's packets
 * @polled_gap_ns: @gap_ns when the probes were last scheduled
 * @permit_ns: when the host's budget next lets retired paths be probed, or 0 if not asked
 * @reorder_ns: an addition to the reordering window, learnt from spurious losses
 * @reorder_changed_ns: when @reorder_ns last changed
 * @budget_end_ns: when the loss budget is renewed; see mrc_loss_check()
 * @budget: the size of the loss budget, in packets
 * @budget_used: how much of the budget is spent
 * @mtu: the nominal size of a full packet
 * @rate_mbps: the summed rate of the @usable planes
 * @loss_rate: the moving average of losses per write on all paths, out of 2^24
 * @recent_losses: a bit for each of the last 32 writes, set if it was lost
 * @random: the state of the generator that orders the planes; never 0
 * @sweeps: varies the paths that sweeps probe
 * @count: the number of @paths
 * @retired: how many of them were retired at the last poll
 * @per_plane: the most paths of one plane that are in the rotation
 * @min_active: how many paths are never retired
 * @swept_kind: the &enum mrc_probe_kind of the last sweep
 * @up: the planes that have carrier
 * @usable: those of them with a path in the rotation
 * @full: the planes whose ports take no write just now; the caller's to set
 * @round: the planes that have yet to send in this round
 * @congested: a queue on the way has lately marked or overflowed; the caller's to set
 * @reorders: a path has lately reordered its own packets
 * @poll_wanted: mrc_path_set_poll() has new work
 */
struct mrc_path_set {
	struct mrc_path_state *paths;
	mrc_path_changed_t *changed;
	struct mrc_probe_budget *probe_budget;
	struct mrc_plane_state planes[MRC_MAX_PLANES];
	struct mrc_rtt rtt;
	u64 base_rtt_ns;
	u64 latest_rtt_ns;
	u64 delivered_ns;
	u64 written_ns;
	u64 swept_ns;
	u64 used_ns;
	u64 gap_ns;
	u64 polled_gap_ns;
	u64 permit_ns;
	u64 reorder_ns;
	u64 reorder_changed_ns;
	u64 budget_end_ns;
	u32 budget;
	u32 budget_used;
	u32 mtu;
	u32 rate_mbps;
	u32 loss_rate;
	u32 recent_losses;
	u32 random;
	u32 sweeps;
	u16 count;
	u16 retired;
	u16 per_plane;
	u16 min_active;
	u8 swept_kind;
	u8 up;
	u8 usable;
	u8 full;
	u8 round;
	bool congested;
	bool reorders;
	bool poll_wanted;
};

static inline bool mrc_path_is_good(const struct mrc_path_state *path)
{
	return path->state == MRC_EV_STATE_GOOD || path->state == MRC_EV_STATE_SKIP;
}

/* The send time of the latest write or probe known to have crossed @path. */
static inline u64 mrc_path_proved_ns(const struct mrc_path_state *path)
{
	return path->answered && path->probed_ns > path->written_ns ? path->probed_ns :
								      path->written_ns;
}

/* The peer has traffic. The more there is, the more often retired paths are probed. */
static inline void mrc_path_set_touch(struct mrc_path_set *set, u64 now)
{
	if (set->used_ns)
		set->gap_ns = (3 * set->gap_ns + now - set->used_ns) / 4;
	if (set->retired && set->gap_ns < set->polled_gap_ns / 4)
		set->poll_wanted = true;
	set->used_ns = now;
}

/* path_set.c keeps the set and chooses from it. */
void mrc_path_configure(struct mrc_path_state *path, u8 plane, bool denied);
u16 mrc_path_variant(struct mrc_path_state *path, u16 variants, bool advance);
void mrc_path_set_load(struct mrc_path_set *set, struct mrc_path_state *paths, u16 count);
void mrc_path_set_refill(struct mrc_path_set *set, u8 plane);
void mrc_path_set_reprobe(struct mrc_path_set *set, u8 plane);
void mrc_path_set_carrier(struct mrc_path_set *set, u8 up, u64 now);
u64 mrc_path_set_full_rtt_ns(const struct mrc_path_set *set, u8 plane, u32 size, u64 rtt_ns);
bool mrc_path_set_has_room(const struct mrc_path_set *set, u8 plane, u32 cwnd);
u16 mrc_path_set_pick(struct mrc_path_set *set, u32 cwnd, u8 avoid);
u16 mrc_path_set_pick_any(const struct mrc_path_set *set, u8 plane, u32 hash);
u8 mrc_path_set_planes(const struct mrc_path_set *set);
u16 mrc_path_set_pick_reverse(struct mrc_path_set *set, u8 plane);
u16 mrc_path_set_pick_flow(const struct mrc_path_set *set, u32 hash);
bool mrc_path_set_skip(struct mrc_path_set *set, u16 index);

/* path_health.c suspends, retires and revives paths. */
u64 mrc_path_set_timeout_ns(const struct mrc_path_set *set);
u32 mrc_path_set_chance_run(const struct mrc_path_set *set);
u64 mrc_path_set_lag_ns(const struct mrc_path_set *set, u8 plane);
u64 mrc_path_set_loss_age_ns(const struct mrc_path_set *set, u8 plane, bool likely);
void mrc_path_set_delivered(struct mrc_path_set *set, u16 index, u16 size, u64 sent_ns, u64 rtt_ns);
void mrc_path_set_delivered_more(struct mrc_path_set *set, u16 index, u64 sent_ns, u32 count);
void mrc_path_set_trimmed(struct mrc_path_set *set, u16 index, u64 sent_ns);
void mrc_path_set_count_loss(struct mrc_path_set *set);
void mrc_path_set_lost(struct mrc_path_set *set, u16 index, u16 size, u64 sent_ns, u64 now);
void mrc_path_set_unanswered(struct mrc_path_set *set, u16 index, u16 size, u64 sent_ns, u64 now);
void mrc_path_set_excuse(struct mrc_path_set *set, u8 plane, u8 drops, u64 now);
void mrc_path_set_followed(struct mrc_path_set *set, u16 index, u64 sent_ns, u64 rtt_ns);
bool mrc_path_set_answered(struct mrc_path_set *set, u16 index, u64 sent_ns, u64 now);
void mrc_path_set_revive(struct mrc_path_set *set, u16 index, u64 sent_ns, u64 now);
void mrc_path_set_retire(struct mrc_path_set *set, u16 index, u64 now);
void mrc_path_set_suspend_plane(struct mrc_path_set *set, u8 plane, u64 now);
void mrc_path_set_retire_plane(struct mrc_path_set *set, u8 plane, u64 now);
void mrc_path_set_want_probe(struct mrc_path_set *set, u16 index, enum mrc_probe_kind kind);
bool mrc_path_set_probe_is_passed(const struct mrc_path_set *set,
				  const struct mrc_path_state *path);
void mrc_path_set_probe_lost(struct mrc_path_set *set, u16 index, u64 now);
void mrc_path_set_count_miss(struct mrc_path_set *set, u16 index, u64 now);

/* path_probe.c decides when they are probed. */
void mrc_path_set_charge(struct mrc_path_set *set, u16 index, u64 now);
void mrc_path_set_check(struct mrc_path_set *set, u16 index, u64 age_ns, u64 now);
void mrc_path_set_sweep(struct mrc_path_set *set, enum mrc_probe_kind kind, u64 now);
u64 mrc_path_set_poll(struct mrc_path_set *set, mrc_path_probe_t *probe, u64 now);

/* plane_share.c limits a plane that lags. */
bool mrc_path_set_measure(struct mrc_path_set *set, u8 plane, u64 rtt_ns, u32 size, u64 now);

#endif /* _MRC_PROTO_PATH_SET_H */
