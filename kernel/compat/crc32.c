// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The fastest CRC-32 that the kernel has. In older kernels crc32_le() may be a table
 * lookup, while the crypto API has a driver that uses the processor's instructions.
 */

#include <crypto/hash.h>
#include <linux/crc32.h>
#include <linux/module.h>

#include "compat/crc32.h"

/* Below this length, saving the vector registers costs more than using them gains. */
#define MRC_CRC32_VECTOR_MIN	256

/* The crypto API's driver, if it has one that is not just crc32_le(). */
static struct crypto_shash *mrc_crc32_driver __read_mostly;

/* Not inlined, because a hardened kernel clears the large descriptor on every entry. */
static noinline_for_stack u32 mrc_crc32_by_driver(u32 crc, const u8 *data, unsigned int len)
{
	SHASH_DESC_ON_STACK(desc, mrc_crc32_driver);
	u32 *state = shash_desc_ctx(desc);

	desc->tfm = mrc_crc32_driver;
	*state = crc;
	if (crypto_shash_update(desc, data, len))
		return crc32_le(crc, data, len);
	return *state;
}

u32 mrc_crc32_choose(u32 crc, const u8 *data, unsigned int len)
{
	if (mrc_crc32_driver && len >= MRC_CRC32_VECTOR_MIN)
		return mrc_crc32_by_driver(crc, data, len);
	return crc32_le(crc, data, len);
}

void mrc_crc32_init(void)
{
	struct crypto_shash *driver;

	if (MRC_HAVE_CRC32_OPTIMIZATIONS)
		return;

	driver = crypto_alloc_shash("crc32", 0, 0);
	if (IS_ERR(driver))
		return;

	/* We seed and read the driver's state, so that must be the bare 32-bit CRC. */
	if (crypto_shash_descsize(driver) == sizeof(u32) &&
	    strcmp(crypto_shash_driver_name(driver), "crc32-generic"))
		mrc_crc32_driver = driver;
	else
		crypto_free_shash(driver);
}

void mrc_crc32_exit(void)
{
	crypto_free_shash(mrc_crc32_driver);
}

MODULE_SOFTDEP("pre: crc32");
