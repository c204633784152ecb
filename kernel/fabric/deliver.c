// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Checks the iCRC of what has arrived, and gives it to the transport: a train as a whole,
 * and anything else packet by packet.
 */

#include <linux/etherdevice.h>
#include <linux/ip.h>
#include <linux/unaligned.h>
#include <net/ipv6.h>

#include "fabric/crc.h"
#include "fabric/datapath.h"
#include "fabric/inbox.h"
#include "fabric/prober.h"

#define MRC_PACKET_MIN	(MRC_BTH_LEN + MRC_ICRC_LEN)

static void mrc_deliver_packet(struct mrc_dev *mdev, struct sk_buff *skb, const struct mrc_rx *rx)
{
	if (!mrc_prober_receive(mdev, skb, rx))
		mdev->ops->receive(mdev, skb, rx);
}

/* Whether the @total bytes of @skb are intact, and are one train. */
static bool mrc_deliver_read_train(struct sk_buff *skb, const u8 *ip, u32 total,
				   struct mrc_train *train)
{
	struct mrc_crc_walk walk = { .ip = ip };
	u32 size = skb_shinfo(skb)->gso_size;

	mrc_cursor_start(&walk.cursor, skb);
	if (size < MRC_TRAIN_GAP || total <= size || !mrc_crc_check_next(&walk, size) ||
	    !mrc_train_begin(train, &walk.headers, size - MRC_ICRC_LEN))
		return false;

	for (total -= size; total > size; total -= size)
		if (!mrc_crc_check_next(&walk, size) || !mrc_train_add(train, &walk.headers))
			return false;

	return total >= MRC_TRAIN_GAP && mrc_crc_check_next(&walk, total) &&
	       mrc_train_end(train, &walk.headers, total - MRC_ICRC_LEN);
}

/* Delivers a copy of the next packet of @walk. */
static void mrc_deliver_copy(struct mrc_dev *mdev, struct mrc_crc_walk *walk, struct sk_buff *skb,
			     const struct mrc_rx *rx)
{
	u32 len = rx->len + MRC_ICRC_LEN;
	struct sk_buff *copy = alloc_skb(len, GFP_ATOMIC | __GFP_NOWARN);
	struct mrc_crc_walk alone = { .cursor = walk->cursor, .ip = walk->ip };
	struct mrc_cursor start = walk->cursor;

	/* GRO also joins IPv4 packets that all have the same identification. */
	bool intact = mrc_crc_check_next(walk, len) || mrc_crc_check_next(&alone, len);

	if (!copy)
		mrc_packet_drop(mdev, skb_get(skb), MRC_DROP_NO_MEMORY);
	else if (!intact || !mrc_cursor_read(&start, __skb_put(copy, len), len))
		mrc_packet_drop(mdev, copy, MRC_DROP_BAD_ICRC);
	else
		mrc_deliver_packet(mdev, copy, rx);
}

/* A train with a damaged or repeated packet comes here, and what GRO makes of other packets. */
static void mrc_deliver_apart(struct mrc_dev *mdev, struct sk_buff *skb, const u8 *ip,
			      struct mrc_rx *rx)
{
	u32 len, left = rx->len + MRC_ICRC_LEN;
	struct mrc_crc_walk walk = { .ip = ip };

	mrc_cursor_start(&walk.cursor, skb);
	for (; left; left -= len) {
		len = min_t(u32, skb_shinfo(skb)->gso_size, left);
		if (len < MRC_PACKET_MIN) {
			mrc_packet_drop(mdev, skb, MRC_DROP_TRUNCATED);
			return;
		}
		rx->len = len - MRC_ICRC_LEN;
		rx->udp_len = sizeof(struct udphdr) + len;
		mrc_deliver_copy(mdev, &walk, skb, rx);
	}
	consume_skb(skb);
}

static void mrc_deliver_describe(struct sk_buff *skb, struct mrc_rx *rx)
{
	const struct udphdr *udp = (const struct udphdr *)skb->data - 1;
	const struct mrc_arrival_cb *cb = mrc_arrival_cb(skb);
	const struct ipv6hdr *ipv6 = (void *)skb->data - cb->lower_len;
	const struct iphdr *ipv4 = (void *)ipv6;

	*rx = (struct mrc_rx){
		.entropy = ntohs(udp->source),
		.len = cb->len,
		.udp_len = ntohs(udp->len),
		.plane = cb->plane,
		.congested = cb->congested,
		.trim = cb->trim,
	};
	if (ipv4->version == 4) {
		ipv6_addr_set_v4mapped(ipv4->daddr, &rx->local);
		ipv6_addr_set_v4mapped(ipv4->saddr, &rx->remote);
	} else {
		rx->local = ipv6->daddr;
		rx->remote = ipv6->saddr;
		rx->entropy |= (u32)get_unaligned_be16(ipv6->flow_lbl + 1) << 16;
	}
	if (!cb->looped)
		ether_addr_copy(rx->mac, eth_hdr(skb)->h_source);
}

void mrc_deliver(struct mrc_dev *mdev, struct sk_buff *skb)
{
	const struct mrc_arrival_cb *cb = mrc_arrival_cb(skb);
	const u8 *ip = cb->looped ? NULL : skb->data - cb->lower_len;
	struct mrc_train train __mrc_uninitialized;
	struct mrc_rx rx;

	mrc_deliver_describe(skb, &rx);
	if (!skb_is_gso(skb) || rx.trim) {
		if (!ip || rx.trim || mrc_crc_check(skb, ip, rx.len + MRC_ICRC_LEN))
			mrc_deliver_packet(mdev, skb, &rx);
		else
			mrc_packet_drop(mdev, skb, MRC_DROP_BAD_ICRC);
	} else if (mrc_deliver_read_train(skb, ip, rx.len + MRC_ICRC_LEN, &train) &&
		   mdev->ops->receive_train(mdev, skb, &rx, &train)) {
		mrc_stat_inc(mdev, MRC_STAT_RX_TRAINS);
	} else {
		mrc_deliver_apart(mdev, skb, ip, &rx);
	}
}
