// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A peer's clock, its queue of control packets, and the path of its ordinary IP. */

#include <linux/log2.h>

#include "fabric/stats.h"
#include "proto/overhead.h"
#include "transport/peer_table.h"
#include "transport/qp.h"

#define MRC_FLOW_CHECK_NS	NSEC_PER_MSEC	/* between probes of a flow's path, at least */
#define MRC_CONFIRM_NS		(100 * NSEC_PER_MSEC)	/* between confirmations of a next hop */
#define MRC_QUIET_PACKETS	(4 * MRC_MAX_PLANES)
#define MRC_QUIET_TIMEOUTS	8

DEFINE_PER_CPU(struct mrc_load, mrc_sending_load);

/* Has the timer run mrc_peer_xmit() soon, for a caller that must not transmit. */
void mrc_peer_schedule(struct mrc_peer *peer)
{
	if (peer->mdev)
		mrc_timer_reduce(&peer->timer, peer->now);
}

/* A resting peer that has had traffic asks for all its paths, and makes do meanwhile. */
void mrc_peer_rouse(struct mrc_peer *peer)
{
	if (likely(!peer->resting) || peer->sender.paths.used_ns == peer->rested_ns || !peer->mdev)
		return;

	peer->resting = false;
	xa_set_mark(&peer->table->by_index, peer->index, MRC_PEER_STALE);
	mod_delayed_work(mrc_wq, &peer->table->reload_work, 0);
}

/* Reads the clock and the planes' carrier, whose own events can be a second late. */
void mrc_peer_refresh(struct mrc_peer *peer)
{
	u8 up = peer->planes;

	lockdep_assert_held(&peer->lock);

	peer->now = max(ktime_get_ns(), peer->now + 1);
	peer->busy = mrc_load_is_high(this_cpu_ptr(&mrc_sending_load), peer->now);
	if (!peer->mdev)
		return;

	if (!peer->list->loopback) {
		rcu_read_lock();
		up &= mrc_dev_planes(peer->mdev);
		rcu_read_unlock();
	}
	if (up != peer->sender.paths.up) {
		mrc_path_set_carrier(&peer->sender.paths, up, peer->now);
		mrc_peer_schedule(peer);
	}
}

/* The largest PMTU that the planes can carry, or 0 if their MTU is too small. */
u32 mrc_peer_pmtu(const struct mrc_peer *peer)
{
	u32 mtu = peer->list->mtu;

	if (mtu < MRC_WRITE_OVERHEAD + MRC_PMTU_MIN)
		return 0;
	return min_t(u32, rounddown_pow_of_two(mtu - MRC_WRITE_OVERHEAD), MRC_PMTU_MAX);
}

/* The EV for a packet on @path: the one used last or, with @advance, the next. */
u32 mrc_peer_entropy(struct mrc_peer *peer, u16 path, bool advance)
{
	const struct mrc_path *config = &peer->list->paths[path];

	return config->entropy +
	       mrc_path_variant(&peer->sender.paths.paths[path], config->variants, advance);
}

/* A packet sent on @plane has been acknowledged, so the plane's next hop is alive. */
void mrc_peer_confirm(struct mrc_peer *peer, u8 plane)
{
	if (peer->now >= peer->confirm_ns) {
		peer->confirm_ns = peer->now + MRC_CONFIRM_NS;
		peer->confirmed = 0;
	}
	if (peer->confirmed & BIT(plane) || peer->list->loopback)
		return;

	peer->confirmed |= BIT(plane);
	mrc_dev_confirm(peer->mdev, plane, &peer->dest.remote);
}

/* The peer's writes have come in, @packets of them on @planes. */
void mrc_peer_arrived(struct mrc_peer *peer, u8 planes, u32 packets)
{
	struct mrc_peer_arrivals *arrivals = &peer->arrivals;

	arrivals->planes |= planes;
	arrivals->quiet &= ~planes;
	arrivals->packets += packets;
	if (arrivals->packets >= MRC_QUIET_PACKETS)
		*arrivals = (struct mrc_peer_arrivals){
			.at_ns = peer->now,
			.quiet = ~arrivals->planes,
		};
}

/* The planes that the peer's latest writes have not come in on. They may well be dead, and
 * the loss of a lone message is slow to find.
 */
u8 mrc_peer_quiet_planes(const struct mrc_peer *peer)
{
	if (peer->now - peer->arrivals.at_ns > MRC_QUIET_TIMEOUTS * mrc_peer_timeout_ns(peer))
		return 0;
	return peer->arrivals.quiet;
}

struct sk_buff *mrc_control_packet(const struct mrc_header *hdr)
{
	struct sk_buff *skb = mrc_packet_alloc(MRC_HEADER_MAX);

	if (skb)
		__skb_put(skb, mrc_wire_build(skb->data, hdr));
	return skb;
}

/* Leaves @skb for the next mrc_peer_xmit() or mrc_peer_xmit_control(). */
void mrc_peer_queue(struct mrc_peer *peer, struct sk_buff *skb, u16 path, enum mrc_class class)
{
	lockdep_assert_held(&peer->lock);

	*mrc_skb_cb(skb) = (struct mrc_skb_cb){
		.path = peer->list->paths[path],
		.entropy = mrc_peer_entropy(peer, path, class != MRC_CLASS_CONTROL),
		.class = class,
	};
	__skb_queue_tail(&peer->outbox, skb);
}

/* Queues a packet of just @hdr, if there is memory and a path. @udp_len is 0 except in
 * the NACK of a trimmed packet.
 */
void mrc_peer_queue_control(struct mrc_peer *peer, const struct mrc_header *hdr, u16 path,
			    u16 udp_len)
{
	struct sk_buff *skb;

	if (path == MRC_PATH_NONE)
		return;

	skb = mrc_control_packet(hdr);
	if (!skb) {
		mrc_stat_inc(peer->mdev, MRC_STAT_TX_NO_MEMORY);
		return;
	}

	mrc_peer_queue(peer, skb, path, MRC_CLASS_CONTROL);
	mrc_skb_cb(skb)->udp_len = udp_len;
}

/* Picks the path of an ordinary IP flow. Nothing acknowledges such packets, so the path
 * is probed while in use.
 */
bool mrc_peer_steer(struct mrc_peer *peer, u32 flow_hash, struct mrc_path *path)
{
	struct mrc_path_set *set = &peer->sender.paths;
	u16 index = MRC_PATH_NONE;

	spin_lock_bh(&peer->lock);
	mrc_peer_refresh(peer);
	if (peer->mdev)
		index = mrc_path_set_pick_flow(set, flow_hash);
	if (index != MRC_PATH_NONE) {
		u64 age_ns = max_t(u64, 16 * mrc_peer_timeout_ns(peer), MRC_FLOW_CHECK_NS);

		*path = peer->list->paths[index];
		mrc_path_set_touch(set, peer->now);
		mrc_path_set_check(set, index, age_ns, peer->now);
		mrc_peer_rouse(peer);
	}
	if (set->poll_wanted)
		mrc_peer_schedule(peer);
	spin_unlock_bh(&peer->lock);
	return index != MRC_PATH_NONE;
}
