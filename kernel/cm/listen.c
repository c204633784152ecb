// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The server's side of the handshake.
 *
 * Nothing is kept for a client until it has returned a cookie, and so shown that
 * it receives at its address. An accepted request is then remembered for longer
 * than its cookie lasts, so that a late copy cannot open a second connection.
 */

#include <linux/hashtable.h>
#include <linux/netdevice.h>
#include <linux/random.h>
#include <linux/rhashtable.h>
#include <linux/siphash.h>
#include <net/ipv6.h>
#include <net/netns/generic.h>
#include <net/sock.h>

#include "cm/conn.h"
#include "fabric/stats.h"

#define MRC_COOKIE_SECONDS	4	/* a cookie lasts for one or two of these */
#define MRC_REMEMBER_JIFFIES	((2 * MRC_COOKIE_SECONDS + 1) * HZ)
#define MRC_INCOMING_MAX	4096
#define MRC_ACCEPTED_MAX	65536
#define MRC_LISTEN_BITS		6
#define MRC_BUCKET_POSITIONS	BIT(BITS_PER_LONG - MRC_LISTEN_BITS - 1)	/* of a cursor */

/* One namespace's listeners and their requests. */
struct mrc_listen_table {
	struct net *net;
	siphash_key_t secret;		/* keys the cookies */
	/* guards @listeners, and is held while one is offered a request */
	struct mutex mutex;
	DECLARE_HASHTABLE(listeners, MRC_LISTEN_BITS); /* by port */
	spinlock_t lock;		/* guards the rest, and each request's state */
	struct rhashtable requests;	/* every request, by its client's address and token */
	struct list_head incoming;	/* requests not yet offered to a listener */
	unsigned int incoming_count;
	struct list_head accepted;	/* requests kept to recognise late copies; oldest first */
	unsigned int accepted_count;
	struct work_struct offer_work;
	struct delayed_work expire_work;
};

enum mrc_request_state {
	MRC_REQUEST_INCOMING,
	MRC_REQUEST_OFFERED,
	MRC_REQUEST_ACCEPTED,
};

struct mrc_request_key {
	struct in6_addr remote;
	u64 token;
};

/* A client's request for a connection. */
struct mrc_request {
	struct rhash_head hash_node;	/* in mrc_listen_table.requests */
	struct mrc_request_key key;
	/* in the table's incoming or accepted list, as @state says */
	struct list_head node;
	struct rcu_head rcu;
	struct mrc_listen_table *table;
	enum mrc_request_state state;
	struct mrc_qp_end remote;
	struct mrc_qp_end local;	/* the address and port that the client asked for */
	int ifindex;			/* the device that the request came in on */
	struct mrc_rx rx;		/* the lower headers of its latest copy */
	struct mrc_handshake msg;	/* that copy, or once accepted, the answer to it */
	unsigned long expires;		/* when to free the request, once accepted */
};

static const struct rhashtable_params mrc_request_params = {
	.head_offset		= offsetof(struct mrc_request, hash_node),
	.key_offset		= offsetof(struct mrc_request, key),
	.key_len		= sizeof(struct mrc_request_key),
	.automatic_shrinking	= true,
};

static unsigned int mrc_listen_net_id __read_mostly;

/* @request is on no list. */
static void mrc_request_free(struct mrc_request *request)
{
	lockdep_assert_held(&request->table->lock);

	rhashtable_remove_fast(&request->table->requests, &request->hash_node,
			       mrc_request_params);
	kfree_rcu(request, rcu);
}

/* The device of @request, or NULL if that has gone. Needs RCU. */
static struct mrc_dev *mrc_request_dev(const struct mrc_request *request)
{
	return mrc_dev_by_index(request->table->net, request->ifindex);
}

/* Answers the latest copy of @request with @reply, under the table's lock. */
static void mrc_request_answer(const struct mrc_request *request, struct mrc_handshake *reply)
{
	struct mrc_dev *mdev;

	reply->attempt = request->msg.attempt;
	reply->plane = request->msg.plane;

	rcu_read_lock();
	mdev = mrc_request_dev(request);
	if (mdev)
		mrc_conn_reply(mdev, &request->rx, reply);
	rcu_read_unlock();
}

static void mrc_request_count_overflow(const struct mrc_request *request)
{
	struct mrc_dev *mdev;

	rcu_read_lock();
	mdev = mrc_request_dev(request);
	if (mdev)
		mrc_stat_inc(mdev, MRC_STAT_LISTEN_OVERFLOWS);
	rcu_read_unlock();
}

/* Frees @request. Unless we @refuse it, the client asks again. */
static void mrc_request_discard(struct mrc_request *request, bool refuse)
{
	struct mrc_listen_table *table = request->table;
	struct mrc_handshake reply;

	spin_lock_bh(&table->lock);
	if (refuse) {
		mrc_conn_reverse(&reply, MRC_HANDSHAKE_REJECT, &request->msg);
		mrc_request_answer(request, &reply);
	} else {
		mrc_request_count_overflow(request);
	}
	mrc_request_free(request);
	spin_unlock_bh(&table->lock);
}

void mrc_request_reject(struct mrc_request *request)
{
	mrc_request_discard(request, true);
}

/* Frees up to @budget accepted requests that are old or too many. Returns whether more are. */
static bool mrc_listen_expire(struct mrc_listen_table *table, unsigned int budget)
{
	struct mrc_request *request, *next;

	list_for_each_entry_safe(request, next, &table->accepted, node) {
		if (table->accepted_count <= MRC_ACCEPTED_MAX &&
		    time_before(jiffies, request->expires))
			break;
		if (!budget--)
			return true;

		list_del(&request->node);
		table->accepted_count--;
		mrc_request_free(request);
	}
	return false;
}

static void mrc_listen_expire_work(struct work_struct *work)
{
	struct mrc_listen_table *table = container_of(work, typeof(*table), expire_work.work);
	bool more;

	spin_lock_bh(&table->lock);
	more = mrc_listen_expire(table, 256);
	if (table->accepted_count)
		queue_delayed_work(system_percpu_wq, &table->expire_work, more ? 0 : HZ);
	spin_unlock_bh(&table->lock);
}

const struct mrc_qp_end *mrc_request_remote(const struct mrc_request *request)
{
	return &request->remote;
}

void mrc_request_assign(const struct mrc_request *request, struct mrc_qp *qp)
{
	qp->remote = request->remote;
	qp->local.addr = request->local.addr;
	qp->local.port = request->local.port;
}

int mrc_request_accept(struct mrc_request *request, struct mrc_qp *qp)
{
	struct mrc_listen_table *table = request->table;
	struct mrc_handshake reply;
	int err;

	if (qp->state != MRC_QP_IDLE)
		return qp->error ?: -EISCONN;

	qp->ifindex = request->ifindex;
	mrc_conn_of(qp)->token = request->key.token;
	err = mrc_conn_join(mrc_conn_of(qp), true);
	if (err)
		return err;

	mrc_conn_describe(mrc_conn_of(qp), MRC_HANDSHAKE_ACCEPT, &reply);

	spin_lock_bh(&table->lock);
	mrc_request_answer(request, &reply);
	request->msg = reply;
	request->state = MRC_REQUEST_ACCEPTED;
	request->expires = jiffies + MRC_REMEMBER_JIFFIES;
	list_add_tail(&request->node, &table->accepted);
	table->accepted_count++;
	mrc_listen_expire(table, 1);
	queue_delayed_work(system_percpu_wq, &table->expire_work, MRC_REMEMBER_JIFFIES);
	spin_unlock_bh(&table->lock);
	return 0;
}

/* How closely @listener fits @request; 0 if not at all. */
static int mrc_listener_score(const struct mrc_listener *listener,
			      const struct mrc_request *request, struct mrc_dev *mdev, u8 service)
{
	const struct in6_addr *addr = &request->local.addr;
	int score = listener->ifindex > 0 ? 2 : 1;

	if (listener->port != request->local.port || listener->service != service ||
	    !mdev || !mrc_dev_matches(mdev, listener->ifindex))
		return 0;

	if (ipv6_addr_equal(&listener->addr, addr))
		return score + 4;
	if (!ipv6_addr_v4mapped(addr))
		return ipv6_addr_any(&listener->addr) ? score : 0;
	if (ipv6_addr_v4mapped(&listener->addr))
		return listener->addr.s6_addr32[3] ? 0 : score + 2;
	return ipv6_addr_any(&listener->addr) && !listener->v6only ? score : 0;
}

static struct mrc_listener *mrc_listen_choose(struct mrc_listen_table *table,
					      const struct mrc_request *request, u8 service)
{
	struct mrc_listener *listener, *best = NULL;
	u32 draw = request->key.token, equals = 0;
	struct mrc_dev *mdev;
	int best_score = 1;

	rcu_read_lock();
	mdev = mrc_request_dev(request);
	hash_for_each_possible(table->listeners, listener, node, request->local.port) {
		int score = mrc_listener_score(listener, request, mdev, service);

		if (score < best_score)
			continue;

		equals = score > best_score ? 1 : equals + 1;
		best_score = score;
		draw = hash_32(draw, 32);
		if (!reciprocal_scale(draw, equals))
			best = listener;
	}
	rcu_read_unlock();
	return best;
}

static struct mrc_request *mrc_listen_next_incoming(struct mrc_listen_table *table, u8 *service)
{
	struct mrc_request *request;

	spin_lock_bh(&table->lock);
	request = list_first_entry_or_null(&table->incoming, struct mrc_request, node);
	if (request) {
		list_del(&request->node);
		table->incoming_count--;
		request->state = MRC_REQUEST_OFFERED;
		*service = request->msg.service;
	}
	spin_unlock_bh(&table->lock);
	return request;
}

static void mrc_listen_offer_work(struct work_struct *work)
{
	struct mrc_listen_table *table = container_of(work, struct mrc_listen_table, offer_work);
	struct mrc_request *request;
	u8 service;

	while ((request = mrc_listen_next_incoming(table, &service))) {
		struct mrc_listener *listener;
		int err = -ECONNREFUSED;

		mutex_lock(&table->mutex);
		listener = mrc_listen_choose(table, request, service);
		if (listener)
			err = listener->request(listener, request);
		mutex_unlock(&table->mutex);

		if (err)
			mrc_request_discard(request, err != -EAGAIN);
		cond_resched();
	}
}

/* As in TCP Fast Open, a cookie is good for all of a client's connections. */
static u64 mrc_listen_cookie(const struct mrc_listen_table *table, const struct mrc_rx *rx,
			     u64 period)
{
	const struct {
		struct in6_addr local, remote;
		u64 period;
	} __aligned(SIPHASH_ALIGNMENT) input = { rx->local, rx->remote, period };

	return siphash(&input, sizeof(input), &table->secret);
}

static bool mrc_listen_admit(struct mrc_listen_table *table, struct mrc_dev *mdev,
			     const struct mrc_request_key *key, const struct mrc_handshake *msg,
			     const struct mrc_rx *rx)
{
	struct mrc_request *request;

	if (table->incoming_count >= MRC_INCOMING_MAX)
		return false;

	request = kzalloc(sizeof(*request), GFP_ATOMIC | __GFP_NOWARN);
	if (!request)
		return false;

	request->key = *key;
	request->table = table;
	request->remote.addr = rx->remote;
	mrc_conn_read_end(&request->remote, msg);
	request->local.addr = rx->local;
	request->local.port = msg->dest_port;
	request->ifindex = mrc_dev_netdev(mdev)->ifindex;
	request->rx = *rx;
	request->msg = *msg;

	if (rhashtable_insert_fast(&table->requests, &request->hash_node, mrc_request_params)) {
		kfree(request);
		return false;
	}

	list_add_tail(&request->node, &table->incoming);
	table->incoming_count++;
	queue_work(system_percpu_wq, &table->offer_work);
	return true;
}

/* The client has asked again: the answer takes the plane that this copy came in on. */
static void mrc_request_repeat(struct mrc_request *request, const struct mrc_handshake *msg,
			       const struct mrc_rx *rx)
{
	struct mrc_listen_table *table = request->table;
	struct mrc_handshake reply;
	struct mrc_qp *qp;

	request->rx = *rx;
	request->msg.attempt = msg->attempt;
	request->msg.plane = msg->plane;
	if (request->state != MRC_REQUEST_ACCEPTED)
		return;

	request->expires = jiffies + MRC_REMEMBER_JIFFIES;
	list_move_tail(&request->node, &table->accepted);

	reply = request->msg;
	qp = mrc_qp_lookup(table->net, reply.source_qpn);
	if (!qp || !mrc_qp_was_connected(qp) || mrc_conn_of(qp)->token != reply.token)
		reply.type = MRC_HANDSHAKE_REJECT;
	mrc_request_answer(request, &reply);
}

/* Takes in a request, in softirq. Returns false if there is no room for it. */
bool mrc_listen_receive(struct mrc_dev *mdev, const struct mrc_handshake *msg,
			const struct mrc_rx *rx)
{
	struct mrc_listen_table *table = net_generic(dev_net(mrc_dev_netdev(mdev)),
						     mrc_listen_net_id);
	struct mrc_request_key key = { .remote = rx->remote, .token = msg->token };
	u64 period = div_u64(ktime_get_seconds(), MRC_COOKIE_SECONDS);
	u64 cookie = mrc_listen_cookie(table, rx, period);
	struct mrc_request *request;
	bool taken = true;

	if (msg->cookie != cookie && msg->cookie != mrc_listen_cookie(table, rx, period - 1)) {
		struct mrc_handshake reply;

		mrc_conn_reverse(&reply, MRC_HANDSHAKE_CHALLENGE, msg);
		reply.cookie = cookie;
		mrc_conn_reply(mdev, rx, &reply);
		return true;
	}

	spin_lock(&table->lock);
	request = rhashtable_lookup(&table->requests, &key, mrc_request_params);
	if (request)
		mrc_request_repeat(request, msg, rx);
	else
		taken = mrc_listen_admit(table, mdev, &key, msg, rx);
	spin_unlock(&table->lock);
	return taken;
}

void mrc_listener_start(struct mrc_listener *listener, struct net *net)
{
	struct mrc_listen_table *table = net_generic(net, mrc_listen_net_id);

	listener->net = net;
	mutex_lock(&table->mutex);
	hash_add(table->listeners, &listener->node, listener->port);
	mutex_unlock(&table->mutex);
}

void mrc_listener_stop(struct mrc_listener *listener)
{
	struct mrc_listen_table *table = net_generic(listener->net, mrc_listen_net_id);

	mutex_lock(&table->mutex);
	hash_del(&listener->node);
	mutex_unlock(&table->mutex);
}

/* The first listener at or after *@cursor, which counts buckets and places within them. */
static struct mrc_listener *mrc_listener_from(struct mrc_listen_table *table, unsigned long *cursor)
{
	unsigned long bucket, skip = *cursor % MRC_BUCKET_POSITIONS;
	struct mrc_listener *listener;

	while ((bucket = *cursor / MRC_BUCKET_POSITIONS) < HASH_SIZE(table->listeners)) {
		hlist_for_each_entry(listener, &table->listeners[bucket], node)
			if (!skip--)
				return listener;
		*cursor = (bucket + 1) * MRC_BUCKET_POSITIONS;
		skip = 0;
	}
	return NULL;
}

bool mrc_listener_inspect_next(struct net *net, unsigned long *cursor,
			       struct mrc_listener_info *info)
{
	struct mrc_listen_table *table = net_generic(net, mrc_listen_net_id);
	struct mrc_listener *listener;

	mutex_lock(&table->mutex);
	listener = mrc_listener_from(table, cursor);
	if (listener)
		*info = (struct mrc_listener_info) {
			.addr = listener->addr,
			.port = listener->port,
			.ifindex = listener->ifindex,
			.service = listener->service,
			.uid = sk_uid(listener->sk),
			.inode = listener->inode,
			.queued = READ_ONCE(listener->sk->sk_ack_backlog),
			.backlog = READ_ONCE(listener->sk->sk_max_ack_backlog),
		};
	mutex_unlock(&table->mutex);
	return listener;
}

static int __net_init mrc_listen_net_init(struct net *net)
{
	struct mrc_listen_table *table = net_generic(net, mrc_listen_net_id);

	table->net = net;
	get_random_bytes(&table->secret, sizeof(table->secret));
	mutex_init(&table->mutex);
	hash_init(table->listeners);
	spin_lock_init(&table->lock);
	INIT_LIST_HEAD(&table->incoming);
	INIT_LIST_HEAD(&table->accepted);
	INIT_WORK(&table->offer_work, mrc_listen_offer_work);
	INIT_DELAYED_WORK(&table->expire_work, mrc_listen_expire_work);
	return rhashtable_init(&table->requests, &mrc_request_params);
}

static void mrc_listen_free_request(void *request, void *unused)
{
	kfree(request);
}

static void __net_exit mrc_listen_net_exit(struct net *net)
{
	struct mrc_listen_table *table = net_generic(net, mrc_listen_net_id);

	cancel_work_sync(&table->offer_work);
	cancel_delayed_work_sync(&table->expire_work);
	rhashtable_free_and_destroy(&table->requests, mrc_listen_free_request, NULL);
}

struct pernet_operations mrc_listen_net_ops = {
	.init	= mrc_listen_net_init,
	.exit	= mrc_listen_net_exit,
	.id	= &mrc_listen_net_id,
	.size	= sizeof(struct mrc_listen_table),
};
