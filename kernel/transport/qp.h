/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A queue pair: one end of a connection. */
#ifndef _MRC_TRANSPORT_QP_H
#define _MRC_TRANSPORT_QP_H

#include <linux/uidgid.h>
#include <linux/workqueue.h>

#include "transport/requester.h"
#include "transport/responder.h"
#include "transport/transport.h"

/**
 * struct mrc_qp - a queue pair
 * @local: our end. The face may change it while idle, except for the number.
 * @remote: the peer's end. The face sets it, or its address and port, while idle.
 * @ifindex: the device; may be set while idle, 0 for any
 * @ev_profile: the EV profile; may be set while idle, 0 for the route's
 * @cc_profile: the congestion profile, likewise
 * @timeout_ms: how long the peer may leave us waiting; may be set at any time
 * @uid: its owner, for listings; the face sets it
 * @inode: its socket's inode number, likewise
 * @state: an &enum mrc_qp_state; read it with mrc_qp_state()
 * @error: why it failed. -ETIMEDOUT: the peer is silent. -ECONNREFUSED: nobody
 *	listens. -EPIPE: the peer closed. -ECONNRESET: it aborted or forgot us.
 *	-EACCES: a bad key or range. -EPROTO: an invalid request. -EREMOTEIO: the
 *	peer could not complete a request. -ENODEV: the device went.
 *	-EADDRINUSE: its far end is another user's. Or what a callback or
 *	mrc_qp_abort() gave.
 * @service: its face; this and all below are the transport's own
 * @ops: that face's callbacks
 * @net: its namespace, which may be gone once it is closed
 * @peer: its peer, from leaving the idle state until it is released. The peer's
 *	lock then guards @state, @error and the fields down to @req.
 * @peer_node: in the peer's list, until it fails
 * @claim_node: in its namespace's claims, while it is ready
 * @next_failed: in the peer's chain of failures to report
 * @token: the connection's name in the handshake, or 0 if there was none
 * @cookie: what the server has asked to see in the request; with no @token, what
 *	the answer to a QUERY must repeat
 * @query_ns: when the next QUERY may be sent
 * @queries: how many were sent
 * @close_reason: what the peer is told, if it asks, once this has failed
 * @connected: it has been ready, so both halves are set up
 * @closed: the face wants no more events
 * @req: the sending half
 * @resp: the receiving half
 * @release_work: frees it, after an RCU grace period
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
	enum mrc_qp_state state;
	int error;

	enum mrc_service service;
	const struct mrc_qp_ops *ops;
	struct net *net;
	struct mrc_peer *peer;
	struct list_head peer_node;
	struct hlist_node claim_node;
	struct mrc_qp *next_failed;
	u64 token;
	u64 cookie;
	u64 query_ns;
	u32 queries;
	u8 close_reason;
	bool connected;
	bool closed;
	struct mrc_requester req;
	struct mrc_responder resp;
	struct rcu_work release_work;
};

static inline enum mrc_qp_state mrc_qp_state(const struct mrc_qp *qp)
{
	/* Pairs with the release that publishes the ends, or the error. */
	return smp_load_acquire(&qp->state);
}

/* Whether a SACK is on its way, upon which the transport calls @ops->next. The
 * answer holds for a caller under the lock that @ops->next takes.
 */
static inline bool mrc_qp_will_wake(const struct mrc_qp *qp)
{
	return READ_ONCE(qp->req.asking);
}

/* The rest is for the transport alone. */

static inline struct mrc_peer *mrc_qp_peer(const struct mrc_qp *qp)
{
	/* Pairs with the release in mrc_qp_join(). */
	return smp_load_acquire(&qp->peer);
}

static inline bool mrc_qp_was_connected(const struct mrc_qp *qp)
{
	/* Pairs with the release in mrc_qp_establish(). */
	return smp_load_acquire(&qp->connected);
}

struct mrc_qp *mrc_qp_lookup(struct net *net, u32 qpn);
bool mrc_qp_matches(const struct mrc_qp *qp, struct mrc_dev *mdev, const struct mrc_rx *rx);
int mrc_qp_join(struct mrc_qp *qp, bool remote_known);
void mrc_qp_establish(struct mrc_qp *qp, void *requester_memory);
void mrc_qp_fail_at(struct mrc_qp *qp, int error, u8 close_reason, const u32 *culprit);
void mrc_qp_report_failures(struct mrc_qp *failed);

static inline void mrc_qp_fail(struct mrc_qp *qp, int error, u8 close_reason)
{
	mrc_qp_fail_at(qp, error, close_reason, NULL);
}

#endif /* _MRC_TRANSPORT_QP_H */
