/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#include <linux/types.h>

static inline u64 get_big_endian(const u8 *bytes, int count)
{
	u64 value = 0;

	while (count--)
		value = value << 8 | *bytes++;
	return value;
}

static inline void put_big_endian(u64 value, u8 *bytes, int count)
{
	for (; count--; value >>= 8)
		bytes[count] = (u8)value;
}

#define get_unaligned_be16(bytes) ((u16)get_big_endian(bytes, 2))
#define get_unaligned_be24(bytes) ((u32)get_big_endian(bytes, 3))
#define get_unaligned_be32(bytes) ((u32)get_big_endian(bytes, 4))
#define get_unaligned_be64(bytes) get_big_endian(bytes, 8)
#define put_unaligned_be16(value, bytes) put_big_endian(value, bytes, 2)
#define put_unaligned_be24(value, bytes) put_big_endian(value, bytes, 3)
#define put_unaligned_be32(value, bytes) put_big_endian(value, bytes, 4)
#define put_unaligned_be64(value, bytes) put_big_endian(value, bytes, 8)
