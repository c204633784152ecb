/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A train: consecutive writes of one message, on one path. Within a host a train may be one
 * buffer, as UDP segmentation offload takes it and GRO makes it:
 *
 *	IP | UDP | headers, payload, iCRC | headers, payload, iCRC | ...
 *
 * Every packet but the last is full, and none has a timestamp or an Immediate. So the
 * payload has a gap of the same length after every PMTU bytes.
 */
#ifndef _MRC_PROTO_TRAIN_H
#define _MRC_PROTO_TRAIN_H

#include "proto/wire.h"

#define MRC_TRAIN_HEADER_LEN	32U	/* BTH, METH and RETH */
#define MRC_TRAIN_GAP		(MRC_ICRC_LEN + MRC_TRAIN_HEADER_LEN)

/**
 * struct mrc_train - the headers of a train that has arrived
 * @first: those of its first packet, from which all but the last follow
 * @last: those of its last
 * @count: the number of its packets; 0 at first
 */
struct mrc_train {
	struct mrc_header first;
	struct mrc_header last;
	u32 count;
};

static inline u32 mrc_train_payload_len(const struct mrc_train *train)
{
	return (train->count - 1) * train->first.write.len + train->last.write.len;
}

/* Where byte @offset of the payload is, counted from the first. Shortens @len to what lies
 * before the next gap. A lone packet's payload ends before the first gap.
 */
static inline u32 mrc_train_locate(u32 pmtu, u32 offset, u32 *len)
{
	u32 before_gap = pmtu - (offset & (pmtu - 1));

	if (*len > before_gap)
		*len = before_gap;
	return offset + offset / pmtu * MRC_TRAIN_GAP;
}

bool mrc_train_add(struct mrc_train *train, const u8 *headers, u32 len);

#endif /* _MRC_PROTO_TRAIN_H */
