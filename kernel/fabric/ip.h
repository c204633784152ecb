/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Ordinary IP over the mrc device. */
#ifndef _MRC_FABRIC_IP_H
#define _MRC_FABRIC_IP_H

#include "fabric/dev.h"

netdev_tx_t mrc_ip_xmit(struct sk_buff *skb, struct net_device *dev);

/* Makes a packet from a plane look as if it had arrived on the mrc device, without
 * its first @outer_len bytes. Consumes it unless it returns %RX_HANDLER_ANOTHER.
 */
rx_handler_result_t mrc_ip_receive(struct mrc_dev *mdev, struct sk_buff *skb, u32 outer_len,
				   __be16 protocol);

#endif /* _MRC_FABRIC_IP_H */
