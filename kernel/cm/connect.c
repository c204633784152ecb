// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Creates and connects a queue pair, and sends and repeats its handshake messages. */

#include <linux/random.h>
#include <linux/slab.h>

#include "cm/conn.h"
#include "fabric/stats.h"
#include "proto/plane_mask.h"
#include "transport/peer_table.h"

#define MRC_FAMILIAR_NS		(100 * NSEC_PER_MSEC)
#define MRC_REFUSAL_GRACE_NS	(2 * NSEC_PER_MSEC)

static struct sk_buff *mrc_conn_packet(struct mrc_dev *mdev, const struct mrc_handshake *msg)
{
	struct mrc_header hdr = {
		.opcode = MRC_OP_HANDSHAKE,
		.dqp = MRC_QPN_HANDSHAKE,
	};
	struct sk_buff *skb = mrc_control_packet(&hdr);

	BUILD_BUG_ON(MRC_BTH_LEN + MRC_HANDSHAKE_LEN > MRC_HEADER_MAX);

	mrc_stat_inc(mdev, skb ? MRC_STAT_TX_HANDSHAKES : MRC_STAT_TX_NO_MEMORY);
	if (skb)
		mrc_handshake_build(__skb_put(skb, MRC_HANDSHAKE_LEN), msg);
	return skb;
}

/* Answers @rx. Each attempt is answered one plane further on, so any plane that
 * works in each direction is found.
 */
void mrc_conn_reply(struct mrc_dev *mdev, const struct mrc_rx *rx, const struct mrc_handshake *msg)
{
	mrc_packet_reply(mdev, mrc_conn_packet(mdev, msg), rx,
			 (rx->plane + msg->attempt) % MRC_MAX_PLANES,
			 (u32)msg->token + msg->attempt + msg->attempt / MRC_MAX_PLANES);
}

/* Starts an answer of @type to @msg. */
void mrc_conn_reverse(struct mrc_handshake *reply, u8 type, const struct mrc_handshake *msg)
{
	*reply = (struct mrc_handshake){
		.type = type,
		.service = msg->service,
		.token = msg->token,
		.source_qpn = msg->dest_qpn,
		.dest_qpn = msg->source_qpn,
		.source_port = msg->dest_port,
		.dest_port = msg->source_port,
		.attempt = msg->attempt,
		.plane = msg->plane,
	};
}

void mrc_conn_describe_limits(const struct mrc_conn *conn, struct mrc_handshake *msg)
{
	msg->pmtu = conn->qp.local.pmtu;
	msg->max_wimm = conn->qp.resp.imm_slots;
	msg->mpr = conn->qp.local.mpr;
	msg->caps = conn->qp.local.caps;
}

/* Starts a message of @type from @conn. */
void mrc_conn_describe(const struct mrc_conn *conn, u8 type, struct mrc_handshake *msg)
{
	const struct mrc_qp *qp = &conn->qp;

	*msg = (struct mrc_handshake){
		.type = type,
		.service = conn->service,
		.token = conn->token,
		.source_qpn = qp->local.qpn,
		.dest_qpn = qp->remote.qpn,
		.source_port = qp->local.port,
		.dest_port = qp->remote.port,
	};
	if (type != MRC_HANDSHAKE_REQUEST && type != MRC_HANDSHAKE_ACCEPT)
		return;

	msg->psn = qp->local.psn;
	mrc_conn_describe_limits(conn, msg);
	memcpy(msg->data, qp->local.private, sizeof(msg->data));
}

/* Fills in all of the sender's @end but its address. */
void mrc_conn_read_end(struct mrc_qp_end *end, const struct mrc_handshake *msg)
{
	end->qpn = msg->source_qpn;
	end->psn = msg->psn;
	end->port = msg->source_port;
	end->pmtu = msg->pmtu;
	end->max_wimm = msg->max_wimm;
	end->mpr = msg->mpr;
	end->caps = msg->caps & MRC_CAP_ALL;
	memcpy(end->private, msg->data, sizeof(end->private));
}

static void mrc_conn_queue(struct mrc_conn *conn, const struct mrc_handshake *msg, u16 path)
{
	struct sk_buff *skb;

	if (path == MRC_PATH_NONE)
		return;

	skb = mrc_conn_packet(conn->qp.peer->mdev, msg);
	if (skb)
		mrc_peer_queue(conn->qp.peer, skb, path, MRC_CLASS_CONTROL);
}

static u16 mrc_conn_random_path(struct mrc_conn *conn)
{
	return mrc_path_set_pick_flow(&conn->qp.peer->sender.paths, get_random_u32());
}

/* A path that is known to work, on a plane that the token picks evenly. */
static u16 mrc_conn_known_path(struct mrc_conn *conn)
{
	struct mrc_path_set *set = &conn->qp.peer->sender.paths;
	u8 plane = set->usable ? mrc_plane_pick(set->usable, conn->token) : 0;

	return mrc_path_set_pick_reverse(set, plane);
}

void mrc_conn_request(struct mrc_conn *conn, u8 plane, u8 attempt)
{
	const struct mrc_path_set *set = &conn->qp.peer->sender.paths;
	struct mrc_handshake msg;

	mrc_conn_describe(conn, MRC_HANDSHAKE_REQUEST, &msg);
	msg.dest_qpn = 0;
	msg.cookie = conn->cookie;
	msg.attempt = attempt;
	msg.plane = plane;
	mrc_conn_queue(conn, &msg, mrc_path_set_pick_any(set, plane, (u32)conn->token + attempt));
}

static void mrc_conn_request_all(struct mrc_conn *conn)
{
	u8 plane;

	for (plane = 0; plane < MRC_MAX_PLANES; plane++)
		mrc_conn_request(conn, plane, conn->deadline.retries);
}

static void mrc_conn_ping(struct mrc_conn *conn, u16 path, u32 retries)
{
	struct mrc_handshake msg;

	mrc_conn_describe(conn, MRC_HANDSHAKE_PING, &msg);
	msg.attempt = retries / 2;
	mrc_conn_queue(conn, &msg, path);
}

/* The far end may have closed, or its host restarted, without our hearing of it. */
void mrc_conn_stalled(struct mrc_qp *qp, u16 path, u32 retries)
{
	struct mrc_conn *conn = mrc_conn_of(qp);

	if (conn->token && retries > 1 && !mrc_conn_is_waiting(conn))
		mrc_conn_ping(conn, path, retries);
}

static u64 mrc_conn_retry_ns(const struct mrc_conn *conn)
{
	return mrc_deadline_retry_ns(&conn->deadline, mrc_peer_timeout_ns(conn->qp.peer),
				     mrc_qp_limit_ns(&conn->qp), 1);
}

/* Asks for the limits that @qp assumed, unless an answer may still be on its way. */
void mrc_conn_query(struct mrc_qp *qp)
{
	struct mrc_conn *conn = mrc_conn_of(qp);
	struct mrc_handshake msg;

	if (conn->cookie && qp->peer->now < mrc_conn_retry_ns(conn))
		return;

	if (!conn->cookie)
		conn->cookie = get_random_u64() ?: 1;
	mrc_conn_describe(conn, MRC_HANDSHAKE_QUERY, &msg);
	msg.token = conn->cookie;
	msg.attempt = conn->deadline.retries;
	mrc_deadline_retried(&conn->deadline, qp->peer->now);
	mrc_conn_queue(conn, &msg, mrc_conn_random_path(conn));
}

/* Nothing acknowledges a CLOSE, so copies take turns on the planes. A stream needs few, as its
 * End is acknowledged; an idle queue pair learns in no other way. The PSN also stands in for an
 * ACK that was lost.
 */
static void mrc_conn_close(struct mrc_conn *conn)
{
	int copies = conn->service == MRC_SERVICE_STREAM ? 2 : MRC_MAX_PLANES;
	struct mrc_path_set *set = &conn->qp.peer->sender.paths;
	u16 path = mrc_conn_known_path(conn);
	struct mrc_handshake msg;

	mrc_conn_describe(conn, MRC_HANDSHAKE_CLOSE, &msg);
	msg.reason = conn->close_reason;
	msg.psn = READ_ONCE(conn->qp.resp.succeeded);
	while (path != MRC_PATH_NONE) {
		u8 next = (set->paths[path].plane + 1) % MRC_MAX_PLANES;

		mrc_conn_queue(conn, &msg, path);
		path = --copies ? mrc_path_set_pick_reverse(set, next) : MRC_PATH_NONE;
	}
}

void mrc_conn_failed(struct mrc_qp *qp, u8 reason)
{
	struct mrc_conn *conn = mrc_conn_of(qp);

	conn->close_reason = reason ?: MRC_CLOSE_ABORTED;
	if (reason && conn->token && qp->connected)
		mrc_conn_close(conn);
	mrc_owner_remove(conn);
}

static u64 mrc_conn_expiry_ns(const struct mrc_conn *conn)
{
	u64 expiry_ns = mrc_deadline_expiry_ns(&conn->deadline, mrc_qp_limit_ns(&conn->qp), ~0);

	return conn->answer == MRC_ANSWER_PEER ? expiry_ns : min(expiry_ns, conn->hurried_ns);
}

static void mrc_conn_arm(struct mrc_conn *conn)
{
	mrc_timer_reduce(&conn->timer, min(mrc_conn_retry_ns(conn), mrc_conn_expiry_ns(conn)));
}

/* A peer that has just been heard from is asked on one plane that works, and with its last
 * cookie, which saves a round trip. That seldom fails, so the timer can wait. Any other peer is
 * asked on every plane, as is any on a retry.
 */
static void mrc_conn_request_first(struct mrc_conn *conn)
{
	struct mrc_peer *peer = conn->qp.peer;
	struct mrc_path_set *set = &peer->sender.paths;
	u16 path = mrc_conn_known_path(conn);

	if (!peer->heard_ns || peer->now - peer->heard_ns > MRC_FAMILIAR_NS || set->retired ||
	    set->recent_losses || path == MRC_PATH_NONE) {
		mrc_conn_request_all(conn);
		mrc_conn_arm(conn);
		return;
	}

	conn->cookie = peer->cookie;
	mrc_conn_request(conn, set->paths[path].plane, 0);
	mrc_timer_reduce(&conn->timer, mrc_timer_coarse(mrc_conn_retry_ns(conn)));
}

static void mrc_conn_retry(struct mrc_conn *conn)
{
	struct mrc_peer *peer = conn->qp.peer;
	u16 path;

	if (conn->qp.state == MRC_QP_CONNECTING) {
		mrc_deadline_retried(&conn->deadline, peer->now);
		mrc_path_set_touch(&peer->sender.paths, peer->now);
		mrc_conn_request_all(conn);
		return;
	}

	path = mrc_watchdog_retry(peer, &conn->deadline);
	mrc_conn_ping(conn, path, conn->deadline.retries);
}

static enum hrtimer_restart mrc_conn_timeout(struct hrtimer *hrtimer)
{
	struct mrc_conn *conn = container_of(hrtimer, struct mrc_conn, timer.hrtimer);
	struct mrc_peer *peer = conn->qp.peer;

	spin_lock(&peer->lock);
	mrc_peer_refresh(peer);
	mrc_timer_fired(&conn->timer);

	if (mrc_conn_is_waiting(conn) && peer->now >= mrc_conn_expiry_ns(conn))
		mrc_completer_fail(&conn->qp,
				   conn->answer == MRC_ANSWER_ICMP ? -ECONNREFUSED : -ETIMEDOUT,
				   MRC_CLOSE_ABORTED, NULL);
	if (mrc_conn_is_waiting(conn)) {
		if (peer->now >= mrc_conn_retry_ns(conn))
			mrc_conn_retry(conn);
		mrc_conn_arm(conn);
	}
	spin_unlock(&peer->lock);

	mrc_peer_xmit(peer);
	return HRTIMER_NORESTART;
}

/* An ICMP error has refused a REQUEST. That may have been one plane's filter, so the other
 * planes get as long again to bring an answer.
 */
void mrc_conn_refused(struct mrc_conn *conn)
{
	u64 now = conn->qp.peer->now;
	u64 waited_ns = min(now - conn->deadline.progress_ns, MRC_FAMILIAR_NS);

	if (conn->qp.state != MRC_QP_CONNECTING || conn->answer != MRC_ANSWER_NONE)
		return;

	WRITE_ONCE(conn->answer, MRC_ANSWER_ICMP);
	conn->hurried_ns = min(conn->hurried_ns, now + waited_ns + MRC_REFUSAL_GRACE_NS);
	mrc_conn_arm(conn);
}

/* A request without a cookie is answered even by a peer whose accept queue is full. */
void mrc_cm_hurry(struct mrc_qp *qp, u64 patience_ns)
{
	struct mrc_conn *conn = mrc_conn_of(qp);
	struct mrc_peer *peer = mrc_qp_peer(qp);

	spin_lock_bh(&peer->lock);
	mrc_peer_refresh(peer);
	if (qp->state == MRC_QP_CONNECTING && conn->answer != MRC_ANSWER_PEER) {
		conn->hurried_ns = min(conn->hurried_ns, peer->now + patience_ns);
		conn->cookie = 0;
		conn->deadline.retries = 0;
		mrc_conn_retry(conn);
		mrc_conn_arm(conn);
	}
	spin_unlock_bh(&peer->lock);
	mrc_peer_xmit_control(peer);
}

enum mrc_answer mrc_cm_answer(struct mrc_qp *qp)
{
	return READ_ONCE(mrc_conn_of(qp)->answer);
}

void mrc_cm_keepalive(struct mrc_qp *qp)
{
	struct mrc_conn *conn = mrc_conn_of(qp);
	struct mrc_peer *peer = mrc_qp_peer(qp);

	if (!peer)
		return;

	spin_lock_bh(&peer->lock);
	mrc_peer_refresh(peer);
	if (qp->state == MRC_QP_READY && conn->token && list_empty(&qp->req.msgs) &&
	    !mrc_conn_is_waiting(conn)) {
		mrc_deadline_start(&conn->deadline, peer->now);
		mrc_conn_ping(conn, mrc_conn_random_path(conn), 0);
		mrc_conn_arm(conn);
	}
	spin_unlock_bh(&peer->lock);
	mrc_peer_xmit_control(peer);
}

struct mrc_qp *mrc_cm_create(struct net *net, enum mrc_service service,
			     const struct mrc_qp_ops *ops, void *context)
{
	struct mrc_conn *conn = kzalloc(sizeof(*conn), GFP_KERNEL_ACCOUNT);

	if (!conn)
		return NULL;

	conn->service = service;
	conn->hurried_ns = MRC_NEVER;
	mrc_timer_init(&conn->timer, mrc_conn_timeout);
	mrc_qp_init(&conn->qp, net, ops, context);
	return &conn->qp;
}

void mrc_cm_set_private(struct mrc_qp *qp, const void *data)
{
	memcpy(qp->local.private, data, sizeof(qp->local.private));
}

/* Makes the queue pair ready. Only this module speaks the handshake, so a far end that
 * does has the extensions of the first release.
 */
void mrc_conn_establish(struct mrc_conn *conn, void *requester_memory)
{
	if (conn->token) {
		conn->qp.extensions = MRC_EXT_HANDSHAKE;
		mrc_owner_add(conn);
	}
	mrc_qp_establish(&conn->qp, requester_memory);
}

/* The PMTU that our end can offer. Without a handshake nothing is agreed later, so the
 * PMTU that was asked for must fit.
 */
static int mrc_conn_fit_pmtu(const struct mrc_conn *conn, const struct mrc_peer *peer)
{
	const struct mrc_qp *qp = &conn->qp;
	u32 most = mrc_peer_pmtu(peer);
	u32 wanted = qp->local.pmtu ?: MRC_PMTU_MAX;

	if (!most || (!conn->token && min_t(u32, wanted, qp->remote.pmtu) > most))
		return -EMSGSIZE;
	return min(wanted, most);
}

static int mrc_conn_attach(struct mrc_conn *conn, struct mrc_peer *peer, int ifindex,
			   void *requester_memory)
{
	int pmtu = peer->mdev ? mrc_conn_fit_pmtu(conn, peer) : -ENODEV;
	struct mrc_qp *qp = &conn->qp;

	if (pmtu < 0)
		return pmtu;

	qp->local.addr = peer->dest.local;
	if (!conn->token && mrc_owner_add_explicit(conn))
		return -EADDRINUSE;

	qp->local.pmtu = pmtu;
	qp->ifindex = ifindex;
	mrc_qp_attach(qp, peer);
	if (requester_memory) {
		mrc_conn_establish(conn, requester_memory);
		return 0;
	}

	mrc_qp_set_state(qp, MRC_QP_CONNECTING);
	mrc_deadline_start(&conn->deadline, peer->now);
	mrc_conn_request_first(conn);
	return 0;
}

/* Takes an idle queue pair to its peer. With @remote_known, all of its remote end is
 * filled in and it becomes ready. Otherwise the handshake begins.
 */
int mrc_conn_join(struct mrc_conn *conn, bool remote_known)
{
	struct mrc_qp *qp = &conn->qp;
	struct mrc_dest dest = {
		.local = qp->local.addr,
		.remote = qp->remote.addr,
		.ev_profile = qp->ev_profile,
		.cc_profile = qp->cc_profile,
	};
	int err, ifindex = qp->ifindex;
	struct mrc_peer *peer;
	void *memory = NULL;

	peer = mrc_peer_get(qp->net, &ifindex, &dest);
	if (IS_ERR(peer))
		return PTR_ERR(peer);

	err = mrc_qp_reserve(qp);
	if (err)
		goto err_put;

	if (remote_known)
		memory = mrc_requester_alloc(&qp->remote, GFP_KERNEL_ACCOUNT);
	err = remote_known && !memory ? -ENOMEM : mrc_responder_alloc(qp);
	if (err)
		goto err_put;

	spin_lock_bh(&peer->lock);
	mrc_peer_refresh(peer);
	err = mrc_conn_attach(conn, peer, ifindex, memory);
	spin_unlock_bh(&peer->lock);
	if (err)
		goto err_put;

	mrc_peer_xmit_control(peer);
	if (remote_known && conn->token)
		mrc_owner_enforce(conn);
	return 0;

err_put:
	kfree(memory);
	mrc_peer_put(peer);
	return err;
}

int mrc_cm_connect(struct mrc_qp *qp, const struct in6_addr *local, u16 local_port,
		   const struct in6_addr *remote, u16 remote_port)
{
	if (qp->state != MRC_QP_IDLE)
		return qp->error ?: -EISCONN;

	qp->local.addr = *local;
	qp->local.port = local_port;
	qp->remote.addr = *remote;
	qp->remote.port = remote_port;
	mrc_conn_of(qp)->token = get_random_u64() ?: 1;
	return mrc_conn_join(mrc_conn_of(qp), false);
}

int mrc_cm_connect_explicit(struct mrc_qp *qp, const struct mrc_qp_end *local,
			    const struct mrc_qp_end *remote)
{
	struct mrc_qp_end old_local = qp->local, old_remote = qp->remote;
	int err;

	if (qp->state != MRC_QP_IDLE)
		return qp->error ?: -EISCONN;

	qp->local = *local;
	qp->remote = *remote;
	mrc_conn_of(qp)->token = 0;
	err = mrc_conn_join(mrc_conn_of(qp), true);
	if (err) {
		qp->local = old_local;
		qp->remote = old_remote;
	}
	return err;
}
