// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* SOCK_RDM: validates a posted write, and attaches its data to packets. */

#include <linux/uaccess.h>
#include <net/sock.h>

#include "socket/rdm/mr.h"
#include "socket/rdm/sock.h"

/* The longest write that may be delayed, to be sent together with later ones. */
#define MRC_RDM_SMALL	1024

static_assert(MRC_RDM_MAX_MESSAGE <= MRC_MSG_MAX);

static int mrc_rdm_send_copy(struct mrc_rdm_send *send, struct page_frag *frag)
{
	const struct mrc_sge *sge = send->sge;
	u32 len = send->msg.len, done;
	void *to;

	if (len > MRC_RDM_MAX_INLINE)
		return -EMSGSIZE;
	if (!skb_page_frag_refill(len, frag, GFP_KERNEL_ACCOUNT))
		return -ENOMEM;

	to = page_address(frag->page) + frag->offset;
	for (done = 0; done < len; done += sge->len, sge++)
		if (copy_from_user(to + done, u64_to_user_ptr(sge->addr), sge->len))
			return -EFAULT;

	get_page(frag->page);
	send->page = frag->page;
	send->offset = frag->offset;
	frag->offset += len;
	return 0;
}

static int mrc_rdm_send_gather(struct mrc_rdm_send *send, const struct mrc_sqe *sqe,
			       struct mrc_domain *domain, struct page_frag *frag)
{
	const struct mrc_sge *sge, *end = send->sge + sqe->num_sge;
	u64 len = 0;

	for (sge = send->sge; sge < end; sge++)
		len += sge->len;
	if (len > MRC_RDM_MAX_MESSAGE)
		return -EMSGSIZE;

	send->msg.len = len;
	if (len && sqe->flags & MRC_SEND_INLINE)
		return mrc_rdm_send_copy(send, frag);

	for (sge = send->sge; sge < end; sge++)
		if (sge->len && !mrc_domain_covers(domain, sge->key, sge->addr, sge->len))
			return -EFAULT;
	return 0;
}

static bool mrc_sqe_is_valid(const struct mrc_sqe *sqe, u32 max_sge)
{
	return (sqe->op == MRC_RDM_WRITE || sqe->op == MRC_RDM_WRITE_IMM) &&
	       !(sqe->flags & ~(MRC_SEND_SIGNALED | MRC_SEND_INLINE)) && sqe->num_sge <= max_sge &&
	       !memchr_inv(sqe->reserved, 0, sizeof(sqe->reserved));
}

void mrc_rdm_send_load(struct mrc_rdm_send *send, const struct mrc_sqe *entry, u32 max_sge,
		       struct mrc_domain *domain, struct page_frag *frag)
{
	struct mrc_sqe sqe = *entry;

	memcpy(send->sge, entry + 1, max_sge * sizeof(*send->sge));
	/* Userspace can change @entry at any time, so use only the copies from here on. */
	barrier();

	send->id = sqe.id;
	send->page = NULL;
	send->signaled = sqe.flags & MRC_SEND_SIGNALED;
	send->msg.va = sqe.remote_addr;
	send->msg.rkey = sqe.remote_key;
	send->msg.has_imm = sqe.op == MRC_RDM_WRITE_IMM;
	send->msg.imm = send->msg.has_imm ? sqe.imm : 0;

	if (mrc_sqe_is_valid(&sqe, max_sge))
		send->error = mrc_rdm_send_gather(send, &sqe, domain, frag);
	else
		send->error = -EINVAL;

	/* An invalid write gets one byte, so that attaching it fails the queue pair. */
	if (send->error)
		send->msg.len = 1;

	send->msg.lazy = !send->signaled && !send->msg.has_imm &&
			      send->msg.len <= MRC_RDM_SMALL;
}

int mrc_rdm_send_attach(const struct mrc_rdm_send *send, struct mrc_domain *domain, u32 offset,
			u32 len, struct mrc_builder *builder)
{
	const struct mrc_sge *sge;

	/* The transport retries on -ENOMEM, but this error is permanent. */
	if (send->error)
		return send->error == -ENOMEM ? -ENOBUFS : send->error;

	if (send->page)
		return mrc_build_add_page(builder, send->page, send->offset + offset, len);

	for (sge = send->sge; len; sge++) {
		u32 part;
		int err;

		if (offset >= sge->len) {
			offset -= sge->len;
			continue;
		}

		part = min(len, sge->len - offset);
		err = mrc_domain_attach(domain, sge->key, sge->addr + offset, part, builder);
		if (err)
			return err;
		len -= part;
		offset = 0;
	}
	return 0;
}
