/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Sets of planes, as one bit for each. */
#ifndef _MRC_PROTO_PLANE_MASK_H
#define _MRC_PROTO_PLANE_MASK_H

#include <linux/bitops.h>
#include <linux/types.h>

/* The plane in the non-empty @mask that @choice selects, each equally often. */
static inline u8 mrc_plane_pick(u8 mask, u32 choice)
{
	for (choice %= hweight8(mask); choice; choice--)
		mask &= mask - 1;
	return __ffs(mask);
}

#endif /* _MRC_PROTO_PLANE_MASK_H */
