/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The inside of the connection manager. Its handshake is:
 *
 *   client                      server
 *   REQUEST, on every plane ->
 *                           <-  CHALLENGE, for each, keeping no state
 *   REQUEST with the cookie ->       (on the plane that answered first)
 *                           <-  ACCEPT or REJECT
 *
 * A client that still has a good cookie starts with the third step.
 *
 * Only the client retries. After that, either end may send CLOSE, once and
 * unacknowledged; an end that missed the CLOSE gets another in answer to its PING.
 *
 * A queue pair that is connected from attributes has no handshake. If it had to
 * assume the far end's limits, and the peer proves to run this module, it sends QUERY
 * and is told them in LIMITS.
 */
#ifndef _MRC_CM_CONN_H
#define _MRC_CM_CONN_H

#include "cm/cm.h"
#include "transport/qp.h"

/**
 * struct mrc_conn - a queue pair and its handshake, under the peer's lock once it has a peer
 * @qp: the queue pair
 * @service: the socket type
 * @owner_node: in the namespace's table of far ends, while the queue pair is ready
 * @token: the connection's name in the handshake, or 0 if there is no handshake
 * @cookie: what the server has asked to see in the REQUEST; with no @token, what LIMITS
 *	must repeat
 * @deadline: when to repeat a REQUEST, PING or QUERY, and when to give up
 * @hurried_ns: when to give up on a REQUEST unless the peer has answered, or %MRC_NEVER
 * @answer: what has come of the REQUEST
 * @timer: repeats REQUEST and PING
 * @close_reason: what the far end is told, if it asks, once the queue pair has failed
 */
struct mrc_conn {
	struct mrc_qp qp;
	enum mrc_service service;
	struct hlist_node owner_node;
	u64 token;
	u64 cookie;
	struct mrc_deadline deadline;
	u64 hurried_ns;
	enum mrc_answer answer;
	struct mrc_timer timer;
	u8 close_reason;
};

static inline struct mrc_conn *mrc_conn_of(struct mrc_qp *qp)
{
	return container_of(qp, struct mrc_conn, qp);
}

/* Whether a REQUEST or a keepalive is unanswered. Any later feedback answers a keepalive. */
static inline bool mrc_conn_is_waiting(const struct mrc_conn *conn)
{
	if (conn->qp.state != MRC_QP_READY)
		return conn->qp.state == MRC_QP_CONNECTING;
	return conn->qp.req.deadline.heard_ns < conn->deadline.progress_ns;
}

/* owner.c. The first three need the peer's lock, and the fourth no spinlock. */
int mrc_owner_add_explicit(struct mrc_conn *conn);
void mrc_owner_add(struct mrc_conn *conn);
void mrc_owner_remove(struct mrc_conn *conn);
void mrc_owner_enforce(struct mrc_conn *conn);
extern struct pernet_operations mrc_owner_net_ops;

/* connect.c */
void mrc_conn_reply(struct mrc_dev *mdev, const struct mrc_rx *rx, const struct mrc_handshake *msg);
void mrc_conn_reverse(struct mrc_handshake *reply, u8 type, const struct mrc_handshake *msg);
void mrc_conn_describe_limits(const struct mrc_conn *conn, struct mrc_handshake *msg);
void mrc_conn_describe(const struct mrc_conn *conn, u8 type, struct mrc_handshake *msg);
void mrc_conn_read_end(struct mrc_qp_end *end, const struct mrc_handshake *msg);
void mrc_conn_request(struct mrc_conn *conn, u8 plane, u8 attempt);
void mrc_conn_refused(struct mrc_conn *conn);
void mrc_conn_query(struct mrc_qp *qp);
void mrc_conn_stalled(struct mrc_qp *qp, u16 path, u32 retries);
void mrc_conn_failed(struct mrc_qp *qp, u8 reason);
void mrc_conn_establish(struct mrc_conn *conn, void *requester_memory);
int mrc_conn_join(struct mrc_conn *conn, bool remote_known);

/* listen.c */
bool mrc_listen_receive(struct mrc_dev *mdev, const struct mrc_handshake *msg,
			const struct mrc_rx *rx);
extern struct pernet_operations mrc_listen_net_ops;

#endif /* _MRC_CM_CONN_H */
