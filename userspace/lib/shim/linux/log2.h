/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#define is_power_of_2(n) (__builtin_popcountl(n) == 1)
