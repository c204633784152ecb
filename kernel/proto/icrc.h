/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The invariant CRC: CRC-32 of a packet, less the fields that change on the way. */
#ifndef _MRC_PROTO_ICRC_H
#define _MRC_PROTO_ICRC_H

#include <linux/types.h>

/* The CRC register after the IP header at @ip, which has no options or extension
 * headers, and the UDP header and BTH behind it. Continue it over the rest of
 * the packet as crc32_le() would.
 */
u32 mrc_icrc_begin(const u8 *ip);

/* Turns the register into the packet's last four bytes. */
void mrc_icrc_finish(u32 crc, u8 *icrc);

#endif /* _MRC_PROTO_ICRC_H */
