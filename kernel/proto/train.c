// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Tells a train from other packets that GRO has joined. */

#include "proto/train.h"

static bool mrc_train_parse(struct mrc_header *hdr, const struct mrc_train_headers *headers,
			    u32 len, u32 pmtu)
{
	return mrc_wire_peek_len(headers->bytes) == MRC_TRAIN_HEADER_LEN &&
	       mrc_wire_parse(hdr, headers->bytes, len) >= 0 && !hdr->rtx &&
	       mrc_wire_write_is_valid(hdr, pmtu);
}

/* Starts @train with a packet of @len bytes up to its iCRC. Returns whether one can start so. */
bool mrc_train_begin(struct mrc_train *train, const struct mrc_train_headers *headers, u32 len)
{
	u32 pmtu = len - MRC_TRAIN_HEADER_LEN;

	train->count = 1;
	train->expected = *headers;
	mrc_train_step(&train->expected, pmtu);
	return mrc_wire_pmtu_is_valid(pmtu) && mrc_train_parse(&train->first, headers, len, pmtu) &&
	       !mrc_op_ends_message(train->first.opcode) && !train->first.ack_request;
}

/* Adds the last packet. Only that may ask for a SACK, end the message, and be short. */
bool mrc_train_end(struct mrc_train *train, const struct mrc_train_headers *headers, u32 len)
{
	const struct mrc_header *first = &train->first;
	struct mrc_header *last = &train->last;
	u32 before = train->count++;

	return mrc_train_parse(last, headers, len, first->write.len) &&
	       (last->opcode == MRC_OP_WRITE_MIDDLE || last->opcode == MRC_OP_WRITE_LAST) &&
	       last->psn == ((first->psn + before) & MRC_PSN_MASK) &&
	       last->write.va == first->write.va + before * first->write.len &&
	       last->write.rkey == first->write.rkey && last->write.dmalen == first->write.dmalen &&
	       last->dqp == first->dqp && last->pkey == first->pkey;
}
