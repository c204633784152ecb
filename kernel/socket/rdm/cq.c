// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Completion queues: a descriptor with a shared ring, which reports finished requests. */

#include <linux/anon_inodes.h>
#include <linux/eventfd.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/kref.h>
#include <linux/log2.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "socket/rdm/cq.h"
#include "socket/rdm/memlock.h"

/* A completion queue. */
struct mrc_cq {
	/* guards @tail, @backlog, @notify and the sources; the innermost lock */
	spinlock_t lock;
	u32 tail;			/* the kernel's own tail; the shared ring has only a copy */
	u32 announced;			/* the tail at the last wake-up */
	u32 size;
	struct mrc_ring *ring;		/* the shared control block, which the entries follow */
	struct list_head backlog;	/* the sources whose results are waiting for room */
	struct eventfd_ctx *notify;	/* signalled once, by the next completion */
	wait_queue_head_t wait;		/* for poll() */
	struct mrc_shared shared;	/* the memory of @ring */
	/* Counts the file and the open sources. The last uncharges @shared, so that close()
	 * gives the locked memory back without waiting for callbacks.
	 */
	refcount_t users;
	struct kref ref;		/* the file and all sources */
};

static bool mrc_cq_push(struct mrc_cq *cq, const struct mrc_cqe *cqe)
{
	struct mrc_cqe *entries = (struct mrc_cqe *)(cq->ring + 1);

	/* Pairs with userspace's release: it has read what we overwrite. */
	if (cq->tail - smp_load_acquire(&cq->ring->head) >= cq->size)
		return false;

	entries[cq->tail & (cq->size - 1)] = *cqe;
	WRITE_ONCE(cq->tail, cq->tail + 1);
	return true;
}

static void mrc_cq_show_backlog(struct mrc_cq *cq)
{
	WRITE_ONCE(cq->ring->flags, list_empty(&cq->backlog) ? 0 : MRC_RING_BACKLOG);
}

/* Reports as many of a source's results as there is room for. */
static void mrc_cq_drain(struct mrc_cq *cq, struct mrc_cq_source *source)
{
	u32 next;

	lockdep_assert_held(&cq->lock);

	for (next = source->retired; next != source->done; next++) {
		const struct mrc_cqe *cqe = &source->results[next & (source->size - 1)];

		if (cqe->op && !mrc_cq_push(cq, cqe))
			break;
	}

	if (next == source->done)
		list_del_init(&source->node);
	else if (list_empty(&source->node))
		list_add_tail(&source->node, &cq->backlog);
	mrc_cq_show_backlog(cq);

	/* Pairs with mrc_cq_source_posted(). */
	smp_store_release(&source->retired, next);
	/* Before the queue's tail, so that a visible completion implies a free slot. */
	smp_store_release(&source->ring->head, next);
	/* Pairs with userspace's acquire. */
	smp_store_release(&cq->ring->tail, cq->tail);
}

void mrc_cq_complete(struct mrc_cq_source *source, const struct mrc_cqe *cqe)
{
	struct mrc_cq *cq = source->cq;
	struct mrc_cqe *result;

	spin_lock_bh(&cq->lock);
	result = &source->results[source->done++ & (source->size - 1)];
	if (cqe)
		*result = *cqe;
	else
		result->op = 0;

	if (!source->closed)
		mrc_cq_drain(cq, source);
	spin_unlock_bh(&cq->lock);
}

void mrc_cq_wake(struct mrc_cq *cq)
{
	struct eventfd_ctx *notify = NULL;

	/* No lock is needed: whoever adds a completion calls here next, and sees its tail. */
	if (READ_ONCE(cq->announced) == READ_ONCE(cq->tail))
		return;

	spin_lock_bh(&cq->lock);
	WRITE_ONCE(cq->announced, cq->tail);
	swap(notify, cq->notify);
	spin_unlock_bh(&cq->lock);

	if (notify) {
		eventfd_signal(notify);
		eventfd_ctx_put(notify);
	}
	if (wq_has_sleeper(&cq->wait))
		wake_up_interruptible_poll(&cq->wait, EPOLLIN | EPOLLRDNORM);
}

static void mrc_cq_flush(struct mrc_cq *cq)
{
	struct mrc_cq_source *source;
	u32 start;

	spin_lock_bh(&cq->lock);
	start = cq->tail;
	while (!list_empty(&cq->backlog) && cq->tail - start < cq->size) {
		source = list_first_entry(&cq->backlog, struct mrc_cq_source, node);
		mrc_cq_drain(cq, source);
		if (!list_empty(&source->node)) {
			/* The queue is full again. Serve the other sources first next time. */
			list_move_tail(&source->node, &cq->backlog);
			break;
		}
	}
	spin_unlock_bh(&cq->lock);

	mrc_cq_wake(cq);
}

static int mrc_cq_notify(struct mrc_cq *cq, const s32 __user *arg)
{
	struct eventfd_ctx *notify;
	s32 fd;

	if (get_user(fd, arg))
		return -EFAULT;

	notify = eventfd_ctx_fdget(fd);
	if (IS_ERR(notify))
		return PTR_ERR(notify);

	spin_lock_bh(&cq->lock);
	swap(notify, cq->notify);
	spin_unlock_bh(&cq->lock);

	if (notify)
		eventfd_ctx_put(notify);

	/* Results that were held back count as the next completions. */
	mrc_cq_flush(cq);
	return 0;
}

static long mrc_cq_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct mrc_cq *cq = file->private_data;

	switch (cmd) {
	case MRC_IOC_CQ_FLUSH:
		mrc_cq_flush(cq);
		return 0;
	case MRC_IOC_CQ_NOTIFY:
		return mrc_cq_notify(cq, (const s32 __user *)arg);
	default:
		return -ENOTTY;
	}
}

static __poll_t mrc_cq_poll(struct file *file, poll_table *wait)
{
	struct mrc_cq *cq = file->private_data;
	bool ready;

	poll_wait(file, &cq->wait, wait);

	spin_lock_bh(&cq->lock);
	ready = cq->tail != READ_ONCE(cq->ring->head) || !list_empty(&cq->backlog);
	spin_unlock_bh(&cq->lock);

	return ready ? EPOLLIN | EPOLLRDNORM : 0;
}

static int mrc_cq_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct mrc_cq *cq = file->private_data;

	return mrc_shared_mmap(&cq->shared, vma);
}

static void mrc_cq_free(struct kref *ref)
{
	struct mrc_cq *cq = container_of(ref, struct mrc_cq, ref);

	if (cq->notify)
		eventfd_ctx_put(cq->notify);
	mrc_shared_free(&cq->shared);
	kfree(cq);
}

static void mrc_cq_unuse(struct mrc_cq *cq)
{
	if (refcount_dec_and_test(&cq->users))
		mrc_memlock_uncharge(&cq->shared.memlock);
}

static int mrc_cq_release(struct inode *inode, struct file *file)
{
	struct mrc_cq *cq = file->private_data;

	mrc_cq_unuse(cq);
	kref_put(&cq->ref, mrc_cq_free);
	return 0;
}

static const struct file_operations mrc_cq_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = mrc_cq_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.poll = mrc_cq_poll,
	.mmap = mrc_cq_mmap,
	.release = mrc_cq_release,
};

static struct mrc_cq *mrc_cq_alloc(u32 size)
{
	struct mrc_cq *cq = kzalloc(sizeof(*cq), GFP_KERNEL_ACCOUNT);

	if (!cq)
		return NULL;

	if (mrc_shared_alloc(&cq->shared, sizeof(*cq->ring) + size * sizeof(struct mrc_cqe))) {
		kfree(cq);
		return NULL;
	}

	spin_lock_init(&cq->lock);
	cq->size = size;
	cq->ring = cq->shared.base;
	INIT_LIST_HEAD(&cq->backlog);
	init_waitqueue_head(&cq->wait);
	refcount_set(&cq->users, 1);
	kref_init(&cq->ref);
	return cq;
}

int mrc_cq_create(struct mrc_cq_setup __user *arg)
{
	struct mrc_cq_setup setup;
	struct mrc_cq *cq;
	int ret = -EFAULT;

	if (copy_from_user(&setup, arg, sizeof(setup)))
		return -EFAULT;
	if (!setup.entries || setup.entries > MRC_RDM_MAX_CQ || setup.flags ||
	    memchr_inv(setup.reserved, 0, sizeof(setup.reserved)))
		return -EINVAL;

	cq = mrc_cq_alloc(roundup_pow_of_two(setup.entries));
	if (!cq)
		return -ENOMEM;

	setup.entries = cq->size;
	setup.map_len = cq->shared.len;
	setup.cqe_offset = sizeof(*cq->ring);
	if (!copy_to_user(arg, &setup, sizeof(setup)))
		ret = anon_inode_getfd("[mrc-cq]", &mrc_cq_fops, cq, O_RDWR | O_CLOEXEC);
	if (ret < 0)
		kref_put(&cq->ref, mrc_cq_free);
	return ret;
}

static struct mrc_cq *mrc_cq_use(int fd)
{
	struct file *file = fget(fd);
	struct mrc_cq *cq = NULL;

	if (!file)
		return NULL;

	if (file->f_op == &mrc_cq_fops) {
		cq = file->private_data;
		refcount_inc(&cq->users);
		kref_get(&cq->ref);
	}
	fput(file);
	return cq;
}

int mrc_cq_source_init(struct mrc_cq_source *source, int fd, struct mrc_ring *ring, u32 size)
{
	source->ring = ring;
	source->size = size;
	INIT_LIST_HEAD(&source->node);

	source->cq = mrc_cq_use(fd);
	if (!source->cq)
		return -EBADF;

	source->results = kvmalloc_array(size, sizeof(*source->results),
					 GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	return source->results ? 0 : -ENOMEM;
}

void mrc_cq_source_close(struct mrc_cq_source *source)
{
	struct mrc_cq *cq = source->cq;

	if (!cq)
		return;

	spin_lock_bh(&cq->lock);
	source->closed = true;
	list_del_init(&source->node);
	mrc_cq_show_backlog(cq);
	spin_unlock_bh(&cq->lock);

	mrc_cq_unuse(cq);
}

void mrc_cq_source_free(struct mrc_cq_source *source)
{
	kvfree(source->results);
	if (source->cq)
		kref_put(&source->cq->ref, mrc_cq_free);
}
