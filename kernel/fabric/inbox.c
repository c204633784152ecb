// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Spreads the work of receiving over several processors.
 *
 * A NIC cannot be relied on for that: under SRv6 it sees one flow for each peer. So the
 * packets that a processor receives wait in its inbox until the driver's poll has ended, and
 * the processor then handles them. A long inbox shows that the processor is falling behind,
 * and wakes helpers on other processors of its NUMA node. The helpers take from the
 * same queue, so no packet waits for a helper to run. A SACK makes room for more writes,
 * which whoever handles the SACK sends. So sending spreads in the same way.
 *
 * Packets for this host itself pass through the inbox too, so that their sender has
 * released its locks before they are received.
 */

#include <linux/moduleparam.h>
#include <linux/sched/isolation.h>
#include <linux/sched/stat.h>
#include <linux/sizes.h>

#include "fabric/inbox.h"
#include "proto/wire.h"

#define MRC_HELPERS		7
#define MRC_HELPER_WEIGHT	SZ_64K	/* for each helper; more work than waking one is */
#define MRC_INBOX_WEIGHT	SZ_4M	/* beyond which packets are better left in the NIC's ring */
#define MRC_INBOX_LOOPBACK	16384	/* packets */
#define MRC_WEIGHT_MIN		SZ_1K
#define MRC_BEHIND_NS		200000	/* for which a long inbox marks its processor as busy */
#define MRC_LINGER_NS		50000

struct mrc_helper {
	struct work_struct work;
	struct mrc_inbox *inbox;
	int cpu;		/* where it runs, or last ran */
	bool crowded;		/* another task wanted that processor */
};

/**
 * struct mrc_inbox - the packets that one processor has received for one device
 * @packets: the packets; its lock guards all up to @recruit_ns too
 * @weight: the sum of their weights
 * @awake: a bit for each of @helpers that is queued or running
 * @behind_ns: when the inbox last needed help; other processors read this
 * @recruit_ns: when to look for a processor again, after none was free
 * @deliver: handles one packet
 * @napi: handles @packets on the inbox's own processor
 * @helpers: and these on others
 */
struct mrc_inbox {
	struct sk_buff_head packets;
	u32 weight;
	u8 awake;
	u64 behind_ns;
	u64 recruit_ns;
	mrc_deliver_t *deliver;
	struct napi_struct napi;
	struct mrc_helper helpers[MRC_HELPERS];
};

static unsigned int helpers __read_mostly = MRC_HELPERS;
module_param(helpers, uint, 0644);
MODULE_PARM_DESC(helpers, "Other processors that may help one with its packets (default and most: 7)");

static struct workqueue_struct *mrc_helpers_wq;

static u32 mrc_helpers_allowed(void)
{
	return min3(READ_ONCE(helpers), num_online_cpus() - 1, (u32)MRC_HELPERS);
}

/* The bytes that @skb brings to be handled or, if it is a SACK, lets be sent. */
static u32 mrc_inbox_weigh(const struct sk_buff *skb)
{
	if (skb->data[0] == MRC_OP_SACK)
		return MRC_HELPER_WEIGHT / 2;
	return max_t(u32, skb->len, MRC_WEIGHT_MIN);
}

static struct sk_buff *mrc_inbox_take(struct mrc_inbox *inbox)
{
	struct sk_buff *skb;

	spin_lock(&inbox->packets.lock);
	skb = __skb_dequeue(&inbox->packets);
	if (skb)
		inbox->weight -= mrc_inbox_weigh(skb);
	spin_unlock(&inbox->packets.lock);
	return skb;
}

/* Handles the oldest packet. Returns its weight, or 0 if there was none. */
static u32 mrc_inbox_handle(struct mrc_inbox *inbox)
{
	struct sk_buff *skb = mrc_inbox_take(inbox);
	u32 weight;

	if (!skb)
		return 0;

	weight = mrc_inbox_weigh(skb);
	rcu_read_lock();
	inbox->deliver(netdev_priv(inbox->napi.dev), skb);
	rcu_read_unlock();
	return weight;
}

static int mrc_inbox_poll(struct napi_struct *napi, int budget)
{
	struct mrc_inbox *inbox = container_of(napi, struct mrc_inbox, napi);
	int done = 0;

	while (done < budget && mrc_inbox_handle(inbox))
		done++;

	if (done < budget)
		napi_complete_done(napi, done);
	return done;
}

/* Waking a processor takes as long as several trains do, so a helper that is keeping no task
 * from its processor waits for the next burst. If none comes, the helper counts as asleep.
 */
static bool mrc_helper_linger(struct mrc_helper *helper)
{
	u64 end_ns = ktime_get_ns() + MRC_LINGER_NS;
	struct mrc_inbox *inbox = helper->inbox;
	bool more;

	while (skb_queue_empty_lockless(&inbox->packets) && single_task_running() &&
	       ktime_get_ns() < end_ns)
		cpu_relax();

	spin_lock_bh(&inbox->packets.lock);
	more = !skb_queue_empty(&inbox->packets);
	if (!more)
		inbox->awake &= ~BIT(helper - inbox->helpers);
	spin_unlock_bh(&inbox->packets.lock);
	return more;
}

/* Replies go out when bottom halves are enabled, so once for a batch of packets. */
static void mrc_inbox_help(struct work_struct *work)
{
	struct mrc_helper *helper = container_of(work, struct mrc_helper, work);
	struct mrc_inbox *inbox = helper->inbox;
	u32 batch, weight;

	WRITE_ONCE(helper->crowded, !single_task_running());
	do {
		batch = 0;
		local_bh_disable();
		do {
			weight = mrc_inbox_handle(inbox);
			batch += weight;
		} while (weight && batch < 2 * MRC_HELPER_WEIGHT);
		local_bh_enable();
		cond_resched();
	} while (weight || mrc_helper_linger(helper));
}

/* Whether @helper may run on @cpu: one that is not isolated, has no other helper of the same
 * inbox, and keeps up with its own packets.
 */
static bool mrc_helper_may_use(const struct mrc_helper *helper, int cpu, u64 now)
{
	const struct mrc_inbox *inbox = helper->inbox;
	const struct mrc_dev *mdev = netdev_priv(inbox->napi.dev);
	int i;

	for (i = 0; i < MRC_HELPERS; i++)
		if (inbox->awake & BIT(i) && inbox->helpers[i].cpu == cpu)
			return false;

	return cpu_online(cpu) && housekeeping_test_cpu(cpu, HK_TYPE_DOMAIN) &&
	       now >= READ_ONCE(per_cpu_ptr(mdev->inboxes, cpu)->behind_ns) + MRC_BEHIND_NS;
}

/* Finds @helper a processor of this NUMA node. It keeps the one that it had to itself. */
static bool mrc_helper_place(struct mrc_helper *helper, u64 now)
{
	int cpu, first = (helper->cpu + READ_ONCE(helper->crowded)) % nr_cpu_ids;

	for_each_cpu_wrap(cpu, cpumask_of_node(numa_node_id()), first) {
		if (mrc_helper_may_use(helper, cpu, now)) {
			helper->cpu = cpu;
			return true;
		}
	}
	return false;
}

/* The inbox is long enough for one more helper. Returns that helper, if it can run. */
static struct mrc_helper *mrc_inbox_recruit(struct mrc_inbox *inbox, u32 index)
{
	u64 now = ktime_get_ns();

	WRITE_ONCE(inbox->behind_ns, now);
	if (now < inbox->recruit_ns)
		return NULL;

	if (!mrc_helper_place(&inbox->helpers[index], now)) {
		inbox->recruit_ns = now + MRC_BEHIND_NS / 4;
		return NULL;
	}
	inbox->awake |= BIT(index);
	return &inbox->helpers[index];
}

/* Returns whether the inbox is too long. */
static bool mrc_inbox_add(struct mrc_inbox *inbox, struct sk_buff *skb)
{
	struct mrc_helper *helper = NULL;
	u32 weight, next;

	spin_lock(&inbox->packets.lock);
	weight = inbox->weight;
	inbox->weight += mrc_inbox_weigh(skb);
	__skb_queue_tail(&inbox->packets, skb);

	next = ffz(inbox->awake);
	if (next < min(weight / MRC_HELPER_WEIGHT, mrc_helpers_allowed()))
		helper = mrc_inbox_recruit(inbox, next);
	spin_unlock(&inbox->packets.lock);

	if (helper)
		queue_work_on(helper->cpu, mrc_helpers_wq, &helper->work);
	if (!weight)
		napi_schedule(&inbox->napi);
	return weight > MRC_INBOX_WEIGHT;
}

/* Takes a packet from a plane. A short one that is alone is not kept waiting. */
void mrc_inbox_receive(struct mrc_dev *mdev, struct sk_buff *skb)
{
	struct mrc_inbox *inbox = this_cpu_ptr(mdev->inboxes);

	if (skb_queue_empty_lockless(&inbox->packets) &&
	    (!mrc_helpers_allowed() || mrc_inbox_weigh(skb) == MRC_WEIGHT_MIN))
		inbox->deliver(mdev, skb);
	else if (mrc_inbox_add(inbox, skb))
		mrc_inbox_handle(inbox);
}

/* Takes a packet from this host, unless too many are waiting. */
bool mrc_inbox_loop_back(struct mrc_dev *mdev, struct sk_buff *skb)
{
	struct mrc_inbox *inbox = this_cpu_ptr(mdev->inboxes);

	if (skb_queue_len_lockless(&inbox->packets) >= MRC_INBOX_LOOPBACK)
		return false;

	mrc_inbox_add(inbox, skb);
	return true;
}

int mrc_inboxes_init(struct mrc_dev *mdev, mrc_deliver_t *deliver)
{
	int cpu, i;

	mdev->inboxes = alloc_percpu_gfp(struct mrc_inbox, GFP_KERNEL_ACCOUNT);
	if (!mdev->inboxes)
		return -ENOMEM;

	for_each_possible_cpu(cpu) {
		struct mrc_inbox *inbox = per_cpu_ptr(mdev->inboxes, cpu);

		skb_queue_head_init(&inbox->packets);
		inbox->deliver = deliver;
		for (i = 0; i < MRC_HELPERS; i++) {
			INIT_WORK(&inbox->helpers[i].work, mrc_inbox_help);
			inbox->helpers[i].inbox = inbox;
			inbox->helpers[i].cpu = cpu;
		}
		set_bit(NAPI_STATE_NO_BUSY_POLL, &inbox->napi.state);
		netif_napi_add(mdev->dev, &inbox->napi, mrc_inbox_poll);
		napi_enable(&inbox->napi);
	}
	return 0;
}

/* No packet is added any more. */
void mrc_inboxes_stop(struct mrc_dev *mdev)
{
	int cpu, i;

	if (!mdev->inboxes)
		return;

	for_each_possible_cpu(cpu) {
		struct mrc_inbox *inbox = per_cpu_ptr(mdev->inboxes, cpu);

		napi_disable(&inbox->napi);
		for (i = 0; i < MRC_HELPERS; i++)
			cancel_work_sync(&inbox->helpers[i].work);
		__skb_queue_purge(&inbox->packets);
	}
}

/* Waits for an RCU grace period. */
void mrc_inboxes_free(struct mrc_dev *mdev)
{
	int cpu;

	if (mdev->inboxes)
		for_each_possible_cpu(cpu)
			__netif_napi_del(&per_cpu_ptr(mdev->inboxes, cpu)->napi);
	synchronize_net();
	free_percpu(mdev->inboxes);
}

int mrc_helpers_init(void)
{
	mrc_helpers_wq = alloc_workqueue("mrc-helpers", WQ_PERCPU | WQ_CPU_INTENSIVE, 0);
	return mrc_helpers_wq ? 0 : -ENOMEM;
}

void mrc_helpers_exit(void)
{
	destroy_workqueue(mrc_helpers_wq);
}
