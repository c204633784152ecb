/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* SOCK_RDM: a socket that gives a program one queue pair, driven through shared rings. */
#ifndef _MRC_SOCKET_RDM_SOCK_H
#define _MRC_SOCKET_RDM_SOCK_H

#include <linux/mrc_rdm.h>

#include "socket/socket.h"

struct mrc_domain;
struct mrc_rings;

/**
 * struct mrc_rdm_send - a write: the kernel's validated copy of a send ring entry
 * @msg: the message for the transport
 * @id: the program's identifier, returned in the completion
 * @page: holds the data of an inline write, and is otherwise NULL
 * @offset: the offset of the data in @page
 * @error: why the write cannot be sent, or 0
 * @signaled: report success as well as failure
 * @sge: the gather list of a write that is not inline
 */
struct mrc_rdm_send {
	struct mrc_msg msg;
	u64 id;
	struct page *page;
	u32 offset;
	s16 error;
	bool signaled;
	struct mrc_sge sge[];
};

/**
 * struct mrc_rdm - a SOCK_RDM socket; the socket lock guards what has no other lock
 * @msk: the common part
 * @qp: the queue pair, which holds a reference to the socket until it is released
 * @rings: the send and receive rings; set once, with release ordering, while @qp is idle
 * @request: the connection request from accept(), until it is accepted or rejected
 * @explicit: connected by %MRC_IOC_SET_ATTR, without a handshake
 */
struct mrc_rdm {
	struct mrc_sock msk;
	struct mrc_qp *qp;
	struct mrc_rings *rings;
	struct mrc_request *request;
	bool explicit;
};

static inline struct mrc_rdm *mrc_rdm_sk(struct sock *sk)
{
	return container_of(sk, struct mrc_rdm, msk.sk);
}

/* The socket has not begun to connect, does not listen, and did not come from accept(). */
static inline bool mrc_rdm_is_unused(const struct mrc_rdm *rdm)
{
	return mrc_qp_state(rdm->qp) == MRC_QP_IDLE && !rdm->request &&
	       !rdm->msk.binding.listening;
}

/* send.c. mrc_rdm_send_load() sleeps. It reads each byte of the shared @entry once, and
 * sets @send->error if the entry is invalid.
 */
void mrc_rdm_send_load(struct mrc_rdm_send *send, const struct mrc_sqe *entry, u32 max_sge,
		       struct mrc_domain *domain, struct page_frag *frag);
int mrc_rdm_send_attach(const struct mrc_rdm_send *send, struct mrc_domain *domain, u32 offset,
			u32 len, struct mrc_builder *builder);

/* rings.c */
extern const struct mrc_qp_ops mrc_rdm_qp_ops;

/* Also fills in the output fields of @setup. */
struct mrc_rings *mrc_rings_create(struct mrc_rdm_setup *setup);
int mrc_rings_mmap(const struct mrc_rings *rings, struct vm_area_struct *vma);

/* Stops completions and uncharges the locked memory. Callbacks may still run. */
void mrc_rings_close(struct mrc_rings *rings);
void mrc_rings_free(struct mrc_rings *rings);

/* Takes the newly posted writes from the send ring. Needs the socket lock. */
int mrc_rdm_doorbell(struct mrc_rdm *rdm);

/* connect.c, with the socket lock held. A function with a @timeout drops it to sleep. */
int mrc_rdm_connect(struct mrc_rdm *rdm, const struct mrc_sockaddr *peer, long timeout);
int mrc_rdm_listen(struct mrc_rdm *rdm, int backlog);
void mrc_rdm_unlisten(struct mrc_rdm *rdm);
int mrc_rdm_get_attr(struct mrc_rdm *rdm, struct mrc_rdm_attr *attr);
int mrc_rdm_set_attr(struct mrc_rdm *rdm, const struct mrc_rdm_attr *attr);

/* Moves the oldest request to the new socket @child, where mrc_rdm_answer() accepts it. */
int mrc_rdm_take_request(struct mrc_rdm *rdm, struct mrc_rdm *child, long timeout);
int mrc_rdm_answer(struct mrc_rdm *rdm);

/* sock.c */
int mrc_rdm_init(void);
void mrc_rdm_exit(void);
int mrc_rdm_create(struct net *net, struct socket *sock, int kern);

#endif /* _MRC_SOCKET_RDM_SOCK_H */
