/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* SRv6 encapsulation. */
#ifndef _MRC_FABRIC_ENCAP_H
#define _MRC_FABRIC_ENCAP_H

#include <net/ipv6.h>

#include "fabric/dev.h"
#include "proto/overhead.h"

/* Extends &enum mrc_encap for the path to this host. */
#define MRC_ENCAP_LOOPBACK	0x7f

#define MRC_ENCAP_MAX		(MRC_IPV6_LEN + MRC_SRH_LEN)
#define MRC_LINK_HEADROOM	32
#define MRC_HEADROOM		(MRC_LINK_HEADROOM + MRC_ENCAP_MAX + MRC_IPV6_LEN + MRC_UDP_LEN)
#define MRC_HAS_SEG6		IS_ENABLED(CONFIG_IPV6_SEG6_LWTUNNEL)

static inline u32 mrc_encap_overhead(const struct mrc_path *path)
{
	return mrc_encap_len(path->encap, !ipv6_addr_any(&path->segment));
}

/* Encapsulates the IPv6 packet at the start of @skb for @path. */
int mrc_encap_push(struct mrc_dev *mdev, struct sk_buff *skb, const struct mrc_path *path);

/* If @skb starts with an outer IPv6 header with no segments left and an IP packet inside,
 * returns the length of the outer headers and sets the inner @version. Otherwise returns 0.
 */
u32 mrc_encap_parse(struct sk_buff *skb, u8 *version);

#endif /* _MRC_FABRIC_ENCAP_H */
