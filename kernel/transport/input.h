/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Where packets enter the transport. */
#ifndef _MRC_TRANSPORT_INPUT_H
#define _MRC_TRANSPORT_INPUT_H

#include "fabric/fabric.h"

void mrc_input(struct mrc_dev *mdev, struct sk_buff *skb, const struct mrc_rx *rx);

#endif /* _MRC_TRANSPORT_INPUT_H */
