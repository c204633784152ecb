/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A queue pair: one end of a connection. */
#ifndef _MRC_TRANSPORT_QP_H
#define _MRC_TRANSPORT_QP_H

#include <linux/sched.h>

#include "transport/transport.h"

/**
 * struct mrc_qp - a queue pair
 * @local: our end. The face may change it while idle, except for the number.
 * @remote: the peer's end. The face sets it, or its address and port, while idle.
 * @ifindex: the device; may be set while idle, 0 for any
 * @ev_profile: the EV profile; may be set while idle, 0 for the route's
 * @cc_profile: the congestion profile, likewise
 * @timeout_ms: how long the peer may leave us waiting; may be set at any time
 * @uid: its owner, for listings; the face sets it
 * @inode: its socket's inode number, likewise
 * @state: an &enum mrc_qp_state; read it with mrc_qp_state()
 * @error: why it failed. -ETIMEDOUT: the peer is silent. -ECONNREFUSED: nobody
 *	listens. -EPIPE: the peer closed. -ECONNRESET: it aborted or forgot us.
 *	-EACCES: a bad key or range. -EPROTO: an invalid request. -EREMOTEIO: the
 *	peer could not complete a request. -ENODEV: the device went. Or what a
 *	callback or mrc_qp_abort() gave.
 */
struct mrc_qp {
	struct mrc_qp_end local;
	struct mrc_qp_end remote;
	int ifindex;
	u32 ev_profile;
	u32 cc_profile;
	u32 timeout_ms;
	kuid_t uid;
	u64 inode;
	enum mrc_qp_state state;
	int error;
};

static inline enum mrc_qp_state mrc_qp_state(const struct mrc_qp *qp)
{
	/* Pairs with the release that publishes the ends, or the error. */
	return smp_load_acquire(&qp->state);
}

#endif /* _MRC_TRANSPORT_QP_H */
