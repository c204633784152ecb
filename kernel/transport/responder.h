/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The receiving half of a queue pair. */
#ifndef _MRC_TRANSPORT_RESPONDER_H
#define _MRC_TRANSPORT_RESPONDER_H

#include <linux/interrupt.h>

#include "fabric/fabric.h"
#include "proto/recv_window.h"
#include "proto/train.h"

struct mrc_qp;

/* The Immediate of a message whose last packet is placed, but not all before it. */
struct mrc_held_imm {
	u32 psn;
	u32 imm;
	u32 len;
};

/**
 * struct mrc_echo - what a SACK or NACK says about the packet that it answers
 * @waiting_ns: since when the answer has been put off, if that is to be reported
 * @psn: the packet's PSN
 * @entropy: its EV
 * @timestamp: its timestamp
 * @plane: the plane for the answer
 */
struct mrc_echo {
	u64 waiting_ns;
	u32 psn;
	u32 entropy;
	struct mrc_timestamp timestamp;
	u8 plane;
};

/**
 * struct mrc_responder - the receiving half of a queue pair
 * @lock: guards all but @pressure; never held while a payload is copied
 * @win: its PSNs
 * @memory: the one allocation behind @win and @imms
 * @imms: a ring of @imm_slots held Immediates, sorted by PSN
 * @imm_slots: the max_wimm that the peer was promised
 * @imm_first: the oldest of them
 * @imm_count: how many there are
 * @succeeded: this PSN and all before it are placed, and their Immediates taken
 * @messages: how many messages that completes
 * @fault_psn: with @syndrome, the first packet that was refused
 * @syndrome: the NAK that is due once @succeeded reaches that packet, or 0
 * @error: the error with which the queue pair then fails
 * @pressure: the back-pressure that the socket asks for
 * @restores: how many more SACKs are to say that the back-pressure has ended
 * @bytes: payload placed
 * @batch_end: runs once the packets that were waiting have been received
 * @postponed: with @sack_owed, the latest packet whose SACK is left to @batch_end
 * @packets: how many packets came since the last SACK
 * @planes: the planes on which they came
 * @reply_plane: the plane of the last postponed SACK
 * @sack_owed: no SACK has been sent since @postponed came
 * @progress_owed: the cumulative ACK moved, and the socket is yet to be told
 */
struct mrc_responder {
	spinlock_t lock;		/* see above */
	struct mrc_recv_window win;
	void *memory;
	struct mrc_held_imm *imms;
	u16 imm_slots;
	u16 imm_first;
	u16 imm_count;
	u32 succeeded;
	u32 messages;
	u32 fault_psn;
	u8 syndrome;
	int error;
	u8 pressure;
	u8 restores;
	u64 bytes;
	struct tasklet_struct batch_end;
	struct mrc_echo postponed;
	u32 packets;
	u8 planes;
	u8 reply_plane;
	bool sack_owed;
	bool progress_owed;
};

void mrc_responder_init(struct mrc_responder *resp);
void mrc_responder_free(struct mrc_responder *resp);
int mrc_responder_alloc(struct mrc_qp *qp);
void mrc_responder_start(struct mrc_qp *qp);
void mrc_responder_quiesce(struct mrc_qp *qp);
void mrc_responder_receive(struct mrc_qp *qp, struct mrc_dev *mdev, struct sk_buff *skb,
			   const struct mrc_header *hdr, const struct mrc_rx *rx);
bool mrc_responder_receive_train(struct mrc_qp *qp, struct mrc_dev *mdev, struct sk_buff *skb,
				 const struct mrc_train *train, const struct mrc_rx *rx);

#endif /* _MRC_TRANSPORT_RESPONDER_H */
