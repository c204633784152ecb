// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The fallback socket's connect(), which chooses MRC or TCP.
 *
 * Silence alone is no reason for TCP: in an outage, TCP would be silent too. So when the
 * handshake has long had no answer, a scout asks by TCP. Only if the peer answers the scout,
 * and MRC stays silent even after that, does the connection turn to TCP.
 */

#include "cm/absent.h"
#include "fabric/fabric.h"
#include "fabric/stats.h"
#include "socket/fallback/scout.h"
#include "socket/fallback/sock.h"

/* The wait before the scout leaves, and the least after its return. Each holds eight tries. */
#define MRC_SILENCE_MS	250

static_assert(MRC_STAT_FALLBACK_TCP_CLIENT - MRC_STAT_FALLBACK_LOOPBACK ==
	      MRC_FALLBACK_TCP_CLIENT - MRC_FALLBACK_LOOPBACK);

void mrc_fallback_count(struct net *net, int ifindex, u8 reason)
{
	struct mrc_dev *mdev;

	rcu_read_lock();
	mdev = mrc_dev_by_index(net, ifindex) ?: mrc_dev_first(net);
	if (mdev)
		mrc_stat_inc(mdev, MRC_STAT_FALLBACK_LOOPBACK + reason - MRC_FALLBACK_LOOPBACK);
	rcu_read_unlock();
}

static int mrc_fallback_peer_name(const struct mrc_fallback_sock *fsk,
				  struct sockaddr_storage *name)
{
	return mrc_sockaddr_format(&fsk->attempt.peer, fsk->ssk.family, (struct sockaddr *)name);
}

static int mrc_fallback_connect_tcp(struct mrc_fallback_sock *fsk, int flags)
{
	struct sockaddr_storage name;
	int len = mrc_fallback_peer_name(fsk, &name);

	return mrc_inner_leave(&fsk->inner,
			       fsk->tcp_ops->connect(mrc_fallback_tcp(fsk),
						     (struct sockaddr_unsized *)&name, len, flags));
}

/* Starts connecting by TCP, without waiting. */
static int mrc_fallback_start_tcp(struct mrc_fallback_sock *fsk, u8 reason)
{
	int err;

	if (fsk->tcp == fsk->inner.sock)
		mrc_inner_share_errors(&fsk->inner, true);
	err = mrc_fallback_connect_tcp(fsk, O_NONBLOCK);
	if (err && err != -EINPROGRESS)
		return err;

	mrc_port_disconnect(&fsk->ssk.msk);
	mrc_fallback_count(sock_net(fsk->tcp->sk), fsk->attempt.ifindex, reason);
	WRITE_ONCE(fsk->reason, reason);
	return 0;
}

/* The stream of a handshake whose end the socket has yet to show, or NULL. */
static struct mrc_stream *mrc_fallback_handshake(struct sock *sk)
{
	return mrc_stream_sock_state(sk) == TCP_SYN_SENT ? mrc_stream_sk(sk)->owned : NULL;
}

static bool mrc_fallback_has_failed(const struct mrc_stream *stream)
{
	return stream && READ_ONCE(stream->failed) && !stream->connected;
}

/* Hides a failed handshake from the application until TCP has been tried, which sleeps. */
void mrc_fallback_state_change(struct sock *sk)
{
	if (mrc_fallback_has_failed(mrc_fallback_handshake(sk)))
		mod_delayed_work(system_percpu_wq, &mrc_fallback_sk(sk)->watch, 0);
	else
		mrc_stream_sock_state_change(sk);
}

/* Why the handshake of @qp has failed. A peer that is found to lack MRC is remembered. */
static u8 mrc_fallback_diagnose(const struct mrc_attempt *attempt, struct net *net,
				struct mrc_qp *qp)
{
	enum mrc_answer answer = mrc_cm_answer(qp);
	const struct in6_addr *peer = &attempt->peer.addr;
	int err = mrc_qp_error(qp);

	if (err != -ECONNREFUSED && err != -ETIMEDOUT)
		return MRC_FALLBACK_ERROR;
	if (answer == MRC_ANSWER_PEER)
		return err == -ECONNREFUSED ? MRC_FALLBACK_NO_LISTENER : MRC_FALLBACK_TIMEOUT;

	if (answer == MRC_ANSWER_ICMP) {
		/* The wait for the other planes was as long as that for the error. */
		mrc_absent_remember(net, attempt->ifindex, peer,
				    (ktime_get_ns() - attempt->asked_ns) / 2);
		return MRC_FALLBACK_ICMP;
	}
	if (attempt->silence == MRC_FALLBACK_SILENT)
		mrc_absent_remember(net, attempt->ifindex, peer, attempt->rtt_ns);
	return attempt->silence;
}

static void mrc_fallback_after_failure(struct mrc_fallback_sock *fsk, struct mrc_stream *stream)
{
	struct sock *sk = mrc_fallback_stream_sk(fsk);
	u8 reason = mrc_fallback_diagnose(&fsk->attempt, sock_net(sk), stream->qp);

	/* -ECONNRESET means that shutdown(2) cancelled the connect(). */
	if (!fsk->strict && mrc_qp_error(stream->qp) != -ECONNRESET &&
	    !mrc_fallback_start_tcp(fsk, reason)) {
		mrc_stream_sock_disconnect(fsk->mrc);
		mrc_stream_sock_state_change(sk);
		return;
	}

	spin_lock_bh(&stream->lock);
	mrc_stream_sock_state_change(sk);
	spin_unlock_bh(&stream->lock);
}

static void mrc_fallback_watch_silence(struct mrc_fallback_sock *fsk)
{
	queue_delayed_work(system_percpu_wq, &fsk->watch, msecs_to_jiffies(MRC_SILENCE_MS));
}

/* The handshake of @qp is unanswered. Returns whether the scout is still out. */
static bool mrc_fallback_scout(struct mrc_fallback_sock *fsk, struct mrc_qp *qp)
{
	struct mrc_attempt *attempt = &fsk->attempt;
	struct sockaddr_storage name;
	int err;

	if (!attempt->scout) {
		attempt->asked_ns = ktime_get_ns();
		attempt->scout = mrc_scout_start(mrc_fallback_tcp(fsk)->sk, &name,
						 mrc_fallback_peer_name(fsk, &name), &fsk->watch);
	}

	err = attempt->scout ? mrc_scout_result(attempt->scout) : -ENOMEM;
	if (!err) {
		attempt->rtt_ns = ktime_get_ns() - attempt->asked_ns;
		attempt->silence = MRC_FALLBACK_SILENT;
		mrc_cm_hurry(qp, MRC_SILENCE_MS * NSEC_PER_MSEC + attempt->rtt_ns);
	} else {
		/* The next run ends a scout that is no longer needed, or sends another. */
		mrc_fallback_watch_silence(fsk);
	}
	return err == -EINPROGRESS;
}

void mrc_fallback_watch(struct work_struct *work)
{
	struct mrc_fallback_sock *fsk = container_of(work, struct mrc_fallback_sock, watch.work);
	struct sock *sk = mrc_fallback_stream_sk(fsk);
	struct mrc_attempt *attempt = &fsk->attempt;
	struct mrc_stream *stream;
	bool scouting = false;

	lock_sock(sk);
	stream = mrc_fallback_handshake(sk);
	if (mrc_fallback_has_failed(stream))
		mrc_fallback_after_failure(fsk, stream);
	else if (stream && !fsk->strict && attempt->silence == MRC_FALLBACK_TIMEOUT &&
		 mrc_cm_answer(stream->qp) == MRC_ANSWER_NONE)
		scouting = mrc_fallback_scout(fsk, stream->qp);

	if (!scouting) {
		mrc_scout_end(attempt->scout);
		attempt->scout = NULL;
	}
	release_sock(sk);
}

/* Finds the device that leads to the peer of the attempt. */
static int mrc_fallback_route(struct mrc_fallback_sock *fsk)
{
	struct mrc_attempt *attempt = &fsk->attempt;
	struct mrc_sock *msk = &fsk->ssk.msk;
	int ifindex = mrc_sock_ifindex(msk) ?: attempt->peer.ifindex;
	struct mrc_dest dest = { .remote = attempt->peer.addr };
	struct mrc_dev *mdev;

	if (!mrc_sockaddr_is_any(&msk->binding.address))
		dest.local = msk->binding.address.addr;

	rcu_read_lock();
	mdev = mrc_dev_route(sock_net(&msk->sk), ifindex ?: MRC_IFINDEX_NO_VRF, &dest);
	if (!IS_ERR(mdev))
		attempt->ifindex = mrc_dev_netdev(mdev)->ifindex;
	rcu_read_unlock();
	return PTR_ERR_OR_ZERO(mdev);
}

/* Starts the handshake. With @patience_ns, the peer is expected not to answer. */
static int mrc_fallback_start_mrc(struct mrc_fallback_sock *fsk, u64 patience_ns)
{
	struct mrc_attempt *attempt = &fsk->attempt;
	struct mrc_sockaddr peer = attempt->peer;
	int err;

	if (!mrc_sock_ifindex(&fsk->ssk.msk))
		peer.ifindex = attempt->ifindex;
	attempt->asked_ns = ktime_get_ns();
	attempt->silence = patience_ns ? MRC_FALLBACK_REMEMBERED : MRC_FALLBACK_TIMEOUT;

	err = mrc_stream_connect_start(fsk->mrc, &peer);
	if (!err && patience_ns)
		mrc_cm_hurry(fsk->ssk.owned->qp, patience_ns);
	else if (!err && !fsk->strict)
		mrc_fallback_watch_silence(fsk);
	return err;
}

static bool mrc_fallback_is_loopback(const struct mrc_sockaddr *peer)
{
	return mrc_sockaddr_is_any(peer) || ipv6_addr_loopback(&peer->addr) ||
	       ipv6_addr_v4mapped_loopback(&peer->addr);
}

static int mrc_fallback_start(struct mrc_fallback_sock *fsk, const struct mrc_sockaddr *peer)
{
	struct mrc_attempt *attempt = &fsk->attempt;
	struct sock *tcp = fsk->tcp->sk;
	u64 patience_ns = 0;
	int err;

	if (ipv6_addr_v4mapped(&peer->addr) && ipv6_only_sock(tcp))
		return -ENETUNREACH;

	mrc_scout_end(attempt->scout);
	*attempt = (struct mrc_attempt) { .peer = *peer };
	mrc_inner_share_file(&fsk->inner);
	WRITE_ONCE(tcp->sk_err, 0);
	if (mrc_fallback_is_loopback(peer))
		return mrc_fallback_start_tcp(fsk, MRC_FALLBACK_LOOPBACK);

	err = mrc_fallback_route(fsk);
	if (err)
		return fsk->strict ? err : mrc_fallback_start_tcp(fsk, MRC_FALLBACK_NO_ROUTE);

	if (!fsk->strict &&
	    mrc_absent_recall(sock_net(tcp), attempt->ifindex, &peer->addr, &patience_ns) &&
	    !patience_ns)
		return mrc_fallback_start_tcp(fsk, MRC_FALLBACK_REMEMBERED);

	/* As with TCP, running out of ports is the program's to hear of. */
	err = mrc_fallback_start_mrc(fsk, patience_ns);
	if (!err || err == -EADDRNOTAVAIL || fsk->strict)
		return err;
	return mrc_fallback_start_tcp(fsk, MRC_FALLBACK_ERROR);
}

int mrc_fallback_connect(struct socket *sock, struct sockaddr_unsized *uaddr, int len, int flags)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	struct socket *mrc = mrc_fallback_mrc(fsk);
	int err, pending = -EALREADY;
	struct mrc_sockaddr peer;

	err = mrc_sockaddr_parse(&peer, fsk->ssk.family, uaddr, len);
	if (err)
		return err;

	lock_sock(mrc->sk);
	/* After TCP has failed to connect, the next attempt starts with MRC again. */
	if (fsk->tcp->state == SS_UNCONNECTED)
		WRITE_ONCE(fsk->reason, MRC_FALLBACK_NONE);

	if (mrc->state == SS_CONNECTED || mrc->sk->sk_state == TCP_LISTEN) {
		err = -EISCONN;
	} else if (mrc->state == SS_UNCONNECTED && !mrc_fallback_on_tcp(fsk)) {
		pending = -EINPROGRESS;
		err = mrc_fallback_start(fsk, &peer);
	}
	if (!err && !mrc_fallback_on_tcp(fsk))
		err = mrc_stream_connect_finish(mrc, flags, pending);
	release_sock(mrc->sk);

	if (!mrc_fallback_on_tcp(fsk))
		return mrc_inner_leave(&fsk->inner, err);
	if (flags & O_NONBLOCK && pending == -EINPROGRESS)
		return pending;

	err = mrc_fallback_connect_tcp(fsk, flags);
	return err == -EALREADY ? pending : err;
}
