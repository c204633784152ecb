/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The "mrc" generic netlink family. */
#ifndef _MRC_NETLINK_NETLINK_H
#define _MRC_NETLINK_NETLINK_H

int mrc_netlink_init(void);
void mrc_netlink_exit(void);

#endif /* _MRC_NETLINK_NETLINK_H */
