/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The iCRC of an skb. */
#ifndef _MRC_FABRIC_CRC_H
#define _MRC_FABRIC_CRC_H

#include <linux/skbuff.h>

void mrc_crc_init(void);
void mrc_crc_exit(void);

/* The iCRC of the first @len bytes of @skb, whose data start with a linear IP
 * header of @ip_len bytes, UDP header and BTH.
 */
void mrc_crc_skb(struct sk_buff *skb, unsigned int ip_len, unsigned int len, u8 *icrc);

#endif /* _MRC_FABRIC_CRC_H */
