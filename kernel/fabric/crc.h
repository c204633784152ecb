/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The invariant CRC (iCRC) of the packets in an skb. */
#ifndef _MRC_FABRIC_CRC_H
#define _MRC_FABRIC_CRC_H

#include "fabric/cursor.h"
#include "proto/train.h"

/**
 * struct mrc_crc_walk - a walk through the packets of a GSO skb
 * @cursor: at the BTH of the next packet
 * @headers: the start of the packet before it, with the bits set that the iCRC leaves out
 * @ip: the skb's IP header; NULL for a packet from this host, which has no real iCRC
 * @index: the next packet's place in the skb
 * @lower: the CRC register after the IP and UDP headers of the packet before it
 * @lower_len: the length of that packet, or 0
 */
struct mrc_crc_walk {
	struct mrc_cursor cursor;
	struct mrc_train_headers headers;
	const u8 *ip;
	u32 index;
	u32 lower;
	u32 lower_len;
};

/* These check a packet of @len bytes from BTH to iCRC, which is at least both. The first is for
 * a lone packet, which starts @skb. Its headers are linear, from the IP header at @ip on.
 */
bool mrc_crc_check(const struct sk_buff *skb, const u8 *ip, u32 len);
bool mrc_crc_check_next(struct mrc_crc_walk *walk, u32 len);

/* Fills in each iCRC of @skb, which starts at the IP header. */
void mrc_crc_seal(struct sk_buff *skb);

#endif /* _MRC_FABRIC_CRC_H */
