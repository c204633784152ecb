/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The data path's calls between its own files. */
#ifndef _MRC_FABRIC_DATAPATH_H
#define _MRC_FABRIC_DATAPATH_H

#include "fabric/dev.h"

/* deliver.c */

/* The &mrc_deliver_t of every inbox. */
void mrc_deliver(struct mrc_dev *mdev, struct sk_buff *skb);

/* offload.c */

/* Asks for the checksums of the train @skb, which starts at its IP header. */
void mrc_offload_request(struct sk_buff *skb);

/* These need RTNL, and take the instance lock of the plane's link. */
void mrc_offload_attach(struct mrc_plane *plane);
void mrc_offload_detach(struct mrc_plane *plane);

/* queue.c */

int mrc_queues_init(struct mrc_dev *mdev);
void mrc_queues_stop(struct mrc_dev *mdev);
void mrc_queues_free(struct mrc_dev *mdev);

/* The rate or the MTU of @plane may have changed. Needs RTNL. */
void mrc_queue_configure(struct mrc_plane *plane);

/* Counts @skb against the plane's limit until it is freed. */
void mrc_queue_charge(struct mrc_dev *mdev, u8 plane, struct sk_buff *skb);

/* tx.c: these need RCU and bottom halves off, and consume the skb. */

/* Like mrc_packet_send(), but with the DSCP and ECN bits given in @tclass. */
int mrc_tx_packet(struct mrc_dev *mdev, struct sk_buff *skb, const struct mrc_tx *tx, u8 tclass);

/* Sends the IP packet at the start of @skb over @path, to @mac or, if that is NULL, to the
 * next hop for @remote.
 */
int mrc_tx_ip(struct mrc_dev *mdev, struct sk_buff *skb, const struct in6_addr *remote,
	      const struct mrc_path *path, const u8 *mac);

/* ip.c */

netdev_tx_t mrc_ip_xmit(struct sk_buff *skb, struct net_device *dev);

/* Strips the first @outer_len bytes of a packet from a plane, and moves the packet to the
 * mrc device. Consumes @skb unless it returns %RX_HANDLER_ANOTHER.
 */
rx_handler_result_t mrc_ip_receive(struct mrc_dev *mdev, struct sk_buff *skb, u32 outer_len,
				   __be16 protocol);

/* rx.c */

/* The rx_handler of every plane. */
rx_handler_result_t mrc_rx_handler(struct sk_buff **pskb);

#endif /* _MRC_FABRIC_DATAPATH_H */
