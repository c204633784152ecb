/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Packet sequence numbers.
 *
 * A PSN is 24 bits on the wire. Everywhere else it is a free-running u32 whose
 * low bits are that number, so ordinary wrapping arithmetic applies.
 */
#ifndef _MRC_PROTO_PSN_H
#define _MRC_PROTO_PSN_H

#include <linux/types.h>

#define MRC_PSN_MASK	0xffffffU
#define MRC_MPR_UNIT	128U	/* packets in one unit of a responder's window */

/* The free-running PSN closest to @near that reads @wire on the wire. */
static inline u32 mrc_psn_expand(u32 wire, u32 near)
{
	return near + (u32)((s32)((wire - near) << 8) >> 8);
}

static inline bool mrc_psn_before(u32 a, u32 b)
{
	return (s32)(a - b) < 0;
}

static inline bool mrc_psn_after(u32 a, u32 b)
{
	return mrc_psn_before(b, a);
}

#endif /* _MRC_PROTO_PSN_H */
