// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Makes the skbs of planned writes. The socket supplies the payload as ranges of pages, and
 * the headers are woven in between.
 *
 * Payload is attached by reference, which takes two fragments for each packet of a train: one
 * for the payload, and one for its iCRC and the next headers. It is copied where it is short
 * enough for the skb's head, in a train of many short packets, and in a packet for which the
 * fragments run out.
 */

#include <linux/highmem.h>
#include <net/sock.h>

#include "fabric/stats.h"
#include "transport/plan.h"

#define MRC_PACKET_FRAGS	3	/* at least: for the headers, the payload and the iCRC */
#define MRC_REFERENCED_PACKETS	(MAX_SKB_FRAGS / 2)

/**
 * struct mrc_builder - planned writes, while they are built
 * @write: the plan, whose list takes the skbs
 * @skb: the last of them
 * @scratch: memory for what is not attached by reference
 * @headers: those of the packet before the next
 * @zerocopy: what to notify when no skb refers to the payload any more, or NULL
 * @psn: that of the next packet
 * @missing: the bytes of payload that the packet before it still lacks
 * @later: how many more packets @skb is to take
 * @most: how many an skb may take
 * @pkey: the partition key, which the fabric sets only in the first packet of an skb
 * @copy: the packets of @skb are too many to attach by reference
 */
struct mrc_builder {
	struct mrc_planned *write;
	struct sk_buff *skb;
	struct page_frag scratch;
	struct mrc_train_headers headers;
	struct ubuf_info *zerocopy;
	u32 psn;
	u32 missing;
	u32 later;
	u32 most;
	u16 pkey;
	bool copy;
};

static u32 mrc_build_frags_left(const struct mrc_builder *b)
{
	return MAX_SKB_FRAGS - skb_shinfo(b->skb)->nr_frags;
}

/* Appends a range of @page in a new fragment, unless it continues the last. */
static __always_inline void mrc_build_refer(struct sk_buff *skb, struct page *page, u32 offset,
					    u32 len)
{
	int frags = skb_shinfo(skb)->nr_frags;

	if (frags && skb_frag_page(&skb_shinfo(skb)->frags[frags - 1]) == page &&
	    skb_frag_off(&skb_shinfo(skb)->frags[frags - 1]) +
	    skb_frag_size(&skb_shinfo(skb)->frags[frags - 1]) == offset) {
		skb_frag_size_add(&skb_shinfo(skb)->frags[frags - 1], len);
	} else {
		get_page(page);
		skb_fill_page_desc_noacc(skb, frags, page, offset, len);
	}
	skb_len_add(skb, len);
}

/* Replaces @b->scratch, for @len bytes of payload or else for headers. */
static bool mrc_build_refill(struct mrc_builder *b, u32 len, bool payload)
{
	struct page_frag *scratch = &b->scratch;
	u32 size = (b->later + 1) * MRC_TRAIN_GAP;
	void *memory;

	if (scratch->page)
		put_page(scratch->page);
	*scratch = (struct page_frag){};
	if (b->copy)
		return skb_page_frag_refill(len, scratch, GFP_ATOMIC | __GFP_NOWARN);

	if (payload) {
		scratch->page = alloc_page(GFP_ATOMIC | __GFP_NOWARN);
		scratch->size = scratch->page ? PAGE_SIZE : 0;
		return scratch->page;
	}

	memory = netdev_alloc_frag(size);
	if (!memory)
		return false;

	scratch->page = virt_to_head_page(memory);
	scratch->offset = memory - page_address(scratch->page);
	scratch->size = scratch->offset + size;
	return true;
}

/* Appends @len bytes of our own memory, and returns them or NULL. The rest of a packet's
 * @payload will fit behind them, in the same fragment.
 */
static __always_inline u8 *mrc_build_put(struct mrc_builder *b, u32 len, bool payload)
{
	struct page_frag *scratch = &b->scratch;
	u32 room = payload ? b->missing : len;

	if (skb_tailroom(b->skb) >= room)
		return __skb_put(b->skb, len);
	if (scratch->offset + room > scratch->size && !mrc_build_refill(b, room, payload))
		return NULL;

	mrc_build_refer(b->skb, scratch->page, scratch->offset, len);
	scratch->offset += len;
	return page_address(scratch->page) + scratch->offset - len;
}

static bool mrc_build_start_skb(struct mrc_builder *b)
{
	struct mrc_planned *write = b->write;
	struct sk_buff *skb = mrc_packet_alloc(MRC_WRITE_HEADER_MAX);

	if (!skb)
		return false;

	*(b->skb ? &b->skb->next : &write->skbs) = skb;
	b->skb = skb;
	b->later = min(write->psn + write->count - b->psn, b->most);
	b->copy = b->later > MRC_REFERENCED_PACKETS;
	if (b->later > 1) {
		skb_shinfo(skb)->gso_type = SKB_GSO_UDP_L4;
		skb_shinfo(skb)->gso_size = write->qp->local.pmtu + MRC_TRAIN_GAP;
		skb_shinfo(skb)->gso_segs = b->later;
	}
	return true;
}

/* Leaves the packets that the skb has no fragments for to the next. */
static void mrc_build_cut_short(struct mrc_builder *b)
{
	skb_shinfo(b->skb)->gso_segs -= b->later;
	if (skb_shinfo(b->skb)->gso_segs == 1)
		skb_gso_reset(b->skb);
	b->later = 0;
}

/* Appends the headers of the next packet, after room for the iCRC of any before it. */
static int mrc_build_start_packet(struct mrc_builder *b)
{
	struct mrc_planned *write = b->write;
	u32 icrc_len = b->later ? MRC_ICRC_LEN : 0;
	struct mrc_header hdr;
	u8 *room;

	if (!b->later && !mrc_build_start_skb(b))
		return -ENOMEM;

	mrc_plan_header(&hdr, write->qp, write->msg, b->psn++);
	hdr.pkey = b->pkey;
	hdr.rtx = write->rtx;
	hdr.ack_request = write->ack_request && b->psn == write->psn + write->count;

	b->later--;
	b->missing = hdr.write.len;
	room = mrc_build_put(b, icrc_len + mrc_wire_header_len(&hdr), false);
	if (!room)
		return -ENOMEM;

	put_unaligned_be32(0, room);
	mrc_wire_build(room + icrc_len, &hdr);
	b->headers = *(struct mrc_train_headers *)(room + icrc_len);
	return 0;
}

/* The same for any packet. Those inside an skb differ from the one before in a few fields. */
static __always_inline int mrc_build_next_packet(struct mrc_builder *b)
{
	u8 *room;

	if (b->later && mrc_build_frags_left(b) < MRC_PACKET_FRAGS)
		mrc_build_cut_short(b);
	if (b->later < 2)
		return mrc_build_start_packet(b);

	b->psn++;
	b->later--;
	b->missing = b->write->qp->local.pmtu;
	room = mrc_build_put(b, MRC_TRAIN_GAP, false);
	if (!room)
		return -ENOMEM;

	mrc_train_step(&b->headers, b->missing);
	put_unaligned_be32(0, room);
	*(struct mrc_train_headers *)(room + MRC_ICRC_LEN) = b->headers;
	return 0;
}

/* Whether the next @len bytes of payload are to be copied. Attached, they must leave a fragment
 * for the iCRC, and one for a copy of any more of their packet.
 */
static bool mrc_build_must_copy(const struct mrc_builder *b, u32 len)
{
	return b->copy || skb_tailroom(b->skb) >= b->missing + MRC_ICRC_LEN ||
	       mrc_build_frags_left(b) < (len == b->missing ? 2 : 3);
}

static int mrc_build_copy(struct mrc_builder *b, struct page *page, u32 offset, u32 len)
{
	u8 *to = mrc_build_put(b, len, true);
	u32 part;

	if (!to)
		return -ENOMEM;

	for (; len; len -= part, offset += part, to += part) {
		part = min_t(u32, len, PAGE_SIZE - offset_in_page(offset));
		memcpy_from_page(to, page + offset / PAGE_SIZE, offset_in_page(offset), part);
	}
	return 0;
}

void mrc_build_set_zerocopy(struct mrc_builder *b, struct ubuf_info *zerocopy)
{
	b->zerocopy = zerocopy;
}

int mrc_build_add_page(struct mrc_builder *b, struct page *page, u32 offset, u32 len)
{
	struct page *head = compound_head(page);
	int err = 0;
	u32 part;

	/* Offsets from the head page let adjacent parts of a huge page share a fragment. */
	if (page_size(head) <= SZ_1G) {
		offset += (page_to_pfn(page) - page_to_pfn(head)) << PAGE_SHIFT;
		page = head;
	}

	for (; len && !err; len -= part, offset += part) {
		if (!b->missing && mrc_build_next_packet(b))
			return -ENOMEM;

		part = min(len, b->missing);
		if (mrc_build_must_copy(b, part)) {
			err = mrc_build_copy(b, page, offset, part);
		} else {
			mrc_build_refer(b->skb, page, offset, part);
			skb_zcopy_set(b->skb, b->zerocopy, NULL);

			/* The page may be a process's or a file's, so nothing may write to it. */
			skb_shinfo(b->skb)->flags |= SKBFL_SHARED_FRAG;
		}
		b->missing -= part;
	}
	return err;
}

/* Makes @write->skbs, or returns an error and makes none. */
int mrc_build(struct mrc_dev *mdev, struct mrc_planned *write)
{
	struct mrc_builder b = { .write = write, .psn = write->psn, .most = 1 };
	struct mrc_qp *qp = write->qp;
	u32 offset = (write->psn - write->msg->first_psn) * qp->local.pmtu;
	u32 len = min_t(u32, write->msg->len - offset, write->count * qp->local.pmtu);
	int err;

	if (write->count > 1) {
		b.pkey = mrc_dev_pkey(mdev);
		b.most = mrc_offload_packets(mdev, &qp->peer->dest, write->path,
					     qp->local.pmtu + MRC_TRAIN_GAP,
					     READ_ONCE(mrc_trains_mode) == MRC_TRAINS_ALWAYS);
	}

	if (len)
		err = qp->ops->attach(qp->context, write->msg, offset, len, &b);
	else
		err = mrc_build_start_packet(&b);

	if (b.scratch.page) {
		b.skb->truesize += b.scratch.size - b.scratch.offset;
		put_page(b.scratch.page);
	}
	if (err) {
		kfree_skb_list(write->skbs);
		write->skbs = NULL;
		return err;
	}

	mrc_stat_add(mdev, MRC_STAT_TX_WRITES, write->count);
	if (write->rtx)
		mrc_stat_inc(mdev, MRC_STAT_RETRANSMITS);
	else
		mrc_stat_add(mdev, MRC_STAT_TX_WRITE_BYTES, len);
	return 0;
}
