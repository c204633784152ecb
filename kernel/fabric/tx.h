/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The way out. All of it needs RCU and bottom halves off, and consumes the skb. */
#ifndef _MRC_FABRIC_TX_H
#define _MRC_FABRIC_TX_H

#include "fabric/dev.h"

/* mrc_packet_send(), with the whole traffic class byte given. */
int mrc_tx_packet(struct mrc_dev *mdev, struct sk_buff *skb, const struct mrc_tx *tx, u8 tclass);

/* Sends the IP packet at the start of @skb to @remote over @path, by way of @mac
 * unless that is NULL.
 */
int mrc_tx_ip(struct mrc_dev *mdev, struct sk_buff *skb, const struct in6_addr *remote,
	      const struct mrc_path *path, const u8 *mac);

#endif /* _MRC_FABRIC_TX_H */
