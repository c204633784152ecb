/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Stands in where the kernel has this header under its older name. */
#include <asm/unaligned.h>
