/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the connection manager offers to sockets: it creates queue pairs, and connects
 * them, by our handshake or from attributes that the program exchanged by itself.
 *
 * The functions that connect sleep. After an error, the queue pair is still idle.
 */
#ifndef _MRC_CM_CM_H
#define _MRC_CM_CM_H

#include "transport/transport.h"

struct mrc_qp_info;
struct mrc_request;
struct sock;

/* The socket types, as the handshake names them. Each has its own ports. */
enum mrc_service {
	MRC_SERVICE_STREAM = 1,
	MRC_SERVICE_RDM,
};

/* What a client has heard since it asked for a connection. */
enum mrc_answer {
	MRC_ANSWER_NONE,
	MRC_ANSWER_ICMP,	/* only that the host does not take MRC */
	MRC_ANSWER_PEER,	/* the peer's connection manager */
};

/**
 * struct mrc_listener - takes the connection requests for one port
 * @addr: the local address; unspecified for any, or ::ffff:0.0.0.0 for any IPv4
 * @v6only: an unspecified @addr takes no IPv4
 * @port: the port
 * @ifindex: as for mrc_dev_matches()
 * @service: the socket type
 * @sk: the socket, whose owner and accept queue are shown to netlink
 * @inode: its inode number
 * @request: offers a request whose sender has proved its address. Sleeps.
 *	Returns 0 having called mrc_request_accept(), or to keep @request for
 *	a later mrc_request_accept() or mrc_request_reject(). -EAGAIN ignores the
 *	request, so that the client tries again; any other error refuses it.
 */
struct mrc_listener {
	struct in6_addr addr;
	bool v6only;
	u16 port;
	int ifindex;
	enum mrc_service service;
	const struct sock *sk;
	u64 inode;
	int (*request)(struct mrc_listener *listener, struct mrc_request *request);

	/* private: the connection manager's */
	struct hlist_node node;
	struct net *net;
};

/**
 * struct mrc_listener_info - a snapshot of a listener
 * @addr: its address
 * @port: its port
 * @ifindex: as for mrc_dev_matches()
 * @service: the socket type
 * @uid: its owner
 * @inode: its socket's inode number
 * @queued: the connections that wait for accept()
 * @backlog: how many may wait
 */
struct mrc_listener_info {
	struct in6_addr addr;
	u16 port;
	int ifindex;
	enum mrc_service service;
	kuid_t uid;
	u64 inode;
	u32 queued;
	u32 backlog;
};

int mrc_cm_init(void);
void mrc_cm_exit(void);

/* An idle queue pair with the default settings, or NULL. Only mrc_qp_close() ends it. It
 * holds no reference to @net: a queue pair that outlives its socket fails when its device
 * is deleted, and @ops->event must then close it.
 */
struct mrc_qp *mrc_cm_create(struct net *net, enum mrc_service service,
			     const struct mrc_qp_ops *ops, void *context);

/* Sets the %MRC_PRIVATE_LEN bytes that an idle @qp will send in the handshake. */
void mrc_cm_set_private(struct mrc_qp *qp, const void *data);

/* Starts the handshake; &mrc_qp_ops.event reports the outcome. @local may be unspecified.
 * Fails with -ENETUNREACH if @remote is off the fabric.
 */
int mrc_cm_connect(struct mrc_qp *qp, const struct in6_addr *local, u16 local_port,
		   const struct in6_addr *remote, u16 remote_port);

/* Repeats the request of a connecting @qp, which then fails with -ETIMEDOUT unless the peer
 * answers within @patience_ns.
 */
void mrc_cm_hurry(struct mrc_qp *qp, u64 patience_ns);
enum mrc_answer mrc_cm_answer(struct mrc_qp *qp);

/* Makes @qp ready with no handshake. The caller has validated both ends, and @local has
 * the number from mrc_qp_reserve().
 */
int mrc_cm_connect_explicit(struct mrc_qp *qp, const struct mrc_qp_end *local,
			    const struct mrc_qp_end *remote);

/* Asks a far end connected by handshake whether it is still there. If it is not, @qp fails
 * at once, or after its timeout.
 */
void mrc_cm_keepalive(struct mrc_qp *qp);

/* Finds the first queue pair at or after *@cursor, as mrc_inspect_next_path() does. */
bool mrc_cm_inspect_next(struct net *net, unsigned long *cursor, struct mrc_qp_info *info,
			 enum mrc_service *service);

/* These sleep. A listener on one address wins over a wildcard, and among equals a hash of
 * the client's token chooses. No callback runs after mrc_listener_stop().
 */
void mrc_listener_start(struct mrc_listener *listener, struct net *net);
void mrc_listener_stop(struct mrc_listener *listener);

/* Finds the first listener at or after *@cursor, which starts as 0. Sleeps. */
bool mrc_listener_inspect_next(struct net *net, unsigned long *cursor,
			       struct mrc_listener_info *info);

/* The client's end of @request. */
const struct mrc_qp_end *mrc_request_remote(const struct mrc_request *request);

/* Gives an idle @qp the client's end of @request, and the address that the client asked for. */
void mrc_request_assign(const struct mrc_request *request, struct mrc_qp *qp);

/* Makes the assigned @qp ready, with no &mrc_qp_ops.event. Success consumes @request. */
int mrc_request_accept(struct mrc_request *request, struct mrc_qp *qp);
void mrc_request_reject(struct mrc_request *request);

#endif /* _MRC_CM_CM_H */
