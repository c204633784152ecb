// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Transmit: adds the lower headers and hands a packet to its plane, with no route lookup. */

#include <linux/udp.h>
#include <net/inet_ecn.h>
#include <net/ip.h>
#include <net/ip6_checksum.h>
#include <net/ipv6.h>

#include "fabric/crc.h"
#include "fabric/datapath.h"
#include "fabric/encap.h"
#include "fabric/inbox.h"
#include "fabric/neigh/neigh.h"
#include "proto/wire.h"

#define MRC_HOP_LIMIT	64
#define MRC_TRAILER_MAX	(3 + MRC_ICRC_LEN)

/* The spare tailroom lets a receiver behind a veth pull the headers without reallocating. */
struct sk_buff *mrc_packet_alloc(unsigned int len)
{
	struct sk_buff *skb;

	len = max_t(unsigned int, len + MRC_TRAILER_MAX, MRC_HEADER_MAX);
	skb = alloc_skb(MRC_HEADROOM + len, GFP_ATOMIC | __GFP_NOWARN);
	if (skb)
		skb_reserve(skb, MRC_HEADROOM);
	return skb;
}

/* Appends the pad and room for the iCRC, if memory can be had. */
static bool mrc_tx_add_trailer(struct sk_buff *skb)
{
	unsigned int pad = mrc_wire_pad(skb->len), len = pad + MRC_ICRC_LEN;
	unsigned int frag = skb_shinfo(skb)->nr_frags;
	struct page *page;
	u8 *trailer;

	if (skb_tailroom(skb) >= len)
		return skb_put_zero(skb, len);

	trailer = frag < MAX_SKB_FRAGS ? netdev_alloc_frag(MRC_TRAILER_MAX) : NULL;
	if (!trailer)
		return false;

	memset(trailer, 0, MRC_TRAILER_MAX);
	page = virt_to_head_page(trailer);
	skb_add_rx_frag(skb, frag, page, trailer - (u8 *)page_address(page), len, SMP_CACHE_BYTES);
	return true;
}

static void mrc_tx_push_udp(struct sk_buff *skb, const struct mrc_tx *tx, __be16 port)
{
	struct udphdr *udp = skb_push(skb, sizeof(*udp));

	udp->source = htons(lower_16_bits(tx->entropy));
	udp->dest = port;
	udp->len = htons(tx->udp_len ?: skb->len);
	udp->check = 0;
	skb_reset_transport_header(skb);
}

static void mrc_tx_push_ipv4(struct sk_buff *skb, const struct mrc_tx *tx, u8 tclass)
{
	struct iphdr *ip = skb_push(skb, sizeof(*ip));

	*ip = (struct iphdr) {
		.version = 4,
		.ihl = sizeof(*ip) / 4,
		.tos = tclass,
		.tot_len = htons(skb->len),
		.frag_off = htons(IP_DF),
		.ttl = MRC_HOP_LIMIT,
		.protocol = IPPROTO_UDP,
	};
	ip->saddr = tx->dest->local.s6_addr32[3];
	ip->daddr = tx->dest->remote.s6_addr32[3];
	ip_send_check(ip);
	skb->protocol = htons(ETH_P_IP);
}

static void mrc_tx_push_ipv6(struct sk_buff *skb, const struct mrc_tx *tx, u8 tclass)
{
	struct ipv6hdr *ip = skb_push(skb, sizeof(*ip));

	ip6_flow_hdr(ip, tclass, htonl(upper_16_bits(tx->entropy)));
	ip->payload_len = htons(skb->len - sizeof(*ip));
	ip->nexthdr = IPPROTO_UDP;
	ip->hop_limit = MRC_HOP_LIMIT;
	ip->saddr = tx->dest->local;
	ip->daddr = tx->dest->remote;
	skb->protocol = htons(ETH_P_IPV6);
}

/* A host without MRC silently drops an IPv6 datagram that has no checksum (RFC 8200, 8.1).
 * A handshake has one, so that such a host answers with an ICMP error.
 */
static void mrc_tx_checksum_ipv6(struct sk_buff *skb)
{
	const struct ipv6hdr *ip = ipv6_hdr(skb);
	u32 len = skb->len - sizeof(*ip);
	__wsum sum = skb_checksum(skb, sizeof(*ip), len, 0);

	udp_hdr(skb)->check = udp_v6_check(len, &ip->saddr, &ip->daddr, sum) ?: CSUM_MANGLED_0;
}

/* To a fair queue, a peer's writes are one flow. Were each path a flow, the queue would
 * reorder them without bound. The hash is not marked as one of ports, so that a router
 * behind a veth works out its own.
 *
 * Control packets are a flow too, and have no skb->priority: since Linux 6.7, fq would put
 * them in a band of their own, which waits for up to 192 KiB of writes.
 */
static void mrc_tx_set_flow(struct sk_buff *skb, const struct mrc_tx *tx)
{
	u32 kind = tx->path->plane << 1 | (tx->class == MRC_CLASS_CONTROL);

	__skb_set_sw_hash(skb, __ipv6_addr_jhash(&tx->dest->remote, kind) ?: 1, false);
}

/* The length of the IP and UDP headers of a train, which each of its packets will have. */
static u32 mrc_tx_repeated_len(const struct sk_buff *skb)
{
	return skb_is_gso(skb) ? skb_transport_offset(skb) + sizeof(struct udphdr) : 0;
}

/* Returns 0, or an error with the reason to drop the packet. */
static int mrc_tx_prepare(struct mrc_plane *plane, struct sk_buff *skb,
			  const struct mrc_path *path, enum mrc_drop_reason *reason)
{
	u32 len = skb_is_gso(skb) ? mrc_tx_repeated_len(skb) + skb_shinfo(skb)->gso_size : skb->len;

	if (!mrc_plane_has_carrier(plane) || !netif_running(plane->mdev->dev)) {
		*reason = MRC_DROP_PLANE_DOWN;
		return -ENETDOWN;
	}
	if (len + mrc_encap_overhead(path) > min(READ_ONCE(plane->link->mtu), 0xffffU)) {
		*reason = MRC_DROP_TOO_BIG;
		return -EMSGSIZE;
	}

	*reason = MRC_DROP_NO_MEMORY;
	if (path->encap != MRC_ENCAP_NONE && mrc_encap_push(plane->mdev, skb, path))
		return -ENOBUFS;
	if (skb_cow_head(skb, LL_RESERVED_SPACE(plane->link)))
		return -ENOBUFS;
	return 0;
}

int mrc_tx_ip(struct mrc_dev *mdev, struct sk_buff *skb, const struct in6_addr *remote,
	      const struct mrc_path *path, const u8 *mac)
{
	struct mrc_plane *plane = rcu_dereference(mdev->planes[path->plane]);
	u32 len, header_len = mrc_tx_repeated_len(skb) + mrc_encap_overhead(path);
	u32 count = mrc_skb_packets(skb);
	enum mrc_drop_reason reason;
	int err;

	if (!plane) {
		mrc_packet_drop(mdev, skb, MRC_DROP_PLANE_DOWN);
		return -ENODEV;
	}

	err = mrc_tx_prepare(plane, skb, path, &reason);
	len = skb->len;
	if (err)
		mrc_packet_drop(mdev, skb, reason);
	else if (unlikely(mac))
		err = mrc_resolve_output_to(plane, skb, mac);
	else
		err = mrc_resolve_output(plane, skb, remote);

	if (err) {
		mrc_plane_count(plane, MRC_PLANE_TX_DROPPED, count);
		return err;
	}
	mrc_plane_count_wire(plane, MRC_PLANE_TX_PACKETS, len, count, header_len);
	return 0;
}

/* A packet for this host needs no iCRC. */
static int mrc_tx_loop_back(struct mrc_dev *mdev, struct sk_buff *skb)
{
	u32 lower_len = skb_transport_offset(skb) + sizeof(struct udphdr);

	__skb_pull(skb, lower_len);
	*mrc_arrival_cb(skb) = (struct mrc_arrival_cb){
		.len = skb->len - MRC_ICRC_LEN,
		.lower_len = lower_len,
		.looped = true,
	};

	if (!netif_running(mdev->dev)) {
		mrc_packet_drop(mdev, skb, MRC_DROP_PLANE_DOWN);
		return -ENETDOWN;
	}
	if (!mrc_inbox_loop_back(mdev, skb)) {
		mrc_packet_drop(mdev, skb, MRC_DROP_LOOPBACK_FULL);
		return -ENOBUFS;
	}
	return 0;
}

int mrc_tx_packet(struct mrc_dev *mdev, struct sk_buff *skb, const struct mrc_tx *tx, u8 tclass)
{
	const struct mrc_settings *settings = rcu_dereference(mdev->settings);
	const struct in6_addr *remote = &tx->dest->remote;
	bool handshake = skb->data[0] == MRC_OP_HANDSHAKE;

	if (!mrc_tx_add_trailer(skb)) {
		mrc_packet_drop(mdev, skb, MRC_DROP_NO_MEMORY);
		return -ENOBUFS;
	}
	mrc_wire_set_pkey(skb->data, settings->pkey);
	if (skb_is_gso(skb))
		mrc_stat_inc(mdev, MRC_STAT_TX_TRAINS);

	mrc_tx_push_udp(skb, tx, settings->udp_port);
	if (ipv6_addr_v4mapped(remote))
		mrc_tx_push_ipv4(skb, tx, tclass);
	else
		mrc_tx_push_ipv6(skb, tx, tclass);
	skb_reset_network_header(skb);
	if (tx->path->encap == MRC_ENCAP_LOOPBACK)
		return mrc_tx_loop_back(mdev, skb);

	mrc_crc_seal(skb);
	if (skb_is_gso(skb))
		mrc_offload_request(skb);
	else if (handshake && !ipv6_addr_v4mapped(remote))
		mrc_tx_checksum_ipv6(skb);
	mrc_tx_set_flow(skb, tx);
	if (tx->write)
		mrc_queue_charge(mdev, tx->path->plane, skb);

	return mrc_tx_ip(mdev, skb, remote, tx->path, tx->mac);
}

int mrc_packet_send(struct mrc_dev *mdev, struct sk_buff *skb, const struct mrc_tx *tx)
{
	u8 tclass = rcu_dereference(mdev->settings)->dscp[tx->class] << 2;

	if (tx->class != MRC_CLASS_CONTROL)
		tclass |= INET_ECN_ECT_0;
	return mrc_tx_packet(mdev, skb, tx, tclass);
}

/* Whether a reply to @rx can take @tx->path. May set @tx->mac. */
static bool mrc_tx_may_reply(struct mrc_dev *mdev, const struct mrc_rx *rx, struct mrc_tx *tx)
{
	struct mrc_plane *plane = rcu_dereference(mdev->planes[tx->path->plane]);

	return !plane || tx->path->encap == MRC_ENCAP_LOOPBACK ||
	       mrc_resolve_reply(plane, rx, &tx->mac);
}

void mrc_packet_reply(struct mrc_dev *mdev, struct sk_buff *skb, const struct mrc_rx *rx, u8 plane,
		      u32 hash)
{
	struct mrc_dest dest = { .local = rx->local, .remote = rx->remote };
	struct mrc_path path;
	struct mrc_tx tx = { .dest = &dest, .path = &path, .class = MRC_CLASS_CONTROL };
	u8 i, up = mrc_dev_planes(mdev) ?: 1;

	if (!skb)
		return;

	for (i = 0; i < MRC_MAX_PLANES; i++) {
		u8 next = (plane + i) % MRC_MAX_PLANES;

		if (up & BIT(next) && mrc_path_find(mdev, &rx->remote, next, hash, &path) &&
		    mrc_tx_may_reply(mdev, rx, &tx)) {
			tx.entropy = path.entropy;
			mrc_packet_send(mdev, skb, &tx);
			return;
		}
	}
	mrc_packet_drop(mdev, skb, MRC_DROP_NO_PATH);
}
