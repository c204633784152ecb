// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The invariant CRC, as RoCEv2 has it. */

#include <linux/crc32.h>
#include <linux/string.h>
#include <linux/unaligned.h>

#include "proto/icrc.h"
#include "proto/overhead.h"

#define MRC_ICRC_SEED	0xdebb20e3U	/* the register after eight bytes of ones */
#define MRC_LOWER_MAX	(MRC_IPV6_LEN + MRC_UDP_LEN)

/* Copies the IP and UDP headers at @ip to @masked, and returns their length. */
static u32 mrc_icrc_mask_lower(u8 *masked, const u8 *ip)
{
	u32 udp;

	if (ip[0] >> 4 == 4) {
		udp = MRC_IPV4_LEN;
		memcpy(masked, ip, MRC_IPV4_LEN + MRC_UDP_LEN);
		masked[1] = 0xff;		/* DSCP and ECN */
		masked[8] = 0xff;		/* TTL */
		memset(masked + 10, 0xff, 2);	/* checksum */
	} else {
		udp = MRC_IPV6_LEN;
		memcpy(masked, ip, MRC_IPV6_LEN + MRC_UDP_LEN);
		masked[0] |= 0x0f;		/* traffic class and flow label */
		memset(masked + 1, 0xff, 3);
		masked[7] = 0xff;		/* hop limit */
	}
	memset(masked + udp + 6, 0xff, 2);	/* UDP checksum */
	return udp + MRC_UDP_LEN;
}

u32 mrc_icrc_begin(const u8 *ip, u32 len)
{
	u8 masked[MRC_LOWER_MAX + MRC_WRITE_HEADER_MAX];
	u32 lower = mrc_icrc_mask_lower(masked, ip);

	memcpy(masked + lower, ip + lower, len);
	mrc_icrc_mask_bth(masked + lower);
	return crc32_le(MRC_ICRC_SEED, masked, lower + len);
}

u32 mrc_icrc_lower(const u8 *ip, u32 len, u32 index)
{
	u8 masked[MRC_LOWER_MAX];
	u32 lower = mrc_icrc_mask_lower(masked, ip);

	if (ip[0] >> 4 == 4) {
		put_unaligned_be16(lower + len, masked + 2);
		put_unaligned_be16(get_unaligned_be16(ip + 4) + index, masked + 4);
	} else {
		put_unaligned_be16(MRC_UDP_LEN + len, masked + 4);
	}
	put_unaligned_be16(MRC_UDP_LEN + len, masked + lower - 4);
	return crc32_le(MRC_ICRC_SEED, masked, lower);
}
