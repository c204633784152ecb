// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The fallback socket: a stream over MRC where the peer has it, and over TCP otherwise.
 *
 * It is an MRC stream socket with a TCP socket inside. Both get every address and option,
 * so that connect() can choose either, and both listen. The outer socket's lock nests
 * outside the TCP socket's, and is never held while the TCP socket blocks.
 */

#include <linux/module.h>

#include "compat/socket.h"
#include "socket/fallback/sock.h"

static struct proto mrc_fallback_proto = {
	.name		= "MRC_FALLBACK",
	.obj_size	= sizeof(struct mrc_fallback_sock),
};

/* After a failure, the caller must still release @sock. */
static int mrc_fallback_alloc(struct net *net, struct socket *sock, int protocol, int kern)
{
	struct mrc_fallback_sock *fsk;

	if (!mrc_stream_sock_alloc(net, sock, &mrc_fallback_proto, kern))
		return -ENOMEM;

	sock->sk->sk_protocol = protocol;
	sock->sk->sk_state_change = mrc_fallback_state_change;
	fsk = mrc_fallback_sk(sock->sk);
	fsk->ssk.family = protocol == MRC_PROTO_INET ? AF_INET : AF_INET6;
	INIT_WORK(&fsk->retry, mrc_fallback_retry);

	return mrc_inner_create(&fsk->inner, sock, fsk->ssk.family, kern);
}

/* @newsock has no descriptor yet, so it can simply become a TCP socket. */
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
	module_put(THIS_MODULE);	/* the listener still holds a reference */
	mrc_inner_init_child(&fsk->inner, newsock);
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

	/* On failure the caller releases @newsock, after the listener is unlocked. */
	newsock->ops = sock->ops;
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
		err = mrc_stream_listen_wait(sock, &timeo);
		if (!err)
			err = mrc_fallback_accept_either(sock, newsock, arg->kern);
	} while (err == -EAGAIN && timeo);
	release_sock(sock->sk);
	return err;
}

MRC_COMPAT_DEFINE_ACCEPT(mrc_fallback_accept)

/* Waits up to @timeo until the socket has connected by MRC, or turned to TCP. */
static int mrc_fallback_wait_connect(struct sock *sk, long timeo)
{
	int err;

	if (mrc_stream_sock_state(sk) != TCP_SYN_SENT)
		return 0;

	lock_sock(sk);
	err = mrc_stream_wait_connect(sk, &timeo);
	release_sock(sk);
	return err;
}

static int mrc_fallback_sendmsg(struct socket *sock, struct msghdr *msg, size_t len)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	bool nonblock = msg->msg_flags & MSG_DONTWAIT;
	struct socket *tcp;
	int err;

	/* After a failed connect(), TCP would treat this as a new one, to any address. */
	if (msg->msg_flags & MSG_FASTOPEN)
		return -EOPNOTSUPP;

	err = mrc_fallback_wait_connect(sock->sk, sock_sndtimeo(sock->sk, nonblock));
	if (err)
		return err;
	if (!READ_ONCE(fsk->on_tcp))
		return mrc_stream_sendmsg(sock, msg, len);

	/* A control message could ask for a timestamp, which MRC would not give. */
	msg->msg_controllen = 0;

	tcp = mrc_inner_enter(&fsk->inner);
	return mrc_inner_leave(&fsk->inner, tcp->ops->sendmsg(tcp, msg, len));
}

static int mrc_fallback_recvmsg(struct socket *sock, struct msghdr *msg, size_t len, int flags)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	struct socket *tcp;
	int err;

	err = mrc_fallback_wait_connect(sock->sk, sock_rcvtimeo(sock->sk, flags & MSG_DONTWAIT));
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

	err = mrc_fallback_wait_connect(sock->sk, sock_rcvtimeo(sock->sk, nonblock));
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

	/* The stream socket closes only after @on_tcp is set, so test @on_tcp second. */
	if (READ_ONCE(fsk->on_tcp))
		return mrc_inner_poll(&fsk->inner);
	if (mrc_stream_sock_state(sock->sk) == TCP_LISTEN)
		mask |= mrc_inner_poll(&fsk->inner) & (EPOLLIN | EPOLLRDNORM);
	return mask;
}

static int mrc_fallback_getname(struct socket *sock, struct sockaddr *uaddr, int peer)
{
	struct socket *tcp = sock;

	/* accept(2) calls the listener's getname(), even for a child that is a TCP socket. */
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

	/* The MRC listener stops first, so accept() never finds only TCP's closed. */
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

	/* TCP decides the result, whether or not the option means anything to MRC. */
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

	/* Close the stream first: after that, no retry can use the TCP socket. */
	sock_hold(sk);
	mrc_stream_sock_release(sock);
	cancel_work_sync(&mrc_fallback_sk(sk)->retry);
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

int mrc_fallback_create(struct net *net, struct socket *sock, int protocol, int kern)
{
	int err;

	sock->ops = &mrc_fallback_ops;
	err = mrc_fallback_alloc(net, sock, protocol, kern);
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
