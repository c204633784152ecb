/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Versions of the OCP MRC controller API, which are numbered as the application API's are. To hold
 * a program to an older one, define MRC_CTL_API_VER_USED before including <mrc_ctl.h>.
 */
#ifndef _MRC_CTL_API_VER_H_
#define _MRC_CTL_API_VER_H_

#include <mrc_api_ver.h>

#define MRC_CTL_API_VER_MAJOR_OFFSET MRC_API_VER_MAJOR_OFFSET
#define MRC_CTL_API_VER_MINOR_OFFSET MRC_API_VER_MINOR_OFFSET
#define MRC_CTL_API_VER_SUBMINOR_OFFSET MRC_API_VER_SUBMINOR_OFFSET
#define MRC_CTL_API_VER(major, minor, patch) MRC_API_VER(major, minor, patch)
#define MRC_CTL_API_VER_LATEST MRC_API_VER_LATEST

#define MRC_CTL_API_CURRENT_VERSION MRC_CTL_API_VER(1, 0, 1)
#define MRC_CTL_API_LAST_SUPPORTED_VERSION MRC_CTL_API_VER(0, 0, 0)

#if defined(MRC_CTL_API_VER_USED) && MRC_CTL_API_VER_USED == MRC_CTL_API_VER_LATEST
#undef MRC_CTL_API_VER_USED
#endif
#ifndef MRC_CTL_API_VER_USED
#define MRC_CTL_API_VER_USED MRC_CTL_API_CURRENT_VERSION
#endif
#if MRC_CTL_API_VER_USED > MRC_CTL_API_CURRENT_VERSION
#error "this libmrc is older than MRC_CTL_API_VER_USED"
#endif

/* The same for a vendor's extensions, of which this library has none. */
#define MRC_CTL_VENDOR_API_CURRENT_VERSION MRC_CTL_API_VER(1, 0, 0)
#define MRC_CTL_VENDOR_API_LAST_SUPPORTED_VERSION MRC_CTL_API_VER(0, 0, 0)

#if defined(MRC_CTL_VENDOR_API_VER_USED) && MRC_CTL_VENDOR_API_VER_USED == MRC_CTL_API_VER_LATEST
#undef MRC_CTL_VENDOR_API_VER_USED
#endif
#ifndef MRC_CTL_VENDOR_API_VER_USED
#define MRC_CTL_VENDOR_API_VER_USED MRC_CTL_VENDOR_API_CURRENT_VERSION
#endif
#if MRC_CTL_VENDOR_API_VER_USED > MRC_CTL_VENDOR_API_CURRENT_VERSION
#error "this libmrc is older than MRC_CTL_VENDOR_API_VER_USED"
#endif

#endif /* _MRC_CTL_API_VER_H_ */
