/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The OCP MRC application API. See libmrc(3).
 *
 * Devices, protection domains and memory regions come from libibverbs, so run the program with
 * mrc-run. Every failure sets errno. Calls that return a pointer then give NULL; the others give
 * -1, or the error number where they are marked "errno".
 */
#ifndef _MRC_API_H_
#define _MRC_API_H_

/* NOLINTBEGIN(readability-identifier-naming, modernize-deprecated-headers) */

#include <infiniband/verbs.h>
#include <stdint.h>

#include <mrc_api_ver.h>

#ifdef __cplusplus
extern "C" {
#endif

struct mrc_comp_channel;
struct mrc_context;
struct mrc_cq;
struct mrc_qp;
struct mrc_qp_hint;

/* Room for a vendor's settings. This library stores them and acts on none. */
#define MRC_MAX_VENDOR_CFG_SIZE 128

/* Devices and contexts */

enum mrc_protocol_version {
	MRC_PROTOCOL_VERSION_0 = 0, /* no preference */
	MRC_PROTOCOL_VERSION_1 = 1 << 0,
};

enum mrc_device_cap {
	MRC_DEVICE_CAP_TRIM_NACK = 1 << 0,
	MRC_DEVICE_CAP_DYNAMIC_MPR = 1 << 1,
	MRC_DEVICE_CAP_SVC_TIME = 1 << 2,
};

/* A device's upper limits for struct mrc_qp_attr. */
struct mrc_device_attr {
	uint32_t mrc_protocol_version; /* a set of enum mrc_protocol_version */
	struct {
		uint16_t max_wimm;
		uint16_t max_wimm_dest;
	} wimm_attr;
	struct {
		uint8_t max_mpr;
		uint8_t mpr_resolution; /* the step between one mpr and the next */
	} mpr_attr;
	struct {
		uint32_t max_qp_hint;
	} qp_attr;
	uint32_t cap; /* a set of enum mrc_device_cap */
};

/* The name of struct mrc_device_attr in drafts of the API, which some programs still use. A macro
 * would also rename the many variables called mrc_attr.
 */
#ifdef __cplusplus
struct mrc_attr : mrc_device_attr {};
#else
struct mrc_attr {
	uint32_t mrc_protocol_version;
	struct {
		uint16_t max_wimm;
		uint16_t max_wimm_dest;
	} wimm_attr;
	struct {
		uint8_t max_mpr;
		uint8_t mpr_resolution;
	} mpr_attr;
	struct {
		uint32_t max_qp_hint;
	} qp_attr;
	uint32_t cap;
};
#endif

/* The MRC_API_VER() that a program was written for; 0 means the current one. */
struct mrc_context_attr {
	uint32_t mrc_api_version_used;
	uint32_t mrc_vendor_api_version_used;
};

/* Any of the pointers may be NULL. */
void mrc_query_version(uint32_t *current_version, uint32_t *last_supported_version,
		       uint32_t *vendor_version, uint32_t *last_supported_vendor_version);

/* For a device of another kind these succeed, and clear *supported. */
int mrc_query_device(struct ibv_context *context, struct mrc_device_attr *attr, int *supported);
#if !defined(__cplusplus) && __STDC_VERSION__ >= 201112L
/* clang-format off */
#define mrc_query_device(context, attr, supported) mrc_query_device(context, \
	_Generic(attr, struct mrc_attr *: (struct mrc_device_attr *)(attr), default: attr), supported)
/* clang-format on */
#endif
#if MRC_API_VER_USED >= MRC_API_VER(1, 0, 1)
int mrc_query_device_ex(struct ibv_context *context, struct mrc_context *mcontext,
			struct mrc_device_attr *attr, int *supported);
#endif

/* context_attr may be NULL. Destroying a context destroys whatever was made from it. */
struct mrc_context *mrc_create_context(struct ibv_context *vcontext,
				       struct mrc_context_attr *context_attr);
int mrc_destroy_context(struct mrc_context *mrc_ctx);

/* Completions. Each call behaves as its ibv_ namesake. */

int mrc_create_comp_channel(struct mrc_context *mrc_ctx,
			    struct mrc_comp_channel **channel); /* errno */
int mrc_destroy_comp_channel(struct mrc_comp_channel *channel); /* errno */
/* The descriptor is readable while an event waits, and may be made non-blocking. */
int mrc_get_comp_channel_fd(struct mrc_comp_channel *channel, int *fd);

struct mrc_cq *mrc_create_cq(struct mrc_context *mrc_ctx, int cqe, void *cq_context,
			     struct mrc_comp_channel *channel, int comp_vector);
int mrc_destroy_cq(struct mrc_cq *cq); /* errno */
int mrc_poll_cq(struct mrc_cq *cq, int num_entries, struct ibv_wc *wc);

/* MRC has no solicited events, so any completion counts as one. */
int mrc_req_notify_cq(struct mrc_cq *cq, int solicited_only); /* errno */
int mrc_get_cq_event(struct mrc_comp_channel *channel, struct mrc_cq **cq, void **cq_context);
void mrc_ack_cq_events(struct mrc_cq *cq, unsigned int nevents);

/* Hints of the traffic to come. They are only stored: the kernel adapts to what it meets. */

struct mrc_qp_hint_attr {
	int num_qps_per_peer;
	int num_send_peers;
	int num_remote_recv_peers;
	uint8_t vendor_cfg[MRC_MAX_VENDOR_CFG_SIZE];
};

enum mrc_qp_hint_attr_mask {
	MRC_QP_HINT_NUM_QPS_PER_PEER = 1 << 0,
	MRC_QP_HINT_NUM_SEND_PEERS = 1 << 1,
	MRC_QP_HINT_NUM_REMOTE_RECV_PEERS = 1 << 2,
	MRC_QP_HINT_VENDOR_CFG = INT32_MIN,
};

struct mrc_qp_hint_init_attr {
	struct mrc_qp_hint_attr attr;
};

struct mrc_qp_hint *mrc_create_qp_hint(struct mrc_context *mrc_ctx,
				       struct mrc_qp_hint_init_attr *init_attr);
int mrc_destroy_qp_hint(struct mrc_qp_hint *qp_hint);
int mrc_query_qp_hint(struct mrc_qp_hint *qp_hint, struct mrc_qp_hint_attr *qp_hint_attr,
		      int qp_hint_attr_mask);
int mrc_modify_qp_hint(struct mrc_qp_hint *qp_hint, struct mrc_qp_hint_attr *qp_hint_attr,
		       int qp_hint_attr_mask);

/* Queue pairs */

struct mrc_qp_init_attr {
	void *qp_context;
	struct mrc_cq *send_cq;
	struct mrc_cq *recv_cq;
	struct ibv_qp_cap cap; /* returns what was granted */
	int sq_sig_all;
	struct ibv_pd *pd;
	uint64_t send_ops_flags; /* IBV_QP_EX_WITH_RDMA_WRITE and ..._WITH_IMM at most */
	enum mrc_protocol_version protocol_version;
};

/* Selects members of struct mrc_qp_attr. Beside each is the last change of state that may set it.
 */
enum mrc_qp_attr_mask {
	MRC_QP_MAX_WIMM = 1 << 0,      /* to RTS */
	MRC_QP_MAX_WIMM_DEST = 1 << 1, /* to RTR */
	MRC_QP_MPR = 1 << 2,	       /* to RTS */
	MRC_QP_MPR_DEST = 1 << 3,      /* to RTR */
	MRC_QP_TIMEOUT = 1 << 4,
	MRC_QP_EV_PROFILE_ID = 1 << 5, /* to RTR */
	MRC_QP_CC_PROFILE_ID = 1 << 6, /* to RTR */
	MRC_QP_HINT = 1 << 7,
	MRC_QP_RETRY_CNT = 1 << 8,
	MRC_QP_CAP = 1 << 9, /* to RTR */
	MRC_QP_VENDOR_CFG = INT32_MIN,
};

enum mrc_qp_cap {
	MRC_QP_CAP_TRIM_NACK_DEST_UNSUPPORTED = 1 << 0, /* the peer ignores trimmed packets */
	MRC_QP_CAP_DYNAMIC_MPR = 1 << 1,		/* set it at both ends or at neither */
	MRC_QP_CAP_SVC_TIME_DEST_UNSUPPORTED = 1 << 2,	/* the peer does not report its delay */
};

/* A member named _dest is what this end offers; its twin must not exceed the peer's offer.
 * A twin that is never set reads as 8, and follows the offer of a peer that runs this software.
 */
struct mrc_qp_attr {
	struct { /* windows, in units of 128 packets */
		uint8_t mpr;
		uint8_t mpr_dest;
	} mpr;
	struct { /* Immediates in flight */
		uint16_t max_wimm;
		uint16_t max_wimm_dest;
	} wimm;
	uint8_t timeout; /* the first wait is 1024 << timeout ns; at most 24 */
	struct {	 /* as "ip mrc profile" and "ip mrc cc" list them; 0 for the route's */
		uint64_t ev_profile_id;
		uint64_t cc_profile_id;
	} profile;
	struct { /* a peer is given up after the sum of the waits that these allow */
		uint8_t linear_cnt; /* further waits of the same length; at most 7 */
		uint8_t exp_cnt;    /* then waits that double; 25 is for ever */
	} retry;
	struct mrc_qp_hint *qp_hint; /* or NULL */
	uint32_t cap;		     /* a set of enum mrc_qp_cap */
	uint8_t vendor_cfg[MRC_MAX_VENDOR_CFG_SIZE];
};

struct mrc_qp *mrc_create_qp(struct mrc_context *mrc_ctx, struct mrc_qp_init_attr *mrc_qp_attr);
int mrc_destroy_qp(struct mrc_qp *qp); /* errno */
int mrc_get_qpn(struct mrc_qp *qp, uint32_t *qpn);

/* The timeouts and retry counts in vattr have no effect. A structure whose mask is 0 may be NULL.
 */
int mrc_modify_qp(struct mrc_qp *qp, struct ibv_qp_attr *vattr, int vattr_mask,
		  struct mrc_qp_attr *mrc_attr, int mrc_attr_mask); /* errno */
/* Fills in all of each structure that is not NULL. */
int mrc_query_qp(struct mrc_qp *qp, struct ibv_qp_attr *vattr, int vattr_mask,
		 struct mrc_qp_attr *mrc_attr, int mrc_attr_mask,
		 struct mrc_qp_init_attr *init_attr); /* errno */

/* Only IBV_WR_RDMA_WRITE and IBV_WR_RDMA_WRITE_WITH_IMM; each of the latter uses one receive. */
int mrc_post_send(struct mrc_qp *qp, struct ibv_send_wr *wr,
		  struct ibv_send_wr **bad_wr); /* errno */
int mrc_post_recv(struct mrc_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr);

/* Failures of queue pairs. mrc_destroy_qp() waits until its event is acknowledged. */

struct mrc_async_event {
	union {
		struct mrc_cq *cq;
		struct mrc_qp *qp;
		int port_num;
	} element;
	enum ibv_event_type event_type;
};

int mrc_get_async_event(struct mrc_context *mrc_ctx, struct mrc_async_event *event);
void mrc_ack_async_event(struct mrc_async_event *event);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(readability-identifier-naming, modernize-deprecated-headers) */

#endif /* _MRC_API_H_ */
