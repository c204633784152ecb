// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The invariant CRC, as RoCEv2 has it. */

#include <linux/crc32.h>
#include <linux/string.h>
#include <linux/unaligned.h>

#include "proto/icrc.h"
#include "proto/wire.h"

#define MRC_ICRC_SEED	0xdebb20e3U	/* the register after eight bytes of ones */
#define MRC_IPV4_LEN	20
#define MRC_IPV6_LEN	40
#define MRC_UDP_LEN	8

u32 mrc_icrc_begin(const u8 *ip)
{
	u8 masked[MRC_IPV6_LEN + MRC_UDP_LEN + MRC_BTH_LEN];
	u32 udp;

	if (ip[0] >> 4 == 4) {
		udp = MRC_IPV4_LEN;
		memcpy(masked, ip, MRC_IPV4_LEN + MRC_UDP_LEN + MRC_BTH_LEN);
		masked[1] = 0xff;		/* DSCP and ECN */
		masked[8] = 0xff;		/* TTL */
		memset(masked + 10, 0xff, 2);	/* checksum */
	} else {
		udp = MRC_IPV6_LEN;
		memcpy(masked, ip, sizeof(masked));
		masked[0] |= 0x0f;		/* traffic class and flow label */
		memset(masked + 1, 0xff, 3);
		masked[7] = 0xff;		/* hop limit */
	}
	memset(masked + udp + 6, 0xff, 2);	/* UDP checksum */
	masked[udp + MRC_UDP_LEN + 4] = 0xff;	/* FECN and BECN */

	return crc32_le(MRC_ICRC_SEED, masked, udp + MRC_UDP_LEN + MRC_BTH_LEN);
}

void mrc_icrc_finish(u32 crc, u8 *icrc)
{
	put_unaligned_le32(~crc, icrc);
}
