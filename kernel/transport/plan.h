/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A burst of writes, on its way from plan.c to xmit.c. */
#ifndef _MRC_TRANSPORT_PLAN_H
#define _MRC_TRANSPORT_PLAN_H

#include "transport/qp.h"

#define MRC_BURST_PACKETS	16
#define MRC_RETRY_NS		NSEC_PER_MSEC	/* with no plane or no memory */

/* One write packet, from its planning until it is sent. */
struct mrc_planned {
	struct mrc_qp *qp;		/* its queue pair, valid under RCU */
	struct mrc_msg *msg;		/* its message, valid until the packet is built */
	const struct mrc_path *path;	/* its path, valid under RCU */
	struct sk_buff *skb;		/* once it is built */
	u32 psn;
	u32 entropy;
	int error;			/* why it was not built or sent, or 0 */
	bool rtx;			/* BTH.rtx */
	bool ack_request;		/* BTH.ar */
};

struct mrc_burst {
	struct mrc_planned writes[MRC_BURST_PACKETS];
	unsigned int count;
	struct mrc_room room;		/* what is left for further writes */
};

void mrc_plan_header(struct mrc_header *hdr, const struct mrc_qp *qp, const struct mrc_msg *msg,
		     u32 psn);
void mrc_plan_count(struct mrc_qp *qp, const struct mrc_packet *packet, bool rtx, u32 len,
		    s64 sign);
void mrc_plan_burst(struct mrc_peer *peer, struct mrc_burst *burst, u64 resume_ns);

#endif /* _MRC_TRANSPORT_PLAN_H */
