// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Passes changes to the transport from a work item, so that RTNL never waits for the peers. */

#include "fabric/change.h"

static void mrc_changes_free(struct mrc_changes *changes)
{
	struct mrc_change *change, *next;

	list_for_each_entry_safe(change, next, &changes->list, node)
		kfree(change);
}

static void mrc_changes_work(struct work_struct *work)
{
	struct mrc_dev *mdev = container_of(work, struct mrc_dev, change_work);
	struct mrc_changes changes;

	spin_lock(&mdev->change_lock);
	changes = mdev->changes;
	INIT_LIST_HEAD(&changes.list);
	list_splice_init(&mdev->changes.list, &changes.list);
	mdev->changes.all = false;
	mdev->changes.carrier = false;
	spin_unlock(&mdev->change_lock);

	mdev->ops->reconfigure(mdev, &changes);
	mrc_changes_free(&changes);
}

void mrc_change_paths(struct mrc_dev *mdev, const struct mrc_change *change)
{
	struct mrc_change *copy;

	if (mdev->dead)
		return;

	copy = change ? kmemdup(change, sizeof(*change), GFP_KERNEL) : NULL;
	spin_lock(&mdev->change_lock);
	if (copy)
		list_add_tail(&copy->node, &mdev->changes.list);
	else
		mdev->changes.all = true;
	spin_unlock(&mdev->change_lock);
	queue_work(system_long_wq, &mdev->change_work);
}

void mrc_change_carrier(struct mrc_dev *mdev)
{
	if (mdev->dead)
		return;

	spin_lock(&mdev->change_lock);
	mdev->changes.carrier = true;
	spin_unlock(&mdev->change_lock);
	queue_work(system_long_wq, &mdev->change_work);
}

bool mrc_dev_is_changing(struct mrc_dev *mdev)
{
	return work_busy(&mdev->change_work);
}

void mrc_changes_flush(struct mrc_dev *mdev)
{
	flush_work(&mdev->change_work);
}

void mrc_changes_init(struct mrc_dev *mdev)
{
	spin_lock_init(&mdev->change_lock);
	INIT_LIST_HEAD(&mdev->changes.list);
	INIT_WORK(&mdev->change_work, mrc_changes_work);
}

void mrc_changes_destroy(struct mrc_dev *mdev)
{
	cancel_work_sync(&mdev->change_work);
	mrc_changes_free(&mdev->changes);
}
