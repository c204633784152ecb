/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The invariant CRC: CRC-32 of a packet, less the fields that change on the way. */
#ifndef _MRC_PROTO_ICRC_H
#define _MRC_PROTO_ICRC_H

#include <linux/types.h>

/* The CRC register after the IP header at @ip, which has no options or extension headers,
 * the UDP header, and @len bytes behind them: from a BTH up to MRC_WRITE_HEADER_MAX.
 * Continue it over the rest of the packet as crc32_le() would.
 */
u32 mrc_icrc_begin(const u8 *ip, u32 len);

/* The register after just the IP and UDP headers, of packet @index of a buffer that is yet to be
 * segmented. That packet has @len bytes from its BTH to its end. Segmentation gives it its own
 * lengths, and the IPv4 identification of the buffer plus @index.
 */
u32 mrc_icrc_lower(const u8 *ip, u32 len, u32 index);

/* Sets the bits of a BTH that the iCRC leaves out: FECN, BECN and those beside them. */
static inline void mrc_icrc_mask_bth(u8 *bth)
{
	bth[4] = 0xff;
}

/* Turns the register into the packet's last four bytes, which are little-endian. */
static inline u32 mrc_icrc_finish(u32 crc)
{
	return ~crc;
}

#endif /* _MRC_PROTO_ICRC_H */
