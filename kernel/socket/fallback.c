// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The fallback mode of SOCK_STREAM: MRC where it reaches, and otherwise TCP.
 *
 * The socket is a stream socket with a TCP socket inside. Both take every address
 * and option, so that either can be chosen at connect(), and both listen. The
 * outer socket's lock nests outside the inner one's, and is never held while that
 * one blocks.
 */

#include <linux/module.h>

#include "compat/socket.h"
#include "socket/fallback.h"
#include "socket/inner.h"
#include "socket/stream_sock.h"

/* How many ephemeral ports bind() tries, to find one that TCP has free too. */
#define MRC_FALLBACK_PORT_TRIES	256

/**
 * struct mrc_fallback_sock - a socket of the fallback mode, under its socket lock
 * @ssk: the stream socket
 * @inner: the TCP socket
 * @divert: connects by TCP after the handshake has failed
 * @peer: where connect() is going
 * @on_tcp: the connection is TCP's; may be read without the lock
 * @strict: %MRC_SO_STRICT
 * @tcp_first: whose turn it is in accept()
 */
struct mrc_fallback_sock {
	struct mrc_stream_sock ssk;
	struct mrc_inner inner;
	struct work_struct divert;
	struct mrc_address peer;
	bool on_tcp;
	bool strict;
	bool tcp_first;
};

static struct proto mrc_fallback_proto = {
	.name		= "MRC_FALLBACK",
	.obj_size	= sizeof(struct mrc_fallback_sock),
};

static int mrc_fallback_alloc(struct net *net, struct socket *sock, int protocol, int kern);

static struct mrc_fallback_sock *mrc_fallback_sk(struct sock *sk)
{
	return container_of(sk, struct mrc_fallback_sock, ssk.msk.sk);
}

static int mrc_fallback_bind_tcp(struct mrc_fallback_sock *fsk, const struct mrc_address *address)
{
	struct socket *tcp = mrc_inner_enter(&fsk->inner);
	struct sockaddr_storage name;
	int len;

	len = mrc_address_format(address, fsk->ssk.family, (struct sockaddr *)&name);
	return tcp->ops->bind(tcp, (struct sockaddr_unsized *)&name, len);
}

/* Takes the same port on both sides. TCP judges the address and the privilege. */
static int mrc_fallback_bind_both(struct mrc_fallback_sock *fsk, const struct mrc_address *address)
{
	int tries = address->port ? 1 : MRC_FALLBACK_PORT_TRIES;
	struct mrc_sock *msk = &fsk->ssk.msk;
	int err;

	if (!msk->binding.address.port)
		msk->binding.v6only = ipv6_only_sock(fsk->inner.sock->sk);
	do {
		err = mrc_port_claim(msk, address);
		if (err)
			return err;

		err = mrc_fallback_bind_tcp(fsk, &msk->binding.address);
		if (err)
			mrc_port_release(msk);
	} while (err == -EADDRINUSE && --tries);
	return err;
}

static int mrc_fallback_bind(struct socket *sock, struct sockaddr_unsized *uaddr, int len)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	struct sockaddr_in *sin = (struct sockaddr_in *)uaddr;
	struct mrc_address address;
	int err;

	/* AF_INET lets old programs leave the family of a wildcard unset. */
	if (fsk->ssk.family == AF_INET && len >= (int)sizeof(*sin) &&
	    sin->sin_family == AF_UNSPEC && !sin->sin_addr.s_addr)
		sin->sin_family = AF_INET;

	err = mrc_address_parse(&address, fsk->ssk.family, uaddr, len);
	if (err)
		return err;

	lock_sock(sock->sk);
	err = mrc_fallback_bind_both(fsk, &address);
	release_sock(sock->sk);
	return err;
}

static bool mrc_fallback_allowed(const struct mrc_fallback_sock *fsk)
{
	const struct in6_addr *peer = &fsk->peer.addr;

	return !fsk->strict || mrc_address_is_any(&fsk->peer) || ipv6_addr_loopback(peer) ||
	       ipv6_addr_v4mapped_loopback(peer);
}

static int mrc_fallback_connect_tcp(struct mrc_fallback_sock *fsk, int flags)
{
	struct socket *tcp = mrc_inner_enter(&fsk->inner);
	struct sockaddr_storage name;
	int len;

	len = mrc_address_format(&fsk->peer, fsk->ssk.family, (struct sockaddr *)&name);
	return mrc_inner_leave(&fsk->inner,
			       tcp->ops->connect(tcp, (struct sockaddr_unsized *)&name, len,
						 flags));
}

/* Starts connecting by TCP, without waiting. */
static int mrc_fallback_start_tcp(struct mrc_fallback_sock *fsk)
{
	int err;

	mrc_inner_share_file(&fsk->inner);
	mrc_inner_share_errors(&fsk->inner, true);
	err = mrc_fallback_connect_tcp(fsk, O_NONBLOCK);
	if (err && err != -EINPROGRESS)
		return err;

	WRITE_ONCE(fsk->on_tcp, true);
	return 0;
}

static void mrc_fallback_divert(struct work_struct *work)
{
	struct mrc_fallback_sock *fsk = container_of(work, struct mrc_fallback_sock, divert);
	struct sock *sk = &fsk->ssk.msk.sk;
	int err;

	lock_sock(sk);
	if (!fsk->ssk.owned)
		goto out;

	/* A reset is shutdown(2) giving up on the connection. */
	err = fsk->ssk.owned->qp.error;
	if (err != -ECONNRESET && mrc_fallback_allowed(fsk) && !mrc_fallback_start_tcp(fsk)) {
		mrc_stream_sock_disconnect(sk->sk_socket);
		sk->sk_state_change(sk);
	} else {
		mrc_stream_shutdown(fsk->ssk.owned, SHUTDOWN_MASK);
	}
out:
	release_sock(sk);
}

static int mrc_fallback_start(struct socket *sock, const struct mrc_address *peer)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	int err;

	if (ipv6_addr_v4mapped(&peer->addr) && ipv6_only_sock(fsk->inner.sock->sk))
		return -ENETUNREACH;

	fsk->peer = *peer;
	err = mrc_stream_sock_start(sock, peer);
	return err && mrc_fallback_allowed(fsk) ? mrc_fallback_start_tcp(fsk) : err;
}

static int mrc_fallback_connect(struct socket *sock, struct sockaddr_unsized *uaddr, int len,
				int flags)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	int err, pending = -EALREADY;
	struct sock *sk = sock->sk;
	struct mrc_address peer;

	err = mrc_address_parse(&peer, fsk->ssk.family, uaddr, len);
	if (err)
		return err;

	lock_sock(sk);
	/* After a failure, the next attempt may be for MRC again. */
	if (fsk->inner.sock->state == SS_UNCONNECTED)
		WRITE_ONCE(fsk->on_tcp, false);

	if (sock->state == SS_CONNECTED || sk->sk_state == TCP_LISTEN) {
		err = -EISCONN;
	} else if (sock->state == SS_UNCONNECTED && !fsk->on_tcp) {
		pending = -EINPROGRESS;
		err = mrc_fallback_start(sock, &peer);
	}
	if (!err && !fsk->on_tcp)
		err = mrc_stream_sock_await(sock, flags, pending);
	release_sock(sk);

	if (!READ_ONCE(fsk->on_tcp))
		return err;
	if (flags & O_NONBLOCK && pending == -EINPROGRESS)
		return pending;

	err = mrc_fallback_connect_tcp(fsk, flags);
	return err == -EALREADY ? pending : err;
}

static int mrc_fallback_listen_both(struct socket *sock, int backlog)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	bool listening = sock->sk->sk_state == TCP_LISTEN;
	struct mrc_address any = {};
	struct socket *tcp;
	int err;

	if (fsk->on_tcp || sock->state != SS_UNCONNECTED)
		return -EINVAL;

	if (!inet_sk(fsk->inner.sock->sk)->inet_num) {
		if (fsk->ssk.family == AF_INET)
			ipv6_addr_set_v4mapped(htonl(INADDR_ANY), &any.addr);
		mrc_port_release(&fsk->ssk.msk);
		err = mrc_fallback_bind_both(fsk, &any);
		if (err)
			return err;
	}

	/* MRC goes first, so that a client which finds only TCP is right to use it. */
	err = mrc_stream_listen_start(sock, backlog);
	if (err)
		return err;

	mrc_inner_share_file(&fsk->inner);
	mrc_inner_share_errors(&fsk->inner, false);
	fsk->inner.loopback_only = fsk->strict;
	tcp = mrc_inner_enter(&fsk->inner);
	err = tcp->ops->listen(tcp, backlog);
	if (err && !listening)
		mrc_stream_listen_stop(sock->sk);
	return err;
}

static int mrc_fallback_listen(struct socket *sock, int backlog)
{
	int err;

	lock_sock(sock->sk);
	err = mrc_fallback_listen_both(sock, backlog);
	release_sock(sock->sk);
	return err;
}

/* Nobody else has seen @newsock yet, so it can simply become a TCP socket. */
static int mrc_fallback_accept_tcp(struct mrc_fallback_sock *fsk, struct socket *newsock, bool kern)
{
	struct proto_accept_arg arg = { .flags = O_NONBLOCK, .kern = kern };
	struct socket *tcp = mrc_inner_enter(&fsk->inner);
	int err;

	err = mrc_compat_accept(tcp, newsock, &arg);
	if (err)
		return err;

	__module_get(tcp->ops->owner);
	newsock->ops = tcp->ops;
	module_put(THIS_MODULE);	/* the listener still holds us */
	mrc_inner_bequeath(&fsk->inner, newsock);
	return 0;
}

static int mrc_fallback_accept_either(struct socket *sock, struct socket *newsock, bool kern)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	struct sock *sk = sock->sk;
	bool waiting = READ_ONCE(sk->sk_ack_backlog);
	int err;

	fsk->tcp_first = !fsk->tcp_first;
	if (fsk->tcp_first || !waiting) {
		err = mrc_fallback_accept_tcp(fsk, newsock, kern);
		if (err != -EAGAIN || !waiting)
			return err;
	}

	/* The caller releases it, once the listener's lock is no longer held. */
	err = mrc_fallback_alloc(sock_net(sk), newsock, sk->sk_protocol, kern);
	if (err)
		return err;

	mrc_fallback_sk(newsock->sk)->strict = fsk->strict;
	mrc_stream_listen_take(sk, newsock->sk);
	return 0;
}

static int mrc_fallback_accept(struct socket *sock, struct socket *newsock,
			       struct proto_accept_arg *arg)
{
	long timeo = sock_rcvtimeo(sock->sk, arg->flags & O_NONBLOCK);
	int err;

	lock_sock(sock->sk);
	do {
		err = mrc_stream_listen_wait(sock, &timeo) ?:
		      mrc_fallback_accept_either(sock, newsock, arg->kern);
	} while (err == -EAGAIN && timeo);
	release_sock(sock->sk);
	return err;
}

MRC_COMPAT_DEFINE_ACCEPT(mrc_fallback_accept)

/* Waits, if the call may, until the socket knows which transport it is on. */
static int mrc_fallback_settle(struct sock *sk, long timeo)
{
	int err;

	if (mrc_stream_sock_state(sk) != TCP_SYN_SENT)
		return 0;

	lock_sock(sk);
	err = mrc_stream_sock_settle(sk, &timeo);
	release_sock(sk);
	return err;
}

static int mrc_fallback_sendmsg(struct socket *sock, struct msghdr *msg, size_t len)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	struct socket *tcp;
	int err;

	/* After a failed connect(), TCP would take this as another, to any address. */
	if (msg->msg_flags & MSG_FASTOPEN)
		return -EOPNOTSUPP;

	err = mrc_fallback_settle(sock->sk, sock_sndtimeo(sock->sk, msg->msg_flags & MSG_DONTWAIT));
	if (err)
		return err;
	if (!READ_ONCE(fsk->on_tcp))
		return mrc_stream_sendmsg(sock, msg, len);

	/* One could ask for a timestamp, which a driver may report with interrupts off.
	 * mrc_inner_error_report() cannot run there.
	 */
	msg->msg_controllen = 0;

	tcp = mrc_inner_enter(&fsk->inner);
	return mrc_inner_leave(&fsk->inner, tcp->ops->sendmsg(tcp, msg, len));
}

static int mrc_fallback_recvmsg(struct socket *sock, struct msghdr *msg, size_t len, int flags)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	struct socket *tcp;
	int err;

	err = mrc_fallback_settle(sock->sk, sock_rcvtimeo(sock->sk, flags & MSG_DONTWAIT));
	if (err)
		return err;
	if (!READ_ONCE(fsk->on_tcp))
		return mrc_stream_recvmsg(sock, msg, len, flags);

	tcp = mrc_inner_enter(&fsk->inner);
	return mrc_inner_leave(&fsk->inner, tcp->ops->recvmsg(tcp, msg, len, flags));
}

static ssize_t mrc_fallback_splice_read(struct socket *sock, loff_t *ppos,
					struct pipe_inode_info *pipe, size_t len,
					unsigned int flags)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	bool nonblock = sock->file->f_flags & O_NONBLOCK;
	struct socket *tcp;
	int err;

	err = mrc_fallback_settle(sock->sk, sock_rcvtimeo(sock->sk, nonblock));
	if (err)
		return err;
	if (!READ_ONCE(fsk->on_tcp))
		return mrc_stream_splice_read(sock, ppos, pipe, len, flags);

	tcp = mrc_inner_enter(&fsk->inner);
	return mrc_inner_leave(&fsk->inner, tcp->ops->splice_read(tcp, ppos, pipe, len, flags));
}

static __poll_t mrc_fallback_poll(struct file *file, struct socket *sock, poll_table *wait)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	__poll_t mask = mrc_stream_sock_poll(file, sock, wait);

	/* The stream socket closes only after @on_tcp is set, so read them this way round. */
	if (READ_ONCE(fsk->on_tcp))
		return mrc_inner_poll(&fsk->inner);
	if (mrc_stream_sock_state(sock->sk) == TCP_LISTEN)
		mask |= mrc_inner_poll(&fsk->inner) & (EPOLLIN | EPOLLRDNORM);
	return mask;
}

static int mrc_fallback_getname(struct socket *sock, struct sockaddr *uaddr, int peer)
{
	struct socket *tcp = sock;

	/* accept(2) asks the listener's operations, even about a socket that became TCP's. */
	if (sock->sk->sk_family == PF_MRC) {
		struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);

		if (!READ_ONCE(fsk->on_tcp))
			return mrc_stream_sock_getname(sock, uaddr, peer);
		tcp = fsk->inner.sock;
	}
	return tcp->ops->getname(tcp, uaddr, peer);
}

static int mrc_fallback_ioctl(struct socket *sock, unsigned int cmd, unsigned long arg)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	struct socket *tcp = fsk->inner.sock;
	int err = -ENOIOCTLCMD;

	if (!READ_ONCE(fsk->on_tcp))
		err = mrc_stream_sock_ioctl(sock, cmd, arg);
	return err == -ENOIOCTLCMD ? tcp->ops->ioctl(tcp, cmd, arg) : err;
}

static int mrc_fallback_shutdown(struct socket *sock, int how)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	struct socket *tcp = fsk->inner.sock;
	bool listening = mrc_stream_sock_state(sock->sk) == TCP_LISTEN;
	int err;

	/* A listener stops before TCP's does, so that accept() never finds only that closed. */
	if (!READ_ONCE(fsk->on_tcp)) {
		err = mrc_stream_sock_shutdown(sock, how);
		if (!listening)
			return err;
	}
	return tcp->ops->shutdown(tcp, how);
}

static int mrc_fallback_set_strict(struct sock *sk, sockptr_t optval, unsigned int optlen)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sk);
	u32 value;
	int err;

	err = mrc_option_read(&value, optval, optlen);
	if (err)
		return err;

	lock_sock(sk);
	if (value > 1)
		err = -EINVAL;
	else if (fsk->on_tcp || fsk->ssk.owned || sk->sk_state == TCP_LISTEN)
		err = -EISCONN;
	else
		fsk->strict = value;
	release_sock(sk);
	return err;
}

/* These would take over the TCP socket's callbacks or operations, or promise a
 * protection that MRC cannot give.
 */
static bool mrc_fallback_refuses(int level, int name)
{
	switch (level) {
	case SOL_TCP:
		return name == TCP_ULP || name == TCP_REPAIR || name == TCP_FASTOPEN_CONNECT ||
		       name == TCP_MD5SIG || name == TCP_MD5SIG_EXT || name == TCP_AO_ADD_KEY ||
		       name == TCP_AO_INFO;
	case SOL_IP:
		return name == IP_IPSEC_POLICY || name == IP_XFRM_POLICY;
	case SOL_IPV6:
		return name == IPV6_ADDRFORM || name == IPV6_IPSEC_POLICY ||
		       name == IPV6_XFRM_POLICY;
	default:
		return false;
	}
}

static int mrc_fallback_setsockopt(struct socket *sock, int level, int name, sockptr_t optval,
				   unsigned int optlen)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	struct socket *tcp = fsk->inner.sock;
	int err;

	if (level == SOL_MRC && name == MRC_SO_STRICT)
		return mrc_fallback_set_strict(sock->sk, optval, optlen);
	if (level == SOL_MRC || level == SOL_SOCKET) {
		err = mrc_stream_setsockopt(sock, level, name, optval, optlen);
		mrc_inner_enter(&fsk->inner);
		return err;
	}

	if (mrc_fallback_refuses(level, name))
		return -ENOPROTOOPT;

	/* What TCP accepts is accepted, whether or not it means anything to MRC. */
	err = tcp->ops->setsockopt(tcp, level, name, optval, optlen);
	if (!err)
		mrc_stream_setsockopt(sock, level, name, optval, optlen);
	return err;
}

static int mrc_fallback_getsockopt(struct socket *sock, int level, int name, char __user *optval,
				   int __user *optlen)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	struct socket *tcp = fsk->inner.sock;
	int err = -ENOPROTOOPT;

	if (level == SOL_MRC && name == MRC_SO_STRICT)
		return mrc_option_write(&(u32) { fsk->strict }, sizeof(u32), optval, optlen);
	if (level == SOL_MRC && name == MRC_SO_INFO && READ_ONCE(fsk->on_tcp))
		return mrc_option_write(&(struct mrc_info) { .state = MRC_INFO_TCP },
					sizeof(struct mrc_info), optval, optlen);

	if (level == SOL_MRC || mrc_stream_sock_stream(sock->sk))
		err = mrc_stream_getsockopt(sock, level, name, optval, optlen);
	if (level != SOL_MRC && err == -ENOPROTOOPT)
		err = tcp->ops->getsockopt(tcp, level, name, optval, optlen);
	return err;
}

static int mrc_fallback_release(struct socket *sock)
{
	struct sock *sk = sock->sk;

	if (!sk)
		return 0;

	/* The stream goes first, and with it any diversion that would use TCP. */
	sock_hold(sk);
	mrc_stream_sock_release(sock);
	mrc_inner_release(&mrc_fallback_sk(sk)->inner);
	sock_put(sk);
	return 0;
}

static const struct proto_ops mrc_fallback_ops = {
	.family		= PF_MRC,
	.owner		= THIS_MODULE,
	.release	= mrc_fallback_release,
	.bind		= mrc_fallback_bind,
	.connect	= mrc_fallback_connect,
	.socketpair	= sock_no_socketpair,
	.accept		= MRC_COMPAT_ACCEPT(mrc_fallback_accept),
	.getname	= mrc_fallback_getname,
	.poll		= mrc_fallback_poll,
	.ioctl		= mrc_fallback_ioctl,
	.listen		= mrc_fallback_listen,
	.shutdown	= mrc_fallback_shutdown,
	.setsockopt	= mrc_fallback_setsockopt,
	.getsockopt	= mrc_fallback_getsockopt,
	.sendmsg	= mrc_fallback_sendmsg,
	.recvmsg	= mrc_fallback_recvmsg,
	.mmap		= sock_no_mmap,
	.splice_read	= mrc_fallback_splice_read,
};

/* After a failure @sock still has to be released. */
static int mrc_fallback_alloc(struct net *net, struct socket *sock, int protocol, int kern)
{
	struct mrc_fallback_sock *fsk;

	sock->ops = &mrc_fallback_ops;
	if (!mrc_stream_sock_alloc(net, sock, &mrc_fallback_proto, kern))
		return -ENOMEM;

	sock->sk->sk_protocol = protocol;
	fsk = mrc_fallback_sk(sock->sk);
	fsk->ssk.family = protocol == MRC_PROTO_INET ? AF_INET : AF_INET6;
	fsk->ssk.divert = &fsk->divert;
	INIT_WORK(&fsk->divert, mrc_fallback_divert);

	return mrc_inner_create(&fsk->inner, sock, fsk->ssk.family, kern);
}

int mrc_fallback_create(struct net *net, struct socket *sock, int protocol, int kern)
{
	int err = mrc_fallback_alloc(net, sock, protocol, kern);

	if (err)
		mrc_fallback_release(sock);
	return err;
}

int mrc_fallback_init(void)
{
	return mrc_stream_proto_register(&mrc_fallback_proto);
}

void mrc_fallback_exit(void)
{
	proto_unregister(&mrc_fallback_proto);
}
