/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads an skb from front to back. A train has many short fragments, for each of which
 * skb_copy_bits() would search from the start, and skb_seq_read() would make a call.
 */
#ifndef _MRC_FABRIC_CURSOR_H
#define _MRC_FABRIC_CURSOR_H

#include <linux/highmem.h>
#include <linux/skbuff.h>

/**
 * struct mrc_cursor - a place in an skb
 * @skb: the skb, or the member of its frag_list, that the place is in
 * @later: the rest of that list
 * @frag: the next fragment of @skb
 * @page: with @offset, the place
 * @offset: may exceed the size of a page
 * @ready: the bytes from there to the end of the head or fragment
 */
struct mrc_cursor {
	const struct sk_buff *skb;
	const struct sk_buff *later;
	u32 frag;
	struct page *page;
	u32 offset;
	u32 ready;
};

static inline void mrc_cursor_enter(struct mrc_cursor *cursor, const struct sk_buff *skb)
{
	cursor->skb = skb;
	cursor->frag = 0;
	cursor->page = virt_to_page(skb->data);
	cursor->offset = offset_in_page(skb->data);
	cursor->ready = skb_headlen(skb);
}

static inline void mrc_cursor_start(struct mrc_cursor *cursor, const struct sk_buff *skb)
{
	mrc_cursor_enter(cursor, skb);
	cursor->later = skb_shinfo(skb)->frag_list;
}

/* How many of the next @len bytes are contiguous. That is 0 at the end of the skb, and in a
 * fragment that is a device's memory.
 */
static __always_inline u32 mrc_cursor_span(struct mrc_cursor *cursor, u32 len)
{
	while (!cursor->ready) {
		const struct skb_shared_info *shinfo = skb_shinfo(cursor->skb);

		if (cursor->frag < shinfo->nr_frags) {
			const skb_frag_t *frag = &shinfo->frags[cursor->frag];

			cursor->page = skb_frag_page(frag);
			if (!cursor->page)
				return 0;
			cursor->offset = skb_frag_off(frag);
			cursor->ready = skb_frag_size(frag);
			cursor->frag++;
		} else if (cursor->later) {
			mrc_cursor_enter(cursor, cursor->later);
			cursor->later = cursor->later->next;
		} else {
			return 0;
		}
	}
	if (IS_ENABLED(CONFIG_KMAP_LOCAL))
		len = min_t(u32, len, PAGE_SIZE - offset_in_page(cursor->offset));
	return min(len, cursor->ready);
}

static __always_inline void mrc_cursor_advance(struct mrc_cursor *cursor, u32 span)
{
	cursor->offset += span;
	cursor->ready -= span;
}

/* Steps over a @span from mrc_cursor_span(), and returns it mapped until kunmap_local(). */
static __always_inline void *mrc_cursor_take(struct mrc_cursor *cursor, u32 span)
{
	void *data = kmap_local_page(cursor->page + cursor->offset / PAGE_SIZE);

	data += offset_in_page(cursor->offset);
	mrc_cursor_advance(cursor, span);
	return data;
}

/* These return false if the skb has fewer than @len more bytes. */
static __always_inline bool mrc_cursor_skip(struct mrc_cursor *cursor, u32 len)
{
	u32 span;

	for (; len && (span = mrc_cursor_span(cursor, len)); len -= span)
		mrc_cursor_advance(cursor, span);
	return !len;
}

static __always_inline bool mrc_cursor_read(struct mrc_cursor *cursor, void *to, u32 len)
{
	u32 span;

	for (; len && (span = mrc_cursor_span(cursor, len)); len -= span, to += span) {
		void *from = mrc_cursor_take(cursor, span);

		memcpy(to, from, span);
		kunmap_local(from);
	}
	return !len;
}

/* As mrc_cursor_read(), of a whole object. Unless that straddles fragments, it makes no call. */
#define mrc_cursor_get(cursor, object) ({						\
	struct mrc_cursor *__cursor = (cursor);						\
	typeof(object) __to = (object), __from;						\
	bool __whole = mrc_cursor_span(__cursor, sizeof(*__to)) == sizeof(*__to);	\
											\
	if (likely(__whole)) {								\
		__from = mrc_cursor_take(__cursor, sizeof(*__to));			\
		*__to = *__from;							\
		kunmap_local(__from);							\
	}										\
	__whole || mrc_cursor_read(__cursor, __to, sizeof(*__to));			\
})

#endif /* _MRC_FABRIC_CURSOR_H */
