// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Protection domains: a descriptor that owns memory regions, and finds them by key. */

#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/kref.h>
#include <linux/module.h>
#include <linux/random.h>
#include <linux/rhashtable.h>
#include <linux/uaccess.h>

#include "socket/rdm/mr.h"

/* A protection domain. */
struct mrc_domain {
	struct rhashtable table;	/* its regions by key; read under RCU */
	/* Guards changes to @table, and @regions; packets never take it. Held until a region is
	 * destroyed, so that a concurrent deregistration of the same key waits too.
	 */
	struct mutex lock;
	struct list_head regions;	/* the same regions, for the last close */
	struct kref ref;		/* one for the file and one for each queue pair */
};

static const struct rhashtable_params mrc_domain_params = {
	.head_offset = offsetof(struct mrc_mr, hash),
	.key_offset = offsetof(struct mrc_mr, key),
	.key_len = sizeof(u32),
	.nelem_hint = 4,
	.automatic_shrinking = true,
};

static struct mrc_mr *mrc_domain_find(struct mrc_domain *domain, u32 key, u64 addr, u32 len)
{
	struct mrc_mr *mr = rhashtable_lookup(&domain->table, &key, mrc_domain_params);

	return mr && mrc_mr_covers(mr, addr, len) ? mr : NULL;
}

static struct mrc_mr *mrc_domain_use(struct mrc_domain *domain, u32 key, u64 addr, u32 len,
				     u32 access)
{
	struct mrc_mr *mr;

	rcu_read_lock();
	mr = mrc_domain_find(domain, key, addr, len);
	if (mr && (access & ~mr->access || !refcount_inc_not_zero(&mr->users)))
		mr = NULL;
	rcu_read_unlock();

	return mr;
}

bool mrc_domain_covers(struct mrc_domain *domain, u32 key, u64 addr, u32 len)
{
	bool covered;

	rcu_read_lock();
	covered = !!mrc_domain_find(domain, key, addr, len);
	rcu_read_unlock();

	return covered;
}

int mrc_domain_attach(struct mrc_domain *domain, u32 key, u64 addr, u32 len,
		      struct mrc_builder *builder)
{
	struct mrc_mr *mr = mrc_domain_use(domain, key, addr, len, 0);
	int err;

	if (!mr)
		return -EFAULT;

	err = mrc_mr_attach(mr, addr, len, builder);
	mrc_mr_put(mr);
	return err;
}

int mrc_domain_place(struct mrc_domain *domain, u32 key, u64 addr, u32 len,
		     const struct sk_buff *skb, u32 pmtu)
{
	struct mrc_mr *mr = mrc_domain_use(domain, key, addr, len, MRC_ACCESS_REMOTE_WRITE);
	int err;

	if (!mr)
		return -EACCES;

	err = mrc_mr_place(mr, addr, len, skb, pmtu);
	mrc_mr_put(mr);
	return err ? -ENOBUFS : 0;
}

static int mrc_domain_insert(struct mrc_domain *domain, struct mrc_mr *mr)
{
	int err;

	lockdep_assert_held(&domain->lock);

	if (atomic_read(&domain->table.nelems) >= MRC_RDM_MAX_REGIONS)
		return -ENOSPC;

	do {
		mr->key = get_random_u32();
		err = mr->key ? rhashtable_lookup_insert_fast(&domain->table, &mr->hash,
							      mrc_domain_params) : -EEXIST;
	} while (err == -EEXIST);

	if (!err)
		list_add(&mr->node, &domain->regions);
	return err;
}

static void mrc_domain_remove(struct mrc_domain *domain, struct mrc_mr *mr)
{
	lockdep_assert_held(&domain->lock);

	rhashtable_remove_fast(&domain->table, &mr->hash, mrc_domain_params);
	list_del(&mr->node);
	mrc_mr_destroy(mr);
}

static int mrc_domain_deregister(struct mrc_domain *domain, u32 key)
{
	struct mrc_mr *mr;

	mutex_lock(&domain->lock);
	mr = rhashtable_lookup_fast(&domain->table, &key, mrc_domain_params);
	if (mr)
		mrc_domain_remove(domain, mr);
	mutex_unlock(&domain->lock);

	return mr ? 0 : -ENOENT;
}

static int mrc_domain_register(struct mrc_domain *domain, struct mrc_region __user *arg)
{
	struct mrc_region region;
	struct mrc_mr *mr;
	int err;

	if (copy_from_user(&region, arg, sizeof(region)))
		return -EFAULT;

	mr = mrc_mr_create(&region);
	if (IS_ERR(mr))
		return PTR_ERR(mr);

	mutex_lock(&domain->lock);
	err = mrc_domain_insert(domain, mr);
	region.key = mr->key;
	mutex_unlock(&domain->lock);
	if (err) {
		mrc_mr_destroy(mr);
		return err;
	}

	err = put_user(region.key, &arg->key);
	if (err)
		mrc_domain_deregister(domain, region.key);
	return err;
}

static long mrc_domain_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct mrc_domain *domain = file->private_data;
	u32 key;

	switch (cmd) {
	case MRC_IOC_REGISTER:
		return mrc_domain_register(domain, (struct mrc_region __user *)arg);
	case MRC_IOC_DEREGISTER:
		if (get_user(key, (u32 __user *)arg))
			return -EFAULT;
		return mrc_domain_deregister(domain, key);
	default:
		return -ENOTTY;
	}
}

static void mrc_domain_free(struct kref *ref)
{
	struct mrc_domain *domain = container_of(ref, struct mrc_domain, ref);

	rhashtable_destroy(&domain->table);
	mutex_destroy(&domain->lock);
	kfree(domain);
}

void mrc_domain_put(struct mrc_domain *domain)
{
	kref_put(&domain->ref, mrc_domain_free);
}

static int mrc_domain_release(struct inode *inode, struct file *file)
{
	struct mrc_domain *domain = file->private_data;
	struct mrc_mr *mr, *next;

	mutex_lock(&domain->lock);
	list_for_each_entry_safe(mr, next, &domain->regions, node)
		mrc_domain_remove(domain, mr);
	mutex_unlock(&domain->lock);

	mrc_domain_put(domain);
	return 0;
}

static const struct file_operations mrc_domain_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = mrc_domain_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.release = mrc_domain_release,
};

int mrc_domain_create(void)
{
	struct mrc_domain *domain;
	int ret;

	domain = kzalloc(sizeof(*domain), GFP_KERNEL_ACCOUNT);
	if (!domain)
		return -ENOMEM;

	ret = rhashtable_init(&domain->table, &mrc_domain_params);
	if (ret) {
		kfree(domain);
		return ret;
	}
	mutex_init(&domain->lock);
	INIT_LIST_HEAD(&domain->regions);
	kref_init(&domain->ref);

	ret = anon_inode_getfd("[mrc-domain]", &mrc_domain_fops, domain, O_RDWR | O_CLOEXEC);
	if (ret < 0)
		mrc_domain_put(domain);
	return ret;
}

struct mrc_domain *mrc_domain_get(int fd)
{
	struct mrc_domain *domain = ERR_PTR(-EBADF);
	struct file *file = fget(fd);

	if (!file)
		return domain;

	if (file->f_op == &mrc_domain_fops) {
		domain = file->private_data;
		kref_get(&domain->ref);
	}
	fput(file);
	return domain;
}
