// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The invariant CRC (iCRC) of the packets in an skb, which holds one packet or a train. */

#include "compat/crc32.h"
#include "fabric/crc.h"
#include "proto/icrc.h"

void mrc_crc_start(struct mrc_crc_walk *walk, struct sk_buff *skb, u32 offset, const u8 *ip)
{
	walk->ip = ip;
	walk->done = 0;
	walk->ready = 0;
	walk->index = 0;
	walk->lower_len = 0;
	skb_prepare_seq_read(skb, offset, skb->len, &walk->state);
}

void mrc_crc_stop(struct mrc_crc_walk *walk)
{
	skb_abort_seq_read(&walk->state);
}

/* Steps over the next bytes that are contiguous, at most @len. Returns their number, which is
 * 0 only if the skb has no more that can be read.
 */
static u32 mrc_crc_step(struct mrc_crc_walk *walk, u32 len, const u8 **data)
{
	if (!walk->ready)
		walk->ready = skb_seq_read(walk->done, &walk->next, &walk->state);

	len = min(len, walk->ready);
	*data = walk->next;
	walk->next += len;
	walk->ready -= len;
	walk->done += len;
	return len;
}

static bool mrc_crc_read(struct mrc_crc_walk *walk, u8 *to, u32 len)
{
	const u8 *data;
	u32 part;

	for (; len && (part = mrc_crc_step(walk, len, &data)); len -= part, to += part)
		memcpy(to, data, part);
	return !len;
}

/* The CRC register after the IP and UDP headers of the next packet, which has @len bytes
 * beyond them. In a train of IPv6 packets, only the last can differ from the one before.
 */
static u32 mrc_crc_lower(struct mrc_crc_walk *walk, u32 len)
{
	if (walk->lower_len != len || walk->ip[0] >> 4 == 4)
		walk->lower = mrc_icrc_lower(walk->ip, len, walk->index);
	walk->lower_len = len;
	return walk->lower;
}

/* Walks up to the iCRC of the next packet, and writes to @icrc what that should be. */
static bool mrc_crc_compute(struct mrc_crc_walk *walk, u32 len, u8 *icrc)
{
	u32 head = min(len - MRC_ICRC_LEN, MRC_TRAIN_HEADER_LEN), rest = len - MRC_ICRC_LEN - head;
	const u8 *data;
	u32 crc = 0, part;

	if (!mrc_crc_read(walk, walk->headers, head))
		return false;

	if (skb_is_gso(walk->state.root_skb) && walk->ip)
		crc = mrc_icrc_headers(mrc_crc_lower(walk, len), walk->headers, head);
	else if (walk->ip)
		crc = mrc_icrc_begin(walk->ip, head);

	for (; rest && (part = mrc_crc_step(walk, rest, &data)); rest -= part)
		if (walk->ip)
			crc = mrc_crc32(crc, data, part);

	mrc_icrc_finish(crc, icrc);
	walk->index++;
	return !rest;
}

bool mrc_crc_check(struct mrc_crc_walk *walk, u32 len)
{
	u8 expected[MRC_ICRC_LEN], found[MRC_ICRC_LEN];

	return mrc_crc_compute(walk, len, expected) && mrc_crc_read(walk, found, sizeof(found)) &&
	       (!walk->ip || !memcmp(expected, found, sizeof(found)));
}

void mrc_crc_seal(struct sk_buff *skb)
{
	u32 offset = skb_transport_offset(skb) + sizeof(struct udphdr);
	u32 size = skb_shinfo(skb)->gso_size ?: skb->len;
	struct mrc_crc_walk walk;
	u8 icrc[MRC_ICRC_LEN];
	const u8 *room;

	mrc_crc_start(&walk, skb, offset, skb->data);
	for (; offset < skb->len; offset += size)
		if (mrc_crc_compute(&walk, min(size, skb->len - offset), icrc) &&
		    !WARN_ON_ONCE(mrc_crc_step(&walk, sizeof(icrc), &room) != sizeof(icrc)))
			memcpy((u8 *)room, icrc, sizeof(icrc));
	mrc_crc_stop(&walk);
}
