/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Each processor's queue of received packets, from which other processors may take. */
#ifndef _MRC_FABRIC_INBOX_H
#define _MRC_FABRIC_INBOX_H

#include "fabric/dev.h"

/**
 * struct mrc_arrival_cb - the control block of a received skb, whose data start at the BTH
 * @len: as in &struct mrc_rx; of a train, up to its last iCRC
 * @lower_len: the length of the IP and UDP headers, which lie before the data
 * @plane: as in &struct mrc_rx
 * @congested: likewise
 * @trim: likewise
 * @looped: this host sent the skb, which has no MAC header and no real iCRC
 */
struct mrc_arrival_cb {
	u32 len;
	u8 lower_len;
	u8 plane;
	bool congested;
	enum mrc_trim trim;
	bool looped;
};

static inline struct mrc_arrival_cb *mrc_arrival_cb(struct sk_buff *skb)
{
	BUILD_BUG_ON(sizeof(struct mrc_arrival_cb) > sizeof(skb->cb));
	return (struct mrc_arrival_cb *)skb->cb;
}

/* Consumes @skb. Runs under RCU, with bottom halves off. */
typedef void mrc_deliver_t(struct mrc_dev *mdev, struct sk_buff *skb);

int mrc_helpers_init(void);
void mrc_helpers_exit(void);

int mrc_inboxes_init(struct mrc_dev *mdev, mrc_deliver_t *deliver);
void mrc_inboxes_stop(struct mrc_dev *mdev);
void mrc_inboxes_free(struct mrc_dev *mdev);

/* These need RCU and bottom halves off. */
void mrc_inbox_receive(struct mrc_dev *mdev, struct sk_buff *skb);
bool mrc_inbox_loop_back(struct mrc_dev *mdev, struct sk_buff *skb);

#endif /* _MRC_FABRIC_INBOX_H */
