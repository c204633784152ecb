// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Tells a train from other packets that GRO has joined. */

#include "proto/psn.h"
#include "proto/train.h"

/* Whether @next is the packet after @hdr, and @hdr needs no answer of its own. */
static bool mrc_train_follows(const struct mrc_header *next, const struct mrc_header *hdr, u32 pmtu)
{
	return !mrc_op_ends_message(hdr->opcode) && !hdr->ack_request && hdr->write.len == pmtu &&
	       (next->opcode == MRC_OP_WRITE_MIDDLE || next->opcode == MRC_OP_WRITE_LAST) &&
	       next->psn == ((hdr->psn + 1) & MRC_PSN_MASK) &&
	       next->write.va == hdr->write.va + pmtu && next->write.rkey == hdr->write.rkey &&
	       next->write.dmalen == hdr->write.dmalen && next->dqp == hdr->dqp &&
	       next->pkey == hdr->pkey;
}

/**
 * mrc_train_add() - add a packet to a train
 * @train: the packets so far
 * @headers: the first %MRC_TRAIN_HEADER_LEN bytes of the packet, from its BTH
 * @len: the packet's length up to the iCRC, at least %MRC_TRAIN_HEADER_LEN
 *
 * Return: whether the packet belongs there.
 */
bool mrc_train_add(struct mrc_train *train, const u8 *headers, u32 len)
{
	struct mrc_header hdr;

	if (mrc_wire_peek_len(headers) != MRC_TRAIN_HEADER_LEN ||
	    mrc_wire_parse(&hdr, headers, len) < 0 || hdr.rtx)
		return false;

	if (!train->count)
		train->first = hdr;
	else if (!mrc_train_follows(&hdr, &train->last, train->first.write.len))
		return false;

	train->last = hdr;
	train->count++;
	return mrc_wire_pmtu_is_valid(train->first.write.len) &&
	       mrc_wire_write_is_valid(&hdr, train->first.write.len);
}
