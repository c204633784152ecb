/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Versions of the OCP MRC application API. To hold a program to an older one, define
 * MRC_API_VER_USED before including <mrc.h>.
 */
#ifndef _MRC_API_VER_H_
#define _MRC_API_VER_H_

#define MRC_API_VER_MAJOR_OFFSET 24
#define MRC_API_VER_MINOR_OFFSET 16
#define MRC_API_VER_SUBMINOR_OFFSET 0

#define MRC_API_VER(major, minor, patch)                                                           \
	((major) << MRC_API_VER_MAJOR_OFFSET | (minor) << MRC_API_VER_MINOR_OFFSET |               \
	 (patch) << MRC_API_VER_SUBMINOR_OFFSET)

/* Stands for whichever version is current. */
#define MRC_API_VER_LATEST MRC_API_VER(0xffU, 0xffU, 0xffffU)

#define MRC_API_CURRENT_VERSION MRC_API_VER(1, 0, 1)
#define MRC_API_LAST_SUPPORTED_VERSION MRC_API_VER(0, 0, 0)

#if defined(MRC_API_VER_USED) && MRC_API_VER_USED == MRC_API_VER_LATEST
#undef MRC_API_VER_USED
#endif
#ifndef MRC_API_VER_USED
#define MRC_API_VER_USED MRC_API_CURRENT_VERSION
#endif
#if MRC_API_VER_USED > MRC_API_CURRENT_VERSION
#error "this libmrc is older than MRC_API_VER_USED"
#endif

/* The same for a vendor's extensions, of which this library has none. */
#define MRC_VENDOR_API_CURRENT_VERSION MRC_API_VER(1, 0, 0)
#define MRC_VENDOR_API_LAST_SUPPORTED_VERSION MRC_API_VER(0, 0, 0)

#if defined(MRC_VENDOR_API_VER_USED) && MRC_VENDOR_API_VER_USED == MRC_API_VER_LATEST
#undef MRC_VENDOR_API_VER_USED
#endif
#ifndef MRC_VENDOR_API_VER_USED
#define MRC_VENDOR_API_VER_USED MRC_VENDOR_API_CURRENT_VERSION
#endif
#if MRC_VENDOR_API_VER_USED > MRC_VENDOR_API_CURRENT_VERSION
#error "this libmrc is older than MRC_VENDOR_API_VER_USED"
#endif

#endif /* _MRC_API_VER_H_ */
