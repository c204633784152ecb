// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* SOCK_RDM: the send and receive rings, and the queue pair's callbacks.
 *
 * Three counters follow a write round the send ring: "taken" when the doorbell has copied
 * it, "started" when the transport has it, and "done" when it has completed. A receive
 * stays in shared memory until an Immediate consumes it.
 */

#include <linux/log2.h>
#include <linux/slab.h>

#include "socket/rdm/cq.h"
#include "socket/rdm/mr.h"
#include "socket/rdm/sock.h"

/* With this many writes in flight, small unsignaled writes wait for the next SACK and are
 * sent together. Sending each alone costs more than waiting out the round trip.
 */
#define MRC_RDM_RUN_WRITES	4

/* The rings of a queue pair. */
struct mrc_rings {
	/* Guards @taken, @started and @failed, and serialises the completion of receives.
	 * Nests outside a completion queue's lock.
	 */
	spinlock_t lock;
	/* counts the writes copied from the ring; changed under the socket lock too */
	u32 taken;
	u32 started;			/* counts those given to the transport, or cancelled */
	/* the queue pair has failed, and the transport holds no write */
	bool failed;
	u32 max_sge;
	u64 tag;			/* the program's value for every completion */
	struct mrc_domain *domain;	/* the memory that the queue pair may use */
	void *sends;			/* a struct mrc_rdm_send for each entry of the send ring */
	const void *sqes;		/* the send ring's entries, in @shared */
	const struct mrc_rqe *rqes;	/* the receive ring's entries, in @shared */
	struct mrc_cq_source send;
	struct mrc_cq_source recv;
	struct mrc_shared shared;	/* what userspace maps */
};

static size_t mrc_rdm_stride(const struct mrc_rings *rings, size_t header)
{
	return header + rings->max_sge * sizeof(struct mrc_sge);
}

static struct mrc_rdm_send *mrc_rdm_send_at(const struct mrc_rings *rings, u32 n)
{
	return rings->sends +
	       (n & (rings->send.size - 1)) * mrc_rdm_stride(rings, sizeof(struct mrc_rdm_send));
}

static const struct mrc_sqe *mrc_rdm_sqe_at(const struct mrc_rings *rings, u32 n)
{
	return rings->sqes +
	       (n & (rings->send.size - 1)) * mrc_rdm_stride(rings, sizeof(struct mrc_sqe));
}

static void mrc_rdm_end_send(struct mrc_rings *rings, struct mrc_rdm_send *send, int error)
{
	struct mrc_cqe cqe = {
		.id = send->id,
		.tag = rings->tag,
		.len = error ? 0 : send->msg.len,
		.imm = send->msg.imm,
		.error = -error,
		.op = send->msg.has_imm ? MRC_RDM_WRITE_IMM : MRC_RDM_WRITE,
	};

	if (send->page)
		put_page(send->page);
	mrc_cq_complete(&rings->send, error || send->signaled ? &cqe : NULL);
}

static void mrc_rdm_end_recv(struct mrc_rings *rings, u32 imm, u32 len, int error)
{
	struct mrc_cqe cqe = {
		.id = READ_ONCE(rings->rqes[rings->recv.done & (rings->recv.size - 1)].id),
		.tag = rings->tag,
		.len = len,
		.imm = imm,
		.error = -error,
		.op = MRC_RDM_RECV,
	};

	mrc_cq_complete(&rings->recv, &cqe);
}

static void mrc_rdm_wake(struct mrc_rings *rings)
{
	mrc_cq_wake(rings->send.cq);
	mrc_cq_wake(rings->recv.cq);
}

/* Ends every request that the transport does not hold. */
static void mrc_rdm_cancel(struct mrc_rings *rings)
{
	u32 count;

	spin_lock_bh(&rings->lock);
	rings->failed = true;
	WRITE_ONCE(rings->send.ring->flags, MRC_RING_FAILED);
	WRITE_ONCE(rings->recv.ring->flags, MRC_RING_FAILED);
	/* Either we see a newly posted receive, or its poster sees the flag. */
	smp_mb();

	while (rings->started != rings->taken)
		mrc_rdm_end_send(rings, mrc_rdm_send_at(rings, rings->started++), -ECANCELED);
	for (count = mrc_cq_source_posted(&rings->recv, rings->recv.done); count; count--)
		mrc_rdm_end_recv(rings, 0, 0, -ECANCELED);
	spin_unlock_bh(&rings->lock);

	mrc_rdm_wake(rings);
}

int mrc_rdm_doorbell(struct mrc_rdm *rdm)
{
	enum mrc_qp_state state = mrc_qp_state(rdm->qp);
	struct mrc_rings *rings = rdm->rings;
	u32 next, count;
	bool failed, wait = true;

	if (!rings || (state != MRC_QP_READY && state != MRC_QP_FAILED))
		return -ENOTCONN;

	next = rings->taken;
	for (count = mrc_cq_source_posted(&rings->send, next); count; count--, next++) {
		struct mrc_rdm_send *send = mrc_rdm_send_at(rings, next);

		mrc_rdm_send_load(send, mrc_rdm_sqe_at(rings, next), rings->max_sge,
				  rings->domain, &rdm->msk.sk.sk_frag);
		wait &= send->msg.lazy;
	}

	spin_lock_bh(&rings->lock);
	rings->taken = next;
	failed = rings->failed;
	wait &= rings->started - READ_ONCE(rings->send.done) >= MRC_RDM_RUN_WRITES &&
		mrc_qp_will_wake(rdm->qp);
	spin_unlock_bh(&rings->lock);

	if (failed)
		mrc_rdm_cancel(rings);
	else if (!wait)
		mrc_qp_wake(rdm->qp);
	return 0;
}

static struct mrc_rings *mrc_rdm_rings(const struct mrc_rdm *rdm)
{
	return rdm->rings;
}

static struct mrc_msg *mrc_rdm_next(void *context)
{
	struct mrc_rings *rings = mrc_rdm_rings(context);
	struct mrc_msg *msg = NULL;
	struct mrc_rdm_send *send;

	spin_lock(&rings->lock);
	send = mrc_rdm_send_at(rings, rings->started);

	/* An invalid write waits for those before it, so that they can succeed. */
	if (rings->started != rings->taken &&
	    (!send->error || rings->started == rings->send.done)) {
		rings->started++;
		msg = &send->msg;
	}
	spin_unlock(&rings->lock);

	return msg;
}

static int mrc_rdm_attach(void *context, struct mrc_msg *msg, u32 offset, u32 len,
			  struct mrc_builder *builder)
{
	return mrc_rdm_send_attach(container_of(msg, struct mrc_rdm_send, msg),
				   mrc_rdm_rings(context)->domain, offset, len, builder);
}

static void mrc_rdm_complete(void *context, struct mrc_msg *msg, int error)
{
	mrc_rdm_end_send(mrc_rdm_rings(context), container_of(msg, struct mrc_rdm_send, msg),
			 error);
}

static int mrc_rdm_place(void *context, const struct mrc_write *write, struct sk_buff *skb)
{
	struct mrc_rdm *rdm = context;

	return mrc_domain_place(rdm->rings->domain, write->rkey, write->va, write->len, skb,
				mrc_qp_local(rdm->qp)->pmtu);
}

static int mrc_rdm_immediate(void *context, u32 imm, u32 len)
{
	struct mrc_rings *rings = mrc_rdm_rings(context);
	int err = 0;

	spin_lock(&rings->lock);
	if (mrc_cq_source_posted(&rings->recv, rings->recv.done))
		mrc_rdm_end_recv(rings, imm, len, 0);
	else
		err = -ENOBUFS;
	spin_unlock(&rings->lock);

	return err;
}

static void mrc_rdm_progress(void *context)
{
	mrc_rdm_wake(mrc_rdm_rings(context));
}

static void mrc_rdm_event(void *context)
{
	struct mrc_rdm *rdm = context;
	struct sock *sk = &rdm->msk.sk;

	if (mrc_qp_state(rdm->qp) == MRC_QP_FAILED && !READ_ONCE(sk->sk_shutdown)) {
		WRITE_ONCE(sk->sk_err, -mrc_qp_error(rdm->qp));
		mrc_rdm_cancel(rdm->rings);
		WRITE_ONCE(sk->sk_shutdown, SHUTDOWN_MASK);
		sk_error_report(sk);
	}
	sk->sk_state_change(sk);
}

static void mrc_rdm_qp_release(void *context)
{
	struct mrc_rdm *rdm = context;

	if (rdm->rings) {
		mrc_rdm_cancel(rdm->rings);
		mrc_rings_free(rdm->rings);
	}
	sock_put(&rdm->msk.sk);
}

const struct mrc_qp_ops mrc_rdm_qp_ops = {
	.next = mrc_rdm_next,
	.attach = mrc_rdm_attach,
	.complete = mrc_rdm_complete,
	.place = mrc_rdm_place,
	.immediate = mrc_rdm_immediate,
	.progress = mrc_rdm_progress,
	.event = mrc_rdm_event,
	.release = mrc_rdm_qp_release,
};

static int mrc_rings_init(struct mrc_rings *rings, struct mrc_rdm_setup *setup)
{
	struct mrc_domain *domain = mrc_domain_get(setup->domain_fd);
	struct mrc_rdm_rings *control;
	int err;

	if (IS_ERR(domain))
		return PTR_ERR(domain);

	spin_lock_init(&rings->lock);
	rings->domain = domain;
	rings->max_sge = setup->max_sge;
	rings->tag = setup->tag;

	setup->sqe_offset = sizeof(*control);
	setup->rqe_offset = setup->sqe_offset +
			    setup->send_entries * mrc_rdm_stride(rings, sizeof(struct mrc_sqe));
	err = mrc_shared_alloc(&rings->shared,
			       setup->rqe_offset + setup->recv_entries * sizeof(struct mrc_rqe));
	if (err)
		return err;

	setup->map_len = rings->shared.len;
	control = rings->shared.base;
	rings->sqes = rings->shared.base + setup->sqe_offset;
	rings->rqes = rings->shared.base + setup->rqe_offset;
	rings->sends = kvcalloc(setup->send_entries,
				mrc_rdm_stride(rings, sizeof(struct mrc_rdm_send)),
				GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!rings->sends)
		return -ENOMEM;

	err = mrc_cq_source_init(&rings->send, setup->send_cq_fd, &control->send,
				 setup->send_entries);
	if (err)
		return err;
	return mrc_cq_source_init(&rings->recv, setup->recv_cq_fd, &control->recv,
				  setup->recv_entries);
}

struct mrc_rings *mrc_rings_create(struct mrc_rdm_setup *setup)
{
	struct mrc_rings *rings;
	int err;

	if (setup->flags || memchr_inv(setup->reserved, 0, sizeof(setup->reserved)) ||
	    setup->send_entries > MRC_RDM_MAX_RING || setup->recv_entries > MRC_RDM_MAX_RING ||
	    setup->max_sge > MRC_RDM_MAX_SGE)
		return ERR_PTR(-EINVAL);

	setup->send_entries = roundup_pow_of_two(setup->send_entries ?: 1);
	setup->recv_entries = roundup_pow_of_two(setup->recv_entries ?: 1);

	rings = kzalloc(sizeof(*rings), GFP_KERNEL_ACCOUNT);
	if (!rings)
		return ERR_PTR(-ENOMEM);

	err = mrc_rings_init(rings, setup);
	if (err) {
		mrc_rings_close(rings);
		mrc_rings_free(rings);
		return ERR_PTR(err);
	}
	return rings;
}

void mrc_rings_close(struct mrc_rings *rings)
{
	mrc_cq_source_close(&rings->send);
	mrc_cq_source_close(&rings->recv);
	mrc_memlock_uncharge(&rings->shared.memlock);
}

void mrc_rings_free(struct mrc_rings *rings)
{
	mrc_cq_source_free(&rings->send);
	mrc_cq_source_free(&rings->recv);
	kvfree(rings->sends);
	mrc_shared_free(&rings->shared);
	if (rings->domain)
		mrc_domain_put(rings->domain);
	kfree(rings);
}

int mrc_rings_mmap(const struct mrc_rings *rings, struct vm_area_struct *vma)
{
	return mrc_shared_mmap(&rings->shared, vma);
}
