/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* crc32_le(), with the processor's instructions even in kernels where it has none. */
#ifndef _MRC_COMPAT_CRC32_H
#define _MRC_COMPAT_CRC32_H

#include <linux/crc32.h>

void mrc_crc32_init(void);
void mrc_crc32_exit(void);
u32 mrc_crc32_choose(u32 crc, const u8 *data, unsigned int len);

static inline u32 mrc_crc32(u32 crc, const u8 *data, unsigned int len)
{
	if (MRC_HAVE_CRC32_OPTIMIZATIONS)
		return crc32_le(crc, data, len);
	return mrc_crc32_choose(crc, data, len);
}

#endif /* _MRC_COMPAT_CRC32_H */
