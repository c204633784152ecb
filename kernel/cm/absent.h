/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The peers that have been found to have no MRC. Any context but a hard interrupt. */
#ifndef _MRC_CM_ABSENT_H
#define _MRC_CM_ABSENT_H

#include <linux/in6.h>

struct net;

/* Notes that @remote, behind the device @ifindex, lacks MRC, and is @rtt_ns away. Sleeps. */
void mrc_absent_remember(struct net *net, int ifindex, const struct in6_addr *remote, u64 rtt_ns);
void mrc_absent_forget(struct net *net, int ifindex, const struct in6_addr *remote);

/* Whether @remote lacked MRC when it was last asked. If so, *@patience_ns is for how long to
 * wait for it now, or 0 for not to ask at all.
 */
bool mrc_absent_recall(struct net *net, int ifindex, const struct in6_addr *remote,
		       u64 *patience_ns);

void mrc_absent_exit(void);

#endif /* _MRC_CM_ABSENT_H */
