// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The peers that have been found to have no MRC.
 *
 * Once a second, a connection to such a peer asks again, and waits for little more than a
 * round trip. Any handshake message from the peer ends the entry, even an answer that comes
 * too late for the connection that asked. So an entry needs neither a timer nor a lifetime.
 */

#include <linux/hashtable.h>
#include <linux/once.h>
#include <linux/siphash.h>
#include <net/net_namespace.h>

#include "cm/absent.h"

#define MRC_ABSENT_MAX		65536
#define MRC_ASK_AGAIN_JIFFIES	HZ
#define MRC_PATIENCE_MIN_NS	(5 * NSEC_PER_MSEC)
#define MRC_PATIENCE_MAX_NS	(250 * NSEC_PER_MSEC)

/* A namespace's cookie is never reused, so its entries may outlast it. */
struct mrc_absent_key {
	struct in6_addr remote;
	u64 net_cookie;
	u64 ifindex;
} __aligned(SIPHASH_ALIGNMENT);

struct mrc_absent {
	struct hlist_node node;		/* in mrc_absent_table */
	struct list_head lru;		/* in mrc_absent_lru */
	struct mrc_absent_key key;
	unsigned long asked;		/* in jiffies */
	u64 patience_ns;
};

static DEFINE_SPINLOCK(mrc_absent_lock);	/* guards the next three, and the entries */
static DEFINE_HASHTABLE(mrc_absent_table, 12);
static LIST_HEAD(mrc_absent_lru);		/* the least recently used first */
static unsigned int mrc_absent_count;

static struct mrc_absent_key mrc_absent_key(struct net *net, int ifindex,
					    const struct in6_addr *remote)
{
	return (struct mrc_absent_key) { *remote, net->net_cookie, ifindex };
}

static struct hlist_head *mrc_absent_bucket(const struct mrc_absent_key *key)
{
	static siphash_key_t secret;

	get_random_once(&secret, sizeof(secret));
	return &mrc_absent_table[siphash(key, sizeof(*key), &secret) % HASH_SIZE(mrc_absent_table)];
}

static struct mrc_absent *mrc_absent_find(const struct mrc_absent_key *key)
{
	struct mrc_absent *entry;

	hlist_for_each_entry(entry, mrc_absent_bucket(key), node)
		if (!memcmp(&entry->key, key, sizeof(*key)))
			return entry;
	return NULL;
}

/* @entry may be NULL. */
static void mrc_absent_remove(struct mrc_absent *entry)
{
	if (!entry)
		return;

	hlist_del(&entry->node);
	list_del(&entry->lru);
	WRITE_ONCE(mrc_absent_count, mrc_absent_count - 1);
	kfree(entry);
}

void mrc_absent_remember(struct net *net, int ifindex, const struct in6_addr *remote, u64 rtt_ns)
{
	struct mrc_absent *entry = kmalloc(sizeof(*entry), GFP_KERNEL);

	if (!entry)
		return;

	entry->key = mrc_absent_key(net, ifindex, remote);
	entry->asked = jiffies;
	entry->patience_ns = clamp_t(u64, 2 * rtt_ns, MRC_PATIENCE_MIN_NS, MRC_PATIENCE_MAX_NS);

	spin_lock_bh(&mrc_absent_lock);
	mrc_absent_remove(mrc_absent_find(&entry->key));
	if (mrc_absent_count == MRC_ABSENT_MAX)
		mrc_absent_remove(list_first_entry(&mrc_absent_lru, struct mrc_absent, lru));
	hlist_add_head(&entry->node, mrc_absent_bucket(&entry->key));
	list_add_tail(&entry->lru, &mrc_absent_lru);
	WRITE_ONCE(mrc_absent_count, mrc_absent_count + 1);
	spin_unlock_bh(&mrc_absent_lock);
}

/* Spares the lock where every peer has MRC, and most other peers where some have not. */
static bool mrc_absent_may_have(const struct mrc_absent_key *key)
{
	return READ_ONCE(mrc_absent_count) && !hlist_empty(mrc_absent_bucket(key));
}

void mrc_absent_forget(struct net *net, int ifindex, const struct in6_addr *remote)
{
	struct mrc_absent_key key = mrc_absent_key(net, ifindex, remote);

	if (!mrc_absent_may_have(&key))
		return;

	spin_lock_bh(&mrc_absent_lock);
	mrc_absent_remove(mrc_absent_find(&key));
	spin_unlock_bh(&mrc_absent_lock);
}

bool mrc_absent_recall(struct net *net, int ifindex, const struct in6_addr *remote,
		       u64 *patience_ns)
{
	struct mrc_absent_key key = mrc_absent_key(net, ifindex, remote);
	struct mrc_absent *entry;

	*patience_ns = 0;
	if (!mrc_absent_may_have(&key))
		return false;

	spin_lock_bh(&mrc_absent_lock);
	entry = mrc_absent_find(&key);
	if (entry && jiffies - entry->asked >= MRC_ASK_AGAIN_JIFFIES) {
		entry->asked = jiffies;
		*patience_ns = entry->patience_ns;
		list_move_tail(&entry->lru, &mrc_absent_lru);
	}
	spin_unlock_bh(&mrc_absent_lock);
	return entry;
}

void mrc_absent_exit(void)
{
	while (!list_empty(&mrc_absent_lru))
		mrc_absent_remove(list_first_entry(&mrc_absent_lru, struct mrc_absent, lru));
}
