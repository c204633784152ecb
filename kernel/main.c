// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Multipath Reliable Connection: starts the layers, and unwinds them. */

#include <linux/module.h>

MODULE_DESCRIPTION("Multipath Reliable Connection (OCP MRC 1.0)");
MODULE_LICENSE("Dual BSD/GPL");
