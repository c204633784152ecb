/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The sending half of a queue pair. The peer's lock guards all of it. */
#ifndef _MRC_TRANSPORT_REQUESTER_H
#define _MRC_TRANSPORT_REQUESTER_H

#include "proto/deadline.h"
#include "proto/send_window.h"
#include "proto/sender.h"
#include "transport/timer.h"
#include "transport/transport.h"

#define MRC_CHUNK_PACKETS	32

struct mrc_peer;

/**
 * struct mrc_sent - a packet that is not known to have arrived
 * @node: in its plane's list of packets in flight, or in a list of lost ones
 * @qp: its queue pair
 * @msg: its message
 * @packet: what the loss rules need to know
 */
struct mrc_sent {
	struct list_head node;
	struct mrc_qp *qp;
	struct mrc_msg *msg;
	struct mrc_packet packet;
};

/* The window's packets are kept in chunks that exist only while in use. */
struct mrc_sent_chunk {
	unsigned int used;
	struct mrc_sent packets[MRC_CHUNK_PACKETS];
};

/**
 * struct mrc_requester - the sending half of a queue pair
 * @win: the PSNs
 * @chunks: the packets, by PSN; one allocation with the window's bitmap
 * @chunk_mask: the number of @chunks, less one
 * @msgs: the messages taken from the socket and not yet completed
 * @sending: the last of them, if it has packets yet to send
 * @parked: lost packets that must wait for feedback from the responder
 * @turn_node: in &mrc_peer.turns, while there may be a new packet to send
 * @turn_packets: how many more packets this turn allows
 * @rank: an &enum mrc_rank, for the list that @turn_node is in
 * @answered: the responder has sent feedback since the queue pair was idle or unanswered
 * @deferred: the watchdog has put off its probe, as the next packet is about to be sent
 * @refusals: pauses since the responder last accepted something new
 * @resume_ns: when the pause after a refusal ends, or 0
 * @retried_ns: when the watchdog last acted
 * @msn: the number of the last message taken
 * @rqmsn: and of the last with an Immediate
 * @wimms: how many messages with an Immediate are begun and not completed
 * @started: some message was taken
 * @sack_due: a packet has asked for a SACK, and no feedback has come; read locklessly
 * @asked: the PSN after the last new packet that asked for a SACK, or that a probe followed
 * @asked_ns: when a new packet last asked
 * @deadline: when to probe the responder, and when to give it up
 * @timer: for @deadline
 * @bytes: payload sent, each byte once
 * @retransmits: packets sent again
 * @plane_packets: writes sent on each plane
 */
struct mrc_requester {
	struct mrc_send_window win;
	struct mrc_sent_chunk **chunks;
	u32 chunk_mask;
	struct list_head msgs;
	struct mrc_msg *sending;
	struct list_head parked;
	struct list_head turn_node;
	u8 turn_packets;
	u8 rank;
	bool answered;
	bool deferred;
	u8 refusals;
	u64 resume_ns;
	u64 retried_ns;
	u16 msn;
	u16 rqmsn;
	u16 wimms;
	bool started;
	bool sack_due;
	u32 asked;
	u64 asked_ns;
	struct mrc_deadline deadline;
	struct mrc_timer timer;
	u64 bytes;
	u64 retransmits;
	u64 plane_packets[MRC_MAX_PLANES];
};

static inline struct mrc_sent_chunk **mrc_requester_chunk(const struct mrc_requester *req, u32 psn)
{
	return &req->chunks[psn / MRC_CHUNK_PACKETS & req->chunk_mask];
}

static inline struct mrc_sent *mrc_requester_record(const struct mrc_requester *req, u32 psn)
{
	return &(*mrc_requester_chunk(req, psn))->packets[psn % MRC_CHUNK_PACKETS];
}

/* The record of @psn, or NULL if that packet has arrived or was never sent. */
static inline struct mrc_sent *mrc_requester_find(const struct mrc_requester *req, u32 psn)
{
	return mrc_send_window_awaits(&req->win, psn) ? mrc_requester_record(req, psn) : NULL;
}

/* Whether anything sent awaits a SACK or a transport ACK. */
static inline bool mrc_requester_expects(const struct mrc_requester *req)
{
	return !mrc_send_window_is_empty(&req->win) ||
	       (!list_empty(&req->msgs) &&
		list_first_entry(&req->msgs, struct mrc_msg, node) != req->sending);
}

/* Whether nothing may be sent, until feedback comes or a pause ends. */
static inline bool mrc_requester_stands_aside(const struct mrc_requester *req)
{
	return req->resume_ns || req->deadline.retries >= MRC_RETRIES_SUSPEND;
}

/* requester.c keeps the messages and the packets' records. */
void *mrc_requester_alloc(const struct mrc_qp_end *remote, gfp_t gfp);
void mrc_requester_start(struct mrc_qp *qp, void *memory);
struct mrc_sent *mrc_requester_add(struct mrc_qp *qp);
u32 mrc_requester_add_like(const struct mrc_sent *first, u32 count, struct list_head *list);
void mrc_requester_forget(struct mrc_peer *peer, struct mrc_sent *sent);
void mrc_requester_remove(struct mrc_peer *peer, struct mrc_sent *sent);
void mrc_requester_lose(struct mrc_peer *peer, struct mrc_sent *sent, enum mrc_loss why);
void mrc_requester_fetch(struct mrc_qp *qp);
bool mrc_requester_is_ready(const struct mrc_qp *qp);
void mrc_requester_next_turn(struct mrc_qp *qp);
void mrc_requester_resume(struct mrc_qp *qp);
u64 mrc_requester_retry_ns(const struct mrc_qp *qp);
u64 mrc_requester_expiry_ns(const struct mrc_qp *qp);
void mrc_requester_arm(struct mrc_qp *qp);
void mrc_requester_sent(struct mrc_qp *qp);
void mrc_requester_wake(struct mrc_qp *qp);
void mrc_requester_heard(struct mrc_qp *qp);
void mrc_requester_learn_limits(struct mrc_qp *qp, u8 mpr, u16 max_wimm);

/* completer.c takes in the responder's feedback, and completes the messages. */
void mrc_completer_fail(struct mrc_qp *qp, int error, u8 reason, const u32 *culprit);
bool mrc_completer_ack(struct mrc_qp *qp, u32 wire_psn);
void mrc_completer_nak(struct mrc_qp *qp, u32 wire_psn, u8 syndrome);
bool mrc_completer_receive(struct mrc_qp *qp, const struct mrc_header *hdr);
u64 mrc_completer_find_losses(struct mrc_peer *peer);

/* xmit.c sends. */
void mrc_xmit_duplicate(struct mrc_qp *qp, u16 path);

/* watchdog.c acts when no feedback comes. */
u16 mrc_watchdog_retry(struct mrc_peer *peer, struct mrc_deadline *deadline);
enum hrtimer_restart mrc_watchdog_timeout(struct hrtimer *hrtimer);

#endif /* _MRC_TRANSPORT_REQUESTER_H */
