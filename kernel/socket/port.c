// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The table of bound ports.
 *
 * Packets find their connection by queue pair number, so a port only selects a listener
 * or labels a client. The rules for sharing a port are those of TCP: in particular, a port
 * that connect() has picked serves one connection to each peer's address and port.
 */

#include <linux/hashtable.h>
#include <net/ip.h>
#include <net/netns/hash.h>

#include "socket/socket.h"

/* Guards the table and the bindings in it; nests inside the socket lock. */
static DEFINE_MUTEX(mrc_ports_mutex);
static DEFINE_HASHTABLE(mrc_ports, 13);

static u32 mrc_port_key(const struct mrc_sock *msk)
{
	return msk->binding.address.port ^ net_hash_mix(sock_net(&msk->sk));
}

/* Whether every address of @narrow is also an address of @wide. */
static bool mrc_binding_covers(const struct mrc_binding *wide, const struct mrc_binding *narrow)
{
	bool ipv4 = ipv6_addr_v4mapped(&narrow->address.addr);

	if (ipv6_addr_any(&wide->address.addr))
		return !ipv4 || !wide->v6only;
	if (mrc_sockaddr_is_any(&wide->address))
		return ipv4;
	return ipv6_addr_equal(&wide->address.addr, &narrow->address.addr);
}

static bool mrc_bindings_overlap(const struct mrc_sock *one, const struct mrc_sock *other)
{
	const struct mrc_binding *a = &one->binding, *b = &other->binding;
	int ifindex = mrc_sock_ifindex(one), other_ifindex = mrc_sock_ifindex(other);

	if (a->service != b->service || a->address.port != b->address.port)
		return false;
	if (ifindex && other_ifindex && ifindex != other_ifindex)
		return false;
	if (a->peer.port && b->peer.port &&
	    (a->peer.port != b->peer.port || !ipv6_addr_equal(&a->peer.addr, &b->peer.addr)))
		return false;
	return mrc_binding_covers(a, b) || mrc_binding_covers(b, a);
}

static bool mrc_port_may_share(struct mrc_sock *msk, struct mrc_sock *holder)
{
	if (msk->sk.sk_reuseport && holder->sk.sk_reuseport &&
	    uid_eq(msk->sk.sk_uid, holder->sk.sk_uid))
		return true;
	return msk->sk.sk_reuse && holder->sk.sk_reuse && !holder->binding.listening;
}

static bool mrc_port_taken(struct mrc_sock *msk, bool share)
{
	struct mrc_sock *holder;

	lockdep_assert_held(&mrc_ports_mutex);

	hash_for_each_possible(mrc_ports, holder, binding.node, mrc_port_key(msk)) {
		if (holder != msk && net_eq(sock_net(&holder->sk), sock_net(&msk->sk)) &&
		    mrc_bindings_overlap(holder, msk) &&
		    !(share && mrc_port_may_share(msk, holder)))
			return true;
	}
	return false;
}

/* The namespace's range of ephemeral ports, as narrowed by the socket's own. */
static void mrc_port_range(const struct mrc_sock *msk, int *low, int *high)
{
	int own_low = lower_16_bits(msk->binding.range);
	int own_high = upper_16_bits(msk->binding.range);

	inet_get_local_port_range(sock_net(&msk->sk), low, high);
	if (*low <= own_low && own_low <= *high)
		*low = own_low;
	if (*low <= own_high && own_high <= *high)
		*high = own_high;
}

static bool mrc_port_pick(struct mrc_sock *msk)
{
	struct net *net = sock_net(&msk->sk);
	u32 count, start, i;
	int low, high;

	mrc_port_range(msk, &low, &high);
	count = high - low + 1;
	start = reciprocal_scale(get_random_u32(), count);

	for (i = 0; i < count; i++) {
		u16 port = low + (start + i) % count;

		msk->binding.address.port = port;
		if (!inet_is_local_reserved_port(net, port) && !mrc_port_taken(msk, false))
			return true;
		cond_resched();
	}
	return false;
}

int mrc_port_reserve(struct mrc_sock *msk, const struct mrc_sockaddr *address)
{
	struct mrc_binding *binding = &msk->binding;
	struct mrc_sockaddr former = binding->address;
	bool available;

	if (former.port)
		return -EINVAL;

	mutex_lock(&mrc_ports_mutex);
	binding->address = *address;
	available = address->port ? !mrc_port_taken(msk, true) : mrc_port_pick(msk);
	if (available)
		hash_add(mrc_ports, &binding->node, mrc_port_key(msk));
	else
		binding->address = former;
	mutex_unlock(&mrc_ports_mutex);

	return available ? 0 : -EADDRINUSE;
}

int mrc_port_connect(struct mrc_sock *msk, const struct mrc_sockaddr *peer)
{
	struct mrc_binding *binding = &msk->binding;
	struct mrc_sockaddr address;

	mrc_port_disconnect(msk);
	address = binding->address;
	if (address.port)
		return 0;

	binding->peer = *peer;
	if (!mrc_port_reserve(msk, &address))
		return 0;

	binding->peer = (struct mrc_sockaddr) {};
	return -EADDRNOTAVAIL;
}

void mrc_port_disconnect(struct mrc_sock *msk)
{
	struct mrc_binding *binding = &msk->binding;

	if (!binding->peer.port)
		return;

	mutex_lock(&mrc_ports_mutex);
	hash_del(&binding->node);
	binding->address.port = 0;
	binding->peer = (struct mrc_sockaddr) {};
	mutex_unlock(&mrc_ports_mutex);
}

int mrc_port_bind(struct mrc_sock *msk, const struct mrc_sockaddr *address)
{
	struct net *net = sock_net(&msk->sk);
	int err;

	err = mrc_sockaddr_check_local(address, net);
	if (err)
		return err;

	if (address->port && inet_port_requires_bind_service(net, address->port) &&
	    !ns_capable(net->user_ns, CAP_NET_BIND_SERVICE))
		return -EACCES;

	if (address->port || !msk->binding.no_port || msk->binding.address.port)
		return mrc_port_reserve(msk, address);

	msk->binding.address = *address;
	return 0;
}

void mrc_port_release(struct mrc_sock *msk)
{
	mutex_lock(&mrc_ports_mutex);
	hash_del(&msk->binding.node);
	msk->binding.address = (struct mrc_sockaddr) {};
	msk->binding.peer = (struct mrc_sockaddr) {};
	mutex_unlock(&mrc_ports_mutex);
}

int mrc_port_set_listening(struct mrc_sock *msk, bool listening)
{
	int err = 0;

	mutex_lock(&mrc_ports_mutex);
	if (listening && mrc_port_taken(msk, true))
		err = -EADDRINUSE;
	else
		msk->binding.listening = listening;
	mutex_unlock(&mrc_ports_mutex);
	return err;
}
