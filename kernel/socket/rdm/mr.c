// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Memory regions: pinning a process's pages, and moving data between them and skbs. */

#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "fabric/cursor.h"
#include "socket/rdm/mr.h"
#include "socket/socket.h"

#define MRC_PIN_BATCH	4096UL

/* Only anonymous, shmem and hugetlb pages may be written. A filesystem must be told of
 * each store to its pages, and a driver does not expect stores to its own.
 */
static bool mrc_pages_are_plain(struct page **pages, long count)
{
	while (count--) {
		struct folio *folio = page_folio(pages[count]);

		if (!folio_test_anon(folio) && !folio_test_swapbacked(folio) &&
		    !folio_test_hugetlb(folio))
			return false;
	}
	return true;
}

static long mrc_mr_pin_batch(const struct mrc_mr *mr, unsigned long addr, int count,
			     struct page **pages)
{
	bool target = mr->access & MRC_ACCESS_REMOTE_WRITE;
	long pinned;

	if (fatal_signal_pending(current))
		return -EINTR;

	/* Pin for writing even if the region is only read. Otherwise the process's next
	 * store to a copy-on-write page would leave the region with the old page.
	 */
	pinned = pin_user_pages_fast(addr, count, FOLL_LONGTERM | FOLL_WRITE, pages);
	if (pinned == -EFAULT && !target)
		pinned = pin_user_pages_fast(addr, count, FOLL_LONGTERM, pages);

	if (pinned > 0 && target && !mrc_pages_are_plain(pages, pinned)) {
		unpin_user_pages(pages, pinned);
		return -EFAULT;
	}
	return pinned ?: -EFAULT;
}

static int mrc_mr_pin(struct mrc_mr *mr, unsigned long addr, unsigned long count)
{
	unsigned long done;
	long pinned;

	for (done = 0; done < count; done += pinned) {
		pinned = mrc_mr_pin_batch(mr, addr + (done << PAGE_SHIFT),
					  min(count - done, MRC_PIN_BATCH), mr->pages + done);
		if (pinned < 0) {
			unpin_user_pages(mr->pages, done);
			return pinned;
		}
		cond_resched();
	}
	return 0;
}

static int mrc_mr_check(const struct mrc_region *region)
{
	u64 end;

	if (!region->len || region->access & ~MRC_ACCESS_REMOTE_WRITE ||
	    memchr_inv(region->reserved, 0, sizeof(region->reserved)))
		return -EINVAL;
	if (region->len > MRC_RDM_MAX_REGION_LEN)
		return -E2BIG;
	if (check_add_overflow(region->iova, region->len - 1, &end))
		return -EINVAL;
	if (check_add_overflow(region->addr, region->len, &end) || end != (unsigned long)end)
		return -EFAULT;
	return 0;
}

struct mrc_mr *mrc_mr_create(const struct mrc_region *region)
{
	unsigned long count;
	struct mrc_mr *mr;
	int err;

	err = mrc_mr_check(region);
	if (err)
		return ERR_PTR(err);

	mr = kzalloc(sizeof(*mr), GFP_KERNEL_ACCOUNT);
	if (!mr)
		return ERR_PTR(-ENOMEM);

	mr->access = region->access;
	mr->iova = region->iova;
	mr->len = region->len;
	mr->first = region->addr & ~PAGE_MASK;
	refcount_set(&mr->users, 1);
	init_completion(&mr->unused);

	count = (mr->first + mr->len + PAGE_SIZE - 1) >> PAGE_SHIFT;
	err = mrc_memlock_charge(&mr->memlock, count);
	if (err)
		goto free;

	mr->pages = kvmalloc_array(count, sizeof(*mr->pages), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	err = mr->pages ? mrc_mr_pin(mr, region->addr - mr->first, count) : -ENOMEM;
	if (err)
		goto uncharge;

	return mr;

uncharge:
	kvfree(mr->pages);
	mrc_memlock_uncharge(&mr->memlock);
free:
	kfree(mr);
	return ERR_PTR(err);
}

/* The caller has removed @mr from its domain. Waits for the packets being built or
 * placed; packets already queued for sending hold their own page references.
 */
void mrc_mr_destroy(struct mrc_mr *mr)
{
	unsigned long count = mr->memlock.pages, done;

	mrc_mr_put(mr);
	wait_for_completion(&mr->unused);

	for (done = 0; done < count; done += MRC_PIN_BATCH) {
		unpin_user_pages_dirty_lock(mr->pages + done, min(count - done, MRC_PIN_BATCH),
					    mr->access & MRC_ACCESS_REMOTE_WRITE);
		cond_resched();
	}

	kvfree(mr->pages);
	mrc_memlock_uncharge(&mr->memlock);
	kfree_rcu(mr, rcu);
}

/* Copies to @addr the @len bytes of payload in @skb, whose packets have at most @pmtu each. */
int mrc_mr_place(const struct mrc_mr *mr, u64 addr, u32 len, const struct sk_buff *skb, u32 pmtu)
{
	u64 position = addr - mr->iova + mr->first;
	struct mrc_cursor cursor;
	bool whole = true;
	u32 done, part;

	mrc_cursor_start(&cursor, skb);
	for (done = 0; done < len && whole; done += part, position += part) {
		struct page *page = mr->pages[position >> PAGE_SHIFT];
		u32 into_packet = done & (pmtu - 1);
		void *to = kmap_local_page(page);

		if (done && !into_packet)
			mrc_cursor_skip(&cursor, MRC_TRAIN_GAP);
		part = min3(len - done, pmtu - into_packet,
			    (u32)(PAGE_SIZE - offset_in_page(position)));
		whole = mrc_cursor_read(&cursor, to + offset_in_page(position), part);
		kunmap_local(to);
		flush_dcache_page(page);
	}
	return whole ? 0 : -EFAULT;
}

/* Gives @builder the @len bytes at @addr. */
int mrc_mr_attach(const struct mrc_mr *mr, u64 addr, u32 len, struct mrc_builder *builder)
{
	u64 position = addr - mr->iova + mr->first;
	struct page **page = mr->pages + (position >> PAGE_SHIFT);
	u32 offset = position & ~PAGE_MASK, part;
	int err = 0;

	for (; len && !err; len -= part, offset = 0, page++) {
		part = min_t(u32, len, PAGE_SIZE - offset);
		err = mrc_build_add_page(builder, *page, offset, part);
	}
	return err;
}
