/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The responder's window: which PSNs have arrived, and what to say about them. */
#ifndef _MRC_PROTO_RECV_WINDOW_H
#define _MRC_PROTO_RECV_WINDOW_H

#include "proto/psn_map.h"
#include "proto/wire.h"

#define MRC_TRIGGER_MIN		1024U	/* what the smallest packet counts for */
#define MRC_SACK_THRESHOLD	16384U	/* bytes of payload between SACKs */
#define MRC_SACK_BATCH		262144U	/* and at most, when packets queue up */

enum mrc_arrival {
	MRC_ARRIVAL_NEW,
	MRC_ARRIVAL_DUPLICATE,
	MRC_ARRIVAL_IN_PROGRESS,	/* a copy of it is being placed */
	MRC_ARRIVAL_OUTSIDE,
};

enum mrc_sack_need {
	MRC_SACK_NONE,
	MRC_SACK_SOON,	/* one SACK may also answer the packets that are waiting */
	MRC_SACK_NOW,	/* no other trigger can stand in for this one */
};

/**
 * struct mrc_recv_window - the state of one responder
 * @reserved: beyond @cack, the packets placed or being placed
 * @placed: beyond @cack, the packets placed
 * @ends: the placed packets that end a message which is not yet counted
 * @ack_points: beyond @cack, the packets that are owed a transport ACK once @cack
 *	passes them: those that end a message, and those with ar
 * @size: the window, in packets
 * @cack: this PSN and all before it are placed
 * @highest: the highest PSN placed
 * @requested: the highest PSN that asked for an acknowledgment, or @cack
 * @fresh_low: with @fresh, the lowest PSN that no SACK has reported
 * @fresh_high: and the highest; never more than 63 above
 * @fresh: some packet beyond @cack is unreported
 * @ack_owed: a transport ACK should follow the next SACK
 * @out_of_order: how many packets are placed beyond @cack
 * @trigger_bytes: what has arrived since the last SACK
 * @total_bytes: the nominal size of everything placed
 *
 * A packet is reserved under the caller's lock, copied outside it, and then
 * committed or abandoned. Only committed packets are ever acknowledged.
 */
struct mrc_recv_window {
	struct mrc_psn_map reserved;
	struct mrc_psn_map placed;
	struct mrc_psn_map ends;
	struct mrc_psn_map ack_points;
	u32 size;
	u32 cack;
	u32 highest;
	u32 requested;
	u32 fresh_low;
	u32 fresh_high;
	bool fresh;
	bool ack_owed;
	u32 out_of_order;
	u32 trigger_bytes;
	u32 total_bytes;
};

static inline u32 mrc_recv_window_words(u8 mpr)
{
	return 4 * mrc_psn_map_words(mpr);
}

static inline u32 mrc_recv_window_expand(const struct mrc_recv_window *win, u32 wire_psn)
{
	return mrc_psn_expand(wire_psn, win->cack + 1);
}

void mrc_recv_window_init(struct mrc_recv_window *win, u64 *words, u8 mpr, u32 first_psn);
enum mrc_arrival mrc_recv_window_classify(const struct mrc_recv_window *win, u32 psn);
enum mrc_arrival mrc_recv_window_reserve(struct mrc_recv_window *win, u32 psn);
bool mrc_recv_window_reserve_all(struct mrc_recv_window *win, u32 psn, u32 count);
void mrc_recv_window_abandon(struct mrc_recv_window *win, u32 psn);
void mrc_recv_window_request_ack(struct mrc_recv_window *win, u32 psn);
enum mrc_sack_need mrc_recv_window_commit(struct mrc_recv_window *win, u32 psn,
					  const struct mrc_header *hdr, u32 nominal_size);
bool mrc_recv_window_commit_quietly(struct mrc_recv_window *win, u32 psn, u32 count, u32 len);
u32 mrc_recv_window_take_messages(struct mrc_recv_window *win, u32 after, u32 last);
void mrc_recv_window_report(struct mrc_recv_window *win, struct mrc_sack *sack);

#endif /* _MRC_PROTO_RECV_WINDOW_H */
