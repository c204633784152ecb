/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the transport offers to sockets. cm/cm.h creates and connects a queue pair.
 *
 * A queue pair is opaque to its socket. The transport pulls messages from the socket
 * and pushes payloads to it through &struct mrc_qp_ops, so nothing is queued twice.
 *
 * Lock order, outermost first:
 *
 *   socket lock
 *     RTNL
 *       the namespace's listener mutex     (&mrc_listener.request runs here)
 *         a device's peer table mutex
 *           the responder's lock           (&mrc_qp_ops.immediate runs here)
 *             the peer's lock              (next and complete run here)
 *               the socket's spinlocks, the owners' lock, or the peer's build lock
 *
 * So a socket that holds one of its spinlocks, or is in a callback that runs under
 * one of the transport's, may call only the functions here that take no lock.
 */
#ifndef _MRC_TRANSPORT_TRANSPORT_H
#define _MRC_TRANSPORT_TRANSPORT_H

#include <linux/in6.h>
#include <linux/skbuff.h>
#include <linux/uidgid.h>

#include "proto/handshake.h"
#include "proto/train.h"

struct mrc_builder;
struct mrc_qp;

#define MRC_MSG_MAX		0x80000000U
#define MRC_MPR_DEFAULT		64
#define MRC_WIMM_DEFAULT	128
#define MRC_WIMM_MAX		1024
#define MRC_TIMEOUT_DEFAULT_MS	30000
#define MRC_PRIVATE_LEN		MRC_HANDSHAKE_PRIVATE_LEN

/* The optional features of the specification. The values travel in the handshake. */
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

/**
 * struct mrc_qp_end - what one end of a connection tells the other
 * @addr: the fabric address
 * @qpn: the queue pair number
 * @psn: the first packet sequence number that this end sends
 * @port: the port, if connected by handshake
 * @pmtu: the largest payload; 0 in the local end lets the planes' MTU decide.
 *	Once connected, both ends hold the agreed value.
 * @max_wimm: how many Writes with Immediate this end can hold, up to %MRC_WIMM_MAX
 * @mpr: the receive window (maximum PSN range), in units of 128 packets; at least 1
 * @caps: MRC_CAP_*
 * @assumed: MRC_ASSUMED_*, in a remote end given as attributes. A peer that turns
 *	out to run this module is asked for these limits.
 * @private: the socket's own bytes in the handshake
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
 * struct mrc_qp_attr - the settings of a queue pair, which are fixed once it connects
 * @ifindex: the device, or 0 for any
 * @ev_profile: the EV profile, or 0 for the route's
 * @cc_profile: the congestion profile, or 0 for the route's
 * @psn: the first PSN; a value of more than 24 bits keeps the present, random one
 * @pmtu: as in &struct mrc_qp_end
 * @max_wimm: likewise
 * @mpr: likewise
 * @caps: likewise
 */
struct mrc_qp_attr {
	int ifindex;
	u32 ev_profile;
	u32 cc_profile;
	u32 psn;
	u16 pmtu;
	u16 max_wimm;
	u8 mpr;
	u8 caps;
};

/**
 * struct mrc_msg - one Write; the socket owns it and fills in the public fields
 * @va: the address in the peer's memory
 * @rkey: the peer's key for that memory
 * @len: the length, up to %MRC_MSG_MAX
 * @imm: the Immediate, in host order
 * @has_imm: this is a Write with Immediate
 * @lazy: the message is small, and neither end waits for its completion
 * @patient: no message follows, and this one's loss need not be found within a millisecond
 */
struct mrc_msg {
	u64 va;
	u32 rkey;
	u32 len;
	u32 imm;
	bool has_imm;
	bool lazy;
	bool patient;

	/* private: the requester's */
	u16 msn;
	u16 rqmsn;
	u32 first_psn;
	u32 last_psn;
	atomic_t unbuilt;	/* packets planned, whose payload is yet to be attached */
	struct list_head node;
};

/**
 * struct mrc_qp_ops - the transport's calls into a socket
 * @next: returns the next message to send, or NULL. After a NULL the transport
 *	asks again when feedback arrives, or on mrc_qp_wake().
 * @attach: passes @len bytes of @msg, from @offset, to mrc_build_add_page(). Must take no
 *	lock, and may run on several processors at once. -ENOMEM is tried again later; any
 *	other error fails the queue pair.
 * @complete: gives a message back, in order. @error is 0, the queue pair's
 *	error for the message that caused it, or -ECANCELED for the others.
 * @place: stores the payload of a new packet or train, with no lock held and perhaps on
 *	several processors at once. The payload starts @skb, lies as mrc_train_locate() says,
 *	and has @write->len bytes, never 0. Returns 0 if it copied them, 1 if it kept @skb,
 *	-ENOBUFS to have them sent again, or -EACCES to refuse the key or range.
 * @immediate: delivers a Write with Immediate of @len bytes, in order, once all
 *	earlier packets are placed. An error fails the queue pair.
 * @progress: runs with no lock held after @immediate or @complete. The place for
 *	wake-ups.
 * @event: the state became ready or failed; no spinlock is held. On failure every
 *	message has been completed first. May close the queue pair, but not wake it.
 * @release: the last call, in process context, some time after mrc_qp_close()
 * @progress_on_place: @progress also runs whenever the cumulative ACK moves
 * @waits_for_buffers: a responder that refuses packets for lack of memory is not
 *	timed out, just as TCP does not time out a slow reader
 *
 * Only @release sleeps. All but that and @event run with bottom halves off.
 */
struct mrc_qp_ops {
	struct mrc_msg *(*next)(void *context);
	int (*attach)(void *context, struct mrc_msg *msg, u32 offset, u32 len,
		      struct mrc_builder *builder);
	void (*complete)(void *context, struct mrc_msg *msg, int error);
	int (*place)(void *context, const struct mrc_write *write, struct sk_buff *skb);
	int (*immediate)(void *context, u32 imm, u32 len);
	void (*progress)(void *context);
	void (*event)(void *context);
	void (*release)(void *context);
	bool progress_on_place;
	bool waits_for_buffers;
};

/* The functions from here to mrc_qp_set_owner() take no lock. */

/* For &mrc_qp_ops.attach. The first adds the next @len bytes of the payload, and returns 0 or
 * -ENOMEM. After the second, skbs that refer to those pages hold @zerocopy too.
 */
int mrc_build_add_page(struct mrc_builder *builder, struct page *page, u32 offset, u32 len);
void mrc_build_set_zerocopy(struct mrc_builder *builder, struct ubuf_info *zerocopy);

enum mrc_qp_state mrc_qp_state(const struct mrc_qp *qp);
bool mrc_qp_was_connected(const struct mrc_qp *qp);
const struct mrc_qp_end *mrc_qp_local(const struct mrc_qp *qp);
const struct mrc_qp_end *mrc_qp_remote(const struct mrc_qp *qp);
int mrc_qp_ifindex(const struct mrc_qp *qp);

/* The smoothed round trip to the peer and the largest congestion window, or 0. */
u64 mrc_qp_srtt_ns(const struct mrc_qp *qp);
u32 mrc_qp_max_cwnd(const struct mrc_qp *qp);

/* Why @qp failed: what a callback or mrc_qp_abort() gave, or
 *
 *	-ETIMEDOUT	the peer is silent
 *	-ECONNREFUSED	nobody listens
 *	-EPIPE		the far end closed
 *	-ECONNRESET	the far end aborted, or the peer has forgotten the connection
 *	-EACCES		a bad key or range
 *	-EPROTO		an invalid request
 *	-EREMOTEIO	the far end could not complete a request
 *	-ENODEV		the device was deleted
 *	-EADDRINUSE	the far end belongs to another user's connection
 */
int mrc_qp_error(const struct mrc_qp *qp);

/* Whether a SACK is on its way, upon which the transport calls @ops->next. The
 * answer holds for a caller under the lock that @ops->next takes.
 */
bool mrc_qp_will_wake(const struct mrc_qp *qp);

/* For an idle @qp only. */
void mrc_qp_configure(struct mrc_qp *qp, const struct mrc_qp_attr *attr);

/* How long the far end may accept nothing before @qp fails. */
void mrc_qp_set_timeout(struct mrc_qp *qp, u32 timeout_ms);

/* Tells the far end's requester how hard to slow down, from 0 (not at all) to 127. */
void mrc_qp_set_pressure(struct mrc_qp *qp, u8 pressure);

/* The user and the socket inode for listings. Two users may not share a far end. */
void mrc_qp_set_owner(struct mrc_qp *qp, kuid_t uid, u64 inode);

/* Gives @qp its number now, rather than when it connects. Sleeps. */
int mrc_qp_reserve(struct mrc_qp *qp);

/* Gives a @qp that was connected from attributes a new first PSN, and the @mpr,
 * @max_wimm and @assumed of @remote. Fails with -EBUSY once @qp has sent. Sleeps.
 */
int mrc_qp_restart(struct mrc_qp *qp, u32 psn, const struct mrc_qp_end *remote);

/* The socket has something for @ops->next. Sends what the windows allow. */
void mrc_qp_wake(struct mrc_qp *qp);

/* Fails @qp with a negative @error, unless it has failed. The far end then fails
 * with -ECONNRESET. Does not sleep.
 */
void mrc_qp_abort(struct mrc_qp *qp, int error);

/* Ends @qp without waiting for its messages, which are cancelled, and with no
 * @ops->event. The far end fails with -EPIPE. Callbacks that had begun may run on,
 * and @qp stays valid, until @ops->release returns. Does not sleep.
 */
void mrc_qp_close(struct mrc_qp *qp);

#endif /* _MRC_TRANSPORT_TRANSPORT_H */
