// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* SRv6 encapsulation. The outer header copies the inner header's source address,
 * traffic class, flow label and hop limit.
 */

#include <net/dst_metadata.h>
#include <net/ip_tunnels.h>
#include <net/seg6.h>

#include "fabric/encap.h"

union mrc_srh {
	struct ipv6_sr_hdr header;
	u8 bytes[MRC_SRH_LEN];
};

static bool mrc_encap_has_srh(const struct mrc_path *path)
{
	return mrc_encap_overhead(path) > MRC_IPV6_LEN;
}

/* The SRH's only segment continues a path too long for one SID, or else repeats the SID. */
static void mrc_encap_fill_srh(struct ipv6_sr_hdr *srh, const struct mrc_path *path)
{
	bool continues = !ipv6_addr_any(&path->segment);

	memset(srh, 0, sizeof(*srh));
	srh->nexthdr = IPPROTO_IPV6;
	srh->hdrlen = MRC_SRH_LEN / 8 - 1;
	srh->type = IPV6_SRCRT_TYPE_4;
	srh->segments_left = continues;
	srh->segments[0] = continues ? path->segment : path->sid;
}

static int mrc_encap_push_seg6(struct mrc_dev *mdev, struct sk_buff *skb,
			       const struct mrc_path *path)
{
	union mrc_srh srh;
	int err;

	if (!MRC_HAS_SEG6)
		return -EOPNOTSUPP;

	mrc_encap_fill_srh(&srh.header, path);
	skb_dst_set_noref(skb, &mdev->seg6_dst->dst);
	err = seg6_do_srh_encap(skb, &srh.header, IPPROTO_IPV6);
	skb_dst_drop(skb);
	return err;
}

/* H.Encaps.Red, for which the kernel exports no function. */
static void mrc_encap_push_reduced(struct sk_buff *skb, const struct mrc_path *path)
{
	if (mrc_encap_has_srh(path))
		mrc_encap_fill_srh(skb_push(skb, MRC_SRH_LEN), path);
	skb_push(skb, sizeof(struct ipv6hdr));
	skb_reset_network_header(skb);
}

static int mrc_encap_offload(struct sk_buff *skb)
{
	skb_reset_mac_header(skb);
	skb_set_inner_ipproto(skb, IPPROTO_IPV6);
	return iptunnel_handle_offloads(skb, SKB_GSO_IPXIP6);
}

int mrc_encap_push(struct mrc_dev *mdev, struct sk_buff *skb, const struct mrc_path *path)
{
	struct ipv6hdr outer = *ipv6_hdr(skb);
	int err = skb_cow_head(skb, MRC_LINK_HEADROOM + MRC_ENCAP_MAX);

	if (!err && skb_is_gso(skb))
		err = mrc_encap_offload(skb);
	if (err)
		return err;

	if (path->encap == MRC_ENCAP_SEG6)
		err = mrc_encap_push_seg6(mdev, skb, path);
	else
		mrc_encap_push_reduced(skb, path);
	if (err)
		return err;

	outer.payload_len = htons(skb->len - sizeof(outer));
	outer.nexthdr = mrc_encap_has_srh(path) ? NEXTHDR_ROUTING : IPPROTO_IPV6;
	outer.daddr = path->sid;
	*ipv6_hdr(skb) = outer;
	skb_set_transport_header(skb, sizeof(outer));
	return 0;
}

u32 mrc_encap_parse(struct sk_buff *skb, u8 *version)
{
	u8 next = ((const struct ipv6hdr *)skb->data)->nexthdr;
	u32 len = sizeof(struct ipv6hdr);
	const struct ipv6_sr_hdr *srh;

	if (next == NEXTHDR_ROUTING) {
		if (!pskb_may_pull(skb, len + sizeof(*srh)))
			return 0;
		srh = (const struct ipv6_sr_hdr *)(skb->data + len);
		if (srh->type != IPV6_SRCRT_TYPE_4 || srh->segments_left)
			return 0;
		next = srh->nexthdr;
		len += ipv6_optlen(srh);
	}

	*version = next == IPPROTO_IPV6 ? 6 : 4;
	return next == IPPROTO_IPV6 || next == IPPROTO_IPIP ? len : 0;
}
