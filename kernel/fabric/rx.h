/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The way in. */
#ifndef _MRC_FABRIC_RX_H
#define _MRC_FABRIC_RX_H

#include <linux/netdevice.h>

/* The rx_handler of every plane. */
rx_handler_result_t mrc_rx_handler(struct sk_buff **pskb);

#endif /* _MRC_FABRIC_RX_H */
