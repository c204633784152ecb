/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Memory regions, which are pinned pages that packets read and write, and protection
 * domains, which are the sets of regions that queue pairs may use.
 */
#ifndef _MRC_SOCKET_RDM_MR_H
#define _MRC_SOCKET_RDM_MR_H

#include <linux/completion.h>
#include <linux/mrc_rdm.h>
#include <linux/refcount.h>
#include <linux/rhashtable-types.h>
#include <linux/skbuff.h>

#include "socket/rdm/memlock.h"

struct mrc_builder;
struct mrc_domain;

/**
 * struct mrc_mr - a memory region
 * @hash: in its domain's table
 * @key: its key in that table
 * @access: MRC_ACCESS_*
 * @iova: the address that requests use for its first byte
 * @len: its length; the address of its last byte does not wrap
 * @pages: its pages
 * @first: the offset of its first byte in the first page
 * @users: one for the domain, and one for each packet that is being handled
 * @unused: completes when @users reaches zero
 * @memlock: the charge for @pages, and so their number
 * @node: in its domain's list
 * @rcu: lookups may see it until a grace period has passed
 */
struct mrc_mr {
	struct rhash_head hash;
	u32 key;
	u32 access;
	u64 iova;
	u64 len;
	struct page **pages;
	unsigned int first;
	refcount_t users;
	struct completion unused;
	struct mrc_memlock memlock;
	struct list_head node;
	struct rcu_head rcu;
};

static inline bool mrc_mr_covers(const struct mrc_mr *mr, u64 addr, u32 len)
{
	return addr >= mr->iova && len <= mr->len && addr - mr->iova <= mr->len - len;
}

static inline void mrc_mr_put(struct mrc_mr *mr)
{
	if (refcount_dec_and_test(&mr->users))
		complete(&mr->unused);
}

/* mr.c */
struct mrc_mr *mrc_mr_create(const struct mrc_region *region);
void mrc_mr_destroy(struct mrc_mr *mr);

/* The caller holds a reference to @mr, and has checked the range with mrc_mr_covers(). */
int mrc_mr_place(const struct mrc_mr *mr, u64 addr, u32 len, const struct sk_buff *skb, u32 pmtu);
int mrc_mr_attach(const struct mrc_mr *mr, u64 addr, u32 len, struct mrc_builder *builder);

/* domain.c */

/* Returns the descriptor of a new domain. Closing it deregisters the domain's regions. */
int mrc_domain_create(void);

/* mrc_domain_put() sleeps. */
struct mrc_domain *mrc_domain_get(int fd);
void mrc_domain_put(struct mrc_domain *domain);

/* These do not sleep, and @len is not 0. Each call looks up @key again, so a posted
 * request never delays the deregistration of a region.
 */
bool mrc_domain_covers(struct mrc_domain *domain, u32 key, u64 addr, u32 len);
int mrc_domain_attach(struct mrc_domain *domain, u32 key, u64 addr, u32 len,
		      struct mrc_builder *builder);
int mrc_domain_place(struct mrc_domain *domain, u32 key, u64 addr, u32 len,
		     const struct sk_buff *skb, u32 pmtu);

#endif /* _MRC_SOCKET_RDM_MR_H */
