/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What becomes of the writes sent to one peer, and what that does to the peer's paths
 * and congestion window. The caller keeps a record of each packet until it arrives.
 */
#ifndef _MRC_PROTO_SENDER_H
#define _MRC_PROTO_SENDER_H

#include "proto/nscc.h"
#include "proto/path_set.h"
#include "proto/wire.h"

#define MRC_LANES	8

enum mrc_loss {
	MRC_LOSS_NONE,		/* the packet is in flight */
	MRC_LOSS_OVERTAKEN,	/* later writes arrived */
	MRC_LOSS_TIMEOUT,	/* the same, for a resend or after a silence */
	MRC_LOSS_UNANSWERED,	/* the same, but its queue pair has had no feedback since */
	MRC_LOSS_TRIMMED,	/* a switch cut off the payload */
	MRC_LOSS_TRIMMED_LAST,	/* the last switch did */
	MRC_LOSS_REFUSED,	/* the responder had no room */
	MRC_LOSS_UNSENT,	/* this host could not build the packet */
	MRC_LOSS_LOCAL,		/* our own port dropped the packet */
};

enum mrc_loss_verdict {
	MRC_VERDICT_LOST,
	MRC_VERDICT_WAIT,	/* not yet, but a later packet of the plane may be lost */
	MRC_VERDICT_WAIT_ALL,	/* not yet, and neither is any later packet of the plane */
};

/**
 * struct mrc_packet - a write that is not known to have arrived
 * @sent_ns: when the latest copy was sent
 * @psn: its PSN
 * @entropy: the EV of the latest copy
 * @path: the path of that copy, or %MRC_PATH_NONE if the path has been removed
 * @size: the nominal size
 * @tries: how many copies were sent, saturating
 * @lane: the processor that sent the latest copy, modulo %MRC_LANES
 * @plane: the plane of the latest copy
 * @loss: an &enum mrc_loss
 * @unblamed: a copy was lost as %MRC_LOSS_UNANSWERED, and the window has not been cut for it
 * @timeouts: how many were lost as %MRC_LOSS_TIMEOUT, saturating
 * @overtaken: the last copy to be lost had been overtaken on its own path
 * @behind: the KiB that our port held when the latest copy was sent, saturating
 */
struct mrc_packet {
	u64 sent_ns;
	u32 psn;
	u32 entropy;
	u16 path;
	u16 size;
	u8 tries:5;
	u8 lane:3;
	u8 plane:3;
	u8 loss:4;
	u8 unblamed:1;
	u16 timeouts:4;
	u16 overtaken:1;
	u16 behind:11;
};

static inline void mrc_packet_set_behind(struct mrc_packet *packet, u32 bytes)
{
	packet->behind = bytes < 2047 * 1024 ? (bytes + 1023) / 1024 : 2047;
}

/**
 * struct mrc_sender - the state that all queue pairs to one peer share
 * @paths: the paths
 * @cc: the congestion window
 * @poll_ns: when mrc_sender_poll() next has work
 * @lane_ns: by &mrc_packet.lane, what &mrc_path_set.written_ns is for all of them
 */
struct mrc_sender {
	struct mrc_path_set paths;
	struct mrc_nscc cc;
	u64 poll_ns;
	u64 lane_ns[MRC_LANES];
};

/* sender.c counts the bytes in flight, and keeps @paths and @cc in step. */
void mrc_sender_charge(struct mrc_sender *sender, u8 plane, u32 size, u64 now);
void mrc_sender_add(struct mrc_sender *sender, struct mrc_packet *packet, u16 path, u32 size,
		    u64 now);
void mrc_sender_delivered(struct mrc_sender *sender, const struct mrc_packet *packet, u64 rtt_ns);
void mrc_sender_delivered_more(struct mrc_sender *sender, const struct mrc_packet *packet,
			       u32 count);
void mrc_sender_followed(struct mrc_sender *sender, u16 path, u8 lane, u64 sent_ns, u64 rtt_ns);
void mrc_sender_remove(struct mrc_sender *sender, const struct mrc_packet *packet);
bool mrc_sender_mark(struct mrc_sender *sender, u16 path, enum mrc_mark mark, u64 now);
bool mrc_sender_overtook(const struct mrc_sender *sender, const struct mrc_packet *packet,
			 u64 rtt_ns);
u64 mrc_sender_fabric_rtt_ns(const struct mrc_sender *sender, const struct mrc_packet *packet,
			     u64 rtt_ns);
u64 mrc_sender_poll(struct mrc_sender *sender, mrc_path_probe_t *probe, u64 now);

/* loss.c decides which packets are lost. */
bool mrc_packet_is_echoed(const struct mrc_packet *packet, u32 entropy, bool rtx);
enum mrc_loss_verdict mrc_loss_check(struct mrc_sender *sender, const struct mrc_packet *packet,
				     u64 min_age_ns, u64 now, u64 *next_ns);
void mrc_loss_declare(struct mrc_sender *sender, struct mrc_packet *packet, enum mrc_loss why,
		      u64 now);
bool mrc_loss_review(struct mrc_sender *sender, const struct mrc_packet *packet,
		     const struct mrc_header *sack, u64 now);

#endif /* _MRC_PROTO_SENDER_H */
