// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The invariant CRC (iCRC) of the packets in an skb, which holds one packet or a train. */

#include <linux/crc32.h>
#include <linux/udp.h>

#include "compat/crc32.h"
#include "fabric/crc.h"
#include "proto/icrc.h"

struct mrc_icrc {
	__le32 value;
} __packed;

/* Continues @crc over the next @len bytes. */
static __always_inline u32 mrc_crc_over(struct mrc_cursor *cursor, u32 crc, u32 len)
{
	u32 span;

	for (; len && (span = mrc_cursor_span(cursor, len)); len -= span) {
		void *data = mrc_cursor_take(cursor, span);

		crc = mrc_crc32(crc, data, span);
		kunmap_local(data);
	}
	return crc;
}

/* The CRC register at the end of a lone packet. Leaves @cursor, which is at the BTH, there. */
static u32 mrc_crc_lone(struct mrc_cursor *cursor, const u8 *ip, u32 len)
{
	u32 head = min(len - MRC_ICRC_LEN, MRC_TRAIN_HEADER_LEN);

	mrc_cursor_skip(cursor, head);
	return mrc_crc_over(cursor, mrc_icrc_begin(ip, head), len - MRC_ICRC_LEN - head);
}

/* The same for the next packet of @walk. Under IPv6, only the last packet's lower headers can
 * differ from those before.
 */
static __always_inline u32 mrc_crc_next(struct mrc_crc_walk *walk, u32 len)
{
	u32 crc, head = min(len - MRC_ICRC_LEN, MRC_TRAIN_HEADER_LEN);

	if (likely(head == sizeof(walk->headers)))
		mrc_cursor_get(&walk->cursor, &walk->headers);
	else
		mrc_cursor_read(&walk->cursor, &walk->headers, head);
	mrc_icrc_mask_bth(walk->headers.bytes);

	if (!walk->ip)
		return mrc_cursor_skip(&walk->cursor, len - MRC_ICRC_LEN - head);

	if (walk->lower_len != len || walk->ip[0] >> 4 == 4)
		walk->lower = mrc_icrc_lower(walk->ip, len, walk->index);
	walk->lower_len = len;
	walk->index++;

	crc = crc32_le(walk->lower, walk->headers.bytes, head);
	return mrc_crc_over(&walk->cursor, crc, len - MRC_ICRC_LEN - head);
}

bool mrc_crc_check(const struct sk_buff *skb, const u8 *ip, u32 len)
{
	struct mrc_cursor cursor;
	struct mrc_icrc found;
	u32 crc;

	mrc_cursor_start(&cursor, skb);
	crc = mrc_crc_lone(&cursor, ip, len);
	return mrc_cursor_get(&cursor, &found) && le32_to_cpu(found.value) == mrc_icrc_finish(crc);
}

bool mrc_crc_check_next(struct mrc_crc_walk *walk, u32 len)
{
	u32 crc = mrc_crc_next(walk, len);
	struct mrc_icrc found;

	return mrc_cursor_get(&walk->cursor, &found) &&
	       (!walk->ip || le32_to_cpu(found.value) == mrc_icrc_finish(crc));
}

static __always_inline void mrc_crc_put(struct mrc_cursor *cursor, u32 crc)
{
	u32 icrc = mrc_icrc_finish(crc), left, span, i;

	for (left = MRC_ICRC_LEN; left && (span = mrc_cursor_span(cursor, left)); left -= span) {
		u8 *to = mrc_cursor_take(cursor, span);

		for (i = 0; i < span; i++, icrc >>= 8)
			to[i] = icrc;
		kunmap_local(to);
	}
}

void mrc_crc_seal(struct sk_buff *skb)
{
	u32 offset = skb_transport_offset(skb) + sizeof(struct udphdr);
	u32 size = skb_shinfo(skb)->gso_size;
	struct mrc_crc_walk walk = { .ip = skb->data };

	mrc_cursor_start(&walk.cursor, skb);
	mrc_cursor_skip(&walk.cursor, offset);
	if (!size)
		mrc_crc_put(&walk.cursor, mrc_crc_lone(&walk.cursor, skb->data, skb->len - offset));
	for (; size && offset < skb->len; offset += size)
		mrc_crc_put(&walk.cursor, mrc_crc_next(&walk, min(size, skb->len - offset)));
}
