/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The invariant CRC (iCRC) of the packets in an skb. */
#ifndef _MRC_FABRIC_CRC_H
#define _MRC_FABRIC_CRC_H

#include <linux/skbuff.h>
#include <linux/udp.h>

#include "proto/train.h"

/**
 * struct mrc_crc_walk - a walk through an skb, packet by packet
 * @headers: the start of the packet last walked
 * @index: the next packet's place in the skb; 0 at first
 */
struct mrc_crc_walk {
	u8 headers[MRC_TRAIN_HEADER_LEN];
	u32 index;

	/* private: crc.c's */
	struct skb_seq_state state;
	const u8 *ip;
	const u8 *next;
	u32 ready;	/* the contiguous bytes at @next */
	u32 done;	/* the bytes before @next */
	u32 lower;	/* see mrc_crc_lower() */
	u32 lower_len;
};

/* The first packet's BTH is at @offset. Its headers are linear, from the IP header at @ip on.
 * @ip is NULL for packets from this host, which have neither lower headers nor a real iCRC.
 * Until mrc_crc_stop(), a page may be mapped by kmap_atomic().
 */
void mrc_crc_start(struct mrc_crc_walk *walk, struct sk_buff *skb, u32 offset, const u8 *ip);
void mrc_crc_stop(struct mrc_crc_walk *walk);

/* Whether the next packet, of @len bytes from BTH to iCRC, is intact. @len covers both. */
bool mrc_crc_check(struct mrc_crc_walk *walk, u32 len);

/* Fills in each iCRC of @skb, which starts at the IP header. No iCRC spans two fragments. */
void mrc_crc_seal(struct sk_buff *skb);

#endif /* _MRC_FABRIC_CRC_H */
