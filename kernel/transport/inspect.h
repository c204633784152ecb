/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Snapshots of the transport's state, for netlink and for socket options. */
#ifndef _MRC_TRANSPORT_INSPECT_H
#define _MRC_TRANSPORT_INSPECT_H

#include <linux/mrc_netlink.h>

#include "fabric/fabric.h"
#include "transport/transport.h"

/**
 * struct mrc_qp_info - a snapshot of a queue pair
 * @local: our end
 * @remote: the peer's
 * @state: its state
 * @error: why it failed
 * @ifindex: its device
 * @uid: its owner
 * @inode: its socket's inode number
 * @srtt_ns: the peer's smoothed round trip
 * @base_rtt_ns: the peer's unloaded round trip
 * @target_delay_ns: the queueing delay that its congestion control aims for
 * @max_cwnd: the most that @cwnd can be
 * @cwnd: the peer's congestion window, in bytes
 * @inflight: the bytes of that window in use
 * @window: the PSN window that the responder now grants, in packets
 * @tx_bytes: payload sent, each byte once
 * @rx_bytes: payload placed
 * @retransmits: packets sent again
 * @plane_packets: writes sent on each plane
 */
struct mrc_qp_info {
	struct mrc_qp_end local;
	struct mrc_qp_end remote;
	enum mrc_qp_state state;
	int error;
	int ifindex;
	kuid_t uid;
	u64 inode;
	u64 srtt_ns;
	u64 base_rtt_ns;
	u32 target_delay_ns;
	u32 max_cwnd;
	u32 cwnd;
	u32 inflight;
	u32 window;
	u64 tx_bytes;
	u64 rx_bytes;
	u64 retransmits;
	u64 plane_packets[MRC_MAX_PLANES];
};

/**
 * struct mrc_path_info - a snapshot of one path to one peer
 * @dest: the peer
 * @path: the path
 * @state: its state
 * @spare: the path is good, but waits to replace another
 * @rtt_ns: the smoothed round trip of its plane
 * @packets: writes sent on it
 * @losses: writes lost on it
 */
struct mrc_path_info {
	struct mrc_dest dest;
	struct mrc_path path;
	enum mrc_ev_state state;
	bool spare;
	u64 rtt_ns;
	u64 packets;
	u64 losses;
};

/* Told when a path is retired or revived. Runs under a spinlock. */
typedef void mrc_path_observer_t(struct mrc_dev *mdev, const struct mrc_path_info *info);

/* Sleeps until the former observer has returned. */
void mrc_inspect_observe(mrc_path_observer_t *observer);

/* Takes the peer's lock, so see the lock order. */
void mrc_inspect_qp(struct mrc_qp *qp, struct mrc_qp_info *info);

/**
 * struct mrc_path_walk - a walk through the peers' paths
 * @remote: the address of the peers to visit, or NULL for all
 * @cursor: starts as 0, and moves past each path that @visit accepts
 * @visit: returns 0, or an error that ends the walk
 * @context: its argument
 */
struct mrc_path_walk {
	const struct in6_addr *remote;
	unsigned long *cursor;
	int (*visit)(void *context, const struct mrc_path_info *info);
	void *context;
};

/* Sleeps. Returns 0 at the end, -ENOMEM, or the visitor's error. */
int mrc_inspect_paths(struct mrc_dev *mdev, struct mrc_path_walk *walk);

#endif /* _MRC_TRANSPORT_INSPECT_H */
