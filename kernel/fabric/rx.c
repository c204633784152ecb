// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Receive: each plane's rx_handler takes the packets for the device's addresses.
 *
 * The IP stack cannot be used. It discards trimmed packets and their NACKs, whose UDP length
 * disagrees with their IP length, and its decapsulation loses the outer DSCP and ECN bits.
 */

#include <linux/etherdevice.h>
#include <linux/icmp.h>
#include <linux/icmpv6.h>
#include <linux/if_vlan.h>
#include <linux/udp.h>
#include <net/dsfield.h>
#include <net/inet_ecn.h>
#include <net/ip.h>

#include "fabric/address.h"
#include "fabric/datapath.h"
#include "fabric/encap.h"
#include "fabric/inbox.h"
#include "fabric/neigh/neigh.h"
#include "proto/handshake.h"
#include "proto/wire.h"

#define MRC_LINK_LOCAL		htons(0xfe80)
#define MRC_LINK_LOCAL_MASK	htons(0xffc0)

/* A parsed IPv4 or IPv6 header. */
struct mrc_ip_info {
	struct in6_addr source;
	struct in6_addr destination;
	u32 start;	/* the offset of the header in the skb */
	u32 payload;	/* the offset of its payload */
	u32 end;	/* the offset of the packet's end, according to the length field */
	u8 tclass;	/* the DSCP and ECN bits */
	/* the next protocol; IPPROTO_NONE for IPv4 options, fragments and bad checksums */
	u8 protocol;
};

static bool mrc_rx_parse_ipv4(struct sk_buff *skb, u32 start, struct mrc_ip_info *info)
{
	const struct iphdr *ip;

	if (!pskb_may_pull(skb, start + sizeof(*ip)))
		return false;
	ip = (const struct iphdr *)(skb->data + start);

	ipv6_addr_set_v4mapped(ip->saddr, &info->source);
	ipv6_addr_set_v4mapped(ip->daddr, &info->destination);
	info->start = start;
	info->payload = start + sizeof(*ip);
	info->end = start + ntohs(ip->tot_len);
	info->tclass = ip->tos;
	info->protocol = ip->protocol;
	if (ip->ihl != sizeof(*ip) / 4 || ip_is_fragment(ip) || ip_fast_csum(ip, sizeof(*ip) / 4))
		info->protocol = IPPROTO_NONE;
	return ip->version == 4;
}

static bool mrc_rx_parse_ipv6(struct sk_buff *skb, u32 start, struct mrc_ip_info *info)
{
	const struct ipv6hdr *ip;

	if (!pskb_may_pull(skb, start + sizeof(*ip)))
		return false;
	ip = (const struct ipv6hdr *)(skb->data + start);

	info->source = ip->saddr;
	info->destination = ip->daddr;
	info->start = start;
	info->payload = start + sizeof(*ip);
	info->end = info->payload + ntohs(ip->payload_len);
	info->tclass = ipv6_get_dsfield(ip);
	info->protocol = ip->nexthdr;

	/* Mapped addresses stand for IPv4 in this module, so refuse them in an IPv6 header. */
	return ip->version == 6 && !ipv6_addr_v4mapped(&ip->saddr) &&
	       !ipv6_addr_v4mapped(&ip->daddr);
}

/* If the packet is encapsulated for us, replaces @info with the inner header. The traffic
 * class and a shortened length are kept, because switches change only the outer header.
 */
static bool mrc_rx_parse_inner(struct mrc_dev *mdev, struct sk_buff *skb, struct mrc_ip_info *info,
			       u8 *inner_tclass)
{
	const struct mrc_settings *settings = rcu_dereference(mdev->settings);
	struct mrc_ip_info inner;
	u8 version;
	u32 start;

	start = mrc_encap_parse(skb, &version);
	if (!start)
		return false;
	if (!(version == 4 ? mrc_rx_parse_ipv4(skb, start, &inner) :
			     mrc_rx_parse_ipv6(skb, start, &inner)) ||
	    !mrc_address_is_local(mdev, &inner.destination))
		return false;
	if (!ipv6_prefix_equal(&settings->locator, &info->destination, settings->locator_len) &&
	    !mrc_address_is_local(mdev, &info->destination))
		return false;

	*inner_tclass = inner.tclass;
	inner.tclass = info->tclass;
	inner.end = min(inner.end, info->end);
	*info = inner;
	return true;
}

static enum mrc_trim mrc_rx_trim(const struct mrc_settings *settings, u8 dscp)
{
	if (dscp == settings->dscp_trimmed)
		return MRC_TRIM_FABRIC;
	return dscp == settings->dscp_trimmed_last_hop ? MRC_TRIM_LAST_HOP : MRC_TRIM_NONE;
}

/* The bytes from BTH to pad, or less than a BTH if the packet is too short. */
static int mrc_rx_len(const struct sk_buff *skb, const struct mrc_ip_info *ip, enum mrc_trim trim)
{
	int bth = ip->payload + sizeof(struct udphdr);

	if (trim != MRC_TRIM_NONE)
		return (int)min(ip->end, skb->len) - bth;
	return ip->end <= skb->len ? (int)ip->end - bth - MRC_ICRC_LEN : 0;
}

static void mrc_rx_packet(struct mrc_plane *plane, struct sk_buff *skb,
			  const struct mrc_ip_info *ip, u8 inner_tclass)
{
	struct mrc_dev *mdev = plane->mdev;
	enum mrc_trim trim = mrc_rx_trim(rcu_dereference(mdev->settings), ip->tclass >> 2);
	u32 bth = ip->payload + sizeof(struct udphdr);
	int len = mrc_rx_len(skb, ip, trim);
	enum mrc_drop_reason reason;

	if (len < MRC_BTH_LEN) {
		reason = MRC_DROP_TRUNCATED;
		goto drop;
	}
	if (!mrc_address_is_unicast(&ip->source)) {
		reason = MRC_DROP_BAD_HEADER;
		goto drop;
	}
	if (!pskb_may_pull(skb, bth + MRC_BTH_LEN) ||
	    !pskb_may_pull(skb, bth + min_t(u32, len, mrc_wire_peek_len(skb->data + bth)))) {
		reason = MRC_DROP_NO_MEMORY;
		goto drop;
	}

	*mrc_arrival_cb(skb) = (struct mrc_arrival_cb){
		.len = len,
		.lower_len = bth - ip->start,
		.plane = plane->index,
		.congested = INET_ECN_is_ce(ip->tclass) || INET_ECN_is_ce(inner_tclass),
		.trim = trim,
	};
	__skb_pull(skb, bth);

	/* The skb may outlive the plane. */
	skb->dev = mdev->dev;
	skb->ip_summed = CHECKSUM_UNNECESSARY;
	skb_dst_drop(skb);
	nf_reset_ct(skb);
	mrc_inbox_receive(mdev, skb);
	return;

drop:
	mrc_packet_drop(mdev, skb, reason);
}

static bool mrc_rx_is_mrc(struct mrc_dev *mdev, struct sk_buff *skb, const struct mrc_ip_info *ip)
{
	return ip->protocol == IPPROTO_UDP &&
	       pskb_may_pull(skb, ip->payload + sizeof(struct udphdr)) &&
	       ((const struct udphdr *)(skb->data + ip->payload))->dest ==
	       rcu_dereference(mdev->settings)->udp_port;
}

/* Whether the packet is an ICMP error by which a host or its firewall refuses a port. Errors
 * about routes are left out, since those concern one plane, and pass.
 */
static bool mrc_rx_is_refusal(struct sk_buff *skb, const struct mrc_ip_info *ip)
{
	const u32 codes4 = BIT(ICMP_PROT_UNREACH) | BIT(ICMP_PORT_UNREACH) | BIT(ICMP_NET_ANO) |
			   BIT(ICMP_HOST_ANO) | BIT(ICMP_PKT_FILTERED);
	const u32 codes6 = BIT(ICMPV6_ADM_PROHIBITED) | BIT(ICMPV6_PORT_UNREACH) |
			   BIT(ICMPV6_POLICY_FAIL);
	bool ipv4 = ipv6_addr_v4mapped(&ip->destination);
	const struct icmphdr *icmp;

	if (ip->protocol != (ipv4 ? IPPROTO_ICMP : IPPROTO_ICMPV6) ||
	    !pskb_may_pull(skb, ip->payload + sizeof(*icmp)))
		return false;

	icmp = (const struct icmphdr *)(skb->data + ip->payload);
	return icmp->type == (ipv4 ? ICMP_DEST_UNREACH : ICMPV6_DEST_UNREACH) && icmp->code < 32 &&
	       (ipv4 ? codes4 : codes6) & BIT(icmp->code);
}

/* Shows the transport the MRC packet that a refusal quotes, if that could be a handshake. */
static void mrc_rx_refusal(struct mrc_dev *mdev, struct sk_buff *skb, const struct mrc_ip_info *ip)
{
	struct mrc_rx rx = { .len = MRC_BTH_LEN + MRC_HANDSHAKE_LEN };
	u32 start = ip->payload + sizeof(struct icmphdr);
	struct mrc_ip_info quoted;

	if (!(ip->protocol == IPPROTO_ICMP ? mrc_rx_parse_ipv4(skb, start, &quoted) :
					     mrc_rx_parse_ipv6(skb, start, &quoted)) ||
	    !mrc_rx_is_mrc(mdev, skb, &quoted))
		return;

	start = quoted.payload + sizeof(struct udphdr);
	rx.local = quoted.source;
	rx.remote = quoted.destination;
	if (pskb_may_pull(skb, start + rx.len))
		mdev->ops->refused(mdev, skb->data + start, &rx);
}

static rx_handler_result_t mrc_rx_ip(struct mrc_plane *plane, struct sk_buff *skb)
{
	bool ipv6 = skb->protocol == htons(ETH_P_IPV6);
	struct mrc_dev *mdev = plane->mdev;
	struct mrc_ip_info ip;
	u8 inner_tclass = 0;

	if (!(ipv6 ? mrc_rx_parse_ipv6(skb, 0, &ip) : mrc_rx_parse_ipv4(skb, 0, &ip)))
		return RX_HANDLER_PASS;
	if (ipv6 && ip.protocol == IPPROTO_ICMPV6 && mrc_resolve_is_nd(skb))
		return mrc_resolve_receive_nd(plane, skb);
	if (skb->pkt_type != PACKET_HOST) {
		if (ipv6 && ip.protocol == IPPROTO_HOPOPTS)
			mrc_groups_receive(plane, skb);
		return RX_HANDLER_PASS;
	}
	if (!(ipv6 && mrc_rx_parse_inner(mdev, skb, &ip, &inner_tclass)) &&
	    !mrc_address_is_local(mdev, &ip.destination))
		return RX_HANDLER_PASS;

	/* On the mrc device, a link-local source would let a distant host pose as a router. */
	if ((ip.source.s6_addr16[0] & MRC_LINK_LOCAL_MASK) == MRC_LINK_LOCAL)
		return RX_HANDLER_PASS;

	mrc_plane_count_wire(plane, MRC_PLANE_RX_PACKETS, skb->len, mrc_skb_packets(skb),
			     ip.payload + sizeof(struct udphdr));
	__vlan_hwaccel_clear_tag(skb);

	if (mrc_rx_is_mrc(mdev, skb, &ip)) {
		mrc_rx_packet(plane, skb, &ip, inner_tclass);
		return RX_HANDLER_CONSUMED;
	}

	if (mrc_rx_is_refusal(skb, &ip))
		mrc_rx_refusal(mdev, skb, &ip);
	return mrc_ip_receive(mdev, skb, ip.start, ipv6_addr_v4mapped(&ip.destination) ?
			      htons(ETH_P_IP) : htons(ETH_P_IPV6));
}

rx_handler_result_t mrc_rx_handler(struct sk_buff **pskb)
{
	struct sk_buff *skb = *pskb;
	struct mrc_plane *plane = rcu_dereference(skb->dev->rx_handler_data);

	if (skb->protocol != htons(ETH_P_IPV6) && skb->protocol != htons(ETH_P_IP) &&
	    skb->protocol != htons(ETH_P_ARP))
		return RX_HANDLER_PASS;
	if (skb->pkt_type > PACKET_MULTICAST || !netif_running(plane->mdev->dev) ||
	    (skb_vlan_tag_present(skb) && skb_vlan_tag_get_id(skb)))
		return RX_HANDLER_PASS;

	skb = skb_share_check(skb, GFP_ATOMIC);
	if (!skb) {
		dev_core_stats_rx_dropped_inc(plane->link);
		return RX_HANDLER_CONSUMED;
	}
	*pskb = skb;

	if (skb->protocol == htons(ETH_P_ARP))
		return mrc_resolve_receive_arp(plane, skb);
	return mrc_rx_ip(plane, skb);
}
