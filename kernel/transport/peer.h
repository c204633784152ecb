/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A peer: the paths, the round trip and the congestion window that all queue
 * pairs to one remote address share.
 *
 * Whatever changes a peer follows one pattern, and only its last step transmits:
 *
 *	spin_lock_bh(&peer->lock);
 *	mrc_peer_refresh(peer);
 *	...change the state, queue control packets...
 *	spin_unlock_bh(&peer->lock);
 *	mrc_peer_xmit(peer);
 *
 * On the data path, mrc_peer_unlock_xmit() does the last two steps in one.
 * mrc_peer_xmit_control() will do if no window has opened and no queue pair has failed.
 */
#ifndef _MRC_TRANSPORT_PEER_H
#define _MRC_TRANSPORT_PEER_H

#include <linux/interrupt.h>
#include <linux/rhashtable-types.h>

#include "fabric/fabric.h"
#include "proto/ratelimit.h"
#include "proto/sender.h"
#include "proto/train_policy.h"
#include "transport/timer.h"

/* What a far end may be known to do beyond the specification. This module does all. */
#define MRC_EXT_EAGER_ACKS	BIT(0)	/* ACKs messages and probes, and SACKs, without ar */
#define MRC_EXT_FAST_RESENDS	BIT(1)	/* lets SACKs declare a resend lost, with no timer */
#define MRC_EXT_LIMITS_QUERY	BIT(2)	/* tells its mpr and max_wimm when asked */
#define MRC_EXT_PADDED_PROBES	BIT(3)	/* answers an EV probe as long as a write */
#define MRC_EXT_ORDERED_NAKS	BIT(4)	/* sends a NAK only once all before has succeeded */
#define MRC_EXT_TRAINS		BIT(5)	/* takes trains, and their UDP checksums */
#define MRC_EXT_LONE_ACKS	BIT(6)	/* needs no SACK beside an ACK that says as much */

/* What every release of this module does, and so a far end that speaks the handshake. */
#define MRC_EXT_HANDSHAKE	(BIT(5) - 1)

#define MRC_PROBE_SLOTS		128
#define MRC_PMTUS		5	/* from MRC_PMTU_MIN to MRC_PMTU_MAX */

struct mrc_peer_table;
struct mrc_qp;
struct mrc_sent_chunk;
struct mrc_tallies;

DECLARE_PER_CPU(struct mrc_load, mrc_sending_load);

/* Which queue pairs send first. */
enum mrc_rank {
	MRC_RANK_FRESH,		/* had nothing to send; these get every other packet */
	MRC_RANK_ANSWERED,	/* the far end is known to be there */
	MRC_RANK_UNANSWERED,	/* these get what the others leave */
	MRC_RANKS
};

static inline u8 mrc_this_lane(void)
{
	return smp_processor_id() % MRC_LANES;
}

/* Packed, so that a whole peer fits in 4 KiB. */
struct mrc_probe_slot {
	u64 sent_ns;	/* 0 if the slot is free */
	u16 id;
	u16 path;
	u8 lane:3;	/* as in struct mrc_packet */
	bool behind:1;	/* the writes, in their queues */
	bool padded:1;	/* to the length of a full write */
} __packed __aligned(2);

/**
 * struct mrc_peer_probes - the latest probes sent to one peer
 * @slots: by id; a probe is forgotten only when a new one needs its slot
 * @reverse_ns: when a reverse path was last checked
 * @qps: how many ready queue pairs have each PMTU
 * @pmtu: the largest of those PMTUs, or the last if there is none, or 0
 * @trimmable: the last queue pair to connect sends its writes in the class that is trimmed
 * @next_id: the id of the next probe
 * @replies: replies sent since @reverse_ns
 * @reverse_plane: the plane that was checked then
 */
struct mrc_peer_probes {
	struct mrc_probe_slot slots[MRC_PROBE_SLOTS];
	u64 reverse_ns;
	u32 qps[MRC_PMTUS];
	u16 pmtu;
	bool trimmable;
	u16 next_id;
	u16 replies;
	u8 reverse_plane;
};

/**
 * struct mrc_peer_arrivals - the planes that a peer's writes come in on, counted in runs
 * @at_ns: when the last run ended
 * @packets: the writes in this run
 * @planes: their planes
 * @quiet: the planes that have brought none since before the last run
 */
struct mrc_peer_arrivals {
	u64 at_ns;
	u32 packets;
	u8 planes;
	u8 quiet;
};

/**
 * struct mrc_peer - a remote address, as reached from one device
 * @dest: the addresses and profiles
 * @table: the device's table, which guards the fields down to @tallies
 * @hash_node: in the table by address
 * @idle_node: in the list of idle peers, if @users is 0
 * @index: in the table by index
 * @users: how many queue pairs hold the peer
 * @abridged: @list is that of a peer at rest; see peer_paths.c
 * @tallies: the counters of the paths that @list then lacks
 * @rcu: for freeing
 * @status_limit: limits the port status updates that are acted on
 * @build_lock: held for reading while planned writes are built; see xmit.c
 * @lock: guards all below, and the requester of each of the peer's queue pairs
 * @now: the time, as of mrc_peer_refresh(). No value repeats, so the times of
 *	sending also give the order of sending.
 * @mdev: the device, or NULL once that has gone
 * @list: the paths; the fabric frees the list under RCU
 * @sender: the state of each path in @list, and the congestion window
 * @trains: whether trains get through
 * @probes: the probes that await an answer
 * @arrivals: where the peer's writes come in
 * @planes: the planes that have paths
 * @announced: the planes that the peer was last told are up
 * @extensions: the MRC_EXT_* that the peer has shown
 * @confirmed: the planes whose next hops were confirmed in this period
 * @senders: how many processors are sending a burst of writes, and will plan the next
 * @busy: as of mrc_peer_refresh(), sending takes much of this processor's time
 * @waiting: the peer has writes that only its turn at the ports holds back
 * @resting: the peer is abridged, and has not asked for its other paths
 * @turn: the planes that have given the peer a turn, which its next burst uses
 * @waiter: the peer's place at the planes for which it waits
 * @confirm_ns: when the period of @confirmed ends
 * @heard_ns: when feedback last came
 * @waited_ns: up to when the peer last waited for ports that were serving other peers
 * @rested_ns: &mrc_path_set.used_ns when the peer was made, or last went to rest
 * @cookie: the last that the peer asked to see in a request for a connection, or 0
 * @qps: the connecting and ready queue pairs
 * @failed: those whose sockets are yet to be told of a failure
 * @turns: those with new packets to send, in turn, for each &enum mrc_rank
 * @fresh_went: the last packet was of a queue pair of %MRC_RANK_FRESH
 * @in_flight: for each plane, the packets in flight in the order sent
 * @lost: the packets to send again
 * @spare_chunk: saves an allocation when a queue pair goes idle and back
 * @outbox: control packets for the next mrc_peer_xmit()
 * @timer: runs mrc_peer_xmit()
 * @sequel: runs it too, after other softirqs, when a call has had to leave writes unsent
 * @sequel_cpu: the processor on which @sequel is scheduled, or -1
 */
struct mrc_peer {
	struct mrc_dest dest;
	struct mrc_peer_table *table;
	struct rhlist_head hash_node;
	struct list_head idle_node;
	u32 index;
	unsigned int users;
	bool abridged;
	struct mrc_tallies *tallies;
	struct rcu_head rcu;
	struct mrc_ratelimit status_limit;

	rwlock_t build_lock;		/* nests inside @lock */
	spinlock_t lock;		/* see above */
	u64 now;
	struct mrc_dev *mdev;
	struct mrc_path_list *list;
	struct mrc_sender sender;
	struct mrc_train_policy trains;
	struct mrc_peer_probes probes;
	struct mrc_peer_arrivals arrivals;
	u8 planes;
	u8 announced;
	u8 extensions;
	u8 confirmed;
	u16 senders;
	bool busy;
	bool waiting;
	bool resting;
	u8 turn;
	struct mrc_waiter waiter;
	u64 confirm_ns;
	u64 heard_ns;
	u64 waited_ns;
	u64 rested_ns;
	u64 cookie;
	struct list_head qps;
	struct list_head failed;
	struct list_head turns[MRC_RANKS];
	bool fresh_went;
	struct list_head in_flight[MRC_MAX_PLANES];
	struct list_head lost;
	struct mrc_sent_chunk *spare_chunk;
	struct sk_buff_head outbox;
	struct mrc_timer timer;
	struct tasklet_struct sequel;
	int sequel_cpu;
};

/* How a packet is to be sent. The path is a copy, since the list may be replaced. */
struct mrc_skb_cb {
	struct mrc_path path;
	u32 entropy;
	u16 udp_len;
	u8 class;
};

static inline struct mrc_skb_cb *mrc_skb_cb(struct sk_buff *skb)
{
	BUILD_BUG_ON(sizeof(struct mrc_skb_cb) > sizeof(skb->cb));
	return (struct mrc_skb_cb *)skb->cb;
}

static inline u64 mrc_peer_timeout_ns(const struct mrc_peer *peer)
{
	return mrc_path_set_timeout_ns(&peer->sender.paths);
}

/* When to set a timer for @due_ns that will most likely find nothing to do, as feedback comes
 * first. A busy processor has no time for an interrupt in each round trip.
 */
static inline u64 mrc_peer_relax(const struct mrc_peer *peer, u64 due_ns)
{
	return peer->busy && due_ns > peer->now ? mrc_timer_coarse(due_ns) : due_ns;
}

/* Whether any queue pair has a packet to send, be it new or lost. */
static inline bool mrc_peer_has_backlog(const struct mrc_peer *peer)
{
	return !list_empty(&peer->lost) || !list_empty(&peer->turns[MRC_RANK_FRESH]) ||
	       !list_empty(&peer->turns[MRC_RANK_ANSWERED]) ||
	       !list_empty(&peer->turns[MRC_RANK_UNANSWERED]);
}

/* peer.c. The first two take no lock or their own, and the rest need the peer's. */
struct sk_buff *mrc_control_packet(const struct mrc_header *hdr);
bool mrc_peer_steer(struct mrc_peer *peer, u32 flow_hash, struct mrc_path *path);
void mrc_peer_refresh(struct mrc_peer *peer);
void mrc_peer_schedule(struct mrc_peer *peer);
void mrc_peer_rouse(struct mrc_peer *peer);
u32 mrc_peer_pmtu(const struct mrc_peer *peer);
u32 mrc_peer_entropy(struct mrc_peer *peer, u16 path, bool advance);
void mrc_peer_confirm(struct mrc_peer *peer, u8 plane);
void mrc_peer_arrived(struct mrc_peer *peer, u8 planes, u32 packets);
u8 mrc_peer_quiet_planes(const struct mrc_peer *peer);
void mrc_peer_queue(struct mrc_peer *peer, struct sk_buff *skb, u16 path, enum mrc_class class);
void mrc_peer_queue_control(struct mrc_peer *peer, const struct mrc_header *hdr, u16 path,
			    u16 udp_len);

/* peer_paths.c, under the table's mutex */
u16 mrc_path_list_find(const struct mrc_path_list *list, const struct mrc_path *path, u16 start);
void mrc_peer_recall(const struct mrc_peer *peer, const struct mrc_path *path,
		     struct mrc_path_state *state);
void mrc_peer_inherit(const struct mrc_peer *peer, const struct mrc_path *path,
		      struct mrc_path_state *state);
int mrc_peer_reload(struct mrc_peer *peer, struct mrc_dev *mdev);
bool mrc_peer_rest(struct mrc_peer *peer);

/* inspect.c */
void mrc_peer_path_changed(struct mrc_path_set *set, u16 index);

/* probe.c, under the peer's lock */
u16 mrc_peer_probe_echo(const struct mrc_header *request);
void mrc_peer_count_qp(struct mrc_peer *peer, const struct mrc_qp *qp, int change);
u16 mrc_peer_probe_start(struct mrc_peer *peer, u16 path, enum mrc_class class);
int mrc_peer_probe_finish(struct mrc_peer *peer, u16 id);
bool mrc_peer_probe_answered(struct mrc_peer *peer, const struct mrc_header *response);
u64 mrc_peer_poll(struct mrc_peer *peer);
u16 mrc_peer_reply_path(struct mrc_peer *peer, u8 plane);

/* xmit.c. The first two release the peer's lock, and leave bottom halves off. */
void mrc_peer_unlock_xmit(struct mrc_peer *peer) __releases(&peer->lock);
void mrc_peer_unlock_xmit_control(struct mrc_peer *peer) __releases(&peer->lock);
void mrc_peer_xmit(struct mrc_peer *peer);
void mrc_peer_xmit_control(struct mrc_peer *peer);
void mrc_peer_turn(struct mrc_waiter *waiter, u8 plane);
void mrc_peer_sequel(struct tasklet_struct *tasklet);
enum hrtimer_restart mrc_peer_timeout(struct hrtimer *hrtimer);

/* endpoint.c */
void mrc_endpoint_receive(struct mrc_dev *mdev, struct sk_buff *skb, const struct mrc_header *hdr,
			  const struct mrc_rx *rx);

#endif /* _MRC_TRANSPORT_PEER_H */
