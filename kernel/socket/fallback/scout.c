// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Finds out whether a peer answers TCP, without its server seeing a connection.
 *
 * The scout delays the last ACK of TCP's handshake, and then sends a reset in its place.
 */

#include <net/tcp.h>

#include "socket/fallback/scout.h"

static int mrc_scout_verdict(const struct sock *sk)
{
	int err = READ_ONCE(sk->sk_err);

	if (sk->sk_state == TCP_SYN_SENT)
		return -EINPROGRESS;
	return err == ECONNREFUSED ? 0 : -err;
}

static void mrc_scout_state_change(struct sock *sk)
{
	read_lock_bh(&sk->sk_callback_lock);
	if (sk->sk_user_data && !mrc_scout_verdict(sk))
		mod_delayed_work(system_percpu_wq, sk->sk_user_data, 0);
	read_unlock_bh(&sk->sk_callback_lock);
}

static void mrc_scout_report_to(struct sock *sk, struct delayed_work *work)
{
	write_lock_bh(&sk->sk_callback_lock);
	sk->sk_user_data = work;
	write_unlock_bh(&sk->sk_callback_lock);
}

/* Gives @sk what routes and firewalls look at. */
static void mrc_scout_imitate(struct sock *sk, struct sock *model)
{
	sk->sk_bound_dev_if = READ_ONCE(model->sk_bound_dev_if);
	sk->sk_mark = READ_ONCE(model->sk_mark);
	sk->sk_uid = sk_uid(model);
	sk->sk_ipv6only = false;
}

struct socket *mrc_scout_start(struct sock *model, struct sockaddr_storage *peer, int len,
			       struct delayed_work *work)
{
	struct socket *scout;
	int err;

	if (__sock_create(sock_net(model), peer->ss_family, SOCK_STREAM, IPPROTO_TCP, &scout,
			  model->sk_kern_sock))
		return NULL;

	mrc_scout_imitate(scout->sk, model);
	scout->sk->sk_state_change = mrc_scout_state_change;
	mrc_scout_report_to(scout->sk, work);
	sock_no_linger(scout->sk);
	tcp_sock_set_quickack(scout->sk, 0);

	err = kernel_connect(scout, (struct sockaddr_unsized *)peer, len, O_NONBLOCK);
	if (!err || err == -EINPROGRESS)
		return scout;

	/* The refusal came before kernel_connect() returned, and that took the error. */
	if (err == -ECONNREFUSED) {
		scout->sk->sk_err = ECONNREFUSED;
		return scout;
	}
	mrc_scout_end(scout);
	return NULL;
}

int mrc_scout_result(const struct socket *scout)
{
	int err;

	lock_sock(scout->sk);
	err = mrc_scout_verdict(scout->sk);
	release_sock(scout->sk);
	return err;
}

void mrc_scout_end(struct socket *scout)
{
	if (!scout)
		return;

	mrc_scout_report_to(scout->sk, NULL);
	sock_release(scout);
}
