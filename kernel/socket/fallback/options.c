// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The fallback socket's options. */

#include "socket/fallback/sock.h"

static int mrc_fallback_set_strict(struct mrc_fallback_sock *fsk, sockptr_t optval,
				   unsigned int optlen)
{
	struct sock *sk = mrc_fallback_stream_sk(fsk);
	u32 value;
	int err;

	err = mrc_option_read(&value, optval, optlen);
	if (err)
		return err;

	lock_sock(sk);
	if (value > 1)
		err = -EINVAL;
	else if (mrc_fallback_on_tcp(fsk) || fsk->ssk.owned || sk->sk_state == TCP_LISTEN)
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

/* The outer socket stores these, and the inner takes them from there. */
static int mrc_fallback_set_outer(struct mrc_fallback_sock *fsk, int level, int name,
				  sockptr_t optval, unsigned int optlen)
{
	int err;

	if (fsk->tcp == fsk->inner.sock)
		err = mrc_stream_setsockopt(fsk->mrc, level, name, optval, optlen);
	else
		err = sock_setsockopt(fsk->tcp, SOL_SOCKET, level == SOL_MRC ? SO_REUSEPORT : name,
				      optval, optlen);
	mrc_inner_enter(&fsk->inner, fsk->inner.sock);
	return err;
}

int mrc_fallback_setsockopt(struct socket *sock, int level, int name, sockptr_t optval,
			    unsigned int optlen)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	int err;

	if (level == SOL_SOCKET || (level == SOL_MRC && name == MRC_SO_REUSEPORT))
		return mrc_fallback_set_outer(fsk, level, name, optval, optlen);
	if (level == SOL_MRC && name == MRC_SO_STRICT)
		return mrc_fallback_set_strict(fsk, optval, optlen);
	if (level == SOL_MRC)
		return mrc_stream_setsockopt(fsk->mrc, level, name, optval, optlen);
	if (mrc_fallback_refuses(level, name))
		return -ENOPROTOOPT;

	/* TCP decides the result, whether or not the option means anything to MRC. */
	err = fsk->tcp_ops->setsockopt(fsk->tcp, level, name, optval, optlen);
	if (!err)
		mrc_stream_setsockopt(mrc_fallback_mrc(fsk), level, name, optval, optlen);
	return err;
}

int mrc_fallback_getsockopt(struct socket *sock, int level, int name, char __user *optval,
			    int __user *optlen)
{
	struct mrc_fallback_sock *fsk = mrc_fallback_sk(sock->sk);
	int err = -ENOPROTOOPT;

	if (level == SOL_MRC && name == MRC_SO_STRICT)
		return mrc_option_write(&(u32) { fsk->strict }, sizeof(u32), optval, optlen);
	if (level == SOL_MRC && name == MRC_SO_FALLBACK)
		return mrc_option_write(&(u32) { READ_ONCE(fsk->reason) }, sizeof(u32), optval,
					optlen);
	if (level == SOL_MRC && name == MRC_SO_INFO && mrc_fallback_on_tcp(fsk))
		return mrc_option_write(&(struct mrc_info) { .state = MRC_INFO_TCP },
					sizeof(struct mrc_info), optval, optlen);

	if (level == SOL_MRC || mrc_stream_sock_stream(mrc_fallback_stream_sk(fsk)))
		err = mrc_stream_getsockopt(mrc_fallback_mrc(fsk), level, name, optval, optlen);
	if (level != SOL_MRC && err == -ENOPROTOOPT)
		err = fsk->tcp_ops->getsockopt(fsk->tcp, level, name, optval, optlen);
	return err;
}
