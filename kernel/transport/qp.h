/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The inside of a queue pair, for the transport and the connection manager. */
#ifndef _MRC_TRANSPORT_QP_H
#define _MRC_TRANSPORT_QP_H

#include <linux/workqueue.h>

#include "transport/peer.h"
#include "transport/requester.h"
#include "transport/responder.h"

/**
 * struct mrc_qp - one end of a connection
 * @local: our end
 * @remote: the far end
 * @ifindex: the device, or 0 for any
 * @ev_profile: the EV profile, or 0 for the route's
 * @cc_profile: the congestion profile, or 0 for the route's
 * @timeout_ms: see mrc_qp_set_timeout()
 * @uid: the owner
 * @inode: the socket's inode number
 * @ops: the socket's callbacks
 * @context: their argument
 * @net: the namespace, which may be gone once the queue pair has failed
 * @peer: set on leaving the idle state, and held until the release. The peer's lock
 *	then guards the fields from here to @req.
 * @peer_node: in &mrc_peer.qps, or after a failure in &mrc_peer.failed
 * @state: an &enum mrc_qp_state
 * @error: see mrc_qp_error()
 * @extensions: the MRC_EXT_* that the connection manager vouches for
 * @connected: the queue pair has been ready, so both halves are set up
 * @closed: the socket wants no more events; written without the lock
 * @req: the sending half
 * @resp: the receiving half
 * @release_work: frees the queue pair, after an RCU grace period
 */
struct mrc_qp {
	struct mrc_qp_end local;
	struct mrc_qp_end remote;
	int ifindex;
	u32 ev_profile;
	u32 cc_profile;
	u32 timeout_ms;
	kuid_t uid;
	u64 inode;
	const struct mrc_qp_ops *ops;
	void *context;
	struct net *net;
	struct mrc_peer *peer;
	struct list_head peer_node;
	enum mrc_qp_state state;
	int error;
	u8 extensions;
	bool connected;
	bool closed;
	struct mrc_requester req;
	struct mrc_responder resp;
	struct rcu_work release_work;
};

/**
 * struct mrc_cm_ops - the transport's calls into the connection manager
 * @receive: takes a packet for queue pair 1, whose data start after the BTH
 * @refused: as &mrc_fabric_ops.refused, for a handshake; @quote starts after the BTH
 * @limits_wanted: @qp has data, and can ask its far end for the limits that it assumed
 * @stalled: @qp has had no feedback for @retries timeouts, and @path is worth a try
 * @failed: @qp has failed. @reason is what to tell the far end, or 0 for nothing.
 * @free: frees @qp. Sleeps.
 *
 * @limits_wanted, @stalled and @failed run under the peer's lock, and may queue packets.
 */
struct mrc_cm_ops {
	void (*receive)(struct mrc_dev *mdev, struct sk_buff *skb, const struct mrc_rx *rx);
	void (*refused)(struct mrc_dev *mdev, const u8 *quote, const struct mrc_rx *rx);
	void (*limits_wanted)(struct mrc_qp *qp);
	void (*stalled)(struct mrc_qp *qp, u16 path, u32 retries);
	void (*failed)(struct mrc_qp *qp, u8 reason);
	void (*free)(struct mrc_qp *qp);
};

static inline struct mrc_peer *mrc_qp_peer(const struct mrc_qp *qp)
{
	/* Pairs with the release in mrc_qp_attach(). */
	return smp_load_acquire(&qp->peer);
}

static inline void mrc_qp_set_state(struct mrc_qp *qp, enum mrc_qp_state state)
{
	/* Publishes the ends, or the error, to mrc_qp_state(). */
	smp_store_release(&qp->state, state);
}

/* Whether the far end is known to have one of the MRC_EXT_*. Needs the peer's lock. */
static inline bool mrc_qp_has(const struct mrc_qp *qp, u8 extension)
{
	return (qp->extensions | qp->peer->extensions) & extension;
}

static inline u64 mrc_qp_limit_ns(const struct mrc_qp *qp)
{
	return (u64)READ_ONCE(qp->timeout_ms) * NSEC_PER_MSEC;
}

/* net.c */
extern const struct mrc_cm_ops *mrc_cm;
extern struct workqueue_struct *mrc_wq;

int mrc_net_register(void);
void mrc_net_unregister(void);
void mrc_qp_unreserve(struct mrc_qp *qp);
struct mrc_qp *mrc_qp_lookup(struct net *net, u32 qpn);
struct mrc_qp *mrc_qp_find_from(struct net *net, unsigned long *qpn);

/* qp.c */
void mrc_qp_init(struct mrc_qp *qp, struct net *net, const struct mrc_qp_ops *ops, void *context);
void mrc_qp_attach(struct mrc_qp *qp, struct mrc_peer *peer);
void mrc_qp_establish(struct mrc_qp *qp, void *requester_memory);
bool mrc_qp_matches(const struct mrc_qp *qp, struct mrc_dev *mdev, const struct mrc_rx *rx);

/* input.c */
int mrc_transport_init(const struct mrc_cm_ops *cm);
void mrc_transport_exit(void);

#endif /* _MRC_TRANSPORT_QP_H */
