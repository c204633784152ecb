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

#include <linux/unaligned.h>

#include "proto/psn.h"
#include "proto/wire.h"

#define MRC_TRAIN_HEADER_LEN	32U	/* BTH, METH and RETH */
#define MRC_TRAIN_GAP		(MRC_ICRC_LEN + MRC_TRAIN_HEADER_LEN)

/* The headers of a packet of a train, as on the wire. */
struct mrc_train_headers {
	u8 bytes[MRC_TRAIN_HEADER_LEN];
};

/**
 * struct mrc_train - the headers of a train that has arrived
 * @first: those of its first packet, from which all but the last follow
 * @last: those of its last
 * @expected: while packets are added, those of the next, if it is not the last
 * @count: the number of its packets
 */
struct mrc_train {
	struct mrc_header first;
	struct mrc_header last;
	struct mrc_train_headers expected;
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

/* Turns the @headers of a full packet into those of the Write Middle that follows it. */
static inline void mrc_train_step(struct mrc_train_headers *headers, u32 pmtu)
{
	u8 *psn = headers->bytes + MRC_BTH_LEN - 3, *va = headers->bytes + MRC_BTH_LEN + 4;

	headers->bytes[0] = MRC_OP_WRITE_MIDDLE;
	put_unaligned_be24((get_unaligned_be24(psn) + 1) & MRC_PSN_MASK, psn);
	put_unaligned_be64(get_unaligned_be64(va) + pmtu, va);
}

/* Adds a full packet that is neither the first nor the last. Returns whether it belongs there. */
static inline bool mrc_train_add(struct mrc_train *train, const struct mrc_train_headers *headers)
{
	u64 differences = 0;
	u32 i;

	for (i = 0; i < MRC_TRAIN_HEADER_LEN; i += sizeof(differences))
		differences |= get_unaligned_be64(headers->bytes + i) ^
			       get_unaligned_be64(train->expected.bytes + i);
	mrc_train_step(&train->expected, train->first.write.len);
	train->count++;
	return !differences && train->first.write.dmalen > 2 * train->first.write.len;
}

bool mrc_train_begin(struct mrc_train *train, const struct mrc_train_headers *headers, u32 len);
bool mrc_train_end(struct mrc_train *train, const struct mrc_train_headers *headers, u32 len);

#endif /* _MRC_PROTO_TRAIN_H */
