/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#define READ_ONCE(place) (place)
#define WRITE_ONCE(place, value) ((place) = (value))
#define fallthrough __attribute__((fallthrough))
