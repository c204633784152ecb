/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A burst of writes, on its way from plan.c through build.c to xmit.c. */
#ifndef _MRC_TRANSPORT_PLAN_H
#define _MRC_TRANSPORT_PLAN_H

#include <linux/sizes.h>

#include "transport/qp.h"

#define MRC_BURST_WRITES	16	/* each a packet or a train */
#define MRC_BURST_BYTES		SZ_256K
#define MRC_RETRY_NS		NSEC_PER_MSEC	/* with no plane or no memory */

enum mrc_trains_mode {
	MRC_TRAINS_NEVER,
	MRC_TRAINS_AUTO,
	MRC_TRAINS_ALWAYS,
};

extern unsigned int mrc_trains_mode;	/* the module parameter "trains" */

/* One write packet or one train, from its planning until it is sent. */
struct mrc_planned {
	struct mrc_qp *qp;		/* its queue pair, valid under RCU */
	struct mrc_msg *msg;		/* its message, valid until the packet is built */
	const struct mrc_path *path;	/* its path, valid under RCU */
	struct sk_buff *skbs;		/* once it is built; a list */
	u32 psn;			/* of its first packet */
	u32 entropy;
	int error;			/* why it was not built or sent, or 0 */
	u8 count;			/* its packets */
	u8 sent;			/* and those that left before any @error */
	bool rtx;			/* BTH.rtx */
	bool ack_request;		/* BTH.ar, in its last packet */
};

struct mrc_burst {
	struct mrc_planned writes[MRC_BURST_WRITES];
	unsigned int count;
	u32 bytes;			/* the nominal size of @writes */
	bool waited;			/* the ports were full before this burst */
	bool yield;			/* writes are left to &mrc_peer.sequel */
	struct mrc_room room;		/* what is left for further writes */
};

static inline u32 mrc_plan_payload_len(const struct mrc_qp *qp, const struct mrc_msg *msg, u32 psn)
{
	return min_t(u32, msg->len - (psn - msg->first_psn) * qp->local.pmtu, qp->local.pmtu);
}

void mrc_plan_header(struct mrc_header *hdr, const struct mrc_qp *qp, const struct mrc_msg *msg,
		     u32 psn);
void mrc_plan_count(struct mrc_qp *qp, const struct mrc_packet *packet, bool rtx, s64 len,
		    s64 count);
void mrc_plan_burst(struct mrc_peer *peer, struct mrc_burst *burst, u64 resume_ns);
int mrc_build(struct mrc_dev *mdev, struct mrc_planned *write);

#endif /* _MRC_TRANSPORT_PLAN_H */
