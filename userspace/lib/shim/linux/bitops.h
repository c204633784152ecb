/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#define BIT(n) (1UL << (n))
#define hweight8(bits) ((unsigned int)__builtin_popcount(0xff & (bits)))
#define fls(bits) ((bits) ? 32 - __builtin_clz(bits) : 0)
#define __ffs(bits) ((unsigned long)__builtin_ctzl(bits))
#define __ffs64(bits) ((unsigned int)__builtin_ctzll(bits))
