// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The offloads of a plane's interface that trains use: UDP segmentation, and GRO. */

#include <net/ip6_checksum.h>
#include <net/udp.h>

#include "compat/netdev.h"
#include "fabric/datapath.h"
#include "fabric/encap.h"

/* The kernel can segment for a device that cannot. But were it to compute the UDP checksum
 * too, it would copy the payload, and packets without one would be cheaper.
 */
static bool mrc_offload_is_usable(const struct net_device *link, const struct mrc_dest *dest,
				  const struct mrc_path *path)
{
	netdev_features_t features = READ_ONCE(link->features), checksums = NETIF_F_HW_CSUM;
	bool ipv4 = ipv6_addr_v4mapped(&dest->remote);

	if (!(features & (NETIF_F_GSO | NETIF_F_GSO_UDP_L4)))
		return false;

	if (path->encap != MRC_ENCAP_NONE)
		features &= link->hw_enc_features;
	if (mrc_encap_overhead(path) <= MRC_IPV6_LEN)
		checksums |= ipv4 ? NETIF_F_IP_CSUM : NETIF_F_IPV6_CSUM;
	return features & NETIF_F_SG && features & checksums;
}

u32 mrc_offload_packets(struct mrc_dev *mdev, const struct mrc_dest *dest,
			const struct mrc_path *path, u32 len, bool insist)
{
	const struct mrc_plane *plane = rcu_dereference(mdev->planes[path->plane]);
	u32 size;

	if (path->encap == MRC_ENCAP_LOOPBACK)
		return GSO_MAX_SEGS;
	if (!plane || !(insist || mrc_offload_is_usable(plane->link, dest, path)))
		return 1;

	size = max_t(u32, READ_ONCE(plane->link->gso_max_size), MRC_HEADROOM) - MRC_HEADROOM;
	return max(min_t(u32, size / len, READ_ONCE(plane->link->gso_max_segs)), 1U);
}

/* Segmentation writes a real UDP checksum into each packet, and GRO insists on one. */
void mrc_offload_request(struct sk_buff *skb)
{
	u32 len = skb->len - skb_transport_offset(skb);

	if (skb->protocol == htons(ETH_P_IP))
		udp_hdr(skb)->check = ~udp_v4_check(len, ip_hdr(skb)->saddr, ip_hdr(skb)->daddr, 0);
	else
		udp_hdr(skb)->check = ~udp_v6_check(len, &ipv6_hdr(skb)->saddr,
						    &ipv6_hdr(skb)->daddr, 0);
	skb->ip_summed = CHECKSUM_PARTIAL;
	skb->csum_start = skb_transport_header(skb) - skb->head;
	skb->csum_offset = offsetof(struct udphdr, check);
}

static void mrc_offload_want(struct net_device *link, netdev_features_t clear,
			     netdev_features_t set)
{
	if (link->reg_state != NETREG_REGISTERED)
		return;

	netdev_lock_ops(link);
	link->wanted_features = (link->wanted_features & ~clear) | set;
	if (netif_device_present(link))
		netdev_update_features(link);
	netdev_unlock_ops(link);
}

/* MRC's packets are for no UDP socket, and GRO joins such packets only with this feature. */
void mrc_offload_attach(struct mrc_plane *plane)
{
	plane->features = NETIF_F_GRO_UDP_FWD & ~plane->link->wanted_features;
	mrc_offload_want(plane->link, 0, plane->features);
}

void mrc_offload_detach(struct mrc_plane *plane)
{
	mrc_offload_want(plane->link, plane->features, 0);
}
