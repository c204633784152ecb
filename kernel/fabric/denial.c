// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Denials are applied when a path list is built, so they cost a connection's packets nothing. */

#include <net/ipv6.h>

#include "fabric/change.h"
#include "fabric/denial.h"

void mrc_denials_init(struct mrc_dev *mdev)
{
	INIT_LIST_HEAD(&mdev->denials.list);
}

void mrc_denials_destroy(struct mrc_dev *mdev)
{
	struct mrc_denial *denial, *next;

	list_for_each_entry_safe(denial, next, &mdev->denials.list, node)
		kfree(denial);
}

static bool mrc_denial_covers_entropy(const struct mrc_denial_key *key, const struct mrc_path *path)
{
	u32 i;

	for (i = 0; i < path->variants; i++) {
		if (((path->entropy + i) & key->entropy_mask) == key->entropy)
			return true;
	}
	return false;
}

static bool mrc_denial_covers_usids(const struct mrc_denial_key *key,
				    const struct mrc_ev_profile *profile,
				    const struct mrc_path *path)
{
	const struct in6_addr list[] = { path->sid, path->segment };

	return mrc_usid_list_has((const u8 *)list, profile->block_len, key->usid, key->next_usid);
}

bool mrc_denial_covers(const struct mrc_denial_key *key, const struct mrc_ev_profile *profile,
		       const struct in6_addr *remote, const struct mrc_path *path)
{
	u16 has = key->conditions;

	if ((has & (MRC_DENY_USID | MRC_DENY_SID)) && profile->type != MRC_EV_TYPE_SRV6)
		return false;
	if ((has & MRC_DENY_PLANE) && key->plane != path->plane)
		return false;
	if ((has & MRC_DENY_EV_PROFILE) && key->ev_profile != profile->head.id)
		return false;
	if ((has & MRC_DENY_PEER) && !ipv6_prefix_equal(&key->peer, remote, key->peer_len))
		return false;
	if ((has & MRC_DENY_SID) && ipv6_masked_addr_cmp(&key->sid, &key->sid_mask, &path->sid))
		return false;
	if ((has & MRC_DENY_USID) && !mrc_denial_covers_usids(key, profile, path))
		return false;
	return !(has & MRC_DENY_ENTROPY) || mrc_denial_covers_entropy(key, path);
}

u32 mrc_denials_cover(const struct mrc_dev *mdev, const struct mrc_ev_profile *profile,
		      const struct in6_addr *remote, const struct mrc_path *path)
{
	const struct in6_addr list[] = { path->sid, path->segment };
	u16 usids[1 + MRC_USIDS_MAX] = { 0 };
	const struct mrc_denial *denial;
	u32 i, count = 1;

	if (list_empty(&mdev->denials.list))
		return 0;

	if (profile->type == MRC_EV_TYPE_SRV6)
		count += mrc_usid_list_unpack((const u8 *)list, profile->block_len, usids + 1);
	for (i = 0; i < count; i++) {
		hash_for_each_possible_rcu(mdev->denials.by_usid, denial, usid_node, usids[i]) {
			if (mrc_denial_covers(&denial->key, profile, remote, path))
				return denial->id;
		}
	}
	return 0;
}

struct mrc_denial *mrc_denial_find(struct mrc_dev *mdev, const struct mrc_denial_key *key)
{
	struct mrc_denial *denial;

	hash_for_each_possible(mdev->denials.by_usid, denial, usid_node, key->usid) {
		if (!memcmp(&denial->key, key, sizeof(*key)))
			return denial;
	}
	return NULL;
}

struct mrc_denial *mrc_denial_get(struct mrc_dev *mdev, u32 id)
{
	struct mrc_denial *denial;

	list_for_each_entry(denial, &mdev->denials.list, node) {
		if (denial->id == id)
			return denial;
	}
	return NULL;
}

static void mrc_denials_changed(struct mrc_dev *mdev, const struct mrc_denial_key *key,
				const struct mrc_change *change)
{
	const struct mrc_denial *denial;
	u8 planes = 0;

	if (key->conditions != MRC_DENY_PLANE) {
		mrc_dev_reconfigure(mdev, change);
		return;
	}

	list_for_each_entry(denial, &mdev->denials.list, node) {
		if (denial->key.conditions == MRC_DENY_PLANE)
			planes |= BIT(denial->key.plane);
	}
	WRITE_ONCE(mdev->denials.planes, planes);

	mrc_dev_reconfigure(mdev, NULL);
}

int mrc_denial_set(struct mrc_dev *mdev, struct mrc_denial *denial, struct netlink_ext_ack *extack)
{
	struct mrc_denial *old = mrc_denial_find(mdev, &denial->key), *new;
	struct mrc_denial_table *table = &mdev->denials;

	if (old && !strcmp(old->reason, denial->reason))
		return 0;
	if (!old && (table->count == MRC_DENIALS_MAX || table->last_id == S32_MAX)) {
		NL_SET_ERR_MSG(extack, "a device has at most 4096 denials");
		return -ENOSPC;
	}

	denial->id = old ? old->id : table->last_id + 1;
	new = kmemdup(denial, sizeof(*new), GFP_KERNEL_ACCOUNT);
	if (!new)
		return -ENOMEM;

	if (old) {
		list_replace_rcu(&old->node, &new->node);
		hlist_replace_rcu(&old->usid_node, &new->usid_node);
		kfree_rcu(old, rcu);
	} else {
		const struct mrc_change added = {
			.kind = MRC_CHANGE_DENIAL_ADDED,
			.added = new->key,
		};

		list_add_tail_rcu(&new->node, &table->list);
		hash_add_rcu(table->by_usid, &new->usid_node, new->key.usid);
		table->last_id++;
		table->count++;
		mrc_denials_changed(mdev, &new->key, &added);
	}
	return 1;
}

void mrc_denial_del(struct mrc_dev *mdev, struct mrc_denial *denial)
{
	const struct mrc_change removed = {
		.kind = MRC_CHANGE_DENIAL_REMOVED,
		.removed_id = denial->id,
	};

	list_del_rcu(&denial->node);
	hash_del_rcu(&denial->usid_node);
	mdev->denials.count--;
	mrc_denials_changed(mdev, &denial->key, &removed);
	kfree_rcu(denial, rcu);
}
