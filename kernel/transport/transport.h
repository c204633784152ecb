/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the transport offers to the two socket types.
 *
 * A socket type ("face") embeds a &struct mrc_qp in an object of its own. The
 * transport pulls messages from it and pushes payloads to it through
 * &struct mrc_qp_ops, so neither side queues anything twice.
 *
 * Lock order, outermost first:
 *
 *   socket lock
 *     RTNL
 *       the namespace's handshake mutex    (&mrc_listener.request runs here)
 *         a device's peer mutex
 *           the responder's lock           (&mrc_qp_ops.immediate runs here)
 *             the peer's lock              (next, attach and complete run here)
 *               the face's spinlocks
 *
 * So a face calls nothing in this file while it holds one of its spinlocks, or
 * from a callback that runs under one of the transport's.
 */
#ifndef _MRC_TRANSPORT_TRANSPORT_H
#define _MRC_TRANSPORT_TRANSPORT_H

#include <linux/in6.h>
#include <linux/list.h>
#include <linux/skbuff.h>

#include "proto/handshake.h"
#include "proto/wire.h"

struct mrc_qp;
struct mrc_request;

#define MRC_MSG_MAX		0x80000000U
#define MRC_MPR_DEFAULT		64
#define MRC_WIMM_DEFAULT	128
#define MRC_WIMM_MAX		1024
#define MRC_TIMEOUT_DEFAULT_MS	30000
#define MRC_PRIVATE_LEN		MRC_HANDSHAKE_PRIVATE_LEN

/* Features of a responder. The values travel in the handshake. */
#define MRC_CAP_TRIM_NACK	BIT(0)
#define MRC_CAP_DYNAMIC_MPR	BIT(1)
#define MRC_CAP_SERVICE_TIME	BIT(2)
#define MRC_CAP_ALL		(BIT(3) - 1)

/* The limits of a remote end that are only guesses. */
#define MRC_ASSUMED_MPR		BIT(4)
#define MRC_ASSUMED_WIMM	BIT(5)
#define MRC_ASSUMED_ALL		(MRC_ASSUMED_MPR | MRC_ASSUMED_WIMM)

enum mrc_qp_state {
	MRC_QP_IDLE,
	MRC_QP_CONNECTING,
	MRC_QP_READY,
	MRC_QP_FAILED,
};

enum mrc_service {
	MRC_SERVICE_STREAM = 1,
	MRC_SERVICE_RDM,
};

/**
 * struct mrc_qp_end - what one end of a connection tells the other
 * @addr: its fabric address
 * @qpn: its queue pair number
 * @psn: the first PSN that it sends
 * @port: its port, if connected by handshake
 * @pmtu: the largest payload; 0 in the local end lets the planes' MTU decide.
 *	Once connected, both ends hold the agreed value.
 * @max_wimm: how many Immediates it can hold, up to %MRC_WIMM_MAX
 * @mpr: its receive window, in units of 128 packets; at least 1
 * @caps: its MRC_CAP_* features
 * @assumed: MRC_ASSUMED_*, in a remote end given as attributes. A peer that turns
 *	out to run this module is asked for these limits.
 * @private: for the face; the handshake carries it across
 */
struct mrc_qp_end {
	struct in6_addr addr;
	u32 qpn;
	u32 psn;
	u16 port;
	u16 pmtu;
	u16 max_wimm;
	u8 mpr;
	u8 caps;
	u8 assumed;
	u8 private[MRC_PRIVATE_LEN];
};

/**
 * struct mrc_msg - one Write; the face owns it and fills in the public fields
 * @va: where it goes in the peer's memory
 * @rkey: the peer's key for that memory
 * @len: its length, up to %MRC_MSG_MAX
 * @imm: its Immediate, in host order
 * @has_imm: it is a Write-with-Immediate
 * @unhurried: it is small, and neither end waits for its completion
 */
struct mrc_msg {
	u64 va;
	u32 rkey;
	u32 len;
	u32 imm;
	bool has_imm;
	bool unhurried;

	/* private: the requester's */
	u16 msn;
	u16 rqmsn;
	u32 first_psn;
	u32 last_psn;
	struct list_head node;
};

/**
 * struct mrc_qp_ops - the transport's calls into a face; only @release sleeps
 * @next: returns the next message to send, or NULL. After a NULL the transport
 *	asks again when a message completes, or on mrc_qp_wake().
 * @attach: adds @len bytes of @msg, from @offset, to @skb as at most
 *	MAX_SKB_FRAGS - 1 page references, and updates its lengths. -ENOMEM is
 *	tried again later; any other error fails the queue pair.
 * @complete: gives a message back, in order. @error is 0, the queue pair's
 *	error for the message that caused it, or -ECANCELED for the others.
 * @place: stores the payload of a new packet, with no lock held and perhaps on
 *	several processors at once. It is the first @write->len bytes of @skb,
 *	never 0. Returns 0 if it copied them, 1 if it kept @skb, -ENOBUFS to
 *	have the packet sent again, or -EACCES to refuse the key or range.
 * @immediate: delivers a Write-with-Immediate of @len bytes, in order, once all
 *	before it is placed. An error fails the queue pair.
 * @progress: follows, with no lock held, packets that made @immediate
 *	or @complete run or moved the cumulative ACK. The place for wake-ups.
 * @event: the state became ready or failed; no lock of the transport's but the
 *	mutexes is held. On failure every message has been completed first.
 * @release: the last call, in process context, some time after mrc_qp_close()
 */
struct mrc_qp_ops {
	struct mrc_msg *(*next)(struct mrc_qp *qp);
	int (*attach)(struct mrc_qp *qp, struct mrc_msg *msg, u32 offset, u32 len,
		      struct sk_buff *skb);
	void (*complete)(struct mrc_qp *qp, struct mrc_msg *msg, int error);
	int (*place)(struct mrc_qp *qp, const struct mrc_write *write, struct sk_buff *skb);
	int (*immediate)(struct mrc_qp *qp, u32 imm, u32 len);
	void (*progress)(struct mrc_qp *qp);
	void (*event)(struct mrc_qp *qp);
	void (*release)(struct mrc_qp *qp);
};

/**
 * struct mrc_listener - takes the connection requests for one port
 * @addr: the local address; unspecified for any, or ::ffff:0.0.0.0 for any IPv4
 * @v6only: an unspecified @addr takes no IPv4
 * @port: the port
 * @ifindex: the device, or 0 for any
 * @service: which face it is
 * @request: offers a request whose sender has proved its address. Sleeps.
 *	Returns 0 having called mrc_request_accept(), or to keep @request for
 *	a later mrc_request_accept() or mrc_request_reject(). -EAGAIN ignores it,
 *	so that the client tries again; any other error refuses it.
 */
struct mrc_listener {
	struct in6_addr addr;
	bool v6only;
	u16 port;
	int ifindex;
	enum mrc_service service;
	int (*request)(struct mrc_listener *listener, struct mrc_request *request);

	/* private: the handshake's */
	struct hlist_node node;
	struct net *net;
};

int mrc_transport_init(void);
void mrc_transport_exit(void);

/* Prepares a zeroed @qp with default settings. After this, only mrc_qp_close()
 * ends it. It holds no reference to @net: a queue pair without a socket fails
 * when its device goes, and the face must then close it from @ops->event.
 */
void mrc_qp_init(struct mrc_qp *qp, struct net *net, enum mrc_service service,
		 const struct mrc_qp_ops *ops);

/* Gives @qp its number now, for mrc_qp_connect_explicit(). Sleeps. */
int mrc_qp_reserve(struct mrc_qp *qp);

/* Starts the handshake with @qp->remote's address and port; @ops->event reports
 * the outcome. Fills in @qp->local.addr and @qp->ifindex. Sleeps. After an error
 * returned from here (-ENETUNREACH: off the fabric), @qp is still idle.
 */
int mrc_qp_connect(struct mrc_qp *qp);

/* Makes a reserved @qp ready from all of @qp->remote, sending nothing. Sleeps. */
int mrc_qp_connect_explicit(struct mrc_qp *qp);

/* Gives a ready @qp that has sent nothing a new first PSN, and the @mpr,
 * @max_wimm and @assumed of @remote. Fails with -EBUSY if it has. Sleeps.
 */
int mrc_qp_restart(struct mrc_qp *qp, u32 psn, const struct mrc_qp_end *remote);

/* The face has something for @ops->next. Sends what the windows allow. */
void mrc_qp_wake(struct mrc_qp *qp);

/* Asks a peer connected by handshake whether it is still there. If it is not,
 * @qp fails at once, or after its timeout.
 */
void mrc_qp_keepalive(struct mrc_qp *qp);

/* Tells the requester how hard to slow down, from 0 (not at all) to 127. Takes
 * no lock.
 */
void mrc_qp_set_pressure(struct mrc_qp *qp, u8 pressure);

/* Fails @qp with a negative @error, unless it has failed. The peer's then fails
 * with -ECONNRESET. Does not sleep.
 */
void mrc_qp_abort(struct mrc_qp *qp, int error);

/* Ends @qp without waiting for its messages, which are cancelled, and with no
 * @ops->event. The peer's fails with -EPIPE. Callbacks that had begun may run on
 * until @ops->release. Does not sleep.
 */
void mrc_qp_close(struct mrc_qp *qp);

/* These sleep. A listener on one address wins over a wildcard, and among equals
 * the client's identity chooses. No callback runs after mrc_listener_stop().
 */
void mrc_listener_start(struct mrc_listener *listener, struct net *net);
void mrc_listener_stop(struct mrc_listener *listener);

/* The client's end of a request, and the address and port that it asked for. */
const struct mrc_qp_end *mrc_request_remote(const struct mrc_request *request);
const struct mrc_qp_end *mrc_request_local(const struct mrc_request *request);

/* Makes an idle @qp ready as the answer to @request, with no @ops->event.
 * Consumes @request if it succeeds. Sleeps.
 */
int mrc_request_accept(struct mrc_request *request, struct mrc_qp *qp);
void mrc_request_reject(struct mrc_request *request);

#endif /* _MRC_TRANSPORT_TRANSPORT_H */
