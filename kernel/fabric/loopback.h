/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* MRC packets for this very host. */
#ifndef _MRC_FABRIC_LOOPBACK_H
#define _MRC_FABRIC_LOOPBACK_H

#include "fabric/dev.h"

void mrc_loopback_init(struct mrc_dev *mdev);
void mrc_loopback_start(struct mrc_dev *mdev);
void mrc_loopback_stop(struct mrc_dev *mdev);
void mrc_loopback_destroy(struct mrc_dev *mdev);

/* Consumes a packet that runs from its BTH to the room for its iCRC. */
int mrc_loopback_send(struct mrc_dev *mdev, struct sk_buff *skb, const struct mrc_tx *tx);

#endif /* _MRC_FABRIC_LOOPBACK_H */
